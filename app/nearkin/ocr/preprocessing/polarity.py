"""Grayscale conversion and polarity normalization: dark foreground on a light background."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.core.filters import blur_box, invert_image
from nearkin.core.jit import as_writable_array, jit, jitable
from nearkin.imaging.types import DecodedImage

NONUNIFORM = -1  # in place of a background level
MAX_UNIFORM_DEVIATION = 6  # gray levels; a region that varies less counts as one uniform level
MIN_UNIFORM_BORDER_FRACTION = 0.45  # this much of the border at an extreme level makes it the background
MAX_OPPOSITE_BORDER_FRACTION = 0.15  # more of the border at the opposite extreme makes polarity uncertain
MIN_INVERTED_SKEWNESS = 0.3  # local contrast that is more skewed indicates light strokes
MIN_CERTAIN_SKEWNESS = 0.6  # a smaller absolute skewness makes polarity uncertain


@dataclass(frozen=True, slots=True)
class PolarityEstimate:
    """A grayscale image `gray` (h, w) with dark foreground, unless `is_certain` is false.

    `background_level` is the gray level of a uniform background (a scan or a drawing), or None in a photo.
    """

    gray: Pixels
    background_level: int | None
    is_certain: bool = True

    def invert_polarity(self) -> PolarityEstimate:
        """Return the estimate with foreground and background exchanged."""
        return PolarityEstimate(~self.gray, None)


def convert_to_gray(image: DecodedImage) -> Pixels:
    """Return one channel (h, w): for color, the projection on the first principal axis of the fine detail."""
    pixels = image.pixels
    if image.alpha is not None:
        # On a transparent canvas, alpha is the foreground. An opaque region of several colors is a document.
        is_opaque = image.alpha > 127
        if 2 * np.count_nonzero(is_opaque) < is_opaque.size or _is_uniform(pixels, is_opaque):
            return ~image.alpha
        pixels = image.composite_alpha(int(np.median(pixels[is_opaque])))
    if pixels.ndim == 2:
        return pixels
    local_mean = cv2.blur(pixels, (max(pixels.shape) // 8 | 1,) * 2)
    axis = cv2.eigen(_compute_scatter_matrix(as_writable_array(pixels), as_pixels(local_mean)))[2][0].tolist()
    scale = math.copysign(1 / sum(map(abs, axis)), sum(axis))
    weights = [scale * weight for weight in axis]
    offset = -255 * sum(min(weight, 0) for weight in weights)
    return as_pixels(cv2.transform(pixels, np.array([[*weights, offset]])))


def normalize_polarity(gray: Pixels) -> PolarityEstimate:
    """Estimate the background of `gray` (h, w), and invert the image if that is darker than the foreground."""
    gray, background_level, is_certain = estimate_polarity(as_writable_array(gray))
    return PolarityEstimate(gray, None if background_level == NONUNIFORM else background_level, is_certain)


@jit
def estimate_polarity(gray: Pixels) -> tuple[Pixels, int, bool]:
    """Return the fields of a PolarityEstimate, with NONUNIFORM in place of None."""
    min_level, max_level, dark_fraction, light_fraction = _measure_border(gray)
    if max(dark_fraction, light_fraction) >= MIN_UNIFORM_BORDER_FRACTION:
        is_inverted = dark_fraction > light_fraction
        background_level = 255 - min_level if is_inverted else max_level
        is_certain = min(dark_fraction, light_fraction) < MAX_OPPOSITE_BORDER_FRACTION
    else:
        # Strokes are the few pixels far from the local mean, so they determine the sign of the skewness.
        skewness = _compute_skewness(gray, blur_box(gray, (max(gray.shape) // 4 | 3) // 2))
        is_inverted, background_level = skewness >= MIN_INVERTED_SKEWNESS, NONUNIFORM
        is_certain = abs(skewness) > MIN_CERTAIN_SKEWNESS
    return invert_image(gray) if is_inverted else gray, background_level, is_certain


def _is_uniform(pixels: Pixels, mask: NDArray[np.bool_]) -> bool:
    return bool(cv2.meanStdDev(pixels, mask=mask.view(np.uint8))[1].max() < MAX_UNIFORM_DEVIATION)


@jit
def _compute_scatter_matrix(pixels: Pixels, local_mean: Pixels) -> Floats:
    """Return the sums of products (3, 3) of the channels of `pixels - local_mean`, both RGB (h, w, 3)."""
    values, means = pixels.ravel(), local_mean.ravel()
    rr = rg = rb = gg = gb = bb = np.int64(0)
    for pixel in range(len(values) // 3):
        r = np.int32(values[3 * pixel]) - np.int32(means[3 * pixel])
        g = np.int32(values[3 * pixel + 1]) - np.int32(means[3 * pixel + 1])
        b = np.int32(values[3 * pixel + 2]) - np.int32(means[3 * pixel + 2])
        rr, rg, rb, gg, gb, bb = rr + r * r, rg + r * g, rb + r * b, gg + g * g, gb + g * b, bb + b * b
    matrix = np.empty((3, 3), np.float64)
    for index, total in enumerate((rr, rg, rb, rg, gg, gb, rb, gb, bb)):
        matrix[index // 3, index % 3] = total
    return matrix


@jitable
def _measure_border(gray: Pixels) -> tuple[int, int, float, float]:
    """Return the minimum and maximum gray level, and the fraction of border pixels near each."""
    height, width = gray.shape
    min_level, max_level = np.uint8(255), np.uint8(0)
    pixels = gray.ravel()
    for index in range(len(pixels)):
        min_level, max_level = min(min_level, pixels[index]), max(max_level, pixels[index])
    tolerance = min(MAX_UNIFORM_DEVIATION, (max_level - min_level) // 16)
    dark_count = light_count = border_count = 0
    for y in range(height):
        for x in range(0, width, 1 if y == 0 or y == height - 1 else max(width - 1, 1)):
            dark_count += gray[y, x] - min_level <= tolerance
            light_count += max_level - gray[y, x] <= tolerance
            border_count += 1
    return int(min_level), int(max_level), dark_count / border_count, light_count / border_count


@jitable
def _compute_skewness(gray: Pixels, local_mean: Pixels) -> float:
    """Return the standardized third moment of `gray - local_mean` about zero."""
    sum_of_squares = sum_of_cubes = np.int64(0)
    for y in range(gray.shape[0]):
        for x in range(gray.shape[1]):
            difference = np.int64(gray[y, x]) - np.int64(local_mean[y, x])
            sum_of_squares += difference * difference
            sum_of_cubes += difference * difference * difference
    return float(sum_of_cubes / gray.size / (sum_of_squares / gray.size + 1e-3) ** 1.5)
