"""The test that tells a table from prose, lists and scattered marks."""

from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.tables.alignment.boxes import get_centers, get_heights, merge_boxes
from nearkin.tables.alignment.columns import compute_cell_widths
from nearkin.tables.alignment.rows import TextLines
from nearkin.tables.arrays import Mask

MIN_ENTRY_COUNT = 6  # two rows of three, or three rows of two


@dataclass(frozen=True, slots=True)
class ValidationConfig:
    # This fraction of the cells hold a regular entry. Marks line up by chance in few rows, so the fraction grows by
    # `chance_row_count` over the row count.
    min_fill_fraction: float = 0.35
    chance_row_count: float = 1.0
    # A regular entry differs from its column's height by at most this ratio, and is offset from its line by at most
    # this fraction of its height.
    max_height_ratio: float = 1.6
    max_offset_fraction: float = 0.4
    # Below the header, words cross at most this fraction of the segments of the column separators.
    max_crossing_fraction: float = 0.12
    # This fraction of the gaps between phrases contain a column separator.
    min_explained_gap_fraction: float = 0.75
    # A column whose entries are wider, in glyph heights, holds sentences.
    max_entry_width: float = 16
    # The median line of prose fills this fraction of its column. The descriptions in a table are more ragged.
    min_prose_fill_fraction: float = 0.8


CONFIG = ValidationConfig()


def is_table(lines: TextLines, phrases: list[Ints], xs: Floats, glyph_height: float) -> bool:
    """Return whether `lines`, whose `phrases` are intervals of x, form a table with the column separators `xs`."""
    occupancy = lines.compute_word_occupancy(int(xs[-1]) + 1, glyph_height)
    widths = compute_cell_widths(occupancy, xs)
    is_row = np.count_nonzero(widths, axis=1) > 1
    if np.count_nonzero(widths[is_row]) < MIN_ENTRY_COUNT:
        return False
    min_fill_fraction = CONFIG.min_fill_fraction + CONFIG.chance_row_count / is_row.sum()
    gaps = np.vstack([np.column_stack([line[:-1, 1], line[1:, 0]]) for line in phrases])
    gaps = gaps[(gaps[:, 0] > xs[0]) & (gaps[:, 1] < xs[-1])]
    explained_count = ((gaps[:, :1] <= xs) & (gaps[:, 1:] >= xs)).any(1).sum()
    return bool(
        find_regular_entries(lines, xs)[is_row].mean() >= min_fill_fraction
        and occupancy[1:, xs[1:-1].astype(int)].mean() <= CONFIG.max_crossing_fraction
        and explained_count >= CONFIG.min_explained_gap_fraction * max(len(gaps), 1)
        and not _is_prose(widths / glyph_height)
    )


def find_regular_entries(lines: TextLines, xs: Floats) -> Mask:
    """Return the cells (lines, columns) whose writing is on its line and about as high as the rest of its column."""
    is_filled = lines.find_filled_cells(xs)
    cell_indices = lines.indices * is_filled.shape[1] + np.searchsorted(
        xs[1:-1], get_centers(lines.boxes)[:, 0]
    )
    entries = np.where(is_filled.reshape(-1, 1), merge_boxes(lines.boxes, cell_indices, is_filled.size), 0)
    heights = get_heights(entries).reshape(is_filled.shape)
    offsets = abs(get_centers(entries)[:, 1].reshape(is_filled.shape) - lines.centers[:, None])
    typical = np.array([np.median(column[column > 0]) if column.any() else 0 for column in heights.T])
    is_filled &= heights <= CONFIG.max_height_ratio * typical
    is_filled &= CONFIG.max_height_ratio * heights >= np.maximum(typical, lines.heights.min())
    is_filled &= offsets <= CONFIG.max_offset_fraction * np.maximum(heights, lines.heights[:, None])
    return is_filled


def _is_prose(widths: Floats) -> bool:
    """Return whether cells of these `widths` in glyph heights are a list of sentences, or columns of prose."""
    columns = [column[column > 0] for column in widths.T if np.count_nonzero(column) > len(column) / 4]
    is_wide = [np.median(column) > CONFIG.max_entry_width for column in columns]
    is_even = [np.median(column) > CONFIG.min_prose_fill_fraction * column.max() for column in columns]
    return all(is_wide[1:]) or int(np.logical_and(is_wide, is_even).sum()) > 1
