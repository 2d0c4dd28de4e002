"""Detection of a field's printed frame in its reference patch: borders, underlines and comb dividers."""

import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.forms.foreground import (
    close_mask,
    dilate_mask,
    open_mask,
    select_components,
    select_dots,
)
from nearkin.forms.patches import LINE_HEIGHT_PX, PatchGeometry

MAX_DOT_GAP_PX, MAX_DOT_HEIGHT_PX = 13, 6  # of a dotted or dashed line
MAX_BREAK_PX = 5  # of a solid line that is poorly reproduced
# The fraction of the box's width that a horizontal line covers, by its distance from the center (1 is the box's
# edge). A line near the center is writing, such as a dash through the field.
MIN_ROW_COVERAGES = (0.25, 0.35, 0.7, 0.85), (1.1, 0.85, 0.8, 0.5)
MAX_SINGLE_LINE_HEIGHT_PX = 2 * LINE_HEIGHT_PX
MAX_LINE_THICKNESS_PX = 11
DIVIDER_ZONE, TICK_ZONE = 0.22, 0.25  # in cell widths, around the edges of a comb's cells
SIDE_ZONE = 0.35  # in line heights; a stroke further inside that joins both lines is a tall 1
MIN_DIVIDER_HEIGHT = 0.62  # of the box's height
MIN_TICK_HEIGHT = 0.18  # of the box's height, for a short divider that stands on a horizontal line


def detect_frame(
    foreground: Pixels, threshold: float, geometry: PatchGeometry, cell_count: int
) -> tuple[Pixels, Pixels]:
    """Return the masks of the horizontal and of the vertical lines, of foreground above `threshold`."""
    # Half of the local maximum is the edge of a line, whatever its darkness.
    mask = as_pixels((foreground > threshold) & (foreground > dilate_mask(foreground, 2) // 2))
    horizontal = _detect_horizontal_lines(mask, geometry)
    return horizontal, _detect_vertical_lines(mask, horizontal, geometry, cell_count)


def _detect_horizontal_lines(mask: Pixels, geometry: PatchGeometry) -> Pixels:
    dots = select_dots(mask, MAX_DOT_HEIGHT_PX)
    joined = close_mask(mask, MAX_BREAK_PX, 1) | close_mask(dots, MAX_DOT_GAP_PX, 1)
    runs = open_mask(dilate_mask(joined, 0, 1), min(LINE_HEIGHT_PX // 2, geometry.box_width // 2), 1) & joined
    runs &= ~open_mask(joined, MAX_LINE_THICKNESS_PX, MAX_LINE_THICKNESS_PX)  # bold words and solid bars
    coverages = dilate_mask(runs, 3, 2)[:, geometry.get_box_slices()[1]].mean(1)
    offsets = abs(np.arange(geometry.height) + 0.5 - geometry.height / 2) / (geometry.box_height / 2)
    if geometry.box_height > MAX_SINGLE_LINE_HEIGHT_PX:  # a box for several lines of writing may be ruled
        offsets = offsets.clip(MIN_ROW_COVERAGES[0][1])
    is_line_row = coverages >= np.interp(offsets, *MIN_ROW_COVERAGES)
    lines = runs * dilate_mask(as_pixels(is_line_row)[:, None], 0, 1)
    return close_mask(as_pixels(lines), 2 * MAX_DOT_GAP_PX, 1)  # crossing strokes and dividers leave gaps


def _detect_vertical_lines(
    mask: Pixels, horizontal: Pixels, geometry: PatchGeometry, cell_count: int
) -> Pixels:
    edges = geometry.get_cell_edges(cell_count)
    distances = abs(np.arange(geometry.width)[:, None] + 0.5 - edges).min(1) / min(
        edges[1] - edges[0], LINE_HEIGHT_PX
    )
    is_outside = (
        abs(np.arange(geometry.width) + 0.5 - geometry.width / 2) > geometry.box_width / 2 - MAX_BREAK_PX
    )
    height = min(geometry.box_height, MAX_SINGLE_LINE_HEIGHT_PX)
    joined = close_mask(mask, 1, MAX_BREAK_PX)
    long_runs = open_mask(joined, 1, round(MIN_DIVIDER_HEIGHT * height))
    # A side of the frame lies near the box's edge, or where the horizontal lines end.
    has_line = as_pixels(horizontal.any(0))[None]
    is_side = (distances <= SIDE_ZONE) | dilate_mask(1 - has_line, MAX_BREAK_PX, 0)
    sides = select_connecting_runs(open_mask(joined, 1, height // 2), horizontal) & is_side
    lines = long_runs & is_outside | sides
    if cell_count > 1:
        short_runs = open_mask(joined, 1, round(MIN_TICK_HEIGHT * height)) & ~dilate_mask(long_runs, 1)
        lines |= long_runs & (distances <= DIVIDER_ZONE)
        lines |= select_components(short_runs & (distances <= TICK_ZONE), dilate_mask(horizontal, 1))
    return as_pixels(lines)


def select_connecting_runs(runs: Pixels, horizontal: Pixels) -> Pixels:
    """Keep the vertical `runs` that join a horizontal line above the patch's center to one below it."""
    upper, lower = dilate_mask(horizontal, 1), dilate_mask(horizontal, 1)
    upper[len(runs) // 2 :] = lower[: len(runs) // 2] = 0
    return select_components(select_components(runs, upper), lower)
