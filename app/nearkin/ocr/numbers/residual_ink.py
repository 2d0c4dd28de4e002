"""Verification of a transcription against the image: foreground on the line that no glyph accounts for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.ocr.numbers.ctc import Glyph
from nearkin.ocr.numbers.glyph_crops import compute_bounds
from nearkin.ocr.numbers.transcription import estimate_digit_height

# Lengths without a unit are in digit heights.
MIN_DIGIT_HEIGHT_PX = 26  # in a smaller line, the network already sees every pixel
MAX_DIGIT_HEIGHT_PX = 80  # larger lines are reduced by minimum pooling, which preserves the smallest point
SEARCH_MARGINS = (1.1, 0.35)  # beside, and above and below, the glyphs
MIN_RELATIVE_CONTRAST = 0.3  # binarization threshold, as a fraction of the peak contrast
MAX_POINT_SIZE = 0.4
MIN_POINT_CLEARANCE = 0.04  # from any other foreground
MAX_EXTRA_POINT_COUNT = (
    1  # more points than this beyond the punctuation indicate a dry pen or a speckled page
)
MIN_STROKE_HEIGHT = 0.6
BOX_TOLERANCE = 0.1  # error of a predicted glyph box
POINT_TOLERANCE = 0.25  # distance within which a punctuation glyph accounts for a point
DIGIT_CORE_FRACTION = 0.6  # a point in this central part of a digit's width is a fragment of the digit
MIN_SIGNIFICANT_RESIDUAL = 0.6  # fainter components are mostly specks and paper texture


class ResidualInk(NamedTuple):
    """The peak contrast of the strongest unexplained component of each type, relative to the line's; 0 for none."""

    point: float = 0.0  # where a decimal point could be
    stroke: float = 0.0  # larger, such as a sign, a symbol or a further digit
    unsupported_point_count: int = 0  # recognized points that have no component of their own

    @property
    def strength(self) -> float:
        return max(self.point, self.stroke)


class _Component(NamedTuple):
    x: float  # the centroid, in pixels of the image
    y: float
    height: float
    contrast: float
    is_point: bool


def measure_residual_ink(gray: Pixels, glyphs: Sequence[Glyph]) -> ResidualInk:
    """Compare the connected components around `glyphs`, which are ordered by x, with their boxes."""
    digit_height = estimate_digit_height(glyphs)
    if digit_height < MIN_DIGIT_HEIGHT_PX:
        return ResidualInk()
    point = stroke = 0.0
    stroke_counts = [0] * len(glyphs)
    unsupported = {index for index, glyph in enumerate(glyphs[:-1]) if glyph.label in ".,"}
    for component in _find_components(gray, glyphs, digit_height):
        offsets = [_compute_offset(glyph, component.x, component.y) / digit_height for glyph in glyphs]
        index = offsets.index(min(offsets))
        nearest = glyphs[index]
        unsupported.discard(index)
        if component.is_point:
            unsupported -= {other for other in unsupported if offsets[other] < POINT_TOLERANCE}
            is_explained = any(
                offset < POINT_TOLERANCE and not glyph.label.isdigit()
                for glyph, offset in zip(glyphs, offsets, strict=True)
            )
            if not is_explained and component.x < glyphs[-1].left and _is_point_position(component, nearest):
                point = max(point, component.contrast)
        elif offsets[index] > BOX_TOLERANCE:
            if nearest.top < component.y < nearest.bottom - BOX_TOLERANCE * digit_height:
                stroke = max(stroke, component.contrast)
        elif nearest.label == "1" and component.height > MIN_STROKE_HEIGHT * digit_height:
            stroke_counts[index] += 1
            if stroke_counts[index] > 1:  # adjacent ones, read as one
                stroke = max(stroke, component.contrast)
    return ResidualInk(point, stroke, len(unsupported))


def _find_components(gray: Pixels, glyphs: Sequence[Glyph], digit_height: float) -> Iterator[_Component]:
    """Yield the strokes and isolated points that lie wholly within the search area."""
    margin_x, margin_y = (margin * digit_height for margin in SEARCH_MARGINS)
    left, top, right, bottom = compute_bounds(glyphs)
    left, top, right, bottom = (
        max(round(edge), 0) for edge in (left - margin_x, top - margin_y, right + margin_x, bottom + margin_y)
    )
    crop, step = gray[top:bottom, left:right], int(digit_height // MAX_DIGIT_HEIGHT_PX) + 1
    if not crop.size:
        return
    if step > 1:
        crop = np.ascontiguousarray(cv2.erode(crop, np.ones((step, step), np.uint8))[::step, ::step])
    height_px = digit_height / step
    window = max(int(height_px / 2), 3) | 1
    foreground = cv2.morphologyEx(crop, cv2.MORPH_BLACKHAT, np.ones((window, window), np.uint8))
    floor = cv2.mean(foreground)[0] / 2
    peak = max(cv2.minMaxLoc(foreground)[1] - floor, 1)
    mask = (foreground > floor + MIN_RELATIVE_CONTRAST * peak).view(np.uint8)
    _, _, statistics, centroids = cv2.connectedComponentsWithStats(mask)
    boxes, gap = statistics[1:].tolist(), round(MIN_POINT_CLEARANCE * height_px)
    is_small = [
        max(width, height) < MAX_POINT_SIZE * height_px and width < 2 * height + 2
        for _, _, width, height, _ in boxes
    ]
    is_fragmented = sum(is_small) > sum(not glyph.label.isdigit() for glyph in glyphs) + MAX_EXTRA_POINT_COUNT
    for (x, y, width, height, area), (center_x, center_y), is_point in zip(
        boxes, centroids[1:].tolist(), is_small, strict=True
    ):
        if x == 0 or y == 0 or x + width == crop.shape[1] or y + height == len(crop):
            continue  # a ruling line, or adjacent writing
        surroundings = mask[max(y - gap, 0) : y + height + gap, max(x - gap, 0) : x + width + gap]
        if is_point and (is_fragmented or np.count_nonzero(surroundings) > area):
            continue  # a piece of a broken stroke
        contrast = (cv2.minMaxLoc(foreground[y : y + height, x : x + width])[1] - floor) / peak
        yield _Component(
            left + (center_x + 0.5) * step, top + (center_y + 0.5) * step, height * step, contrast, is_point
        )


def _compute_offset(glyph: Glyph, x: float, y: float) -> float:
    """Return the horizontal distance of a point from the glyph's sheared box; negative inside."""
    x += glyph.slant * (y - (glyph.top + glyph.bottom) / 2)
    return max(glyph.left - x, x - glyph.right)


def _is_point_position(component: _Component, digit: Glyph) -> bool:
    """A point lies close beside a digit, from a raised position to the baseline; or at the foot of its box."""
    offset, depth = _compute_offset(digit, component.x, component.y), (component.y - digit.top) / digit.height
    min_offset = -(1 - DIGIT_CORE_FRACTION) / 2 * (digit.right - digit.left)
    return min_offset < offset < 0.6 * digit.height and (0.25 if offset > 0 else 0.75) < depth < 1.15
