"""Segmentation of a deskewed page into ruling lines and glyphs."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.tables.alignment.boxes import get_centers
from nearkin.tables.arrays import Mask, dilate_image, transpose_image
from nearkin.tables.page.dotted_lines import find_dotted_lines
from nearkin.tables.page.foreground import Components, Foreground
from nearkin.tables.page.path_opening import STEP_COUNT, compute_path_opening


@dataclass(frozen=True, slots=True)
class SegmentationConfig:
    """Lengths are in glyph heights unless their name has a unit."""

    # No stroke of the page's large writing is straight for this many of its heights.
    min_line_length: float = 2.2
    min_line_length_px: int = 32
    # A thicker band of that length is a blurred word. Blur makes thin lines as thick as the limit in pixels.
    max_line_thickness: float = 0.55
    max_line_thickness_px: int = 6
    # A line that is this many times longer still is no underline or strikethrough of one word.
    long_line_factor: int = 3
    # A path opening underestimates a line whose darkness varies.
    line_gain: float = 1.4
    # A component that is narrower, or that has a higher aspect ratio, may be a piece of a line.
    max_thickness: float = 0.3
    min_line_aspect: float = 6
    # The area of a hairline per pixel of its length. The strokes of a glyph add up to more.
    max_hairline_width_px: float = 3.5
    # A component with this fraction of its pixels on a dotted line is a part of it.
    min_dot_overlap: float = 0.7
    # A component that exceeds this many heights of the large writing in both directions is a figure.
    max_glyph_size: float = 4


CONFIG = SegmentationConfig()


@dataclass(frozen=True, slots=True)
class Segmentation:
    """The parts of a page. All images have the shape of the page.

    Attributes:
        line_image: The page without its writing, and with dotted lines made solid.
        horizontal_mask: 1 on the horizontal ruling lines. `vertical_mask` is the same for the vertical lines.
        long_line_mask: 1 on the lines that are too long for an underline or a strikethrough.
        dot_mask: 1 on the dots and dashes of dotted lines.
        glyph_mask: 1 on the writing.
        glyph_boxes: (n, 4), the left, top, right and bottom of each component of the writing.
    """

    line_image: Pixels
    horizontal_mask: Pixels
    vertical_mask: Pixels
    long_line_mask: Pixels
    dot_mask: Pixels
    glyph_mask: Pixels
    glyph_boxes: Floats

    def rotate_counterclockwise(self) -> Self:
        """Return the segmentation of the page after a quarter turn."""
        images = (
            self.line_image,
            self.vertical_mask,
            self.horizontal_mask,
            self.long_line_mask,
            self.dot_mask,
            self.glyph_mask,
        )
        line_image, horizontal, vertical, long_lines, dots, glyphs = (
            as_pixels(cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE)) for image in images
        )
        left, top, right, bottom = self.glyph_boxes.T
        width = self.line_image.shape[1]
        boxes = np.column_stack([top, width - right, bottom, width - left])
        return type(self)(line_image, horizontal, vertical, long_lines, dots, glyphs, boxes)


def segment_page(foreground: Foreground, glyph_height: float, large_glyph_height: float) -> Segmentation:
    """Segment a deskewed page, given the heights of its typical and of its large writing."""
    darkness, floor = foreground.darkness, foreground.floor
    length = max(round(CONFIG.min_line_length * large_glyph_height), CONFIG.min_line_length_px)
    thickness = max(round(CONFIG.max_line_thickness * glyph_height), CONFIG.max_line_thickness_px)
    long_horizontal, long_vertical = _extract_lines(darkness, length, thickness, CONFIG.long_line_factor)
    long_lines = np.maximum(long_horizontal, long_vertical)
    horizontal, vertical = _extract_lines(darkness, length, thickness, 1)
    horizontal, vertical = np.maximum(horizontal, long_horizontal), np.maximum(vertical, long_vertical)
    writing = cv2.addWeighted(darkness, 1, np.maximum(horizontal, vertical), -CONFIG.line_gain, 0)
    components = Components.from_darkness(as_pixels(writing), floor)
    # The path opening is thicker than its lines, so the masks keep only the pixels that are dark themselves.
    horizontal_mask, vertical_mask, long_line_mask = (
        ((lines > floor) & (darkness > lines >> 1)).view(np.uint8)
        for lines in (horizontal, vertical, long_lines)
    )
    dotted_horizontal, dotted_vertical = find_dotted_lines(components, glyph_height)
    dotted = dotted_horizontal | dotted_vertical
    horizontal_mask |= dotted_horizontal
    vertical_mask |= dotted_vertical

    short, long = np.sort(components.sizes).T
    max_thickness = max(CONFIG.max_thickness * glyph_height, 3)
    is_thin = (short <= max_thickness) | (long > CONFIG.min_line_aspect * short)
    # A long stroke with little ink for its length is a line that is too steep for the path opening.
    is_line = (long > length) & (is_thin | (2 * components.areas < max_thickness * long))
    # The sides of a low box are too short for a line, but unlike a 1 they join two lines.
    is_side = (
        is_thin & (components.sizes[:, 1] > 2 * short) & _is_between_lines(components.boxes, horizontal_mask)
    )
    # A remnant lies on a line, and the pieces of a broken line continue a long one.
    xs, ys = get_centers(components.boxes).astype(int).T
    is_remnant = dilate_image(horizontal_mask | vertical_mask, 3, 3)[ys, xs] > 0
    continuations = np.maximum(
        dilate_image(long_horizontal, 1, 2 * length + 1), dilate_image(long_vertical, 2 * length + 1, 1)
    )
    is_remnant |= (long >= 2 * short) & (continuations[ys, xs] > floor[ys, xs])
    is_dot = (
        components.count_pixels(dilate_image(dotted, 3, 3) > 0) >= CONFIG.min_dot_overlap * components.areas
    )
    is_glyph = components.is_distinct & ~(
        is_line | is_side | is_dot | (is_remnant & (short <= max_thickness))
    )
    is_glyph &= short < CONFIG.max_glyph_size * large_glyph_height
    glyph_mask = components.render_mask(is_glyph)

    # Thin glyphs and long hairlines may be pieces or junctions of a broken line, so they stay in the line image.
    is_hairline = (long > large_glyph_height) & (components.areas < CONFIG.max_hairline_width_px * long)
    line_darkness = darkness.copy()
    cv2.copyTo(
        np.minimum(darkness, long_lines),
        dilate_image(components.render_mask(is_glyph & ~is_thin & ~is_hairline), 5, 5),
        line_darkness,
    )
    dot_mask = np.zeros_like(darkness)
    if is_dot.any():
        dots = components.render_mask(is_dot)
        line_darkness = np.maximum(line_darkness, dilate_image(darkness * dots, length, length) * dotted)
        dot_mask = dilate_image(dots, 5, 5) & ~dilate_image(glyph_mask, 3, 3)
    for left, top, right, bottom in components.boxes[is_side].astype(int):
        vertical_mask[top:bottom, left:right] = 1
    long_line_mask = dilate_image(long_line_mask | dotted, 3, 3)
    return Segmentation(
        ~line_darkness,
        horizontal_mask,
        vertical_mask,
        long_line_mask,
        dot_mask,
        glyph_mask,
        components.boxes[is_glyph],
    )


def _extract_lines(darkness: Pixels, length: int, thickness: int, factor: int) -> tuple[Pixels, Pixels]:
    """Return the darkness of the horizontal and of the vertical lines of `factor` times `length` and `thickness`."""
    horizontal, vertical = (
        compute_path_opening(image, factor * length, factor * thickness, factor * STEP_COUNT)
        for image in (darkness, transpose_image(darkness))
    )
    return horizontal, transpose_image(vertical)


def _is_between_lines(boxes: Floats, line_mask: Pixels) -> Mask:
    """Return whether each box (n, 4) touches a horizontal line at its top and at its bottom."""
    xs = get_centers(boxes)[:, :1].astype(int)
    above, below = (
        line_mask[(boxes[:, side, None].astype(int) + np.arange(-3, 3)).clip(0, len(line_mask) - 1), xs].any(
            1
        )
        for side in (1, 3)
    )
    return np.asarray(above & below)
