"""Warnings about content that may be missing from a page's tables."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nearkin.documents.cell_reading import CellReading
from nearkin.documents.page_frame import PageFrame, compute_bounding_box
from nearkin.documents.recognizers import Recognizers
from nearkin.documents.results import PageWarning
from nearkin.errors import Unavailable
from nearkin.imaging.types import Box
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS
from nearkin.ocr.text.recognizer import TextReading
from nearkin.tables.extraction import ExtractedTable
from nearkin.tables.unassigned import WritingRegion

MIN_CROWDED_CELLS = 2  # in one row or column; a single such cell, unless merged, is only marked for review
PAGE_MARGIN_FRACTION = 0.12  # of the height, at the top and the bottom, where page numbers are printed
MAX_PAGE_NUMBER_LENGTH = 3
MAX_GROUP_GAP = 4  # in heights of the writing; closer numbers share one warning
MIN_OUTSIDE_CONFIDENCE = 0.5  # for writing outside the tables to count as a number
MAX_VERIFIED_NUMBERS = 20  # more are certainly not all misread words
MAX_LISTED_NUMBERS = 8
STRAY_MARK_PATTERN = re.compile(r"[\W1]+|\W*0\W*")  # what stubs of lines and punch holes read as


def find_grid_warning(
    table: ExtractedTable, readings: Sequence[CellReading], frame: PageFrame, position: int
) -> PageWarning | None:
    """Warn if cells of the page's table at `position`, from 1, hold the writing of several rows or columns."""
    crowded = [
        cell.span for cell, reading in zip(table.cells, readings, strict=True) if reading.has_several_numbers
    ]
    row_counts, column_counts = (
        Counter(span.row for span in crowded),
        Counter(span.column for span in crowded),
    )
    # Geometry cannot tell a header of several lines or words from a missing grid line.
    phrases = {
        cell.span
        for cell, reading in zip(table.cells, readings, strict=True)
        if reading.reason == "not_a_number"
        and sum(map(str.isalpha, text := reading.text or "")) > sum(map(str.isdigit, text))
    }
    spans = (set(table.uncertain_spans) - phrases) | {
        span
        for span in crowded
        if max(row_counts[span.row], column_counts[span.column]) >= MIN_CROWDED_CELLS
        or span.rows * span.columns > 1
    }
    if not (cells := [cell for cell in table.cells if cell.span in spans]):
        return None
    return PageWarning(
        "grid_uncertain",
        f"{len(cells)} cells of table {position} appear to hold the writing of several rows or columns, first in "
        f"row {cells[0].span.row + 1}, column {cells[0].span.column + 1}. Compare the grid with the page.",
        compute_bounding_box(frame.map_points(np.array([cell.corners for cell in cells]))),
    )


def build_text_model_warning(error: Unavailable) -> PageWarning:
    """The error's own message names a directory of the server, which is not for every caller."""
    remedy = (
        "Retry shortly." if error.code == "weights_downloading" else "Run `nearkin weights pull` to get it."
    )
    detail = f"Words were not read because the text network is unavailable ({error.code}). {remedy}"
    return PageWarning("text_model_unavailable", detail)


def find_outside_warnings(
    recognizers: Recognizers, regions: Sequence[WritingRegion], frame: PageFrame
) -> list[PageWarning]:
    """Return one warning per group of nearby numbers among the `regions` of writing outside the tables."""
    results = recognizers.read_numbers([region.image for region in regions], NO_CONSTRAINTS)
    numbers = [
        (reading.guess, frame.map_points(region.corners), region.image)
        for region, (_, reading) in zip(regions, results, strict=True)
        if reading.guess and reading.confidence >= MIN_OUTSIDE_CONFIDENCE
    ]
    if len(numbers) <= MAX_VERIFIED_NUMBERS:
        numbers = [number for number in numbers if not _is_word(recognizers.read_text(number[2]))]
    boxes = sorted(
        ((text, compute_bounding_box(corners)) for text, corners, _ in numbers), key=lambda entry: entry[1].y
    )
    groups: list[tuple[list[str], Box]] = []
    for text, box in boxes:
        nearby = [group for group in groups if _is_near(box, group[1])]
        groups = [group for group in groups if not _is_near(box, group[1])]
        texts = [other for group_texts, _ in nearby for other in group_texts]
        groups.append(([*texts, text], _merge_boxes([box, *(other for _, other in nearby)])))
    warnings = []
    for texts, box in groups:
        if not _is_page_number(texts, box, frame) and not all(map(STRAY_MARK_PATTERN.fullmatch, texts)):
            listing = " | ".join(texts[:MAX_LISTED_NUMBERS]) + " | ..." * (len(texts) > MAX_LISTED_NUMBERS)
            subject = "1 number lies" if len(texts) == 1 else f"{len(texts)} numbers lie"
            detail = f"{subject} in no table, at x={box.x} y={box.y}: {listing}"
            warnings.append(PageWarning("numbers_outside_tables", detail, box))
    return warnings


def _is_word(text_reading: TextReading | None) -> bool:
    """The line network takes some short words, such as "lot", for numbers."""
    return (
        text_reading is not None
        and text_reading.is_confident
        and not any(map(str.isdigit, text_reading.text))
    )


def _merge_boxes(boxes: Sequence[Box]) -> Box:
    return compute_bounding_box(
        np.array([[(box.x, box.y), (box.x + box.width, box.y + box.height)] for box in boxes])
    )


def _is_near(box: Box, other: Box) -> bool:
    gap_x = max(box.x - other.x - other.width, other.x - box.x - box.width)
    gap_y = max(box.y - other.y - other.height, other.y - box.y - box.height)
    return max(gap_x, gap_y) <= MAX_GROUP_GAP * box.height


def _is_page_number(texts: Sequence[str], box: Box, frame: PageFrame) -> bool:
    digits = texts[0].strip("-() ")
    is_in_margin = min(box.y + box.height, frame.height - box.y) < PAGE_MARGIN_FRACTION * frame.height
    return len(texts) == 1 and is_in_margin and digits.isdigit() and len(digits) <= MAX_PAGE_NUMBER_LENGTH
