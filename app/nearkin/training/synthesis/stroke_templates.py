"""Characters drawn from stroke templates with random perturbations.

A template lists control points on a 10 x 10 grid as "xy", with 00 at the top left. A spline runs through the
points, and a comma starts a new spline. Splines that share a point stay joined, which makes a corner.
"""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Floats, Ints, Pixels

CANVAS_SIZE_PX = 64
GRID_POINTS = np.stack(np.divmod(np.arange(100), 10), axis=1) / 4.5 - 1
QUADRATIC_TERMS = np.hstack([GRID_POINTS**2 - 0.4, GRID_POINTS.prod(1, keepdims=True)])
CARDINAL_SPLINE_BASIS = np.array(
    [[0, 2, 0, 0], [-1.2, 0, 1.2, 0], [2.4, -4.8, 3.6, -1.2], [-1.2, 2.8, -2.8, 1.2]]
)

# fmt: off
DIGIT_TEMPLATES = (
    ("50 12 06 49 87 93 50", "60 22 16 49 87 82 40", "40 13 17 59 96 82 50 21", "31 05 28 69 95 71 30 03",
     "50 12 06 49 87 82 50,50 62 92", "41 14 18 59 86 82 60", "60 21 05 39 87 72 41 62 91",
     "50 12 16 49 77 72 40,11 42", "60 22 16 49 87 82 50 22 53 92"),
    ("04 60,60 69", "06 33 60,60 69", "07 44 70,70 79", "08 50,50 79", "22 50,50 59", "13 42 60,60 55 59",
     "05 43 70,70 65 69 88", "22 50,50 59,19 99", "13 50,50 59,29 89", "04 50,50 59,09 98", "31 50,50 59,29 79",
     "09 44 60,60 75 89", "50 59", "33 60,60 49", "07 34 60,60 74 99", "05 23 50,50 54 69"),
    ("12 40 81 74 09,09 99", "12 40 72 56 19 07 26 59 98", "22 50 82 55 19,19 48 79 98", "10 60 72 37 19,19 99",
     "33 11 40 72 56 09,09 38 69 97", "11 50 72 45 08 39 98", "23 21 50 72 47 19 08 27 69 88",
     "12 30 51 45 18 29 98", "34 12 40 71 56 29 08 27 58 99",
     "43 22 40 61 45 09,09 37 69 98", "21 40 51 36 09,09 48 99", "24 13 31 60 73 38 08 17 59 88",
     "54 23 21 50 72 56 29 08 27 69 98", "44 13 30 61 55 19,19 38 69 97", "53 33 21 50 62 37 09,09 48 99",
     "55 24 31 60 82 57 19 08 27 59 98", "20 41 45 28,28 98"),
    ("11 50 82 44,44 86 68 39 08", "10 80,80 34,34 75 87 49 08", "21 50 71 34,34 74 97 59 28",
     "20 60 62 33,33 74 77 19", "12 40 71 53 34,34 65 77 49 17", "11 60 72 45,45 76 68 09",
     "00 70,70 33,33 65 88 59 38", "22 41 60 72 34,34 64 76 49 18 27"),
    ("60 06,06 96,60 69", "30 06,06 96,63 69", "20 15,15 85,80 79", "40 23 06 46 96,64 59",
     "10 04 35 74,70 79", "50 07,07 97,65 69", "69 60,60 05,05 95", "20 14 25 64 81,81 69",
     "30 15 17 47 96,65 69", "50 06,06 86,71 59", "40 15,15 45 74,74 69", "30 23 05,05 64,64 67 59",
     "40 12 05 36 74,73 76 89", "30 06,06 46 75,72 79", "60 23 07 48 97,66 69",
     "20 16,16 54 75,75 79", "40 12 15 45 74,73 79", "50 21 04 36 75,74 78 89", "30 24,24 44 65,65 69"),
    ("80 20,20 14,14 53 86 59 08", "20 14,14 54 76 58 19,20 90", "90 30,30 24 65 77 49 08",
     "30 23,23 63 86 69 28,41 90", "20 24,24 64 77 39 17,21 81", "90 41,41 44 66 48 09", "30 34 66 59 18,31 90",
     "80 30 12 44 86 69 18", "20 15,15 43 84 87 49 27,20 80", "90 50 32 46 39 07", "10 14,14 53 96 69 28,11 70"),
    ("70 32 16 39 78 75 45 17", "60 23 07 39 87 64 36 39", "81 50 13 17 49 87 65 26", "50 14 18 49 77 55 28",
     "40 14 17 49 88 86 56 48", "70 33 17 39 67 55 26 08", "60 14 18 59 97 74 45 58"),
    ("00 90,90 39,25 85", "10 80,80 49,15 95", "02 00,00 80,80 55 49,25 85", "11 41 80,80 64 49,26 94",
     "01 20 51 80,80 39,15 75", "00 90,90 39", "03 10,10 80,80 59", "10 70,70 69,35 95", "11 60 72 49,15 95",
     "12 20,20 80,80 74 69,35 94", "04 20,20 42 70,70 65 59,36 96", "11 50 71 55 39,06 46 95",
     "10 70,70 55 49,16 97", "02 30 61 64 49,25 55 94",
     "10 50 72 67 39,25 85", "12 40 72 56 29,15 96", "00 60,60 73 58 29,35 95"),
    ("71 40 12 45 77 49 17 45 81", "40 12 44 82 40,44 17 49 87 44", "60 21 34 67 49 17 44 90",
     "50 22 54 77 59 27 54 72 50", "81 40 22 56 58 29 17 44 71",
     "70 31 23 56 49 28 45 82 70", "61 30 12 55 78 49 26 53 91"),
    ("81 40 02 24 63 81,81 86 59 18", "71 40 12 34 72,70 76 58 29 07", "81 40 12 34 82,81 69",
     "80 30 02 34 81,81 85 68 19", "71 30 02 24 72,71 77 59 29", "64 23 21 50 82 76 39",
     "70 31 23 44 71,71 67 39 18 46 95", "54 13 11 50 82 64,64 59", "81 40 12 34 82,81 87 69 38",
     "60 21 13 43 62,62 76 78 49 08", "70 30 12 33 72,72 86 69 09", "61 40 11 23 52,52 85 88 49 18",
     "71 40 12 24 53 71,71 74 87 59 17", "53 22 30 71 63 44,44 49", "60 22 24 53 71,71 65 58 39 17",
     "60 20 02 24 52,52 65 98,98 59 08", "70 31 12 24 62,62 75 78 49 28", "60 21 13 34 62,62 76 88 59 28",
     "70 40 12 24 63,63 76 58 19"),
)
# Letters that many people write exactly like a digit (O, I, S, Z, b, g, l, q and so on) are omitted.
LETTER_TEMPLATES = (
    "09 50,50 99,26 76", "19 23 50 73 89,15 95", "10 19,10 61 63 24,24 86 68 19", "81 40 04 28 59 98",
    "70 22 16 49 87", "10 19,10 90,14 74,19 99", "20 29,10 90,25 75", "10 19,10 80,14 64", "10 19,80 89,15 85",
    "10 19,80 79,05 94", "10 19,80 15,15 89", "20 29,90 25,34 99", "10 19,19 99", "09 10,10 56,56 90,90 99",
    "09 20,20 54,54 70,70 99", "19 10,10 89,89 80", "09 20,20 69,69 90", "10 19,10 61 73 15,15 89",
    "29 20,01 50 82 35,35 99", "10 19,10 71 73 15", "00 90,50 59", "10 16 49 86 80", "10 07 39 76 80,80 89",
    "10 17 39 67 70,70 78 99", "00 59,59 90", "10 39,39 54 90", "02 49,49 90", "00 29,29 53,53 79,79 90",
    "00 06 29 47 54,54 57 79 96 90", "11 07 28 55,55 78 96 80", "00 29,29 50,50 79,79 90", "00 99,90 09", "10 89,80 19",
    "11 31 55 78 98,80 09", "01 31 45 38 08,91 61 55 68 98", "00 54,90 54,54 59", "10 44,90 29",
    "71 30 05 19 57 71,71 78 99", "21 50 72 79,74 25 18 49 77", "61 21 06 28 62,62 67 98", "75 34 07 29 76,80 79",
    "65 25 08 39 66,70 68 99", "15 64 71 40 13 17 49 88", "06 53 60 21 16 49 97", "81 60 42 39,14 74",
    "71 50 42 49,25 75", "10 19,16 44 75 79", "20 09,17 44 65 68 98", "10 19,63 16,16 79", "10 19,16 53 65 26,26 89",
    "01 09,03 21 42 49,43 71 92 99", "00 19,14 30 52 59,54 70 92 99", "10 19,14 50 82 89", "01 21 29,25 60 82 89",
    "19 14 40 72 89", "10 29,24 51 91", "01 20 39,39 43 80", "30 37 59 88,03 73",
)
NON_DIGIT_TEMPLATES = (
    *LETTER_TEMPLATES, "50 59,05 95", "40 59,06 94",
    "50 49,04 95", "05 95", "04 45 94", "03 93,07 97", "30 29,70 69,03 93,06 96", "50 59,12 87,82 17",
    "90 05,05 99", "00 95,95 09", "06 39,39 90", "00 90,90 99,99 09,09 00", "50 09,09 99,99 50", "05 95,62 95,68 95",
    "05 23 55 77 95", "12 40 72 45 46,49 49", "90 09,11 22 21 11,77 88 87 77", "00 09,09 99,99 90",
    "59 03 20 53,53 80 93 59",
)
# fmt: on


