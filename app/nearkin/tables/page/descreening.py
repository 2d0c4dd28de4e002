"""Recovery of gray levels from a dithered scan."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels


@dataclass(frozen=True, slots=True)
class DescreenConfig:
    # Black and white alternate at this fraction of the pixels of a dithered image, and at few in a thresholded one.
    min_alternation_fraction: float = 0.01
    # The least blur that evens out the dots of light gray paper.
    sigma_px: float = 1.3


CONFIG = DescreenConfig()


def remove_dithering(gray: Pixels) -> Pixels:
    """Return a blurred copy of `gray` if it is dithered, else `gray` itself."""
    rows = gray[:: max(len(gray) // 64, 1)].astype(np.int16)
    steps = np.diff(rows)
    is_isolated = (abs(steps[:, 1:] - steps[:, :-1]) > 400) if gray.shape[1] > 2 else np.zeros(1, bool)
    if is_isolated.mean() < CONFIG.min_alternation_fraction:
        return gray
    return as_pixels(cv2.GaussianBlur(gray, (0, 0), CONFIG.sigma_px))
