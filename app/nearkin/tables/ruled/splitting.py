"""Splitting of ruled rows and columns that hold several rows or columns of aligned writing."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.tables.alignment import boxes as grouping
from nearkin.tables.alignment.boxes import get_centers, get_cores, get_heights, is_letter
from nearkin.tables.alignment.columns import compute_cell_widths, find_channels
from nearkin.tables.alignment.profiles import compute_occupancy
from nearkin.tables.alignment.rows import TextLines, find_row_breaks
from nearkin.tables.arrays import Mask
from nearkin.tables.grid import Grid

type Points = list[tuple[float, float]]


@dataclass(frozen=True, slots=True)
class SplittingConfig:
    """Lengths are in glyph heights."""

    # A ruled row is several rows if this fraction of its written columns have several lines.
    min_stacked_fraction: float = 0.6
    # At least one of those columns has entries that are narrower than this. Wrapped sentences are wider.
    max_entry_width: float = 9
    # Lines that are closer than this fraction of the table's row spacing are wrapped text.
    max_wrap_fraction: float = 0.8
    # Wrapped text in the first rows is a header, and is no reason for doubt.
    header_row_count: int = 2
    # A cell spans two rows if their separator runs through this fraction of its nearby glyphs.
    min_spanning_fraction: float = 0.6
    # The least median gap between two columns within a ruled column.
    min_column_gap: float = 1.2
    # Both have writing in this many rows, and in this fraction of the written rows. Half as many raise a doubt.
    min_row_count: int = 3
    min_row_fraction: float = 0.4


CONFIG = SplittingConfig()


def split_rows(grid: Grid, boxes: Floats, glyph_height: float) -> tuple[Grid, Points]:
    """Return `grid` with separators between stacked rows of `boxes`, and the centers of the cells in doubt."""
    row_indices = grid.locate_points(get_centers(boxes))[0]
    bands = {
        row: TextLines.from_boxes(boxes[row_indices == row], glyph_height)
        for row in np.unique(row_indices[is_letter(boxes, glyph_height)]).tolist()
    }
    stacks = {
        row: is_stacked
        for row, lines in bands.items()
        if (is_stacked := _find_stacked_columns(lines, grid.xs, glyph_height)).any()
    }
    if not stacks:
        return grid, []
    centers = [lines.centers if row in stacks else [lines.centers.mean()] for row, lines in bands.items()]
    row_spacing = np.median(np.diff(np.concatenate(centers)))
    separators, uncertain_points = {}, []
    for row, is_stacked in stacks.items():
        lines = bands[row]
        if np.median(np.diff(lines.centers)) >= CONFIG.max_wrap_fraction * row_spacing:
            for y in lines.locate_separators()[
                find_row_breaks(lines, lines.find_filled_cells(grid.xs), glyph_height)
            ]:
                separators[y] = ~_find_crossed_columns(lines.boxes, y, grid.xs)
        elif row >= CONFIG.header_row_count and is_stacked.sum() >= min(3, len(is_stacked)):
            uncertain_points += [
                (x, float(lines.centers.mean())) for x in ((grid.xs[1:] + grid.xs[:-1]) / 2)[is_stacked]
            ]
    return grid.insert_row_separators(separators), uncertain_points


def split_columns(grid: Grid, boxes: Floats, glyph_height: float) -> tuple[Grid, Points]:
    """Return `grid` with separators in the channels within its columns, and the centers of the cells in doubt."""
    row_indices = grid.locate_points(get_centers(boxes))[0]
    shape = grid.shape[0], int(grid.xs[-1]) + 1
    occupancy = compute_occupancy(boxes, row_indices, shape, grouping.CONFIG.max_word_space * glyph_height)
    is_full = is_letter(boxes, glyph_height)
    has_letters = compute_occupancy(boxes[is_full], row_indices[is_full], shape, 0)
    separators, uncertain_points = {}, []
    for left, right in pairwise(np.rint(grid.xs).astype(int).clip(0).tolist()):
        if right - left < (CONFIG.min_column_gap + 1) * glyph_height:
            continue
        cells, letters = occupancy[:, left:right], has_letters[:, left:right]
        written_count = int(letters.any(1).sum())
        for channel in find_channels(cells, glyph_height, CONFIG.min_column_gap) if written_count > 1 else ():
            x = int(channel.x)
            is_pair = letters[:, :x].any(1) & letters[:, x:].any(1) & ~cells[:, x]
            pair_count = min(channel.row_count, int(is_pair.sum()))
            if pair_count >= max(CONFIG.min_row_count, CONFIG.min_row_fraction * written_count):
                separators[float(left + x)] = ~cells[:, x]
            elif pair_count >= max(2, CONFIG.min_row_fraction / 2 * written_count):
                uncertain_points += [(left + x, y) for y in ((grid.ys[1:] + grid.ys[:-1]) / 2)[is_pair]]
    return grid.transpose().insert_row_separators(separators).transpose(), uncertain_points


def _find_stacked_columns(lines: TextLines, xs: Floats, glyph_height: float) -> Mask:
    """Return the columns that have several lines, or none if those look like wrapped text in one row."""
    none = np.zeros(len(xs) - 1, bool)
    if len(lines.centers) < 2:
        return none
    is_filled = lines.find_filled_cells(xs)
    line_counts = is_filled[is_filled.sum(1) >= min(2, len(none))].sum(0)
    is_stacked: Mask = line_counts > 1
    if is_stacked.sum() < max(min(2, len(none)), CONFIG.min_stacked_fraction * is_filled.any(0).sum()):
        return none
    widths = compute_cell_widths(lines.compute_word_occupancy(int(xs[-1]) + 1, glyph_height), xs)
    has_entries = any(
        np.median(widths[is_filled[:, column], column]) <= CONFIG.max_entry_width * glyph_height
        for column in np.flatnonzero(is_stacked)
    )
    return is_stacked if has_entries else none


def _find_crossed_columns(boxes: Floats, y: float, xs: Floats) -> Mask:
    """Return the columns in which `y` runs through the writing, such as a total that spans two rows."""
    cores = get_cores(boxes)
    columns = np.searchsorted(xs[1:-1], get_centers(boxes)[:, 0])
    heights = get_heights(boxes)
    is_near = abs(get_centers(boxes)[:, 1] - y) < 1.5 * np.median(heights)
    crossed, nearby = (
        np.bincount(columns, heights * is_counted, len(xs) - 1)
        for is_counted in ((cores[:, 0] < y) & (y < cores[:, 1]), is_near)
    )
    return crossed > CONFIG.min_spanning_fraction * nearby
