"""The foreground of a page or of a patch, and morphology on its masks, whose values are 0 and 1."""

import cv2
import numpy as np

from nearkin.core.arrays import Ints, Pixels, as_pixels
from nearkin.ocr.preprocessing.background import divide_by_background

MIN_BACKGROUND_FRACTION = 0.3  # of the brightest background; a darker area is solid print, not a shadow


def compute_foreground(gray: Pixels, kernel_size: int) -> Pixels:
    """Return the darkness (h, w) of `gray` relative to its background: 0 for paper, up to 255 for black.

    The background is a morphological closing, so marks narrower than `kernel_size` pixels are foreground.
    """
    kernel = np.ones((kernel_size, kernel_size), np.uint8)
    background = as_pixels(
        cv2.blur(cv2.morphologyEx(cv2.blur(gray, (3, 3)), cv2.MORPH_CLOSE, kernel), (5, 5))
    )
    brightest = background[::4, ::4].max()
    background[background < MIN_BACKGROUND_FRACTION * brightest] = brightest
    return divide_by_background(gray, background)


def resize_image(image: Pixels, scale: float) -> Pixels:
    """Resize by exactly `scale`, without aliasing."""
    if min(image.shape[:2]) * scale < 1:
        return np.zeros((1, 1), np.uint8)
    # INTER_AREA is slow for fractional factors, and bilinear sampling aliases little above one half.
    while scale <= 0.5:
        image, scale = (
            as_pixels(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)),
            2 * scale,
        )
    return as_pixels(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR))


def label_components(mask: Pixels) -> tuple[Ints, Ints]:
    """Return the labels (h, w) of the connected components, and their OpenCV statistics (n, 5). Label 0 is the rest."""
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask)
    return np.asarray(labels, np.int32), np.asarray(statistics, np.int32)


def select_components(mask: Pixels, seeds: Pixels, min_seed_count: int = 1) -> Pixels:
    """Keep the components of `mask` in which at least `min_seed_count` pixels of `seeds` lie."""
    count, components = cv2.connectedComponents(mask)
    labels = np.asarray(components, np.int32)
    return as_pixels((np.bincount(labels[(seeds & mask) > 0], minlength=count) >= min_seed_count)[labels])


def select_dots(mask: Pixels, max_height: int) -> Pixels:
    """Keep the components of `mask` that are low enough to be part of a dotted or dashed line."""
    labels, statistics = label_components(mask)
    return as_pixels(mask & (statistics[:, cv2.CC_STAT_HEIGHT] <= max_height)[labels])


def dilate_mask(mask: Pixels, radius_x: int, radius_y: int | None = None) -> Pixels:
    """Dilate with a rectangle that extends so many pixels to each side."""
    shape = 2 * (radius_x if radius_y is None else radius_y) + 1, 2 * radius_x + 1
    return as_pixels(cv2.dilate(mask, np.ones(shape, np.uint8)))


def close_mask(mask: Pixels, width: int, height: int) -> Pixels:
    """Fill the gaps of `mask` into which a rectangle of at least this size does not fit."""
    return as_pixels(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((height | 1, width | 1), np.uint8)))


def open_mask(mask: Pixels, width: int, height: int) -> Pixels:
    """Keep the parts of `mask` into which a rectangle of at least this size fits."""
    kernel = np.ones((height | 1, width | 1), np.uint8)
    return as_pixels(cv2.morphologyEx(mask, cv2.MORPH_OPEN, kernel, borderValue=0))
