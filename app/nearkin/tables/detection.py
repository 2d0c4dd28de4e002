"""The entry point of table detection: analyze the page, run both detectors, and reconcile their results."""

from dataclasses import dataclass, replace
from typing import Protocol

from nearkin.core.arrays import Pixels
from nearkin.tables.page.analysis import PageAnalysis, analyze_page
from nearkin.tables.ruled.detector import detect_ruled_tables
from nearkin.tables.table import DetectedTable
from nearkin.tables.unruled.detector import detect_unruled_tables

__all__ = ["DetectedTable", "PageLayout", "TableDetector", "detect_tables"]

MIN_FINAL_LINE_COUNT = 3


class TableDetector(Protocol):
    """A strategy that finds the geometry of tables."""

    def __call__(self, page: PageAnalysis) -> list[DetectedTable]:
        """Return the tables on `page`, with maps to its working image."""


@dataclass(frozen=True, slots=True)
class PageLayout:
    """The `tables` of a page, with maps to its pixels and in its orientation, and the analysis of the `page`."""

    tables: list[DetectedTable]
    page: PageAnalysis


def detect_tables(
    gray: Pixels,
    *,
    ruled_detector: TableDetector = detect_ruled_tables,
    unruled_detector: TableDetector = detect_unruled_tables,
) -> PageLayout:
    """Detect the tables in `gray` (h, w), a page at full resolution in any orientation.

    A table with several ruling lines in both directions is final. Fewer lines may be a part of a larger table, such
    as a boxed header, and leave the dewarping underdetermined, so the unruled detector may replace their table.
    """
    page = analyze_page(gray)
    boxes, ruled_tables = page.segmentation.glyph_boxes, ruled_detector(page)
    tables = [table for table in ruled_tables if table.line_count >= MIN_FINAL_LINE_COUNT]
    for table in tables:
        boxes = boxes[~table.contains_boxes(boxes)]
    candidates = unruled_detector(replace(page, segmentation=replace(page.segmentation, glyph_boxes=boxes)))
    for table in candidates + [table for table in ruled_tables if table.line_count < MIN_FINAL_LINE_COUNT]:
        if not any(map(table.overlaps, tables)):
            tables.append(table)
    return PageLayout(
        [table.rotate_counterclockwise(-page.quarter_turns).transform_page(page.to_page) for table in tables],
        page,
    )
