"""Removal of ruling lines that the writing shows not to be separators."""

from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.tables.alignment.boxes import get_centers, transpose_boxes
from nearkin.tables.arrays import Mask
from nearkin.tables.grid import Grid


@dataclass(frozen=True, slots=True)
class PruningConfig:
    # A component that lies wholly within this many glyph heights of a line is a part of it.
    max_remnant_distance: float = 0.3
    # Writing often passes a line by this many glyph heights without ignoring it.
    max_overflow: float = 0.3
    # A line that crosses words beside more than this fraction of its written cells is a fold or bleed-through.
    max_crossed_fraction: float = 0.3
    # Where the writing is offset and crosses every line, the limit is this multiple of the median fraction.
    outlier_factor: float = 3
    # A false line leaves a low row. A line between two rows of this fraction of the median height always stays.
    min_regular_fraction: float = 0.85
    # An empty row that is lower than this fraction of the median is the gap between two boxes or double lines.
    max_gap_fraction: float = 0.5
    # In glyph heights. A higher row could be written in.
    max_gap_height: float = 1.2
    # Squared paper has this many rows and columns, and this fraction of the words on it cross its lines.
    min_square_count: int = 10
    min_squared_crossing_fraction: float = 0.25
    # The interquartile range of the sides of its squares, as a fraction of their median.
    max_square_variation: float = 0.25


CONFIG = PruningConfig()


def find_line_remnants(grid: Grid, boxes: Floats, glyph_height: float) -> Mask:
    """Return which `boxes` are thin pieces along a separator, which the line removal left."""
    is_remnant = np.zeros(len(boxes), bool)
    for sides, separators in ((boxes[:, ::2], grid.xs), (boxes[:, 1::2], grid.ys)):
        is_remnant |= (
            abs(sides[:, :, None] - separators).max(1).min(1) < CONFIG.max_remnant_distance * glyph_height + 1
        )
    return is_remnant


def prune_grid(grid: Grid, words: Floats, glyph_height: float) -> Grid:
    """Remove the separators that run through the boxes `words`, or that bound only a gap between two lines."""
    for _ in range(2):
        grid = _drop_gap_rows(_drop_crossing_lines(grid, words, glyph_height), words, glyph_height)
        grid, words = grid.transpose(), transpose_boxes(words)
    return grid


def is_squared_paper(grid: Grid, words: Floats, glyph_height: float) -> bool:
    """Return whether `grid` is the pattern of the paper, which the boxes `words` ignore."""
    spacings = np.concatenate([np.diff(grid.ys), np.diff(grid.xs)])
    is_uniform = np.ptp(np.quantile(spacings, (0.25, 0.75))) <= CONFIG.max_square_variation * np.median(
        spacings
    )
    crossing_fraction = _find_crossings(grid.xs, words[:, ::2], glyph_height).any(1).mean()
    return bool(
        is_uniform
        and min(grid.shape) >= CONFIG.min_square_count
        and crossing_fraction >= CONFIG.min_squared_crossing_fraction
    )


def _find_crossings(separators: Floats, intervals: Floats, glyph_height: float) -> Mask:
    """Return which separators (n, separators) pass well inside each of `intervals` (n, 2)."""
    overflow = CONFIG.max_overflow * glyph_height
    return (intervals[:, :1] + overflow < separators) & (separators < intervals[:, 1:] - overflow)


def _drop_crossing_lines(grid: Grid, words: Floats, glyph_height: float) -> Grid:
    rows, columns = grid.locate_points(get_centers(words))
    is_written, is_crossed = np.zeros(grid.shape, bool), np.zeros(grid.horizontal_edges.shape, bool)
    is_written[rows, columns] = True
    word_indices, line_indices = np.nonzero(_find_crossings(grid.ys, words[:, 1::2], glyph_height))
    is_crossed[line_indices, columns[word_indices]] = True
    is_drawn = grid.horizontal_edges[1:-1]
    crossed_counts = (is_crossed[1:-1] & is_drawn).sum(1)
    fractions = crossed_counts / ((is_written[1:] | is_written[:-1]) & is_drawn).sum(1).clip(1)
    max_fraction = max(
        CONFIG.max_crossed_fraction, CONFIG.outlier_factor * np.median(np.append(fractions, 0))
    )
    heights = np.diff(grid.ys)
    is_regular = np.minimum(heights[1:], heights[:-1]) >= CONFIG.min_regular_fraction * np.median(heights)
    is_kept = (fractions <= max_fraction) | (crossed_counts < 2) | is_regular
    return grid.select_row_separators(np.pad(is_kept, 1, constant_values=True))


def _drop_gap_rows(grid: Grid, words: Floats, glyph_height: float) -> Grid:
    heights, is_kept = np.diff(grid.ys), np.ones(len(grid.ys), bool)
    is_written = np.isin(np.arange(len(heights)), grid.locate_points(get_centers(words))[0])
    max_height = min(
        CONFIG.max_gap_fraction * float(np.median(heights[is_written])), CONFIG.max_gap_height * glyph_height
    )
    for row in np.flatnonzero(~is_written & (heights < max_height)):
        if is_kept[row]:
            is_kept[row + 1 if row else 0] = False
    return grid.select_row_separators(is_kept)
