"""Recognition of a table's cells: which of them the text network reads, and in what context each is decided."""

from collections import defaultdict
from collections.abc import Sequence

from nearkin.documents.cell_decision import (
    CellEvidence,
    decide_cell,
    is_blank,
    is_legible_phrase,
)
from nearkin.documents.cell_reading import BLANK_CELL, CellReading
from nearkin.documents.column_prior import ColumnPrior, build_column_priors
from nearkin.documents.headers import MAX_HEADER_ROWS
from nearkin.documents.recognizers import Recognizers
from nearkin.documents.sheet import UNIT_PATTERN
from nearkin.documents.word_reader import read_words
from nearkin.ocr.numbers.constraints import FieldConstraints
from nearkin.ocr.numbers.glyph_crops import compute_bounds
from nearkin.ocr.numbers.recognizer import RecognitionState
from nearkin.ocr.text.recognizer import TextReading, TextRecognizer
from nearkin.ocr.text.second_reader import (
    SECOND_READ_BELOW_CONFIDENCE,
    compute_non_number_probability,
    crop_line,
    get_number_key,
    is_printed_line,
    rank_line_numbers,
    rank_numbers,
)
from nearkin.tables.extraction import ExtractedCell

MAX_OUTLIER_WEIGHT = 0.3  # a number whose format has a lower weight in its column gets a second reading
MIN_RECURRING_COUNT, MIN_RECURRING_FRACTION = 2, 0.3  # of the numbers of a row or a column
MIN_SYMBOL_CONFIDENCE = 0.5  # hard handwriting reads as random symbols with less
TALLY_NUMBER_PROBABILITY = 0.6  # keeps such a cell a number, for review
MAX_UNREAD_INK_FRACTION = 0.25
GLYPH_MARGIN_FRACTION = 0.2  # of the line's height, for the inaccuracy of glyph boxes
MIN_RULING_LINE_COVERAGE = 0.7  # of a pixel row, from which its ink is a remnant of a ruling line


def recognize_cells(
    recognizers: Recognizers, cells: Sequence[ExtractedCell], constraints: FieldConstraints
) -> list[CellReading]:
    """Return the content of each of one table's `cells`."""
    images = {cell.span: cell.image for cell in cells if cell.image is not None}
    results = dict(zip(images, recognizers.read_numbers(list(images.values()), constraints), strict=True))
    columns, rows = defaultdict(list), defaultdict(list)
    for cell in cells:
        if result := results.get(cell.span):
            evidence = CellEvidence(cell, *result, rank_line_numbers(*result))
            if not is_blank(evidence):
                columns[cell.span.column, cell.span.columns].append(evidence)
                rows[cell.span.row].append(evidence)
    for column in columns.values():
        _read_doubtful_cells(recognizers, column)
    # Labels such as 1a and 3b pass for numbers, so a row that may be a header is read whole.
    for index, row in enumerate(list(rows.values())[:MAX_HEADER_ROWS]):
        non_number_count = sum(evidence.reading.guess is None or _is_overturned(evidence) for evidence in row)
        if non_number_count > (len(row) / 2 if index else 0):
            _add_text_readings(recognizers, row)
            for evidence in row:
                evidence.is_in_header = True
            _discount_recurring_symbols(row)
    for column in columns.values():
        _discount_recurring_symbols(column)
        _discount_tally_marks(column)
    readings = {
        evidence.cell.span: decide_cell(evidence, prior)
        for column in columns.values()
        for evidence, prior in zip(column, _build_priors(column), strict=True)
    }
    return [readings.get(cell.span, BLANK_CELL) for cell in cells]


def _read_doubtful_cells(recognizers: Recognizers, column: Sequence[CellEvidence]) -> None:
    """Give the text network the words, the uncertain numbers, and the numbers that are unlike their column.

    A symbol that the line network mistakes for a digit tends to recur down a column. So the last printed number is
    checked too, and if any number below the first cell turns out to be none, the whole column is read.
    """
    doubtful = [
        evidence
        for evidence, prior in zip(column, _build_priors(column), strict=True)
        if evidence.reading.guess is None
        or evidence.reading.confidence < SECOND_READ_BELOW_CONFIDENCE
        or _has_unread_ink(evidence.state)
        or prior.get_weight(evidence.reading.guess) < MAX_OUTLIER_WEIGHT
    ]
    printed = [evidence for evidence in column if evidence.reading.guess and is_printed_line(evidence.state)]
    _add_text_readings(recognizers, doubtful + printed[1:][-1:])
    if any(map(_is_overturned, column[1:])):
        _add_text_readings(recognizers, column)


