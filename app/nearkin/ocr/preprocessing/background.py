"""Background estimation and illumination correction."""

import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Pixels
from nearkin.core.filters import blur_binomial, close_rectangle
from nearkin.core.jit import as_writable_array, jit
from nearkin.ocr.preprocessing.polarity import NONUNIFORM, PolarityEstimate

MAX_STROKE_FRACTION = 0.25  # of the image size; the closing fills strokes up to this width
MAX_UNSMOOTHED_SIZE_PX = 100  # smoothing would erase the strokes of a smaller image
MIN_CLOSING_WINDOW_PX = 7  # wider than a blurred stroke in the smallest readable digit
FOREGROUND_REGULARIZATION = 0.2


def divide_by_background[Level: (np.uint8, np.float32)](
    gray: NDArray[Level], background: NDArray[Level], *, regularization: float = 0.15, scale: float = 255
) -> NDArray[Level]:
    """Return the darkness of `gray` relative to `background`, both (h, w), from 0 to `scale`.

    Shadows scale foreground and background alike, so the difference is divided by the background. The divisor is
    blended with white by the fraction `regularization`, which limits noise amplification in dark regions.
    uint8 results are rounded and saturated; float32 results are negative where `gray` is the lighter.
    """
    if gray.shape != background.shape:
        raise ValueError(f"gray has shape {gray.shape}, but background has shape {background.shape}.")
    gray, background = as_writable_array(gray, gray.dtype), as_writable_array(background, gray.dtype)
    return _compute_relative_darkness(gray, background, regularization, float(scale))


def subtract_background(
    estimate: PolarityEstimate, *, max_stroke_fraction: float = MAX_STROKE_FRACTION
) -> Pixels:
    """Return the foreground (h, w): how much darker each pixel is than its background, from 0 to 255.

    A nonuniform background is estimated by a morphological closing that fills strokes up to
    `max_stroke_fraction` of the image size.
    """
    background_level = NONUNIFORM if estimate.background_level is None else estimate.background_level
    return extract_foreground(as_writable_array(estimate.gray), background_level, max_stroke_fraction)


@jit
def extract_foreground(gray: Pixels, background_level: int, max_stroke_fraction: float) -> Pixels:
    """Compute `subtract_background` from the results of `estimate_polarity`."""
    height, width = gray.shape
    if background_level != NONUNIFORM:
        foreground, level = np.empty(gray.shape, np.uint8), np.uint8(background_level)
        source, target = gray.ravel(), foreground.ravel()
        for index in range(len(source)):
            target[index] = level - min(source[index], level)
        return foreground
    size_px = min(max(height, width), 2 * min(height, width))
    if size_px > MAX_UNSMOOTHED_SIZE_PX:
        gray = blur_binomial(gray)
    radius = max(int(size_px * max_stroke_fraction), MIN_CLOSING_WINDOW_PX) // 2
    return _compute_relative_darkness(
        gray, close_rectangle(gray, radius, radius), FOREGROUND_REGULARIZATION, 255.0
    )


@jit
def _compute_relative_darkness[Level: (np.uint8, np.float32)](
    gray: NDArray[Level], background: NDArray[Level], regularization: float, scale: float
) -> NDArray[Level]:
    darkness, is_integer = np.empty(gray.shape, gray.dtype), gray.itemsize == 1
    gain, offset = np.float32(1 - regularization), np.float32(np.rint(255 * regularization))
    source, levels, target = gray.ravel(), background.ravel(), darkness.ravel()
    for index in range(len(source)):
        level = np.float32(levels[index])
        difference, divisor = (level - np.float32(source[index])) * np.float32(scale), level * gain + offset
        if is_integer:
            target[index] = min(
                max(np.int32(np.rint(difference / np.rint(divisor))), np.int32(0)), np.int32(255)
            )
        else:
            target[index] = difference / divisor
    return darkness
