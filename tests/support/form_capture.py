"""Seeded simulation of phone photos and of black-and-white scans of a page."""

import cv2
import numpy as np
from PIL import Image

from nearkin.core.arrays import as_pixels
from nearkin.imaging.png import encode_png
from nearkin.imaging.preview import encode_jpeg

MAP_STEP_PX = 8


def photograph_page(
    page: Image.Image, seed: int, *, side: int = 2000, severity: float = 1, rotate: bool = True
) -> bytes:
    """Return a JPEG of `page` on a desk: rotated, in perspective, curled, folded and partly in shadow."""
    rng, (width, height) = np.random.default_rng(seed), (side * 3 // 4, side)
    quarter_turns = int(rng.integers(4)) * rotate
    x, y = np.meshgrid(
        *(np.linspace(-1, 1, length // MAP_STEP_PX) * length / side for length in (width, height))
    )
    angle = np.radians(rng.normal(0, 5) * severity + rotate * (rng.random() < 0.15) * rng.uniform(-45, 45))
    depth = 1 + severity * (rng.uniform(-0.1, 0.1) * x + rng.uniform(-0.16, 0.16) * y)
    zoom = rng.uniform(1.05, 1.3) * max(1, page.width / page.height / 0.72) + 0.7 * abs(np.sin(angle))
    u, v = (zoom * (np.cos(turn) * x + np.sin(turn) * y) / depth for turn in (angle, angle + np.pi / 2))
    fold = v - rng.uniform(-0.4, 0.3)
    curl = severity * rng.uniform(0, 0.018, 2)
    fold_slope = severity * rng.uniform(-0.04, 0.04, 2) * (rng.random() < 0.6)
    u, v = (
        u + curl[0] * np.sin(2.5 * v + rng.uniform(0, 6)) + fold_slope[0] * abs(fold),
        v + curl[1] * np.sin(4 * u + rng.uniform(0, 6)) * (1 + v) + fold_slope[1] * abs(fold),
    )
    direction = rng.uniform(0, 2 * np.pi)
    shadow_edge = (np.cos(direction) * x + np.sin(direction) * y - rng.uniform(-0.4, 0.4)) * rng.uniform(
        5, 40
    )
    light = rng.uniform(0.7, 0.95) * (1 - severity * rng.uniform(0, 0.25) * (1 + np.tanh(shadow_edge)))
    light *= 1 - 2 * abs(fold_slope[1]) * (fold > 0)
    half_side = max(page.size) / 2
    map_x, map_y, illumination = (
        cv2.resize(values.astype(np.float32), (width, height))
        for values in (u * half_side + page.width / 2, v * half_side + page.height / 2, light)
    )
    pixels = cv2.remap(
        np.asarray(page), map_x, map_y, cv2.INTER_LINEAR, borderValue=int(rng.integers(70, 190))
    )
    blurred = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 0.7 + 0.5 * severity) * side / 2000)
    noisy = blurred * illumination + rng.standard_normal((height, width), np.float32) * rng.uniform(1, 4)
    return encode_jpeg(np.dstack([np.rot90(as_pixels(noisy.clip(0, 255)), quarter_turns)] * 3))


def scan_page(page: Image.Image, seed: int) -> bytes:
    """Return a PNG of a 1-bit scan at 150 to 250 dpi: skewed, speckled and sometimes upside down."""
    rng = np.random.default_rng(seed)
    scale = rng.uniform(1, 1.67)
    size = round(page.width * scale), round(page.height * scale)
    angle = rng.normal(0, 1.5) + 180 * (rng.random() < 0.25)
    matrix = cv2.getRotationMatrix2D((page.width / 2, page.height / 2), angle, 1) * scale
    matrix[:, 2] += rng.uniform(-20, 20, 2)
    gray = cv2.GaussianBlur(cv2.warpAffine(np.asarray(page), matrix, size, borderValue=255), (0, 0), 0.6)
    is_paper = gray + rng.standard_normal(gray.shape, np.float32) * 10 > rng.uniform(160, 200)
    is_paper &= rng.random(gray.shape, np.float32) > rng.uniform(0, 0.0006)
    return encode_png(as_pixels(is_paper * 255))
