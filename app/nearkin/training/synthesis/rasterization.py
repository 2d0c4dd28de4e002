"""Rasterization of a scene into ink density."""

import cv2
import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Floats, Pixels
from nearkin.core.jit import as_readonly_array, jit
from nearkin.training.synthesis.degradation import generate_smooth_noise
from nearkin.training.synthesis.glyph_geometry import FILLED_HEIGHT_PX, SyntheticGlyph
from nearkin.training.synthesis.random_choice import sample_log_uniform
from nearkin.training.synthesis.scene import Scene, Segment

SUBPIXEL_BITS = 4


def rasterize_scene(scene: Scene, matrix: Floats, shape: tuple[int, int], rng: Generator) -> Floats:
    """Return the ink density, about 1 on a pen stroke. `matrix` (2, 3) maps the scene to an image of `shape`."""
    uniform, digit_height = rng.uniform, float(matrix[1, 1])
    filled = [glyph for glyph in scene.glyphs if glyph.is_filled]
    strokes = [glyph for glyph in scene.glyphs if not glyph.is_filled]
    # Beside filled glyphs, a thinner stroke would not be visible.
    pen_width = max(round(digit_height * sample_log_uniform(0.06 if filled else 0.028, 0.155, rng)), 1)
    density = _draw_glyphs(strokes, matrix, shape, pen_width, rng)
    if strokes and rng.random() < 0.6:  # varying pen pressure
        density *= (1 + uniform(0.1, 0.35) * generate_smooth_noise(shape, uniform(4, 16), rng)).clip(
            0.2, 1.15
        )
    if filled:
        is_sparse = max(digit_height, matrix[0, 0]) > 0.7 * FILLED_HEIGHT_PX  # the points would leave holes
        is_bold = digit_height > 30 and rng.random() < 0.15
        printed = _draw_glyphs(filled, matrix, shape, 1 + (is_sparse or is_bold), rng) * uniform(0.8, 1.2)
        if rng.random() < 0.15:  # worn type
            printed *= (1 + uniform(0.1, 0.3) * generate_smooth_noise(shape, uniform(2, 6), rng)).clip(0.2, 1)
        density = np.maximum(density, printed)
    if scene.bleed_through:
        brush = 2 if scene.bleed_through[0].is_filled else pen_width + 1
        blurred = cv2.GaussianBlur(
            _draw_glyphs(scene.bleed_through, matrix, shape, brush, rng), (0, 0), uniform(1, 2.5)
        )
        density = np.maximum(density, blurred * uniform(0.04, 0.3 if scene.glyphs else 0.2))
    has_text = any(glyph.label for glyph in scene.glyphs)
    if scene.ruling_lines:
        width = digit_height * uniform(0.015, 0.09 if has_text else 0.15)
        lines = _draw_segments(scene.ruling_lines, matrix, shape, width, rng, bold_probability=0.08)
        density = np.maximum(density, lines * sample_log_uniform(0.2, 2, rng))
    if scene.guide_lines:
        lines = _draw_segments(scene.guide_lines, matrix, shape, digit_height * uniform(0.02, 0.1), rng)
        density = np.maximum(density, lines * uniform(0.08, 0.42 if has_text else 0.6))
    return density


def _draw_glyphs(
    glyphs: list[SyntheticGlyph], matrix: Floats, shape: tuple[int, int], pen_width: int, rng: Generator
) -> Floats:
    canvas = np.zeros(shape, np.uint8)
    for glyph in glyphs:
        level = 255 if glyph.is_printed else int(rng.uniform(190, 255) * glyph.pressure)
        _plot_points(as_readonly_array(glyph.points, np.float64), matrix, level, canvas)
    if pen_width > 1 and glyphs:
        # Some nibs are flat, which makes the stroke width depend on its direction.
        nib = (pen_width, max(round(pen_width * rng.uniform(0.5, 1)), 1) if rng.random() < 0.2 else pen_width)
        cv2.dilate(
            canvas,
            cv2.getStructuringElement(cv2.MORPH_ELLIPSE if min(nib) > 2 else cv2.MORPH_RECT, nib),
            canvas,
        )
    return canvas * np.float32(1 / 255)


@jit
def _plot_points(points: Floats, matrix: Floats, level: int, canvas: Pixels) -> None:
    for index in range(len(points)):
        x = matrix[0, 0] * points[index, 0] + matrix[0, 1] * points[index, 1] + matrix[0, 2]
        y = matrix[1, 0] * points[index, 0] + matrix[1, 1] * points[index, 1] + matrix[1, 2]
        if 0 <= y < canvas.shape[0] and 0 <= x < canvas.shape[1]:
            canvas[int(y), int(x)] = level


def _draw_segments(
    segments: list[Segment],
    matrix: Floats,
    shape: tuple[int, int],
    width: float,
    rng: Generator,
    bold_probability: float = 0,
) -> Floats:
    canvas = np.zeros(shape, np.uint8)
    endpoints = (np.reshape(segments, (-1, 2, 2)) @ matrix[:, :2].T + matrix[:, 2]) * 2**SUBPIXEL_BITS
    for start, end in endpoints.astype(int).tolist():
        thickness = max(round(width * (3 if rng.random() < bold_probability else 1)), 1)
        cv2.line(canvas, start, end, rng.uniform(150, 255), thickness, cv2.LINE_8, SUBPIXEL_BITS)
    lines = canvas * np.float32(1 / 255)
    if (variant := rng.random()) < 0.35:  # dotted or worn
        wavelength = rng.uniform(2, 5) if variant < 0.1 else rng.uniform(10, 40)
        lines *= (0.8 + 0.5 * generate_smooth_noise(shape, wavelength, rng)).clip(0, 1)
    return lines
