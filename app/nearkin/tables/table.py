"""The result of a table detector."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Floats
from nearkin.tables.alignment.boxes import CORNER_INDICES, is_inside
from nearkin.tables.arrays import Mask
from nearkin.tables.dewarping import DewarpMap
from nearkin.tables.grid import Grid, Span

MAX_SHARED_FRACTION = 0.2  # the outlines of adjacent tables may touch


@dataclass(frozen=True)
class DetectedTable:
    """A `grid` in the frame of `dewarp_map`.

    Attributes:
        glyph_height: The height of the table's writing in the frame.
        line_count: The number of ruling lines in the direction that has fewer. 0 for an unruled table.
        uncertain_points: A point (x, y) of the page in each cell that may hold several rows or columns.
    """

    dewarp_map: DewarpMap
    grid: Grid
    glyph_height: float
    line_count: int
    uncertain_points: tuple[tuple[float, float], ...] = ()

    @cached_property
    def pitch(self) -> float:
        """The median row height, or the median column width if that is less."""
        return min(float(np.median(np.diff(lines))) for lines in (self.grid.ys, self.grid.xs))

    @cached_property
    def outline(self) -> Floats:
        """The page coordinates (4, 2) of the table's corners."""
        outline: Floats = self.compute_corners([Span(0, 0, *self.grid.shape)])[0]
        return outline

    def overlaps(self, other: Self) -> bool:
        """Return whether the two tables share more than a sliver of the smaller one."""
        hulls = [cv2.convexHull(table.outline.astype(np.float32)) for table in (self, other)]
        return cv2.intersectConvexConvex(hulls[0], hulls[1])[0] > MAX_SHARED_FRACTION * min(
            map(cv2.contourArea, hulls)
        )

    def contains_boxes(self, boxes: Floats) -> Mask:
        """Return whether the center of each of the page's `boxes` (n, 4) lies in the table."""
        margin = self.pitch  # for the curvature of the sides
        is_contained = is_inside(
            boxes, np.concatenate([self.outline.min(0) - margin, self.outline.max(0) + margin])
        )
        is_contained[is_contained] = is_inside(
            self.dewarp_map.map_boxes_to_frame(boxes[is_contained]), self.grid.bounds
        )
        return is_contained

    def transform_page(self, matrix: Floats) -> Self:
        """Return the table on the page after the affine transform `matrix` (2, 3)."""
        points = np.reshape(self.uncertain_points, (-1, 2)) @ matrix[:, :2].T + matrix[:, 2]
        return replace(
            self,
            dewarp_map=self.dewarp_map.transform_page(matrix),
            uncertain_points=tuple(map(tuple, points.tolist())),
        )

    def rotate_counterclockwise(self, quarter_turns: int) -> Self:
        """Return the same table, in a frame that is rotated by `quarter_turns`."""
        dewarp_map, grid = self.dewarp_map, self.grid
        for _ in range(quarter_turns % 4):
            dewarp_map, grid = (
                dewarp_map.rotate_counterclockwise(),
                grid.rotate_counterclockwise(dewarp_map.size[0]),
            )
        return replace(self, dewarp_map=dewarp_map, grid=grid)

    def compute_corners(self, spans: list[Span]) -> Floats:
        """Return the page coordinates (n, 4, 2) of the corners of `spans`, clockwise from the top left."""
        bounds = np.array([self.grid.get_bounds(span) for span in spans])
        return self.dewarp_map.map_to_page(bounds[:, CORNER_INDICES])
