"""Procedural handwritten punctuation."""

import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Floats
from nearkin.ocr.numbers.vocabulary import PUNCTUATION
from nearkin.training.synthesis.charset import DOUBLE_DASH, MINUS_SIGN, RAISED_POINT, RISING_DASH
from nearkin.training.synthesis.glyph_geometry import sample_arc, sample_ellipse

PROCEDURAL_CHARACTERS = PUNCTUATION + RAISED_POINT + MINUS_SIGN + DOUBLE_DASH + RISING_DASH + "°='"


def draw_punctuation(character: str, rng: Generator) -> Floats:
    """Return the center line (n, 2) of one of PROCEDURAL_CHARACTERS."""
    uniform = rng.uniform
    if character == ".":
        return draw_dot(0, uniform(0.82, 1.05) if rng.random() < 0.8 else uniform(0.6, 0.85), rng)
    if character == RAISED_POINT:
        return draw_dot(0, uniform(0.25, 0.7), rng)
    if character == ",":
        is_long = rng.random() < 0.2
        y, length = (
            (uniform(0.45, 0.85), uniform(0.55, 0.95)) if is_long else (uniform(0.62, 1), uniform(0.17, 0.6))
        )
        return sample_arc((0, y), (-length * uniform(0, 0.8), y + length), uniform(-0.03, 0.25))
    if character == "'":
        return sample_arc((0, uniform(-0.35, -0.1)), (uniform(-0.12, 0.02), uniform(0.05, 0.2)), 0.05)
    if character in ("-", MINUS_SIGN):
        y = uniform(0.3, 0.72) if rng.random() < 0.85 else uniform(0.1, 1)
        return _draw_dash(y, uniform(0.22, 0.65) if rng.random() < 0.8 else uniform(0.6, 1.5), rng)
    if character in (DOUBLE_DASH, "="):
        y, length = uniform(0.05, 0.55), uniform(0.15 if character == DOUBLE_DASH else 0.4, 0.8)
        lower = _draw_dash(y + uniform(0.16, 0.35), length, rng)
        return np.vstack([_draw_dash(y, length * uniform(0.7, 1.3), rng), lower])
    if character == RISING_DASH:
        return sample_arc((0, uniform(0.5, 1)), (uniform(0.35, 0.8), uniform(0.2, 0.55)), uniform(-0.05, 0.2))
    if character == "+":
        y, arm = uniform(0.35, 0.62), uniform(0.2, 0.38)
        stem = sample_arc(
            (arm + uniform(-0.07, 0.07), y - uniform(0.18, 0.38)), (arm, y + uniform(0.18, 0.38)), 0
        )
        return np.vstack([_draw_dash(y, 2 * arm, rng), stem])
    if character == "/":
        return _draw_slash(0.3, rng)
    if character == ":":
        upper = draw_dot(0, uniform(0.2, 0.45), rng)
        return np.vstack([upper, draw_dot(rng.normal(0, 0.04), uniform(0.68, 0.98), rng)])
    if character in "()":
        ends = (0, -uniform(0, 0.25)), (rng.normal(0, 0.06), 1 + uniform(0, 0.25))
        return sample_arc(*ends, uniform(0.1, 0.26) * (1 if character == ")" else -1))
    if character == "°":
        radius = uniform(0.09, 0.19)
        return sample_ellipse(
            (0, uniform(-0.2, 0.12)), (radius, radius * uniform(0.85, 1.2)), rng, 1.05, 0.08
        )
    slash, radius = _draw_slash(0.1, rng), uniform(0.05, 0.17)  # the percent sign
    right = float(slash[:, 0].max())
    centers = (uniform(-0.12, 0.08), uniform(0.12, 0.3)), (right + uniform(-0.08, 0.12), uniform(0.7, 0.88))
    return np.vstack(
        [slash, *(sample_ellipse(center, (radius, radius * uniform(0.9, 1.4)), rng) for center in centers)]
    )


def draw_dot(x: float, y: float, rng: Generator) -> Floats:
    """Draw a short flick, a single touch of the pen, or a small loop."""
    if (variant := rng.random()) < 0.3:
        return sample_arc((x, y), (x + rng.uniform(-0.1, 0.12), y + rng.uniform(-0.05, 0.07)), 0.2)
    min_radius, max_radius = (0.004, 0.018) if variant < 0.55 else (0.018, 0.05)
    return sample_ellipse(
        (x, y), (rng.uniform(min_radius, max_radius), rng.uniform(min_radius, max_radius)), rng
    )


def _draw_dash(y: float, length: float, rng: Generator) -> Floats:
    return sample_arc((0, y), (length, y + length * rng.normal(-0.07, 0.14)), rng.normal(0, 0.04))


def _draw_slash(max_overshoot: float, rng: Generator) -> Floats:
    bottom, top = 1 + rng.uniform(0, max_overshoot), -rng.uniform(0, max_overshoot)
    return sample_arc((0, bottom), (rng.uniform(0.25, 0.7), top), rng.normal(0, 0.025))
