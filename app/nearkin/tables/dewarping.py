"""Removal of perspective and curl by a polynomial map that straightens lines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.tables.arrays import resize_image

# The exponents of the coordinates along and across a line in each term of the polynomial.
ALONG_POWERS, ACROSS_POWERS = np.array([(i, j) for i in range(1, 6) for j in range(4) if i + j <= 5]).T
CONTROL_POINT_COUNT = 24  # per side; the map is interpolated between them
MAP_BLOCK_PX = 16  # the per-pixel map is interpolated from one sample per block
REWEIGHTING_ITERATIONS, INVERSION_ITERATIONS, NEWTON_ITERATIONS = 4, 10, 4


@dataclass(frozen=True, slots=True)
class DewarpConfig:
    # The ridge penalty that keeps high-order terms small where few lines constrain them.
    regularization: float = 0.002
    # A point this far from its line has half the weight (the scale of a Cauchy loss).
    outlier_distance_px: float = 1.5
    # The polynomial is constant beyond this multiple of the half extent of the points, where it would diverge.
    max_extrapolation_ratio: float = 1.2
    # A map that compresses any part below this fraction of its median scale describes no sheet of paper.
    min_scale_fraction: float = 0.25
    # Bilinear interpolation skips pixels above this reduction, so the page is resized first.
    max_unfiltered_reduction: float = 1.5


CONFIG = DewarpConfig()


@dataclass(frozen=True, slots=True)
class LinePoints:
    """Samples of lines that are straight on the paper. Each array (n, 3) holds x, y and a line label."""

    horizontal: Floats
    vertical: Floats


@dataclass(frozen=True, slots=True)
class DewarpMap:
    """A map from a flat frame of `size` (width, height) to the page.

    `control_points` (rows, columns, 2) holds the page x and y of a regular grid that spans the frame.
    """

    size: tuple[float, float]
    control_points: Floats

    @classmethod
    def from_rectangle(cls, origin: Floats, size: Floats) -> Self:
        """Return the map of the page's rectangle of `size` at `origin`."""
        return cls(tuple(size.tolist()), _build_point_grid(origin, origin + size))

    @classmethod
    def fit_lines(cls, lines: LinePoints, margin: float) -> Self:
        """Fit the map under which every line is axis-parallel. The frame extends `margin` beyond the lines."""
        points = np.vstack([lines.horizontal, lines.vertical])[:, :2]
        center, half_extent = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0) / 2 + margin

        def compute_terms(xy: Floats, axis: int) -> Floats:
            limit = CONFIG.max_extrapolation_ratio
            powers = ((xy - center) / half_extent).clip(-limit, limit)[..., None] ** np.arange(
                ALONG_POWERS.max() + 1
            )
            terms: Floats = powers[..., axis, ALONG_POWERS] * powers[..., 1 - axis, ACROSS_POWERS]
            return terms

        y_coefficients, x_coefficients = (
            _fit_coefficients(compute_terms(samples[:, :2], axis), samples[:, 1 - axis], samples[:, 2])
            for axis, samples in enumerate((lines.horizontal, lines.vertical))
        )

        def compute_displacement(xy: Floats) -> Floats:
            return np.stack(
                [compute_terms(xy, 1) @ x_coefficients, compute_terms(xy, 0) @ y_coefficients], -1
            )

        return cls.from_displacement(compute_displacement, points, margin)

    @classmethod
    def from_displacement(
        cls, compute_displacement: Callable[[Floats], Floats], points: Floats, margin: float
    ) -> Self:
        """Invert the map `xy - compute_displacement(xy)`, in a frame that extends `margin` beyond `points`."""
        flat_points = points - compute_displacement(points)
        low, high = flat_points.min(0) - margin, flat_points.max(0) + margin
        control_points = targets = _build_point_grid(low, high)
        for _ in range(INVERSION_ITERATIONS):
            control_points = targets + compute_displacement(control_points)
        return cls(tuple((high - low).tolist()), control_points)

    @property
    def magnification(self) -> float:
        """Page pixels per unit of the frame."""
        diagonal = self.control_points[-1, -1] - self.control_points[0, 0]
        return float(np.linalg.norm(diagonal) / np.hypot(*self.size))

    @property
    def is_valid(self) -> bool:
        """False if the map, which must have about unit scale, folds over, collapses or diverges."""
        steps = np.diff(self.control_points[..., 0], axis=1), np.diff(self.control_points[..., 1], axis=0)
        is_bounded = self.magnification < 1 / CONFIG.min_scale_fraction
        return is_bounded and all(
            step.min() > CONFIG.min_scale_fraction * np.median(step) > 0 for step in steps
        )

    @property
    def max_slope(self) -> float:
        """The largest slope on the page of any axis-parallel line of the frame."""
        along_x, along_y = np.diff(self.control_points, axis=1), np.diff(self.control_points, axis=0)
        return float(
            max(abs(along_x[..., 1] / along_x[..., 0]).max(), abs(along_y[..., 0] / along_y[..., 1]).max())
        )

    def compose_map(self, inner: Self) -> Self:
        """Return the map to the page of `inner`, which maps into this map's frame."""
        return replace(inner, control_points=self.map_to_page(inner.control_points))

    def crop_frame(self, origin: Floats, size: Floats) -> Self:
        """Return the map of the rectangle of `size` at `origin`, which may extend beyond the frame."""
        return type(self)(tuple(size.tolist()), self.map_to_page(_build_point_grid(origin, origin + size)))

    def transform_page(self, matrix: Floats) -> Self:
        """Return the map to the page after the affine transform `matrix` (2, 3)."""
        return replace(self, control_points=self.control_points @ matrix[:, :2].T + matrix[:, 2])

    def rotate_counterclockwise(self) -> Self:
        """Return the map after a quarter turn of the frame."""
        return type(self)(self.size[::-1], np.rot90(self.control_points))

    def map_to_page(self, points: Floats) -> Floats:
        """Return the page coordinates of the frame's `points` (..., 2)."""
        positions = points / self.size * (CONTROL_POINT_COUNT - 1)
        indices = positions.astype(int).clip(0, CONTROL_POINT_COUNT - 2)
        fractions = positions - indices
        x, y, dx, dy = indices[..., 0], indices[..., 1], fractions[..., :1], fractions[..., 1:]
        upper, lower = (
            self.control_points[row, x] * (1 - dx) + self.control_points[row, x + 1] * dx
            for row in (y, y + 1)
        )
        page_points: Floats = upper * (1 - dy) + lower * dy
        return page_points

    def map_boxes_to_frame(self, boxes: Floats) -> Floats:
        """Move the page's `boxes` (n, 4) to the positions of their centers in the frame. Their sizes stay."""
        centers = (boxes[:, :2] + boxes[:, 2:]) / 2
        corners = self.control_points[[0, -1]][:, [0, -1]]
        jacobian = np.stack([np.diff(corners, axis=1).mean((0, 1)), np.diff(corners, axis=0).mean((0, 1))])
        inverse = np.linalg.inv(jacobian) * self.size
        points = (centers - corners[0, 0]) @ inverse
        for _ in range(NEWTON_ITERATIONS):
            points += (centers - self.map_to_page(points)) @ inverse
        return np.asarray(boxes + np.tile(points - centers, 2), float)

    def dewarp_image(self, page: Pixels, scale: float = 1) -> Pixels:
        """Resample `page` in the frame, at `scale` pixels per unit."""
        width, height = (max(round(side * scale), 1) for side in self.size)
        # cv2.resize interpolates between the centers of blocks, so the samples extend one block beyond each side.
        centers = (
            (np.arange(-1, side // MAP_BLOCK_PX + 2) + 0.5) * MAP_BLOCK_PX / scale for side in (width, height)
        )
        coarse_map = self.map_to_page(np.stack(np.meshgrid(*centers), -1))
        fill_level = float(np.median(page[:: len(page) // 32 + 1, :: page.shape[1] // 32 + 1]))
        if (reduction := self.magnification / scale) > CONFIG.max_unfiltered_reduction:
            left, top = coarse_map.min((0, 1)).clip(0, np.array(page.shape[::-1]) - 1).astype(int)
            right, bottom = np.maximum(coarse_map.max((0, 1)), (left + 1, top + 1)).astype(int)
            page = resize_image(region := page[top:bottom, left:right], 1 / reduction)
            coarse_map = (coarse_map - (left, top)) * np.divide(page.shape, region.shape)[::-1]
        pixel_map = cv2.resize((coarse_map - 0.5).astype(np.float32), None, fx=MAP_BLOCK_PX, fy=MAP_BLOCK_PX)
        pixel_map = pixel_map[MAP_BLOCK_PX : MAP_BLOCK_PX + height, MAP_BLOCK_PX : MAP_BLOCK_PX + width]
        return as_pixels(cv2.remap(page, pixel_map, None, cv2.INTER_LINEAR, borderValue=fill_level))  # type: ignore[call-overload]


def _build_point_grid(low: Floats, high: Floats) -> Floats:
    return np.stack(np.meshgrid(*np.linspace(low, high, CONTROL_POINT_COUNT).T), -1)


def _fit_coefficients(terms: Floats, offsets: Floats, labels: Floats) -> Floats:
    """Solve for coefficients that make `offsets - terms @ coefficients` constant within each label.

    Iteratively reweighted least squares limits the influence of outliers.
    """
    line_indices, weights = np.unique(labels, return_inverse=True)[1], np.ones(len(labels))
    samples = np.column_stack([terms, offsets])
    # Shear (degree 1) and perspective (degree 2) are almost free.
    penalty = np.diag(CONFIG.regularization * np.maximum(ALONG_POWERS + ACROSS_POWERS - 1.9, 0.01) ** 2)
    for _ in range(REWEIGHTING_ITERATIONS):
        sums = np.stack([np.bincount(line_indices, weights * column) for column in samples.T], 1)
        centered = samples - (sums / np.bincount(line_indices, weights)[:, None])[line_indices]
        products = (centered.T * weights) @ centered
        coefficients: Floats = np.linalg.solve(products[:-1, :-1] + penalty, products[:-1, -1])
        residuals = centered[:, -1] - centered[:, :-1] @ coefficients
        weights = 1 / (1 + (residuals / CONFIG.outlier_distance_px) ** 2)
    return coefficients
