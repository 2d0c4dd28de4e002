"""Removal of ruling lines from a rectified table."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Ints, Pixels, as_pixels
from nearkin.tables.arrays import close_image, dilate_image, open_image
from nearkin.tables.dewarping import DewarpMap
from nearkin.tables.page.analysis import PageAnalysis


@dataclass(frozen=True, slots=True)
class LineRemovalConfig:
    """Lengths are in pixels of the rectified table."""

    # A ruling line lies within this distance of its separator.
    band_px: int = 7
    # Two thirds of a row height. The straight strokes of writing are shorter.
    min_length_px: int = 33
    # The opening underestimates a line whose darkness varies.
    line_gain: float = 1.3


CONFIG = LineRemovalConfig()


def remove_horizontal_lines(foreground: Pixels, ys: Ints) -> Pixels:
    """Subtract the horizontal runs near each of `ys`, and restore the strokes that cross them."""
    result, reach = foreground.copy(), CONFIG.band_px
    for y in ys.tolist():
        rows = slice(max(y - 2 * reach, 0), y + 2 * reach + 1)
        band = foreground[rows]
        line = open_image(dilate_image(band, 3, 1), 1, CONFIG.min_length_px)
        line[: max(y - reach - rows.start, 0)] = line[y + reach + 1 - rows.start :] = 0
        remainder = as_pixels(cv2.addWeighted(band, 1, line, -CONFIG.line_gain, 0))
        result[rows] = np.minimum(result[rows], close_image(remainder, 2 * reach - 1, 3))
    return result


def remove_page_lines(foreground: Pixels, page: PageAnalysis, dewarp_map: DewarpMap, scale: float) -> Pixels:
    """Remove the dotted lines of `page`, and its long lines wherever they lie, such as those of lined paper.

    `foreground` is the frame of `dewarp_map` at `scale`.
    """
    to_working, gap = dewarp_map.transform_page(page.to_working), CONFIG.band_px + 2
    if page.segmentation.dot_mask.any():
        foreground = as_pixels(
            cv2.subtract(
                foreground, to_working.dewarp_image(page.segmentation.dot_mask, scale) * np.uint8(255)
            )
        )
    line_mask = to_working.dewarp_image(page.segmentation.long_line_mask, scale)
    if not line_mask.any():
        return foreground
    for across, along, restored in (
        ((3, 1), (1, CONFIG.min_length_px), (gap, 3)),
        ((1, 3), (CONFIG.min_length_px, 1), (3, gap)),
    ):
        lines = open_image(dilate_image(foreground, *across), *along) * line_mask
        remainder = as_pixels(cv2.addWeighted(foreground, 1, lines, -CONFIG.line_gain, 0))
        foreground = np.minimum(foreground, close_image(remainder, *restored))
    return foreground
