"""Extension of a ruled grid by the rows and columns of aligned writing beside it, such as labels and totals."""

from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.tables.alignment.boxes import get_centers, get_widths, transpose_boxes
from nearkin.tables.grid import Grid


@dataclass(frozen=True, slots=True)
class ExtensionConfig:
    # An added row or column has entries beside this fraction of the written ones that it extends.
    min_fill_fraction: float = 0.6
    # This fraction of its phrases are alone in their cell. Prose beside a table has its own line spacing.
    min_aligned_fraction: float = 0.7
    # An added row is within this many median row heights, and an added column within this many glyph heights.
    max_row_distance: float = 1.0
    max_column_distance: float = 10
    # An entry may pass a separator by this many glyph heights. Text that passes further ignores the grid.
    max_overflow: float = 0.3
    # In glyph heights. Wider text beside a table is prose.
    max_entry_width: float = 25


CONFIG = ExtensionConfig()


def extend_grid(grid: Grid, inner_boxes: Floats, outer_phrases: Floats, glyph_height: float) -> Grid:
    """Add the rows and columns that `outer_phrases` form around `grid`, whose own glyphs are `inner_boxes`."""
    outer_phrases = outer_phrases[get_widths(outer_phrases) <= CONFIG.max_entry_width * glyph_height]
    max_distance = CONFIG.max_column_distance * glyph_height
    transposed_boxes = transpose_boxes(inner_boxes), transpose_boxes(outer_phrases)
    grid = _extend_rows(grid.transpose(), *transposed_boxes, max_distance, glyph_height).transpose()
    max_distance = CONFIG.max_row_distance * float(np.median(np.diff(grid.ys)))
    return _extend_rows(grid, inner_boxes, outer_phrases, max_distance, glyph_height)


def _extend_rows(
    grid: Grid, inner_boxes: Floats, phrases: Floats, max_distance: float, glyph_height: float
) -> Grid:
    phrases = phrases[(phrases[:, 2] > grid.xs[0]) & (phrases[:, 0] < grid.xs[-1])]
    written_count = len(np.unique(np.searchsorted(grid.xs[1:-1], get_centers(inner_boxes)[:, 0])))
    min_count = max(CONFIG.min_fill_fraction * written_count, 2)
    overflow = CONFIG.max_overflow * glyph_height
    for direction, border in ((-1, grid.ys[0]), (1, grid.ys[-1])):
        # Distances are measured outward, so that one loop serves both sides.
        near, far = np.sort(direction * phrases[:, 1::2]).T
        position = direction * border
        while (is_outside := (near + far) / 2 > position).any() and near[
            is_outside
        ].min() - position <= max_distance:
            # The next row holds what overlaps the nearest phrases.
            first = np.flatnonzero(is_outside)[np.argsort(near[is_outside])[: int(np.ceil(min_count))]]
            is_member = is_outside & (near < np.median(far[first]))
            starts, stops = np.searchsorted(grid.xs, phrases[is_member, ::2] + [overflow, -overflow]).T
            is_aligned = starts >= stops
            entry_count = len(np.unique(starts[is_aligned]))
            if entry_count < max(min_count, CONFIG.min_aligned_fraction * is_member.sum()):
                break
            end = far[is_member].max()
            following = near[is_outside & ~is_member].min(initial=np.inf)
            position = max(min(end + glyph_height / 2, (end + following) / 2), position + 1)
            grid = grid.add_outer_row(direction * position)
    return grid
