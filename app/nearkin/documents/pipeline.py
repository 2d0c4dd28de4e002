"""Reading one page: detect its tables, make it upright, read every cell, and account for the other writing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.documents.cell_reader import recognize_cells
from nearkin.documents.cell_reading import UNREAD_CELL, CellReading
from nearkin.documents.decimal_mark import assign_values
from nearkin.documents.options import PageOptions
from nearkin.documents.orientation import estimate_orientation
from nearkin.documents.page_frame import PageFrame, compute_bounding_box
from nearkin.documents.page_warnings import (
    build_text_model_warning,
    find_grid_warning,
    find_outside_warnings,
)
from nearkin.documents.recognizers import Recognizers
from nearkin.documents.results import MAX_CELLS_PER_PAGE, Cell, PageWarning, Table
from nearkin.documents.sheet import requires_review
from nearkin.documents.text_layer import contradicts_pixels, get_text_orientation, read_text_layer
from nearkin.errors import BadInput
from nearkin.imaging.png import encode_data_url, encode_png
from nearkin.imaging.types import DecodedImage, ImageSource
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.tables.detection import PageLayout, detect_tables
from nearkin.tables.extraction import ExtractedTable, extract_table
from nearkin.tables.unassigned import find_unassigned_writing

if TYPE_CHECKING:
    from nearkin.imaging.pdf_text import TextLayer

DECODE_SIDE_PX = 4000  # an image of twice this size or more is decoded at a reduced scale
# Large letters and ornaments form small grids. One below both bounds must hold a number or a word.
MIN_CERTAIN_CELL_COUNT, MIN_CERTAIN_SIDE_FRACTION = 12, 0.1


@runtime_checkable
class TextLayerSource(Protocol):
    def decode_with_text(self) -> tuple[DecodedImage, TextLayer | None]: ...


@dataclass(frozen=True, slots=True)
class PageContent:
    frame: PageFrame
    tables: list[Table]
    warnings: list[PageWarning]


def read_page(recognizers: Recognizers, source: ImageSource, options: PageOptions) -> PageContent:
    if isinstance(source, TextLayerSource):
        image, layer = source.decode_with_text()
    else:
        image, layer = source.decode(side=DECODE_SIDE_PX, color=False), None
    gray = image.composite_alpha()
    layout = detect_tables(gray)
    quarter_turns, extracted_tables = _extract_upright_tables(recognizers, layout, layer, options)
    if (cell_count := sum(math.prod(table.shape) for table in extracted_tables)) > MAX_CELLS_PER_PAGE:
        raise BadInput(
            "too_many_cells",
            f"{source.name} has a page of {cell_count:,} cells; the limit is {MAX_CELLS_PER_PAGE:,}. Split it.",
        )
    frame = PageFrame.from_image(image, quarter_turns)
    kept_tables, tables, warnings = [], [], list[PageWarning]()
    for table in _sort_in_reading_order(extracted_tables, frame):
        readings = _read_cells(recognizers, table, layer, options)
        if _is_real_table(table, readings, gray):
            kept_tables.append(table)
            tables.append(_build_table(table, readings, frame, options))
            warnings += filter(None, [find_grid_warning(table, readings, frame, len(tables))])
    regions = find_unassigned_writing(kept_tables, layout.page, quarter_turns)
    warnings += find_outside_warnings(recognizers, regions, frame)
    cells = (cell for table in tables for cell in table.cells)
    if recognizers.error and any(
        cell.reason not in (None, "blank") and cell.confidence < 1 for cell in cells
    ):
        warnings.append(build_text_model_warning(recognizers.error))
    return PageContent(frame, tables, warnings)


def _extract_upright_tables(
    recognizers: Recognizers, layout: PageLayout, layer: TextLayer | None, options: PageOptions
) -> tuple[int, list[ExtractedTable]]:
    """Return the counterclockwise quarter turns that make the page upright, and its tables after them."""

    def extract_tables(quarter_turns: int) -> list[ExtractedTable]:
        return [
            extract_table(table, layout.page, quarter_turns) for table in iter_with_checkpoints(layout.tables)
        ]

    if options.rotation is not None:
        return (quarter_turns := -options.rotation // 90 % 4), extract_tables(quarter_turns)
    layout_turns = layout.page.quarter_turns  # 1 if the lines of writing appear to run vertically
    tables = extract_tables(layout_turns)
    images = [
        np.rot90(cell.image, -layout_turns)
        for table in tables
        for cell in table.cells
        if cell.image is not None and not cell.is_faint
    ]
    # A scan may have a text layer of only a stamp or a footer, which need not be upright.
    if layer and 2 * len(layer.words) >= len(images):
        quarter_turns = get_text_orientation(layer)
    else:
        quarter_turns = estimate_orientation(recognizers, images)
    return quarter_turns, tables if quarter_turns == layout_turns else extract_tables(quarter_turns)


def _read_cells(
    recognizers: Recognizers, table: ExtractedTable, layer: TextLayer | None, options: PageOptions
) -> list[CellReading]:
    exact_readings = read_text_layer(layer, [cell.corners for cell in table.cells]) if layer else []
    if not exact_readings or contradicts_pixels(recognizers, table.cells, exact_readings):
        return recognize_cells(recognizers, table.cells, options.constraints)
    other_cells = [cell for cell, reading in zip(table.cells, exact_readings, strict=True) if reading is None]
    recognized_readings = iter(recognize_cells(recognizers, other_cells, options.constraints))
    return [reading or next(recognized_readings) for reading in exact_readings]


def _is_real_table(table: ExtractedTable, readings: Sequence[CellReading], gray: Pixels) -> bool:
    """Any stroke reads as a 1 or as a letter, so those are no evidence."""
    size = np.ptp(np.concatenate([cell.corners for cell in table.cells]), axis=0)
    is_large = len(readings) >= MIN_CERTAIN_CELL_COUNT or size.min() > MIN_CERTAIN_SIDE_FRACTION * max(
        gray.shape
    )
    if table.is_ruled and is_large and min(table.shape) > 1:
        return True
    word_count = sum(reason == "not_a_number" and len(text or "") > 2 for text, reason, *_ in readings)
    return any(reason is None and text != "1" for text, reason, *_ in readings) or (
        min(table.shape) > 1 and 2 * word_count >= len(readings)
    )


def _build_table(
    table: ExtractedTable, readings: Sequence[CellReading], frame: PageFrame, options: PageOptions
) -> Table:
    quads = frame.map_points(np.array([cell.corners for cell in table.cells]))
    cells = []
    for cell, reading, quad in zip(table.cells, readings, quads, strict=True):
        text, reason, confidence, _ = reading
        has_picture = options.cell_pictures and (requires_review(reason) or reading == UNREAD_CELL)
        picture = encode_data_url(encode_png(cell.preview)) if has_picture else None
        number = None if reason else text
        box = compute_bounding_box(quad)
        cells.append(Cell(*cell.span, box, quad.tolist(), number, None, text, reason, confidence, picture))
    return Table(*table.shape, compute_bounding_box(quads), assign_values(cells, options.decimal))


def _sort_in_reading_order(tables: list[ExtractedTable], frame: PageFrame) -> list[ExtractedTable]:
    """Sort from the top down, and from left to right where tables start at about the same height."""
    boxes = [
        compute_bounding_box(frame.map_points(np.array([cell.corners for cell in table.cells])))
        for table in tables
    ]
    rows: list[list[int]] = []
    for index in sorted(range(len(tables)), key=lambda index: boxes[index].y):
        if not rows or boxes[index].y > boxes[rows[-1][0]].y + boxes[rows[-1][0]].height / 3:
            rows.append([])
        rows[-1].append(index)
    return [tables[index] for row in rows for index in sorted(row, key=lambda index: boxes[index].x)]
