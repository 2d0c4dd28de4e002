"""Typed wrappers of the array operations that every stage uses."""

import cv2
import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Floats, Ints, Pixels, as_pixels

type Mask = NDArray[np.bool_]


def dilate_image(image: Pixels, height: int, width: int) -> Pixels:
    """Return the maximum of `image` over a rectangular window."""
    return as_pixels(cv2.dilate(image, np.ones((height, width), np.uint8)))


def open_image(image: Pixels, height: int, width: int) -> Pixels:
    """Remove the bright structures in which a rectangle of that size does not fit."""
    return as_pixels(cv2.morphologyEx(image, cv2.MORPH_OPEN, np.ones((height, width), np.uint8)))


def close_image(image: Pixels, height: int, width: int) -> Pixels:
    """Fill the dark structures in which a rectangle of that size does not fit."""
    return as_pixels(cv2.morphologyEx(image, cv2.MORPH_CLOSE, np.ones((height, width), np.uint8)))


def blur_image(image: Pixels, height: int, width: int) -> Pixels:
    """Return the mean of `image` over a rectangular window."""
    return as_pixels(cv2.blur(image, (width, height)))


def transpose_image(image: Pixels) -> Pixels:
    """Return a contiguous transposed copy."""
    return as_pixels(cv2.transpose(image))


def find_runs(mask: Mask) -> Ints:
    """Return the start and the exclusive stop (n, 2) of each run of True in a 1-D mask."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def resize_image(image: Pixels, scale: float) -> Pixels:
    """Resize with antialiasing. Halving first is several times faster than one area interpolation."""
    size = [max(round(side * scale), 1) for side in image.shape[::-1]]
    while image.shape[1] >= 2 * size[0] and len(image) >= 2 * size[1]:
        even = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
        image = as_pixels(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    if size[0] < 0.7 * image.shape[1]:
        image = as_pixels(cv2.GaussianBlur(image, (3, 3), 0.5))
    return as_pixels(cv2.resize(image, size))


def compute_weighted_quantile(values: Floats, weights: Floats, quantile: float) -> float:
    """Return the value below which the fraction `quantile` of the total weight lies."""
    return float(np.quantile(values, quantile, weights=weights, method="inverted_cdf"))