@cache
def _parse_template(template: str) -> list[tuple[Ints, Floats]]:
    """Return each spline's grid indices (p,), and the weights (samples, p) that interpolate them."""
    powers = np.linspace(0, 1, 5, endpoint=False)[:, None] ** np.arange(4)
    segment_weights = powers @ CARDINAL_SPLINE_BASIS / 2
    splines = []
    for spline in template.split(","):
        indices = np.array([int(point) for point in spline.split()])
        selectors = np.eye(len(indices))[[0, *range(len(indices)), -1]]  # the end points are repeated
        segments = [segment_weights @ selectors[start : start + 4] for start in range(len(indices) - 1)]
        splines.append((indices, np.vstack([*segments, selectors[-1:]])))
    return splines


def trace_template(template: str, rng: Generator, aspect_ratios: tuple[float, float]) -> list[Floats]:
    """Return points (n, 2) along each spline. `aspect_ratios` bounds the grid's width over its height."""
    grid = (
        GRID_POINTS + QUADRATIC_TERMS @ rng.normal(0, 0.11, (3, 2)) + rng.normal(0, 0.055, GRID_POINTS.shape)
    )
    shear_x, shear_y = rng.normal(-0.08, 0.17), rng.normal(-0.03, 0.1)
    low, high = aspect_ratios
    grid = (grid * (rng.triangular(low, 0.6 * low + 0.4 * high, high), 1)) @ np.array(
        [[1, shear_y], [shear_x, 1]]
    )
    offsets = rng.normal(0, 0.035, (8, 2))
    return [
        weights @ grid[indices] + offset
        for (indices, weights), offset in zip(_parse_template(template), offsets, strict=False)
    ]


