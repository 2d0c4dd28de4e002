"""Suppression of what surrounds the paper in a photo, such as wood grain or a tablecloth."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.tables.arrays import Mask, close_image, dilate_image, open_image


@dataclass(frozen=True, slots=True)
class DeskConfig:
    # A region with this multiple of the paper's ink floor, or with less than this fraction of its brightness, may be
    # a desk.
    min_floor_ratio: float = 1.5
    max_brightness: float = 0.7
    # Only ink with this fraction of the typical darkness counts there.
    min_relative_contrast: float = 0.55
    # Such a region is paper all the same if it is smooth and holds this fraction of the ink.
    min_paper_ink_fraction: float = 0.01
    # Between samples, a smooth background changes by at most this fraction plus this many levels of noise.
    max_gradient_fraction: float = 0.05
    max_gradient_noise: float = 5


CONFIG = DeskConfig()


def estimate_desk_levels(
    darkness: Pixels, background: Pixels, floor: Pixels, window: int
) -> tuple[Pixels, Pixels]:
    """Return the ink floor of the regions that may not be paper, and the darkness to subtract for their texture.

    All images are samples of the page. `floor` was estimated over `window` samples.
    """
    if not (is_ink := darkness >> 1 > floor).any():
        return np.zeros_like(floor), np.zeros_like(floor)
    # Absolute contrast is highest on the paper, since a desk is darker.
    contrast = darkness * (background / np.float32(255))
    is_ink &= contrast >= np.quantile(contrast[is_ink], 0.95) / 2
    level = np.uint8(CONFIG.min_relative_contrast * np.median(darkness[is_ink]))
    is_noisy = floor > CONFIG.min_floor_ratio * np.median(floor[is_ink])
    is_dark = _grow_mask(background < CONFIG.max_brightness * np.median(background[is_ink]))
    # Near the paper, the window includes it and underestimates the desk's noise.
    floor = np.where(is_dark, dilate_image(floor, window, window), floor)
    gradient = cv2.morphologyEx(background, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    is_smooth = gradient <= cv2.convertScaleAbs(
        background, alpha=CONFIG.max_gradient_fraction, beta=CONFIG.max_gradient_noise
    )
    is_paper = _find_paper(is_smooth, darkness >> 1 > floor)
    is_desk = (is_noisy | is_dark) & ~is_paper
    texture = _grow_mask(is_desk & (dilate_image(is_ink.view(np.uint8), window, window) == 0)) * level
    if is_paper[is_ink].mean() > 0.5:
        texture[_find_patterned_surround(is_desk, is_smooth)] = 255
    return np.maximum(floor, is_desk * level), texture


def _grow_mask(mask: Mask) -> Mask:
    """Dilate a region so that it includes the edge of the paper."""
    return dilate_image(mask.view(np.uint8), 5, 5) > 0


def _find_paper(is_smooth: Mask, is_ink: Mask) -> Mask:
    """Return the regions of smooth background that hold writing. Lighting varies gradually, unlike a paper's edge."""
    count, label_image = cv2.connectedComponents(is_smooth.view(np.uint8), connectivity=4)
    labels = np.asarray(label_image, np.int32)
    is_paper = np.bincount(labels[is_ink], minlength=count) > CONFIG.min_paper_ink_fraction * is_ink.sum()
    is_paper[0] = False
    return close_image(is_paper[labels].view(np.uint8), 7, 7) > 0


def _find_patterned_surround(is_desk: Mask, is_smooth: Mask) -> Mask:
    """Return the mostly uneven regions that reach the edge of the image. A shadow is smooth."""
    count, label_image = cv2.connectedComponents(open_image(is_desk.view(np.uint8), 7, 7))
    labels, is_surround = np.asarray(label_image, np.int32), np.zeros(count, bool)
    is_surround[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    is_surround &= 2 * np.bincount(labels[is_smooth], minlength=count) < np.bincount(
        labels.ravel(), minlength=count
    )
    is_surround[0] = False
    return _grow_mask(is_surround[labels])
