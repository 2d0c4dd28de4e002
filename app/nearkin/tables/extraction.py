"""Cell crops and the final grid of a detected table."""

from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.tables.alignment.boxes import is_inside
from nearkin.tables.cells.cropping import crop_cells
from nearkin.tables.cells.rectification import RectifiedTable
from nearkin.tables.grid import Span
from nearkin.tables.page.analysis import PageAnalysis
from nearkin.tables.table import DetectedTable

PREVIEW_MARGIN_PX = 6


@dataclass(frozen=True, slots=True)
class ExtractedCell:
    """One cell of a table.

    Attributes:
        corners: (4, 2) x and y in page pixels, clockwise from the cell's top left.
        image: All lines of the cell's writing, dark on white, without ruling lines. None if the cell is blank.
        preview: The dewarped cell as it appears on the page.
        is_faint: Whether the writing is so much fainter than the table's that it may be bleed-through.
    """

    span: Span
    corners: Floats
    image: Pixels | None
    preview: Pixels
    is_faint: bool


@dataclass(frozen=True, slots=True)
class ExtractedTable:
    """A table's cells in reading order.

    Attributes:
        shape: The row count and the column count.
        is_ruled: False if the grid was inferred from the alignment of the writing.
        uncertain_spans: Cells that appear to hold the writing of several rows or columns.
    """

    shape: tuple[int, int]
    cells: list[ExtractedCell]
    is_ruled: bool
    uncertain_spans: list[Span]


def extract_table(table: DetectedTable, page: PageAnalysis, quarter_turns: int = 0) -> ExtractedTable:
    """Crop the cells of `table`, after the counterclockwise `quarter_turns` that make `page` upright."""
    table = table.rotate_counterclockwise(quarter_turns)
    rectified = RectifiedTable.from_table(table, page)
    crops = crop_cells(rectified)
    cells = [
        ExtractedCell(
            crop.span,
            corners,
            crop.image,
            rectified.gray[rectified.get_slices(crop.span, PREVIEW_MARGIN_PX)],
            crop.is_faint,
        )
        for crop, corners in zip(crops, table.compute_corners([crop.span for crop in crops]), strict=True)
    ]
    points = table.dewarp_map.map_boxes_to_frame(np.tile(np.reshape(table.uncertain_points, (-1, 2)), 2))
    uncertain_spans = [
        crop.span
        for crop in crops
        if len(points) and is_inside(points, np.array(table.grid.get_bounds(crop.span))).any()
    ]
    return ExtractedTable(table.grid.shape, cells, table.line_count > 0, uncertain_spans)
