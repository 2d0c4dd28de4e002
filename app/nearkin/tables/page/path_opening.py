"""Grayscale path opening, which extracts thin lines that may slope and curve.

It handles horizontal lines. Vertical lines are the horizontal lines of the transposed image.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.tables.arrays import dilate_image, open_image

STEP_COUNT = 8  # a path is followed in this many straight steps


@dataclass(frozen=True, slots=True)
class PathOpeningConfig:
    # Perspective and curl leave lines this steep after deskewing.
    max_slope: float = 0.28


CONFIG = PathOpeningConfig()


def compute_path_opening(
    darkness: Pixels, length: int, max_thickness: int, step_count: int = STEP_COUNT
) -> Pixels:
    """Return, for each pixel, the darkness of the darkest unbroken near-horizontal path of `length` through it.

    A path is as dark as its lightest point, so a line of text has the darkness of the gaps between its glyphs.
    Bands thicker than `max_thickness`, such as blurred words, are left out.
    """
    stride = max(length // step_count, 2)
    drift = max(round(CONFIG.max_slope * stride), 1)
    # Each strip holds the minimum over one step. The dilation lets a sloping line fill a row of its strip.
    tolerance = 2 * (drift // 2) + 3
    minima = cv2.erode(dilate_image(darkness, tolerance, 1), np.ones((1, stride), np.uint8))
    strips = np.ascontiguousarray(minima[:, stride // 2 :: stride], np.uint8)
    if strips.shape[1] < step_count:
        return np.zeros_like(darkness)
    # Erode along paths to find where they start, then propagate that darkness back along them.
    starts = strips
    for _ in range(step_count - 1):
        starts = np.minimum(strips[:, : starts.shape[1] - 1], dilate_image(starts, 2 * drift + 1, 1)[:, 1:])
    lines = np.zeros_like(strips)
    lines[:, : starts.shape[1]] = starts
    for _ in range(step_count - 1):
        reached = np.minimum(strips[:, 1:], dilate_image(lines, 2 * drift + 1, 1)[:, :-1])
        np.maximum(lines[:, 1:], reached, out=lines[:, 1:])
    lines -= open_image(lines, (max_thickness + tolerance) | 1, 1)
    # One more strip covers the ends of a line, which fill their strips only in part.
    lines = np.pad(dilate_image(lines, 1, 3), ((0, 0), (0, 1)), "edge")
    resized = cv2.resize(lines, None, fx=stride, fy=1, interpolation=cv2.INTER_NEAREST)
    return as_pixels(resized[:, : darkness.shape[1]])
