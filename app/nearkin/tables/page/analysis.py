"""The analysis of a page that both detectors start from."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.tables.arrays import Mask, resize_image
from nearkin.tables.page.descreening import remove_dithering
from nearkin.tables.page.foreground import Components, Foreground
from nearkin.tables.page.panels import find_dark_panels, invert_panels
from nearkin.tables.page.segmentation import Segmentation, segment_page
from nearkin.tables.page.skew import estimate_skew_angle, is_text_vertical


@dataclass(frozen=True, slots=True)
class ScaleConfig:
    # The longer side of the working image. On A4 paper, 10-point digits are then 12 pixels high.
    working_side_px: int = 1400
    # Smaller glyphs merge with each other and with ruling lines, so the working image is enlarged.
    min_glyph_height_px: float = 9
    # Content that is smaller than this, on a large and empty page, is enlarged to it.
    min_content_side_px: int = 400
    # The working image is cropped to its content plus this margin.
    margin_px: int = 48
    # Limits of the enlargement: the first bounds the time, and interpolation adds no detail beyond the second.
    max_side_px: int = 4200
    max_upscale: float = 1.5


CONFIG = ScaleConfig()
DEFAULT_GLYPH_SIZES_PX = 12.0, 12.0  # of a page without writing


@dataclass(frozen=True, slots=True)
class PageAnalysis:
    """A page, and the segmentation of its working image: rescaled, deskewed, and with horizontal text.

    Attributes:
        gray: The page at full resolution, without dithering, and with all text dark on light.
        to_page: (2, 3), the affine transform from the working image to `gray`.
        quarter_turns: The counterclockwise turns (0 or 1) that made the text horizontal.
        glyph_height: The typical glyph height in pixels of the working image.
    """

    gray: Pixels
    to_page: Floats
    quarter_turns: int
    glyph_height: float
    segmentation: Segmentation

    @property
    def to_working(self) -> Floats:
        """The inverse (2, 3) of `to_page`."""
        return np.asarray(cv2.invertAffineTransform(self.to_page), float)


def analyze_page(gray: Pixels) -> PageAnalysis:
    """Analyze the page `gray` (h, w), which may have any scale and orientation."""
    gray = remove_dithering(gray)
    scale = min(CONFIG.working_side_px / max(gray.shape), CONFIG.max_upscale)
    working = resize_image(gray, scale)
    if panels := find_dark_panels(working):
        gray = invert_panels(gray, panels, scale)
        working = resize_image(gray, scale)
    foreground = Foreground.from_gray(working)
    scales = np.divide(gray.shape, working.shape)[::-1]
    left, top, right, bottom = _find_content(foreground)
    foreground = Foreground(
        foreground.darkness[top:bottom, left:right], foreground.floor[top:bottom, left:right]
    )
    origin = np.array([left, top]) * scales
    components = Components.from_darkness(foreground.darkness, foreground.floor)
    height, large_height = components.estimate_glyph_sizes() or DEFAULT_GLYPH_SIZES_PX
    side = max(right - left, bottom - top)
    zoom = max(
        CONFIG.min_glyph_height_px / height, CONFIG.min_content_side_px / max(side - 2 * CONFIG.margin_px, 1)
    )
    if (zoom := min(zoom, CONFIG.max_side_px / side, CONFIG.max_upscale / scale)) > 1:
        (left, top), (right, bottom) = (
            np.rint(corner * scales).astype(int) for corner in ((left, top), (right, bottom))
        )
        foreground = Foreground.from_gray(resize_image(content := gray[top:bottom, left:right], scale * zoom))
        origin, scales = np.array([left, top]), np.divide(content.shape, foreground.darkness.shape)[::-1]
        components = Components.from_darkness(foreground.darkness, foreground.floor)
        height, large_height = components.estimate_glyph_sizes() or DEFAULT_GLYPH_SIZES_PX
    foreground, to_working = _deskew_foreground(
        foreground, estimate_skew_angle(_select_paper_ink(components, foreground))
    )
    segmentation = segment_page(foreground, height, large_height)
    quarter_turns = int(is_text_vertical(segmentation.glyph_boxes, segmentation.glyph_mask, height))
    if quarter_turns:
        segmentation = segmentation.rotate_counterclockwise()
        to_working = to_working @ np.array([[0, -1, foreground.darkness.shape[1]], [1, 0, 0], [0, 0, 1]])
    to_page = to_working * scales[:, None] + np.outer(origin, [0, 0, 1])
    return PageAnalysis(gray, to_page, quarter_turns, height, segmentation)


def _select_paper_ink(components: Components, foreground: Foreground) -> Mask:
    """Return the ink where the floor is low. The grain of a desk has a direction of its own."""
    is_ink = components.labels > 0
    floors = foreground.floor[::4, ::4][is_ink[::4, ::4]]
    return is_ink & (foreground.floor <= 2 * np.quantile(floors, 0.2).astype(int)) if len(floors) else is_ink


def _find_content(foreground: Foreground) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of all ink and faint lines, plus a margin."""
    x, y, width, height = cv2.boundingRect((foreground.darkness > foreground.floor // 2).view(np.uint8))
    (max_y, max_x), margin = foreground.darkness.shape, CONFIG.margin_px
    return (
        max(x - margin, 0),
        max(y - margin, 0),
        min(x + width + margin, max_x),
        min(y + height + margin, max_y),
    )


def _deskew_foreground(foreground: Foreground, angle: float) -> tuple[Foreground, Floats]:
    """Return `foreground` with the direction `angle` horizontal, and the transform (2, 3) back to it."""
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    size = np.ceil(abs(rotation) @ foreground.darkness.shape[::-1])
    matrix = np.column_stack([rotation, (size - rotation @ foreground.darkness.shape[::-1]) / 2])
    if angle:
        darkness = cv2.warpAffine(foreground.darkness, matrix, size.astype(int).tolist())
        floor = cv2.warpAffine(
            foreground.floor, matrix, size.astype(int).tolist(), flags=cv2.INTER_NEAREST, borderValue=255
        )
        foreground = Foreground(as_pixels(darkness), as_pixels(floor))
    return foreground, np.asarray(cv2.invertAffineTransform(matrix), float)
