"""Conversion of a glyph sequence to text: drops form labels, fillers and crossed-out writing, and inserts spaces."""

import math
import re
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS, FieldConstraints
from nearkin.ocr.numbers.ctc import Glyph
from nearkin.ocr.numbers.results import NumberReason
from nearkin.ocr.numbers.vocabulary import (
    DIGITS,
    FILLER_TOKEN,
    FRACTIONS,
    MULTILINE_TOKEN,
    STRIKETHROUGH_TOKEN,
    UNKNOWN_TOKEN,
)

COMB_CELL_WIDTH = 1.2  # digit heights; a boxed glyph is padded to this
NUMERALS = frozenset(DIGITS).union(FRACTIONS)
FORM_LABEL_PATTERN = re.compile(rf"{UNKNOWN_TOKEN}(?:[.:]?{UNKNOWN_TOKEN})*(?::|\.(?!\d))?")


class Transcription(NamedTuple):
    """`text` and its `glyphs`; or an empty `text` and the `reason` that the line is not a number."""

    text: str
    glyphs: list[Glyph]
    reason: NumberReason | None = None

    @property
    def is_printed(self) -> bool:
        return 2 * sum([glyph.is_printed for glyph in self.glyphs]) >= len(self.glyphs) > 0


def build_transcription(
    raw_glyphs: Sequence[Glyph], constraints: FieldConstraints = NO_CONSTRAINTS
) -> Transcription:
    glyphs = [glyph for glyph in raw_glyphs if glyph.label != STRIKETHROUGH_TOKEN]
    glyphs = _remove_fillers(_remove_form_labels(glyphs), constraints)
    labels = _join_labels(glyphs)
    has_numerals = not NUMERALS.isdisjoint(labels)
    if MULTILINE_TOKEN in labels:
        return Transcription("", glyphs, "several_lines")
    if UNKNOWN_TOKEN in labels or FILLER_TOKEN in labels or (labels.strip(".,") and not has_numerals):
        return Transcription("", glyphs, "not_a_digit")
    if not has_numerals:
        is_crossed_out = any(glyph.label in (STRIKETHROUGH_TOKEN, FILLER_TOKEN) for glyph in raw_glyphs)
        return Transcription("", [], "crossed_out" if is_crossed_out else "blank")
    return Transcription(labels if constraints.expect == "integer" else _insert_spaces(glyphs), glyphs)


def estimate_digit_height(glyphs: Sequence[Glyph]) -> float:
    """Return the median height of the taller numerals (zeros are often small), or of any glyphs if there is none."""
    heights = sorted(
        [glyph.height for glyph in glyphs if glyph.label in NUMERALS] or [glyph.height for glyph in glyphs]
    )
    return median(heights[len(heights) // 3 :])


def _join_labels(glyphs: Sequence[Glyph]) -> str:
    return "".join([glyph.label for glyph in glyphs])


def _insert_spaces(glyphs: list[Glyph]) -> str:
    """Mark each gap that is wider than the digits are high. In a comb, only an empty cell is such a gap."""
    digit_height, text, previous_right = estimate_digit_height(glyphs), "", math.inf
    for glyph in glyphs:
        padding = max(COMB_CELL_WIDTH * digit_height - (glyph.right - glyph.left), 0) / 2 * glyph.is_boxed
        text += " " * (glyph.left - padding - previous_right > digit_height) + glyph.label
        previous_right = glyph.right + padding
    return text


def _remove_form_labels(glyphs: list[Glyph]) -> list[Glyph]:
    """Drop printed words before or after handwritten digits, and before printed digits if they end in a colon."""
    if UNKNOWN_TOKEN not in (labels := _join_labels(glyphs)):
        return glyphs
    digits = [glyph for glyph in glyphs if glyph.label in NUMERALS]
    is_handwritten = 2 * sum(not glyph.is_printed for glyph in digits) > len(digits)
    if match := FORM_LABEL_PATTERN.match(labels):
        words = [glyph for glyph in glyphs[: match.end()] if glyph.label == UNKNOWN_TOKEN]
        if all(map(_is_printed_word, words)) and (is_handwritten or match[0].endswith(":")):
            glyphs = glyphs[match.end() :]
    return glyphs[:-1] if is_handwritten and _is_printed_word(glyphs[-1]) else glyphs


def _is_printed_word(glyph: Glyph) -> bool:
    return glyph.label == UNKNOWN_TOKEN and glyph.is_printed and glyph.is_letter


def _remove_fillers(glyphs: list[Glyph], constraints: FieldConstraints) -> list[Glyph]:
    """Drop the marks in the unused cells of a comb. A single dash or dot stays if it can be a sign or a point."""
    labels, is_integer = _join_labels(glyphs), constraints.expect == "integer"
    is_comb = 2 * sum(glyph.is_boxed for glyph in glyphs) > len(glyphs) > 1
    if not (is_comb or is_integer):
        return glyphs
    start, end = len(labels) - len(labels.lstrip(FILLER_TOKEN)), len(labels.rstrip(FILLER_TOKEN))
    if is_comb and not start and labels[0] in "-.":
        run_length = len(labels) - len(labels.lstrip(labels[0]))
        is_excluded = is_integer if labels[0] == "." else constraints.min is not None and constraints.min >= 0
        start = run_length if run_length < len(labels) and (run_length > 1 or is_excluded) else 0
    return glyphs[start:end]
