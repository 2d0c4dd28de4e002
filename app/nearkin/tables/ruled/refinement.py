"""Correction of ruled grids by the writing in and around them."""

from dataclasses import replace

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.tables.alignment.boxes import estimate_glyph_height, group_boxes, is_inside, is_letter
from nearkin.tables.ruled.extension import extend_grid
from nearkin.tables.ruled.pruning import find_line_remnants, is_squared_paper, prune_grid
from nearkin.tables.ruled.splitting import split_columns, split_rows
from nearkin.tables.table import DetectedTable

WORD_GAP = 0.5  # glyph heights between the glyphs of one word
PHRASE_GAP = 1.0  # and between the words of one entry
MIN_LABEL_SCALE = 0.7  # of the table's glyph height: labels may be in smaller print


def refine_table(table: DetectedTable, inner_boxes: Floats, outer_boxes: Floats) -> DetectedTable | None:
    """Prune, split and extend the grid of `table`. Return None if it is only the pattern of the paper.

    `inner_boxes` are the page's glyphs in the table, and `outer_boxes` are those in no table.
    """
    grid, boxes = table.grid, table.dewarp_map.map_boxes_to_frame(inner_boxes)
    if not is_letter(boxes, table.glyph_height).any():
        return table
    height = estimate_glyph_height(boxes)
    boxes = boxes[~find_line_remnants(grid, boxes, height)]
    # Printed labels may be much smaller than the handwriting beside them.
    small_height = min(height, table.glyph_height)
    letters = boxes[is_letter(boxes, MIN_LABEL_SCALE * small_height)]
    if not len(letters):
        return table
    words = group_boxes(letters, height, WORD_GAP)[0]
    if is_squared_paper(grid, words, height):
        return None
    grid = prune_grid(grid, words, height)
    grid, row_points = split_rows(grid, boxes, small_height)
    grid, column_points = split_columns(grid, boxes, height)
    outer = table.dewarp_map.map_boxes_to_frame(
        outer_boxes[is_letter(outer_boxes, MIN_LABEL_SCALE * small_height)]
    )
    size = np.array([np.ptp(grid.xs), np.ptp(grid.ys)])
    outer = outer[is_inside(outer, grid.bounds + np.concatenate([-size, size]))]
    outer = outer[~find_line_remnants(grid, outer, small_height)]
    grid = extend_grid(grid, letters, group_boxes(outer, small_height, PHRASE_GAP)[0], height)
    points = table.dewarp_map.map_to_page(np.reshape(row_points + column_points, (-1, 2)))
    return replace(table, grid=grid, glyph_height=height, uncertain_points=tuple(map(tuple, points.tolist())))
