"""Dotted and dashed lines."""

from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.tables.arrays import close_image, dilate_image, open_image, transpose_image
from nearkin.tables.page.foreground import Components
from nearkin.tables.page.path_opening import compute_path_opening


@dataclass(frozen=True, slots=True)
class DottedLineConfig:
    """Lengths are in glyph heights. Blur sets a lower limit in pixels."""

    # A dash is shorter than a 1, so that a column of ones is no line.
    max_dash_length: float = 0.65
    min_resolved_length_px: int = 7
    # The dots are at most this far apart. Decimal points in a column are further.
    max_gap: float = 0.7
    # Dots merge at junctions and with writing, so runs of dots are joined across this multiple of that gap.
    merged_gap_factor: int = 3
    # An ellipsis is shorter.
    min_length: float = 5


CONFIG = DottedLineConfig()


def find_dotted_lines(components: Components, glyph_height: float) -> tuple[Pixels, Pixels]:
    """Return the masks of the horizontal and of the vertical dotted lines, drawn solid."""
    short, long = np.sort(components.sizes).T
    is_dot = long <= max(CONFIG.max_dash_length * glyph_height, CONFIG.min_resolved_length_px)
    is_dot &= components.is_solid | (long >= 2 * short)
    dot_mask = components.render_mask(is_dot)
    horizontal = _link_dots(dot_mask, glyph_height)
    if horizontal.any():
        # A junction of dashes is no dash itself, and low rows have few other dashes between their junctions.
        dot_mask |= components.render_mask(3 * components.count_pixels(horizontal > 0) > components.areas)
        dot_mask &= ~horizontal | dilate_image(dot_mask & ~horizontal, 9, 1)
    vertical = transpose_image(_link_dots(transpose_image(dot_mask), glyph_height))
    if not (horizontal.any() and vertical.any()):
        return horizontal, vertical
    reach = 2 * round(glyph_height) + 1
    junctions = dilate_image(horizontal, 1, reach) & dilate_image(vertical, reach, 1)
    return close_image(horizontal | junctions, 1, reach), close_image(vertical | junctions, reach, 1)


def _link_dots(dot_mask: Pixels, glyph_height: float) -> Pixels:
    gap = max(round(CONFIG.max_gap * glyph_height), CONFIG.min_resolved_length_px) | 1
    chains = open_image(close_image(dilate_image(dot_mask, 3, 1), 1, gap), 1, 2 * gap + 1)
    if not chains.any():
        return chains
    chains = close_image(chains, 1, CONFIG.merged_gap_factor * gap)
    # A speckled area closes in both directions.
    chains &= ~open_image(close_image(chains, gap, 1), 2 * gap + 1, 2 * gap + 1)
    return chains & compute_path_opening(chains, round(CONFIG.min_length * glyph_height), 2 * gap)
