"""Recognition of text fields, and matching against a field's choices."""

import math
from functools import lru_cache

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.candidates import MIN_CONFIDENCE, Recognition, decide_field
from nearkin.forms.layout import TemplateField
from nearkin.forms.line_reading import render_line
from nearkin.forms.writing import Writing
from nearkin.ocr.text.frames import fold_case_and_accents
from nearkin.ocr.text.recognizer import MIN_TEXT_CONFIDENCE

# The alternative to every choice is that the free reading is right and not in the list. Its log probability is
# lowered by this much, so a choice may differ by a misread letter or two, but not by a word.
UNLISTED_PENALTY, UNLISTED_PENALTY_PER_CHARACTER = 2.5, 0.45
# Letters that are alike in handwriting. The network gives the right one next to no probability when it errs.
SIMILAR_LETTERS = {
    letter: group[0] for group in ("1tfj", "0a", "nrhmb", "uvy", "ec", "gq") for letter in group
}
SIMILAR_LETTER_PENALTY = 3.5
FOLD_CACHE_SIZE = 4096  # characters
CONFIDENCE_EXPONENT = math.log(MIN_CONFIDENCE, MIN_TEXT_CONFIDENCE)  # accepts the same words as a table does
CHOICE_TEMPERATURE = 1.5  # the network is overconfident on handwriting
UNLISTED_NUMBER_PRIOR = 0.03  # of a number that is not among the choices, relative to one that is


def recognize_text(recognizers: Recognizers, field: TemplateField, writing: Writing) -> Recognition:
    """Read words. If they match no choice, try again with the printed lines, which may hide parts of letters."""
    recognition = _recognize_words(recognizers, field, writing.ink)
    if field.choices and writing.ink_on_lines is not None and decide_field(field, recognition).reason:
        on_lines = _recognize_words(recognizers, field, writing.ink_on_lines)
        return recognition if decide_field(field, on_lines).reason else on_lines
    return recognition


def _recognize_words(recognizers: Recognizers, field: TemplateField, ink: Pixels) -> Recognition:
    if (reading := recognizers.read_text(render_line(ink))) is None:
        return Recognition([], "text_model_unavailable")
    if not reading.text:
        return Recognition([])
    if not field.choices:
        return Recognition.from_candidates([(reading.text, reading.confidence**CONFIDENCE_EXPONENT)])
    scores = reading.score_texts([*field.choices, reading.text], _fold_character)
    scores[:-1] = np.logaddexp(
        scores[:-1], reading.score_texts(field.choices, _fold_similar_letters) - SIMILAR_LETTER_PENALTY
    )
    scores[-1] -= UNLISTED_PENALTY + UNLISTED_PENALTY_PER_CHARACTER * len(reading.text)
    probabilities = np.exp((scores - scores.max()) / CHOICE_TEMPERATURE)
    probabilities /= probabilities.sum()
    if probabilities.argmax() == len(field.choices):
        return Recognition.from_candidates([(reading.text, probabilities[-1])], "not_in_choices")
    return Recognition.from_candidates(zip(field.choices, probabilities[:-1].tolist(), strict=True))


def match_number_choices(field: TemplateField, recognition: Recognition) -> Recognition:
    """Reweight the candidates of a number by whether they are among the field's choices."""
    if not field.choices or not recognition.candidates or not recognition.candidates[0].text:
        return recognition
    choices = {choice.lstrip("0"): choice for choice in field.choices} | {
        choice: choice for choice in field.choices
    }
    weighted = []
    for text, probability in recognition.candidates:
        choice = choices.get(text) or choices.get(text.lstrip("0"))
        weighted.append((choice or text, probability * (1 if choice else UNLISTED_NUMBER_PRIOR)))
    remainder = max(1 - sum(probability for _, probability in recognition.candidates), 0)
    total = sum(weight for _, weight in weighted) + UNLISTED_NUMBER_PRIOR * remainder
    return Recognition.from_candidates(
        ((text, weight / total) for text, weight in weighted), recognition.reason
    )


@lru_cache(FOLD_CACHE_SIZE)
def _fold_similar_letters(character: str) -> str:
    folded = _fold_character(character)
    return SIMILAR_LETTERS.get(folded, folded)


@lru_cache(FOLD_CACHE_SIZE)
def _fold_character(character: str) -> str:
    """Ignore case, accents and punctuation, and take O for 0 and I for 1."""
    folded = fold_case_and_accents(character)
    return {"o": "0", "i": "1", "l": "1", "|": "1"}.get(
        folded, folded if folded.isalnum() or folded in "+-" else ""
    )
