"""The detector of tables that have ruling lines in both directions."""

import math
from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.tables.dewarping import DewarpMap, LinePoints
from nearkin.tables.grid import Grid
from nearkin.tables.page.analysis import PageAnalysis
from nearkin.tables.ruled.folds import erase_folds
from nearkin.tables.ruled.grid_estimation import find_grids
from nearkin.tables.ruled.line_detection import find_line_groups
from nearkin.tables.ruled.refinement import refine_table
from nearkin.tables.table import DetectedTable

MAX_REFINEMENT_COUNT = 3


@dataclass(frozen=True, slots=True)
class RuledConfig:
    # The frame extends this far beyond a table's lines, so that its border has paper on both sides.
    margin_px: int = 24
    # Steeper lines are partly missed, so their table is dewarped and searched a second time.
    max_single_pass_slope: float = 0.07
    # That search extends this fraction of the table beyond each side, and repeats while the table grows.
    search_margin_fraction: float = 0.15
    # A finer grid is a texture: no legible glyph fits in its cells.
    min_pitch_px: float = 11


CONFIG = RuledConfig()


def detect_ruled_tables(page: PageAnalysis) -> list[DetectedTable]:
    """Detect the tables among the ruling lines of `page`. Their maps lead to its working image."""
    image, boxes, tables = page.segmentation.line_image, page.segmentation.glyph_boxes, []
    groups = find_line_groups(image)
    if (unfolded := erase_folds(image, groups, boxes)) is not image:
        image, groups = unfolded, find_line_groups(unfolded)
    for group in iter_with_checkpoints(groups):
        if (dewarp_map := _fit_dewarp_map(group, image)) is not None:
            grids = find_grids(dewarp_map.dewarp_image(image))
            tables += [
                DetectedTable(dewarp_map, grid, page.glyph_height, _count_lines(grid)) for grid in grids
            ]
    tables = _drop_duplicates([table for table in tables if table.pitch >= CONFIG.min_pitch_px])
    memberships = [table.contains_boxes(boxes) for table in tables]
    is_free, refined_tables = ~np.any([np.zeros(len(boxes), bool), *memberships], 0), []
    for table, is_member in iter_with_checkpoints(list(zip(tables, memberships, strict=True))):
        if refined := refine_table(table, boxes[is_member], boxes[is_free]):
            is_free[is_free] = ~refined.contains_boxes(boxes[is_free])
            refined_tables.append(refined)
    return refined_tables


def _count_lines(grid: Grid) -> int:
    return (
        min(int((edges.mean(1) > 0.5).sum()) for edges in (grid.horizontal_edges, grid.vertical_edges)) or 1
    )


def _fit_dewarp_map(group: LinePoints, image: Pixels) -> DewarpMap | None:
    dewarp_map = DewarpMap.fit_lines(group, CONFIG.margin_px)
    needs_refinement = dewarp_map.is_valid and dewarp_map.max_slope > CONFIG.max_single_pass_slope
    for _ in range(MAX_REFINEMENT_COUNT if needs_refinement else 0):
        size = np.array(dewarp_map.size)
        wider = dewarp_map.crop_frame(
            -CONFIG.search_margin_fraction * size, (1 + 2 * CONFIG.search_margin_fraction) * size
        )
        groups = find_line_groups(wider.dewarp_image(image))
        if (
            not groups
            or not (refined := wider.compose_map(DewarpMap.fit_lines(groups[0], CONFIG.margin_px))).is_valid
        ):
            break
        dewarp_map = refined
        if (refined.size - size).max() < CONFIG.margin_px:
            break
    return dewarp_map if dewarp_map.is_valid else None


def _drop_duplicates(tables: list[DetectedTable]) -> list[DetectedTable]:
    """Keep the larger of overlapping tables. The frame of one line group can include part of another."""
    kept: list[DetectedTable] = []
    for table in sorted(tables, key=lambda table: -math.prod(table.grid.shape)):
        if not any(map(table.overlaps, kept)):
            kept.append(table)
    return kept
