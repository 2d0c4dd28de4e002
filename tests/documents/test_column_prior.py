from nearkin.documents.column_prior import build_column_priors
from nearkin.ocr.text.second_reader import MIN_COMBINED_CONFIDENCE, NumberHypothesis


def apply_prior(other_texts, *hypotheses):
    hypotheses = [NumberHypothesis(*hypothesis) for hypothesis in hypotheses]
    column = [hypotheses, *([NumberHypothesis(text, 1.0)] for text in other_texts)]
    return build_column_priors(column)[0].rescore(hypotheses)


def test_prior_never_replaces_best_hypothesis():
    text, probability = apply_prior(["120"] * 20, ("11,5", 0.6), ("115", 0.39))
    assert text == "11,5"
    assert probability < MIN_COMBINED_CONFIDENCE


def test_prior_does_not_suppress_point_that_reader_saw():
    assert apply_prior(["120"] * 20, ("115", 0.55), ("11,5", 0.44)).probability < 0.6


def test_prior_confirms_usual_format():
    assert apply_prior(["7.25"] * 20, ("1.42", 0.65), ("142", 0.34)).probability > 0.9


def test_prior_doubts_integer_in_column_of_decimals():
    assert apply_prior(["7.25"] * 20, ("142", 0.999)).probability < MIN_COMBINED_CONFIDENCE


def test_prior_doubts_only_implausible_integer_among_half_marks():
    marks = ["8.5", "6", "7.5", "9", "4.5", "8"]
    assert apply_prior(marks, ("45", 0.99)).probability < MIN_COMBINED_CONFIDENCE
    assert apply_prior(marks, ("10", 0.99)).probability > MIN_COMBINED_CONFIDENCE
    assert apply_prior([*marks, "1.5"], ("45", 0.99)).probability > MIN_COMBINED_CONFIDENCE  # their total


def test_prior_keeps_certain_outlier():
    assert apply_prior(["72"] * 20, ("100", 0.995)).probability > MIN_COMBINED_CONFIDENCE
