"""Glyphs as point sets, and stroke primitives.

A point set (n, 2) holds x and y in digit heights: a digit's top is at y = 0 and its baseline at y = 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from nearkin.core.arrays import Floats

POINTS_PER_UNIT = 80  # sampling density along a stroke
FILLED_HEIGHT_PX = 64  # resolution at which filled glyphs are sampled

type Point = tuple[float, float]


class SyntheticGlyph(NamedTuple):
    """`label` is a vocabulary entry, or empty for clutter that the network must ignore.

    `points` fill the whole shape if `is_filled`, and otherwise trace the pen's center line.
    """

    label: str
    points: Floats
    is_filled: bool = False
    is_printed: bool = False
    is_boxed: bool = False
    is_letter: bool = False
    pressure: float = 1.0

    def transform(self, dx: float, dy: float = 0, scale: float | Point = 1) -> SyntheticGlyph:
        """Scale about the origin, then translate."""
        return self._replace(points=self.points * scale + (dx, dy))


def compute_x_range(glyphs: Sequence[SyntheticGlyph]) -> tuple[float, float]:
    """Return the leftmost and rightmost x, or the unit interval if there are no glyphs."""
    if not glyphs:
        return 0.0, 1.0
    xs = np.concatenate([glyph.points[:, 0] for glyph in glyphs])
    return float(xs.min()), float(xs.max())


def normalize_points(points: Floats) -> Floats:
    """Move the points to the origin and scale them to unit height, or less for a flat shape."""
    xs, ys = points.T
    left, top = xs.min(), ys.min()
    return np.asarray((points - (left, top)) / max(ys.max() - top, 0.6 * (xs.max() - left), 1e-3), np.float32)


def sample_polylines(*polylines: ArrayLike) -> Floats:
    samples = []
    for polyline in polylines:
        vertices = np.ascontiguousarray(polyline, np.float64).view(np.complex128).ravel()
        distances = np.concatenate([[0], np.abs(vertices[1:] - vertices[:-1]).cumsum()])
        samples.append(
            np.interp(np.arange(0, distances[-1] + 1e-6, 1 / POINTS_PER_UNIT), distances, vertices)
        )
    return np.concatenate(samples).view(np.float64).reshape(-1, 2)


def sample_arc(start: Point | Floats, end: Point | Floats, bulge: float) -> Floats:
    """Sample a parabolic stroke that bows to its left by `bulge` times its length."""
    first, last = complex(*start), complex(*end)
    count = int(abs(last - first) * POINTS_PER_UNIT * (1 + 2 * abs(bulge))) + 2
    t = np.arange(count) / (count - 1)
    return np.asarray(first + (last - first) * (t - 4j * bulge * t * (1 - t))).view(np.float64).reshape(-1, 2)


def sample_ellipse(
    center: Point, radii: Point, rng: Generator, revolutions: float = 1, radial_noise: float = 0
) -> Floats:
    """Sample a loop from a random start angle. With `radial_noise` its ends do not meet exactly."""
    count = int(max(radii) * 7 * POINTS_PER_UNIT) + 4
    angles = rng.uniform(0, 7) + np.arange(count) * (2 * np.pi * revolutions / (count - 1))
    scales = 1 + radial_noise * np.sin(angles * rng.uniform(0.5, 2.5) + rng.uniform(0, 7))
    return np.asarray((scales * np.exp(1j * angles)).view(np.float64).reshape(-1, 2) * radii + center)
