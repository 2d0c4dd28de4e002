"""Random distortions of light-on-black glyphs that imitate handwriting, pens, cameras and adjacent digits."""

import cv2
import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.ocr.digits.normalization import get_disk_kernel

GLYPH_SIDE_PX = 56
CONTROL_POINTS = np.linspace(-3 / 8, 3 / 8, 4)  # the centers of four equal cells across a glyph


def crop_glyph(glyph: Pixels) -> Pixels:
    """Return the glyph without its margins."""
    left, top, width, height = cv2.boundingRect(glyph)
    return glyph[top : top + height, left : left + width] if width else glyph


def jitter_tile(tile: Pixels, rng: Generator) -> Pixels:
    """Warp a tile by about the variation within one writer's digits."""
    return _warp_glyph(tile, rng, 0.8, len(tile), len(tile))


def apply_elastic_warp(glyph: Pixels, rng: Generator, strength: float = 1.0) -> Pixels:
    """Warp a glyph that has margins, and sometimes dilate or erode it. Returns 56 x 56."""
    warped = _warp_glyph(glyph, rng, strength, 1.28 * max(glyph.shape), GLYPH_SIDE_PX)
    choice = rng.random()
    if choice < 0.15:
        warped = as_pixels(cv2.dilate(warped, get_disk_kernel(int(rng.integers(2, 4)))))
    elif choice < 0.4:
        eroded = as_pixels(cv2.erode(warped, get_disk_kernel(int(rng.integers(2, 4)))))
        warped = eroded if eroded.sum() > 0.45 * warped.sum() else warped
    return as_pixels(cv2.threshold(warped, 50, 0, cv2.THRESH_TOZERO)[1])


def degrade_glyph(glyph: Pixels, rng: Generator) -> Pixels:
    """Randomly add a stray stroke, a gap, uneven pen pressure, or defocus."""
    glyph = as_pixels(cv2.copyMakeBorder(crop_glyph(glyph), 8, 8, 8, 8, cv2.BORDER_CONSTANT))
    height, width = glyph.shape
    has_stray_stroke, has_gap, has_uneven_pressure, is_defocused = rng.random(4) < (0.14, 0.1, 0.3, 0.25)
    if (has_stray_stroke or has_gap) and (points := cv2.findNonZero(glyph)) is not None:
        start, gap_center = points.reshape(-1, 2)[rng.integers(len(points), size=2)]
        if has_stray_stroke and width > 0.55 * height:
            direction = np.sign(start[0] - width / 2) * rng.uniform(0.08, 0.25), rng.normal(0, 0.06)
            end = start + np.multiply(direction, height)
            cv2.line(glyph, start.tolist(), end.astype(int).tolist(), 255, int(rng.integers(1, 4)))
        if has_gap:
            cv2.circle(glyph, gap_center.tolist(), int(rng.integers(2, 5)), 0, -1)
    if has_uneven_pressure:
        pressure = cv2.resize(rng.integers(90, 256, (4, 4), np.uint8), (width, height))
        glyph = as_pixels(cv2.multiply(glyph, pressure, scale=1 / 255))
    return defocus_glyph(glyph, rng, rng.uniform(0.015, 0.055)) if is_defocused else glyph


def defocus_glyph(glyph: Pixels, rng: Generator, sigma: float) -> Pixels:
    """Downscale, blur by `sigma` (a fraction of the glyph's size), and threshold as component labeling does."""
    glyph = crop_glyph(glyph)
    scale = rng.uniform(13, 24) / max(glyph.shape)
    padded = cv2.copyMakeBorder(glyph, 10, 10, 10, 10, cv2.BORDER_CONSTANT)
    interpolation = cv2.INTER_LINEAR if scale > 0.5 else cv2.INTER_AREA
    reduced = cv2.resize(padded, None, fx=scale, fy=scale, interpolation=interpolation)
    blurred = cv2.GaussianBlur(reduced, (0, 0), sigma * scale * max(glyph.shape))
    threshold = blurred.max() * rng.uniform(0.25, 0.5)
    return as_pixels(np.where(blurred > threshold, blurred - threshold / 2, 0))


