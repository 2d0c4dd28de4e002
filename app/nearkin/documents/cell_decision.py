"""The decision on one cell: a number, words, a blank, or a cell for review."""

import unicodedata
from dataclasses import dataclass

from nearkin.documents.cell_reading import UNREAD_CELL, CellReading
from nearkin.documents.column_prior import ColumnPrior
from nearkin.ocr.numbers.hypotheses import WELL_FORMED_PATTERN
from nearkin.ocr.numbers.recognizer import RecognitionState
from nearkin.ocr.numbers.results import NumberReading
from nearkin.ocr.numbers.scoring import MIN_CONFIDENCE
from nearkin.ocr.numbers.separators import resolve_value
from nearkin.ocr.text.recognizer import TextReading
from nearkin.ocr.text.second_reader import (
    MIN_COMBINED_CONFIDENCE,
    NumberHypothesis,
    is_printed_line,
)
from nearkin.tables.extraction import ExtractedCell

# A faint cell below the first confidence is bleed-through or noise. Below the second, it needs review.
BLEED_THROUGH_MAX_CONFIDENCE, MIN_FAINT_CONFIDENCE = 0.6, 0.97
MIN_IDEOGRAPH_CONFIDENCE = 0.95  # for a cell of a single one
# The text network reads drawn strokes, tallies and boxes as these characters.
STROKE_CHARACTERS = frozenset("一二三口丨川ニロ□—_")
MARK_SPELLINGS = dict.fromkeys("√✓✔", "✓") | dict.fromkeys("-_\u2212\u2013—一", "-")


@dataclass(slots=True)
class CellEvidence:
    """The line recognizer's `reading`, the text network's if it was asked, and the resulting `hypotheses`."""

    cell: ExtractedCell
    state: RecognitionState
    reading: NumberReading
    hypotheses: list[NumberHypothesis]
    text_reading: TextReading | None = None
    is_in_header: bool = False

    def scale_hypotheses(self, factor: float) -> None:
        self.hypotheses = [
            NumberHypothesis(text, probability * factor) for text, probability in self.hypotheses
        ]


def is_blank(evidence: CellEvidence) -> bool:
    """The line network sees one cell at a time, so it cannot know how dark the table's writing is."""
    reading = evidence.reading
    return reading.reason == "blank" or (
        evidence.cell.is_faint and reading.confidence < BLEED_THROUGH_MAX_CONFIDENCE
    )


def get_number_probability(evidence: CellEvidence) -> float:
    return sum(hypothesis.probability for hypothesis in evidence.hypotheses)


def is_legible_phrase(text_reading: TextReading) -> bool:
    """A few letters on each line are no evidence, since any strokes read as letters."""
    return (
        text_reading.is_confident and sum(map(str.isalpha, text_reading.text)) > 2 * text_reading.line_count
    )


def decide_cell(evidence: CellEvidence, prior: ColumnPrior) -> CellReading:
    reading, text_reading = evidence.reading, evidence.text_reading
    if number_reading := _decide_number(evidence, prior):
        return number_reading
    if reading.reason == "crossed_out" and not (text_reading and is_legible_phrase(text_reading)):
        return CellReading(None, "crossed_out")
    if text_reading and text_reading.text in MARK_SPELLINGS and reading.guess is None:
        return CellReading(MARK_SPELLINGS[text_reading.text], "not_a_number", text_reading.confidence)
    if text_reading and _is_writing(text_reading):
        return _decide_words(evidence, text_reading, prior)
    if reading.reason == "several_lines":
        return CellReading(None, "several_lines")
    return UNREAD_CELL if reading.reason == "not_a_digit" else CellReading(reading.guess, "ambiguous")


def _is_writing(text_reading: TextReading) -> bool:
    """Any drawing reads as some character, most often as one of the thousands of ideographs."""
    text = text_reading.text.replace(" ", "")
    if len(text) == 1 and unicodedata.east_asian_width(text) == "W":
        return text not in STROKE_CHARACTERS and text_reading.confidence >= MIN_IDEOGRAPH_CONFIDENCE
    return not STROKE_CHARACTERS.issuperset(text) and (len(text) > 1 or text_reading.is_confident)


def _decide_words(evidence: CellEvidence, text_reading: TextReading, prior: ColumnPrior) -> CellReading:
    text = unicodedata.normalize("NFC", text_reading.text)
    is_multiline = evidence.reading.reason == "several_lines" or text_reading.line_count > 1
    if is_multiline and sum(map(str.isdigit, text)) > 2 * sum(map(str.isalpha, text)):
        return CellReading(None, "several_lines", has_several_numbers=True)
    # A short text such as B or A3 is often a misread number, unless its context makes a label plausible.
    is_label_plausible = evidence.is_in_header or (
        not prior.is_numeric and (evidence.reading.guess is None or is_printed_line(evidence.state))
    )
    resembles_number = evidence.reading.guess is not None or any(map(str.isdigit, text))
    may_be_number = WELL_FORMED_PATTERN.fullmatch(text.replace("·", ".")) or (
        resembles_number and not is_label_plausible and not is_legible_phrase(text_reading)
    )
    is_words = text_reading.is_confident and not may_be_number
    return CellReading(text, "not_a_number" if is_words else "ambiguous", text_reading.confidence)


def _decide_number(evidence: CellEvidence, prior: ColumnPrior) -> CellReading | None:
    """Return an accepted or an uncertain number, or None if the cell is more probably something else."""
    if not evidence.hypotheses:
        return None
    text, probability = prior.rescore(evidence.hypotheses)
    text = text.rstrip(" .,")  # a speck, or the pen at rest
    constraints = evidence.state.constraints
    is_value_certain = (
        not constraints.decimal or resolve_value(evidence.state.transcription, constraints).is_certain
    )
    min_confidence = MIN_COMBINED_CONFIDENCE if evidence.text_reading else MIN_CONFIDENCE
    if is_value_certain and probability >= (
        MIN_FAINT_CONFIDENCE if evidence.cell.is_faint else min_confidence
    ):
        return CellReading(text, None, round(probability, 4), has_several_numbers=" " in text)
    if evidence.text_reading is None or get_number_probability(evidence) >= 0.5:
        return CellReading(text, "ambiguous", round(probability, 4))
    return None
