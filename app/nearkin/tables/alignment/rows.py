"""Text lines, and the rows that they form."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.tables.alignment import boxes as grouping
from nearkin.tables.alignment.boxes import get_centers, get_cores, get_heights, get_widths, is_letter
from nearkin.tables.alignment.profiles import compute_occupancy, compute_profile, find_valleys, locate_minimum
from nearkin.tables.arrays import Mask


@dataclass(frozen=True, slots=True)
class RowConfig:
    """Lengths are in glyph heights."""

    # Between two text lines, the profile of the glyph cores falls to this fraction of the lower line's peak.
    max_valley_ratio: float = 0.4
    # Closer lines would overlap, so they are one line of uneven writing.
    min_line_spacing: float = 0.85
    # Punctuation lies within this distance of a letter. A speck does not, and is narrower than a dash.
    max_punctuation_distance: float = 0.6
    min_dash_width: float = 0.35
    # The lines of wrapped text are at most this far apart, and closer than this fraction of the row spacing.
    max_wrap_spacing: float = 2.1
    max_wrap_fraction: float = 0.8
    # Text wraps in at most this fraction of the columns of a body row. More indicate two rows.
    max_wrapped_column_fraction: float = 0.3
    # Writing in different columns is in one row if it is offset by less than this fraction of the row spacing.
    max_offset_fraction: float = 0.55


CONFIG = RowConfig()


@dataclass(frozen=True, slots=True)
class TextLines:
    """Glyphs in lines, from the top down.

    Attributes:
        boxes: (n, 4), the glyphs. `indices` (n,) holds the line of each.
        centers: (lines,), the y of each line. `heights` holds their glyph heights.
    """

    boxes: Floats
    indices: Ints
    centers: Floats
    heights: Floats

    @classmethod
    def from_boxes(cls, boxes: Floats, glyph_height: float) -> Self:
        """Cluster `boxes`, of which at least one must be a letter, by the valleys of their vertical profile."""
        is_full = is_letter(boxes, glyph_height)
        letters = boxes[is_full]
        top, ys = letters[:, 1].min(), get_centers(letters)[:, 1]
        profile = compute_profile(get_cores(letters) - top, int(letters[:, 3].max() - top) + 1)
        valleys = np.array(find_valleys(profile, CONFIG.max_valley_ratio)) + top
        while True:
            _, first, indices = np.unique(
                np.searchsorted(valleys, ys), return_index=True, return_inverse=True
            )
            counts = np.bincount(indices)
            centers = np.bincount(indices, ys) / counts
            heights = np.sqrt(np.bincount(indices, get_heights(letters) ** 2) / counts)
            spacings = np.diff(centers) / np.maximum(heights[1:], heights[:-1])
            if not len(spacings) or spacings.min() >= CONFIG.min_line_spacing:
                break
            closest = spacings.argmin()
            valleys = valleys[(valleys < ys[first[closest]]) | (valleys >= ys[first[closest + 1]])]
        marks = boxes[~is_full]
        mark_centers = get_centers(marks)
        mark_indices = np.searchsorted((centers[1:] + centers[:-1]) / 2, mark_centers[:, 1])
        width, reach = int(boxes[:, 2].max()) + 1, CONFIG.max_punctuation_distance * glyph_height
        near_letters = compute_occupancy(letters + [-reach, 0, reach, 0], indices, (len(centers), width), 0)
        is_kept = near_letters[mark_indices, mark_centers[:, 0].astype(int).clip(0)]
        is_kept |= get_widths(marks) >= CONFIG.min_dash_width * glyph_height
        is_kept &= abs(mark_centers[:, 1] - centers[mark_indices]) < heights[mark_indices]
        return cls(
            np.vstack([letters, marks[is_kept]]),
            np.concatenate([indices, mark_indices[is_kept]]),
            centers,
            heights,
        )

    def select_glyphs(self, is_selected: Mask) -> Self:
        """Return the selected glyphs, in the lines that have any."""
        lines, indices = np.unique(self.indices[is_selected], return_inverse=True)
        return type(self)(self.boxes[is_selected], indices, self.centers[lines], self.heights[lines])

    def compute_word_occupancy(self, width: int, glyph_height: float) -> Mask:
        """Return which x positions (lines, width) the words of each line cover."""
        max_gap = grouping.CONFIG.max_word_space * glyph_height
        return compute_occupancy(self.boxes, self.indices, (len(self.centers), width), max_gap)

    def find_filled_cells(self, xs: Floats) -> Mask:
        """Return which columns (lines, columns) between the separators `xs` hold a glyph of each line."""
        is_filled = np.zeros((len(self.centers), len(xs) - 1), bool)
        is_filled[self.indices, np.searchsorted(xs[1:-1], get_centers(self.boxes)[:, 0])] = True
        return is_filled

    def locate_separators(self) -> Floats:
        """Return the y (lines - 1,) between each two lines that the fewest glyphs cover."""
        profile = compute_profile(self.boxes[:, 1::2], int(self.boxes[:, 3].max()) + 1)
        return np.array([locate_minimum(profile, *pair) for pair in pairwise(self.centers.tolist())])


def find_row_breaks(lines: TextLines, is_filled: Mask, glyph_height: float) -> Mask:
    """Return whether a new row starts after each line but the last. The other lines continue their row."""
    spacings = np.diff(lines.centers)
    is_break = np.ones(len(spacings), bool)
    if not len(spacings):
        return is_break
    row_spacing = np.quantile(spacings, 0.75)
    max_wrap_spacing = min(CONFIG.max_wrap_spacing * glyph_height, CONFIG.max_wrap_fraction * row_spacing)
    max_wrapped_count = max(CONFIG.max_wrapped_column_fraction * is_filled.shape[1], 1)
    for index in np.argsort(spacings, kind="stable"):
        rows = np.concatenate([[0], is_break.cumsum()])
        upper, lower = (is_filled[rows == rows[line]].any(0) for line in (index, index + 1))
        if shared_count := (upper & lower).sum():
            is_break[index] = spacings[index] >= max_wrap_spacing or shared_count > max_wrapped_count
        else:
            is_break[index] = spacings[index] >= max(
                max_wrap_spacing, CONFIG.max_offset_fraction * row_spacing, glyph_height
            )
    return is_break