def add_ruling_lines(glyph: Pixels, rng: Generator) -> Pixels:
    """Return the glyph with one or two long horizontal lines, as if line removal had failed."""
    glyph = crop_glyph(glyph)
    size = max(glyph.shape)
    left_margin, right_margin = (rng.uniform(0.55, 1.3, 2) * size).astype(int).tolist()
    canvas = cv2.copyMakeBorder(glyph, size // 3, size // 3, left_margin, right_margin, cv2.BORDER_CONSTANT)
    for y in rng.uniform((0.7, 0), (0.95, 0.3))[: rng.integers(1, 3)] * len(canvas):
        endpoints = (0, int(y)), (canvas.shape[1], int(y + rng.normal(0, 2)))
        cv2.line(canvas, *endpoints, int(rng.integers(90, 256)), int(rng.integers(1, 4)))
    return as_pixels(canvas[:: rng.choice((1, 1, -1))])


def concatenate_glyphs(glyphs: list[Pixels], rng: Generator) -> Pixels:
    """Place glyphs in a row, from slightly overlapping to slightly apart."""
    canvas = np.zeros((64, 80 * len(glyphs)), np.uint8)
    right_profile = np.full(64, -99)  # each row's last foreground column
    for glyph in map(crop_glyph, glyphs):
        height = int(rng.integers(32, 45))
        width = min(max(round(glyph.shape[1] * height / glyph.shape[0]), 1), 60)
        glyph = as_pixels(cv2.resize(glyph, (width, height)))
        rows = slice(top := (64 - height) // 2 + int(rng.integers(-4, 5)), top + height)
        mask = glyph > 40
        left_profile = np.where(mask.any(1), mask.argmax(1), 99)
        gap = rng.integers(-2, 4) if rng.random() < 0.55 and width > 12 else rng.integers(4, 14)
        left = max(
            int((right_profile[rows] - left_profile).max() + gap), int(right_profile.max()) - width // 2, 0
        )
        np.maximum(canvas[rows, left : left + width], glyph, out=canvas[rows, left : left + width])
        row_ends = np.where(mask.any(1), left + width - mask[:, ::-1].argmax(1), -99)
        right_profile[rows] = np.maximum(right_profile[rows], row_ends)
    return crop_glyph(canvas)


def cut_fragment(glyph: Pixels, rng: Generator) -> Pixels:
    """Return the left or right part of a glyph, as a segmentation error would."""
    glyph = crop_glyph(glyph)
    width = max(round(glyph.shape[1] * rng.uniform(0.3, 0.58)), 1)
    return glyph[:, :width] if rng.random() < 0.5 else glyph[:, -width:]


def generate_blobs(rng: Generator) -> Pixels:
    """Return thresholded low-frequency noise, like the foreground of an image without writing."""
    noise = rng.normal(size=rng.integers(4, 14, 2))
    upscaled = cv2.resize(noise, (GLYPH_SIDE_PX, GLYPH_SIDE_PX), interpolation=cv2.INTER_CUBIC)
    return as_pixels(((upscaled - rng.uniform(0, 0.9)) * 200).clip(0, 255))


def _warp_glyph(
    glyph: Pixels, rng: Generator, strength: float, span_px: float, output_side_px: int
) -> Pixels:
    """Rotate, stretch, shear and elastically warp the central `span_px` pixels of a glyph onto a square."""
    rotation, stretch, shear = rng.normal(0, strength, 3) * (0.11, 0.12, 0.07)
    x, y = CONTROL_POINTS * np.exp(stretch), CONTROL_POINTS[:, None]
    grid = np.stack([x + (rotation + shear) * y, y - rotation * x], 2) + rng.normal(
        0, 0.022 * strength, (4, 4, 2)
    )
    grid = (grid * span_px + (np.array(glyph.shape[::-1]) - 1) / 2).astype(np.float32)
    coordinates = cv2.resize(grid, (output_side_px, output_side_px), interpolation=cv2.INTER_CUBIC)
    return as_pixels(cv2.remap(glyph, coordinates, None, cv2.INTER_LINEAR))  # type: ignore[call-overload]
