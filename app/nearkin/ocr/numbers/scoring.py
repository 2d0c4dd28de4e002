"""Rescoring of line hypotheses with the k-NN votes, confidence estimation, and rejection."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from nearkin.ocr.digits.recognizer import DigitOptions
from nearkin.ocr.digits.results import DigitReading
from nearkin.ocr.numbers.glyph_crops import compute_bounds
from nearkin.ocr.numbers.recognizer import FIRST_PASS_EXIT_CONFIDENCE, LineRecognizer, RecognitionState
from nearkin.ocr.numbers.residual_ink import MIN_SIGNIFICANT_RESIDUAL
from nearkin.ocr.numbers.results import NumberReading, NumberReason, Separator, SeparatorKind
from nearkin.ocr.numbers.separators import resolve_value
from nearkin.ocr.numbers.transcription import Transcription

SEPARATOR_KINDS: dict[str, SeparatorKind] = {
    ".": "dot", ",": "comma", "-": "dash", "+": "plus", "/": "slash", ":": "colon", "(": "open", ")": "close",
    "%": "percent", "$": "currency", "€": "currency", "£": "currency", "°": "degree", "<": "less_than",
    ">": "greater_than", "½": "fraction", "¼": "fraction", "¾": "fraction",
}  # fmt: skip
KNN_WEIGHT = 0.3  # exponent of the k-NN likelihood in the product with the network's probability
UNEXPLAINED_INK_LIKELIHOOD = 0.1  # of a hypothesis that leaves a significant component unexplained
UNSUPPORTED_POINT_LIKELIHOOD = 0.2  # a real point seldom touches a digit
MAX_VERIFIED_HYPOTHESES = 4
MIN_OVERRIDE_CONFIDENCE = 0.9  # from this confidence, a vote led by a user example overrides the network
MIN_BLANK_PROBABILITY = 0.7  # below this, an apparently blank region is `ambiguous`
# Logistic regression on ConfidenceFeatures, from `python -m benchmarks.line_accuracy DATA WEIGHTS --only fit`.
CONFIDENCE_WEIGHTS = (1.64, 0.89, 0.07, 0.83, -7.2, -1.72, 0.38, 0.39)
MIN_CONFIDENCE = 0.84  # keeps the wrong rate near 3% or below on each real data set


class ConfidenceFeatures(NamedTuple):
    bias: float
    log_odds: float  # against all other hypotheses
    log_margin: float  # against the runner-up
    min_digit_likelihood: float  # by the k-NN votes
    residual_ink: float  # 0 unless significant
    # Print is regular, so a little doubt there indicates a symbol that the network has never seen. 0 for handwriting.
    is_printed: float
    printed_log_odds: float
    printed_min_digit_likelihood: float


class ScoredLine(NamedTuple):
    """The best transcription after rescoring, its confidence features, and the k-NN reading of each digit."""

    transcription: Transcription
    features: ConfidenceFeatures
    votes: list[DigitReading]


def build_results(
    recognizer: LineRecognizer, states: Sequence[RecognitionState], options: DigitOptions
) -> list[NumberReading]:
    """Return the accepted or rejected reading of each state."""
    scored_lines = score_lines(recognizer, states, options)
    return [_build_reading(state, line) for state, line in zip(states, scored_lines, strict=True)]


def score_lines(
    recognizer: LineRecognizer, states: Sequence[RecognitionState], options: DigitOptions
) -> list[ScoredLine]:
    scored_lines = []
    votes_by_state = recognizer.classify_digits([(state, state.transcription) for state in states], options)
    for state, votes in zip(states, votes_by_state, strict=True):
        transcription, features = _rescore_hypotheses(state, votes)
        if len(_get_digits(transcription)) != len(votes):
            (votes,) = recognizer.classify_digits([(state, transcription)], options)
        scored_lines.append(ScoredLine(transcription, features, votes))
    return scored_lines


def _rescore_hypotheses(
    state: RecognitionState, votes: list[DigitReading]
) -> tuple[Transcription, ConfidenceFeatures]:
    """`votes` are for the digits of `state.transcription`, and apply to each hypothesis with as many digits."""
    baseline = _apply_user_examples(state.transcription, votes)

    def compute_digit_likelihoods(transcription: Transcription) -> list[float]:
        digits = _get_digits(transcription)
        pairs = zip(digits if len(digits) == len(votes) else _get_digits(baseline), votes, strict=True)
        return [
            vote.confidence if vote.guess == digit else (1 - vote.confidence) / 3 for digit, vote in pairs
        ]

    def compute_knn_score(transcription: Transcription) -> float:
        return math.prod(
            max(value, 0.003) ** KNN_WEIGHT for value in compute_digit_likelihoods(transcription)
        )

    transcriptions = [
        _apply_user_examples(hypothesis.transcription, votes) for hypothesis in state.hypotheses
    ]
    baseline_score = compute_knn_score(baseline)
    weights = [
        hypothesis.probability * compute_knn_score(transcription) / baseline_score
        for hypothesis, transcription in zip(state.hypotheses, transcriptions, strict=True)
    ]
    if any(state.measure_residual(baseline)) or state.hypotheses[0].probability < FIRST_PASS_EXIT_CONFIDENCE:
        likelihoods = [
            _compute_ink_likelihood(state, entry) for entry in transcriptions[:MAX_VERIFIED_HYPOTHESES]
        ]
        for index, likelihood in enumerate(likelihoods):
            weights[index] *= likelihood / max(likelihoods)
    best = transcriptions[weights.index(max(weights))]
    matches = [
        index
        for index, other in enumerate(transcriptions)
        if (other.text, other.reason) == (best.text, best.reason)
    ]
    total = sum(weights) + max(1 - sum(hypothesis.probability for hypothesis in state.hypotheses), 0)
    posterior = min(max(sum(weights[index] for index in matches) / total, 1e-3), 1 - 1e-4)
    runner_up = max(
        (weight / total for index, weight in enumerate(weights) if index not in matches), default=0
    )
    residual, min_digit_likelihood = (
        state.measure_residual(best).strength,
        min(compute_digit_likelihoods(best), default=1),
    )
    log_odds = math.log(posterior / (1 - posterior))
    return best, ConfidenceFeatures(
        bias=1,
        log_odds=log_odds,
        log_margin=math.log(posterior / max(runner_up, 1e-4)),
        min_digit_likelihood=min_digit_likelihood,
        residual_ink=residual * (residual >= MIN_SIGNIFICANT_RESIDUAL),
        is_printed=best.is_printed,
        printed_log_odds=best.is_printed * log_odds,
        printed_min_digit_likelihood=best.is_printed * min_digit_likelihood,
    )


def _compute_ink_likelihood(state: RecognitionState, transcription: Transcription) -> float:
    residual = state.measure_residual(transcription)
    likelihood = UNEXPLAINED_INK_LIKELIHOOD if residual.strength >= MIN_SIGNIFICANT_RESIDUAL else 1
    return likelihood * UNSUPPORTED_POINT_LIKELIHOOD**residual.unsupported_point_count


def _apply_user_examples(transcription: Transcription, votes: list[DigitReading]) -> Transcription:
    """Replace each digit whose vote is confident and has a user example as its nearest neighbor."""
    overrides = [
        vote.neighbors[0].source == "taught" and vote.confidence >= MIN_OVERRIDE_CONFIDENCE for vote in votes
    ]
    if not any(overrides) or len(_get_digits(transcription)) != len(votes):
        return transcription
    digits = (
        vote.guess if override else digit
        for digit, vote, override in zip(_get_digits(transcription), votes, overrides, strict=True)
    )
    relabeled = "".join(map(str, digits))
    text_digits, glyph_digits = iter(relabeled), iter(relabeled)
    return Transcription(
        "".join(next(text_digits) if character.isdigit() else character for character in transcription.text),
        [
            glyph._replace(label=next(glyph_digits)) if glyph.label.isdigit() else glyph
            for glyph in transcription.glyphs
        ],
    )


def _get_digits(transcription: Transcription) -> list[int]:
    return [int(character) for character in transcription.text if character.isdigit()]


def _compute_confidence(state: RecognitionState, features: ConfidenceFeatures) -> float:
    """Return the fitted confidence, or a posterior under 0.5 if the main rival has an unknown symbol.

    The fit relies on the k-NN votes for the digits that were read, which say nothing about such a symbol.
    """
    has_symbol_rival = any(entry.transcription.reason == "not_a_digit" for entry in state.hypotheses[:2])
    if has_symbol_rival and features.log_odds < 0:
        return _compute_sigmoid(features.log_odds)
    return _compute_sigmoid(math.sumprod(CONFIDENCE_WEIGHTS, features))


def _build_reading(state: RecognitionState, line: ScoredLine) -> NumberReading:
    (text, glyphs, reason), map_box = line.transcription, state.region.map_box
    box = map_box(*compute_bounds(glyphs)) if glyphs else None
    if reason:
        is_uncertain = reason == "blank" and _compute_sigmoid(line.features.log_odds) < MIN_BLANK_PROBABILITY
        return NumberReading(
            None, None, None, None, "ambiguous" if is_uncertain else reason, 0.0, [], [], box
        )
    confidence = round(_compute_confidence(state, line.features), 4)
    text, value, is_value_certain = resolve_value(line.transcription, constraints := state.constraints)
    rejection: NumberReason | None = None
    if confidence < MIN_CONFIDENCE or (constraints.requires_value and not is_value_certain):
        rejection = "ambiguous"
    elif not constraints.accepts_text(text):
        rejection = "unexpected"
    elif constraints.requires_value and value is None:
        rejection = "ambiguous" if constraints.count_values(text) > 1 else "unexpected"
    digits = [
        replace(vote, digit=digit, reason=None)
        if not rejection or vote.digit == digit
        else replace(vote, digit=None, reason="ambiguous")
        for digit, vote in zip(_get_digits(line.transcription), line.votes, strict=True)
    ]
    separators = [
        Separator(
            SEPARATOR_KINDS[label],
            sum(previous.label.isdigit() for previous in glyphs[:index]),
            map_box(*compute_bounds([glyph])),
        )
        for index, (label, glyph) in enumerate(zip(text.replace(" ", ""), glyphs, strict=True))
        if label in SEPARATOR_KINDS
    ]
    number, value = (None, None) if rejection else (text, value)
    return NumberReading(number, value, text, text, rejection, confidence, digits, separators, box)


def _compute_sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
