"""The grid of a region of aligned writing, with whatever ruling lines it has."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.tables.alignment import rows
from nearkin.tables.alignment.boxes import is_letter
from nearkin.tables.alignment.columns import find_channels
from nearkin.tables.alignment.rows import TextLines, find_row_breaks
from nearkin.tables.arrays import Mask, dilate_image, find_runs
from nearkin.tables.grid import Grid


@dataclass(frozen=True, slots=True)
class UnruledGridConfig:
    """Lengths are in glyph heights."""

    # The least median gap between two columns that have no line between them.
    min_column_gap: float = 0.75
    # A ruling line covers this fraction of the table's height or width.
    min_line_coverage: float = 0.55
    # A column line ends within this distance of the table, on one side at least.
    max_line_overshoot: float = 3.8
    # A column line crosses the words of at most this fraction of the rows.
    max_crossing_fraction: float = 0.2
    # If more of the vertical lines cross words, the paper is squared and none of them bounds a column.
    max_crossing_line_fraction: float = 0.25
    # Between the writing and the outer separators.
    padding: float = 0.5


CONFIG = UnruledGridConfig()


def find_column_separators(lines: TextLines, vertical_mask: Pixels, glyph_height: float) -> Floats:
    """Return the x of the outer separators of `lines` and of those between their columns."""
    occupancy = lines.compute_word_occupancy(vertical_mask.shape[1], glyph_height)
    channel_xs = [channel.x for channel in find_channels(occupancy, glyph_height, CONFIG.min_column_gap)]
    rule_xs = _find_column_lines(lines, vertical_mask, glyph_height)
    padding = CONFIG.padding * glyph_height
    xs = np.sort(
        [lines.boxes[:, 0].min() - padding, *channel_xs, *rule_xs, lines.boxes[:, 2].max() + padding]
    )
    # Separators with no writing between them are one. It is a ruling line if there is one.
    is_written = (
        lines.select_glyphs(is_letter(lines.boxes, float(lines.heights.min()))).find_filled_cells(xs).any(0)
    )
    is_kept = np.ones(len(xs), bool)
    for start, stop in find_runs(~is_written | (np.diff(xs) < CONFIG.min_column_gap * glyph_height)):
        is_kept[start : stop + 1] = False
        is_kept[start + np.isin(xs[start : stop + 1], rule_xs).argmax()] = True
    return xs[is_kept] if is_kept.sum() > 1 else xs[[0, -1]]


def _find_column_lines(lines: TextLines, vertical_mask: Pixels, glyph_height: float) -> Floats:
    """Return the x of the vertical ruling lines that run between the writing of `lines`."""
    (left, top), (right, bottom) = (
        lines.boxes[:, :2].min(0).astype(int),
        lines.boxes[:, 2:].max(0).astype(int),
    )

    def find_lines_between(start: int, stop: int) -> Floats:
        return _find_ruling_lines(vertical_mask[max(start, 0) : max(stop, 0)].T, glyph_height)

    xs = find_lines_between(top, bottom)
    # A line that continues far above and far below the table is a fold, or belongs to the paper.
    far, near = (
        round(CONFIG.max_line_overshoot * glyph_height),
        round((CONFIG.max_line_overshoot - 1) * glyph_height),
    )
    above, below = (
        (abs(xs[:, None] - find_lines_between(*rows)) < glyph_height).any(1)
        for rows in ((top - far, top - near), (bottom + near, bottom + far))
    )
    xs = xs[(xs > left) & (xs < right) & ~(above & below)]
    crossing_counts = ((lines.boxes[:, :1] < xs - 1) & (lines.boxes[:, 2:3] > xs + 1)).sum(0)
    is_clear = crossing_counts <= CONFIG.max_crossing_fraction * len(lines.centers)
    is_squared_paper = (~is_clear).sum() > CONFIG.max_crossing_line_fraction * len(xs)
    return np.asarray(xs[is_clear & ~is_squared_paper], float)


def build_grid(lines: TextLines, xs: Floats, horizontal_mask: Pixels, glyph_height: float) -> Grid:
    """Group `lines` into rows, and merge the cells whose words cross one of the separators `xs`."""
    crossings = np.rint(xs).astype(int).clip(0, horizontal_mask.shape[1] - 1)
    is_crossed = lines.compute_word_occupancy(horizontal_mask.shape[1], glyph_height)[:, crossings]
    is_crossed[:, [0, -1]] = False
    ys = lines.locate_separators()
    rule_ys = _find_ruling_lines(horizontal_mask[:, crossings[0] : crossings[-1]], glyph_height)
    is_ruled = np.zeros(len(ys), bool)
    for index, (upper, lower) in enumerate(pairwise(lines.centers)):
        between = rule_ys[(rule_ys > upper + glyph_height / 4) & (rule_ys < lower - glyph_height / 4)]
        if len(between):
            is_ruled[index], ys[index] = True, between[abs(between - ys[index]).argmin()]
    is_break = find_row_breaks(lines, lines.find_filled_cells(xs), glyph_height)
    is_break &= ~_find_header_wraps(lines, is_crossed)
    is_break |= is_ruled
    padding = CONFIG.padding * glyph_height
    ys = np.array([lines.boxes[:, 1].min() - padding, *ys[is_break], lines.boxes[:, 3].max() + padding])
    vertical_edges = ~np.logical_or.reduceat(is_crossed, np.flatnonzero(np.append(True, is_break))).T
    return Grid(ys, xs, np.ones((len(ys), len(xs) - 1), bool), vertical_edges)


def _find_ruling_lines(mask: Pixels, glyph_height: float) -> Floats:
    """Return the rows of `mask` at the center of each long horizontal line."""
    if not mask.size:
        return np.zeros(0)
    coverage = (dilate_image(np.ascontiguousarray(mask[:, ::2]), round(glyph_height / 3) | 1, 1) > 0).mean(1)
    centers: Floats = find_runs(coverage >= CONFIG.min_line_coverage).mean(1)
    return centers


def _find_header_wraps(lines: TextLines, is_crossed: Mask) -> Mask:
    """Return which gaps between lines are inside a header that wraps. A spanning header keeps its own row."""
    spacings = np.diff(lines.centers)
    max_spacings = rows.CONFIG.max_wrap_spacing * np.minimum(lines.heights[1:], lines.heights[:-1])
    is_tight = np.logical_and.accumulate(
        spacings < max_spacings.clip(None, rows.CONFIG.max_wrap_fraction * np.median(spacings))
    )
    is_wrap: Mask = is_tight & (is_crossed[1:] == is_crossed[:-1]).all(1)
    return is_wrap
