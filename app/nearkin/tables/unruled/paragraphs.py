"""Paragraphs of prose, which would hide the lines and channels of a table beside them."""

from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.tables.alignment.boxes import get_centers, get_widths, group_boxes, is_letter
from nearkin.tables.arrays import Mask


@dataclass(frozen=True, slots=True)
class ParagraphConfig:
    """Lengths are in glyph heights."""

    # The widest word space of justified text.
    max_word_space: float = 1.0
    # A line of prose has about five words or more.
    min_line_width: float = 20
    # Consecutive lines are at most this far apart, and their ends differ by at most one word.
    max_line_spacing: float = 2.6
    max_raggedness: float = 6
    # A line with this many similar lines within as many line spacings is in a paragraph.
    min_neighbor_count: int = 3
    # A description in a table has a short entry beside it, within this vertical offset.
    max_entry_offset: float = 0.3
    # This fraction of the lines of such a column have one.
    min_entry_fraction: float = 0.7


CONFIG = ParagraphConfig()


def find_paragraph_glyphs(boxes: Floats, glyph_height: float) -> Mask:
    """Return which of the glyph `boxes` belong to a paragraph."""
    phrases, indices = group_boxes(boxes, glyph_height, CONFIG.max_word_space)
    phrases = phrases / glyph_height
    is_wide = get_widths(phrases) >= CONFIG.min_line_width
    lines, ys = phrases[is_wide], get_centers(phrases)[:, 1]
    is_neighbor = abs(ys[is_wide, None] - ys[is_wide]) <= CONFIG.min_neighbor_count * CONFIG.max_line_spacing
    is_neighbor &= (abs(lines[:, None, ::2] - lines[:, ::2]) <= CONFIG.max_raggedness).all(2)
    is_entry = ~is_wide & is_letter(phrases, 1)
    is_beside = (phrases[is_entry, 0] > lines[:, 2:3]) | (phrases[is_entry, 2] < lines[:, :1])
    has_entry = (is_beside & (abs(ys[is_wide, None] - ys[is_entry]) <= CONFIG.max_entry_offset)).any(1)
    neighbor_counts = is_neighbor.sum(1)
    is_prose = (neighbor_counts > CONFIG.min_neighbor_count) & (
        (is_neighbor & has_entry).sum(1) < CONFIG.min_entry_fraction * neighbor_counts
    )
    # The short last line of a paragraph, and pieces of a line, lie within the outline of its full lines.
    outlines = lines[is_prose] + np.array([-1, 0, 1, CONFIG.max_line_spacing / 2])
    is_covered = (phrases[:, None, 0] >= outlines[:, 0]) & (phrases[:, None, 2] <= outlines[:, 2])
    is_covered &= (ys[:, None] >= outlines[:, 1]) & (ys[:, None] <= outlines[:, 3])
    is_paragraph: Mask = is_covered.any(1)[indices]
    return is_paragraph
