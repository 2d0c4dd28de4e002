"""Resolution of dots and commas, which handwriting seldom distinguishes, where the choice affects the value."""

import math
import re
from collections import defaultdict
from itertools import product
from typing import NamedTuple

from nearkin.ocr.numbers.constraints import FieldConstraints
from nearkin.ocr.numbers.ctc import Glyph
from nearkin.ocr.numbers.transcription import Transcription

SEPARATOR_PATTERN = re.compile(r"[.,](?=\d)")
MAX_SEPARATOR_COUNT = 5  # a number of MAX_EXACT_DIGITS digits has no more
# Logistic calibration (intercept, slope) of the network's comma log odds for handwriting, from
# `python -m benchmarks.line_accuracy DATA WEIGHTS --only fit`. For print, the network's own odds are used.
HANDWRITTEN_COMMA_WEIGHTS = (1.02, 0.83)
MIN_SPELLING_PROBABILITY = 0.01  # a less probable spelling is not considered, even if no other has a value
MIN_VALUE_PROBABILITY = 0.95


class ResolvedValue(NamedTuple):
    """The most probable spelling that has a value. `is_certain` is false if another spelling may change it."""

    text: str
    value: int | float | None
    is_certain: bool = True


def resolve_value(transcription: Transcription, constraints: FieldConstraints) -> ResolvedValue:
    """Marginalize the value over the readings of each separator as a dot or a comma."""
    text = transcription.text
    parts = SEPARATOR_PATTERN.split(text)
    if not 1 < len(parts) <= MAX_SEPARATOR_COUNT + 1:
        return ResolvedValue(text, constraints.parse_value(text))
    positions = [len(text[: match.start()].replace(" ", "")) for match in SEPARATOR_PATTERN.finditer(text)]
    comma_probabilities = [
        estimate_comma_probability(transcription.glyphs[position]) for position in positions
    ]
    spellings = defaultdict(list)
    for choice in product(
        *(((".", 1 - probability), (",", probability)) for probability in comma_probabilities)
    ):
        spelling = parts[0] + "".join(mark + part for (mark, _), part in zip(choice, parts[1:], strict=True))
        probability = math.prod(probability for _, probability in choice)
        if (
            probability >= MIN_SPELLING_PROBABILITY
            and (value := constraints.parse_value(spelling)) is not None
        ):
            spellings[value].append((spelling == text, probability, spelling))
    if not spellings:
        return ResolvedValue(text, None)
    totals = {value: sum(entry[1] for entry in entries) for value, entries in spellings.items()}
    value = max(totals, key=totals.__getitem__)
    if totals[value] < MIN_VALUE_PROBABILITY * sum(totals.values()):
        return ResolvedValue(text, None, is_certain=False)
    return ResolvedValue(max(spellings[value])[2], value)


def estimate_comma_probability(glyph: Glyph) -> float:
    """Return the calibrated probability that a dot or comma glyph is meant as a comma."""
    intercept, slope = (0.0, 1.0) if glyph.is_printed else HANDWRITTEN_COMMA_WEIGHTS
    return 1 / (1 + math.exp(-intercept - slope * glyph.comma_log_odds))