def draw_digit(digit: int, rng: Generator) -> Pixels:
    """Draw a random allograph of `digit`, light on black."""
    templates = DIGIT_TEMPLATES[digit]
    return _draw_template(
        templates[rng.integers(len(templates))], rng, (0.4, 1.7) if digit == 0 else (0.3, 1.25)
    )


def draw_non_digit(rng: Generator) -> Pixels:
    """Draw a letter or a symbol, or occasionally a blot or a scribble, light on black."""
    variant = rng.random()
    if variant < 0.92:
        return _draw_template(NON_DIGIT_TEMPLATES[rng.integers(len(NON_DIGIT_TEMPLATES))], rng, (0.5, 1.6))
    canvas = np.zeros((CANVAS_SIZE_PX, CANVAS_SIZE_PX), np.uint8)
    points = rng.integers(8, CANVAS_SIZE_PX - 8, (rng.integers(7, 20), 2), np.int32)
    if variant < 0.96:
        cv2.fillConvexPoly(canvas, cv2.convexHull(points), 255)
    else:
        cv2.polylines(canvas, [points], False, 255, int(rng.integers(1, 5)))
    return canvas


def _draw_template(template: str, rng: Generator, aspect_ratios: tuple[float, float]) -> Pixels:
    splines = trace_template(template, rng, aspect_ratios)
    scale = 16 * 25 / max(np.abs(spline).max() for spline in splines)  # a radius of 25 pixels, in 1/16 pixel
    canvas = np.zeros((CANVAS_SIZE_PX, CANVAS_SIZE_PX), np.uint8)
    polylines = [(spline * scale + 8 * CANVAS_SIZE_PX).astype(np.int32) for spline in splines]
    cv2.polylines(canvas, polylines, False, 255, int(rng.choice((1, 2, 2, 3, 3, 4, 5, 6, 8))), cv2.LINE_8, 4)
    return canvas
