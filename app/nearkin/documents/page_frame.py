"""Coordinates of the upright page at full size, in which all results are given."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.imaging.types import Box, DecodedImage


@dataclass(frozen=True, slots=True)
class PageFrame:
    """`matrix` (2, 3) maps decoded pixels to the page, which a clockwise `rotation` in degrees made upright."""

    matrix: Floats
    width: int
    height: int
    rotation: int

    @classmethod
    def from_image(cls, image: DecodedImage, quarter_turns: int) -> Self:
        """`quarter_turns` are counterclockwise."""
        width, height = image.width, image.height
        matrix = np.diag([width / image.pixels.shape[1], height / len(image.pixels), 1])
        for _ in range(quarter_turns):
            matrix, width, height = np.array([[0, 1, 0], [-1, 0, width], [0, 0, 1]]) @ matrix, height, width
        return cls(matrix[:2], width, height, -90 * quarter_turns % 360)

    def map_points(self, points: Floats) -> Ints:
        """Map `points` (..., 2) to the nearest pixels inside the page."""
        mapped: Ints = np.rint(points @ self.matrix[:, :2].T + self.matrix[:, 2]).astype(int)
        return mapped.clip(0, (self.width, self.height))


def compute_bounding_box(points: Ints) -> Box:
    """Return the box around `points` (..., 2)."""
    points = points.reshape(-1, 2)
    return Box(*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist())