def _discount_recurring_symbols(cells: Sequence[CellEvidence]) -> None:
    """Where the text network sees other symbols in many of a row's or a column's numbers, let it overrule them."""
    numbers = [evidence for evidence in cells if evidence.reading.guess]
    if sum(map(_shows_symbol, numbers)) >= max(MIN_RECURRING_COUNT, MIN_RECURRING_FRACTION * len(numbers)):
        for evidence in numbers:
            evidence.scale_hypotheses(1 - _get_symbol_probability(evidence))


def _shows_symbol(evidence: CellEvidence) -> bool:
    is_legible = (
        evidence.text_reading is not None and evidence.text_reading.confidence >= MIN_SYMBOL_CONFIDENCE
    )
    return is_legible and _get_symbol_probability(evidence) > 0.5


def _get_symbol_probability(evidence: CellEvidence) -> float:
    """Return the text network's probability of a symbol that no number has."""
    if evidence.text_reading is None:
        return 0
    is_handwritten_data = not evidence.is_in_header and not is_printed_line(evidence.state)
    return compute_non_number_probability(evidence.text_reading.frames, allow_lookalikes=is_handwritten_data)


def _discount_tally_marks(column: Sequence[CellEvidence]) -> None:
    """A handwritten column of nothing but 1, 11, 111 and so on more probably holds tally marks."""
    numbers = [
        evidence for evidence in column if evidence.reading.guess and not is_printed_line(evidence.state)
    ]
    texts = {get_number_key(evidence.reading.guess or "") for evidence in numbers}
    if len(texts) > 1 and set("".join(texts)) == {"1"} and max(map(len, texts)) > 2:
        for evidence in numbers:
            evidence.scale_hypotheses(TALLY_NUMBER_PROBABILITY)


def _has_unread_ink(state: RecognitionState) -> bool:
    """Return whether much of the writing lies outside the recognized glyphs, such as a second line or a label."""
    gray = state.region.gray
    is_ink = gray < (int(gray.min()) + state.background_level) // 2
    is_ink[is_ink.mean(axis=1) > MIN_RULING_LINE_COVERAGE] = False
    left, top, right, bottom = compute_bounds(state.transcription.glyphs)
    margin = GLYPH_MARGIN_FRACTION * (bottom - top)
    rows = slice(max(round(top - margin), 0), round(bottom + margin))
    columns = slice(max(round(left - margin), 0), round(right + margin))
    return bool(is_ink[rows, columns].sum() < (1 - MAX_UNREAD_INK_FRACTION) * is_ink.sum())


def _build_priors(column: Sequence[CellEvidence]) -> list[ColumnPrior]:
    return build_column_priors([evidence.hypotheses for evidence in column])


def _is_overturned(evidence: CellEvidence) -> bool:
    """Return whether the text network saw another kind of content in a number that the line recognizer accepted."""
    number, text_reading = evidence.reading.number, evidence.text_reading
    if number is None or text_reading is None or not text_reading.is_confident:
        return False
    missed_units = set(UNIT_PATTERN.findall(text_reading.text)) - set(number)
    return bool(missed_units) or _shows_symbol(evidence)


def _add_text_readings(recognizers: Recognizers, cells: Sequence[CellEvidence]) -> None:
    for evidence in cells:
        if evidence.text_reading is None and (recognizer := recognizers.get_text_recognizer()):
            _add_text_reading(recognizer, evidence)


def _add_text_reading(recognizer: TextRecognizer, evidence: CellEvidence) -> None:
    """Read the whole cell if it holds more than the line recognizer's number, and else only that number."""
    state, reading = evidence.state, evidence.reading
    text_reading = None
    if reading.guess is None or _has_unread_ink(state):
        text_reading = read_words(recognizer, state.region.gray, evidence.cell.preview)
        if reading.guess is None and is_legible_phrase(text_reading):
            evidence.text_reading = text_reading
            return
    if reading.guess is not None and not (text_reading and _has_more_characters(text_reading, reading.guess)):
        text_reading = recognizer.read_line(crop_line(state))
    evidence.text_reading = text_reading
    is_one_line = text_reading and text_reading.line_count == 1 and reading.reason != "crossed_out"
    evidence.hypotheses = rank_numbers(state, reading, text_reading) if text_reading and is_one_line else []


def _has_more_characters(text_reading: TextReading, number: str) -> bool:
    """One character on another line is usually a stroke that strays in from the next row."""
    extra_count = sum(map(str.isalnum, text_reading.text)) - sum(map(str.isalnum, number))
    return text_reading.is_confident and extra_count >= text_reading.line_count
