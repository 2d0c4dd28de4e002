"""The map from the reference to a page: a homography, after a smooth displacement field for curl and folds.

Coordinates are continuous: the center of the top left pixel is (0.5, 0.5).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels

type PointMap = Callable[[Floats], Floats]

BASIS_COUNT = 11  # Gaussian radial basis functions along each axis
BASIS_CENTERS = np.linspace(0, 1, BASIS_COUNT)
# The prior of the coefficients: a page-wide bend, correlated over a quarter of the page, and local creases.
BEND_STD_PX, BEND_LENGTH, CREASE_STD_PX = 10.0, 0.25, 1.5
MIN_INLIER_COUNT = 12
MAX_AREA_RATIO = (
    30  # of a page region to its reference region, or the inverse; more is a degenerate homography
)
GRID_STEP_PX = 16  # a map is evaluated at this spacing and interpolated in between


@dataclass(frozen=True, slots=True)
class PageWarp:
    """Maps p to `homography`(p + d(p)). d has `coefficients` (BASIS_COUNT², 2) over a reference of that `size`."""

    homography: Floats
    coefficients: Floats
    size: tuple[int, int]

    def map_points(self, points: Floats) -> Floats:
        """Map reference `points` (..., 2) to the page."""
        if not points.size:
            return points
        x_basis, y_basis = _evaluate_basis(points.reshape(-1, 2), self.size)
        rows = (y_basis @ self.coefficients.reshape(BASIS_COUNT, -1)).reshape(-1, BASIS_COUNT, 2)
        displacements = np.einsum("nk,nkd->nd", x_basis, rows)
        return _apply_homography(self.homography, points.reshape(-1, 2) + displacements).reshape(points.shape)


def fit_warp(
    reference_points: Floats, page_points: Floats, size: tuple[int, int], tolerances_px: tuple[float, ...]
) -> PageWarp | None:
    """Fit a warp to point pairs with outliers, or return None if they support no plausible homography.

    The displacement is Gaussian process regression, reweighted by Tukey's biweight at each of the decreasing
    `tolerances_px`.
    """
    if len(reference_points) < MIN_INLIER_COUNT:
        return None
    homography, inliers = cv2.findHomography(
        reference_points, page_points, cv2.USAC_MAGSAC, tolerances_px[0] / 3, maxIters=5000, confidence=0.999
    )
    if homography is None or inliers.sum() < MIN_INLIER_COUNT:
        return None
    if not _is_plausible(np.asarray(homography, float), reference_points[inliers.ravel() > 0]):
        return None
    targets = _apply_homography(np.linalg.inv(homography), page_points) - reference_points
    x_basis, y_basis = _evaluate_basis(reference_points, size)
    design = (y_basis[:, :, None] * x_basis[:, None, :]).reshape(len(targets), -1)
    coefficients = np.zeros((BASIS_COUNT**2, 2))
    for tolerance in tolerances_px:
        residuals = np.hypot(*(targets - design @ coefficients).T)
        weighted = design.T * (np.maximum(1 - (residuals / tolerance) ** 2, 0) ** 2 / (tolerance / 3) ** 2)
        coefficients = np.linalg.solve(weighted @ design + _get_prior_precision(), weighted @ targets)
    return PageWarp(np.asarray(homography), coefficients, size)


def sample_image(image: Pixels, point_map: PointMap, width: int, height: int, border: int | None) -> Pixels:
    """Return the image (height, width) whose pixel at p shows `image` at `point_map`(p).

    Outside `image` it shows `border`, or the nearest pixel for None.
    """
    xs, ys = ((np.arange(-1, side // GRID_STEP_PX + 2) + 0.5) * GRID_STEP_PX for side in (width, height))
    grid = (point_map(np.dstack(np.meshgrid(xs, ys))) - 0.5).astype(np.float32)
    dense = cv2.resize(grid, None, fx=GRID_STEP_PX, fy=GRID_STEP_PX)
    dense = dense[GRID_STEP_PX : GRID_STEP_PX + height, GRID_STEP_PX : GRID_STEP_PX + width]
    mode = cv2.BORDER_REPLICATE if border is None else cv2.BORDER_CONSTANT
    return as_pixels(cv2.remap(image, dense, None, cv2.INTER_LINEAR, None, mode, border or 0))  # type: ignore[call-overload]


def _apply_homography(homography: Floats, points: Floats) -> Floats:
    return np.asarray(cv2.perspectiveTransform(points[None].astype(np.float64), homography)[0])


def _is_plausible(homography: Floats, points: Floats) -> bool:
    """Test that the homography neither mirrors nor collapses the area around any of `points`."""
    with np.errstate(all="ignore"):
        area_ratios = np.linalg.det(homography) / (points @ homography[2, :2] + homography[2, 2]) ** 3
    return bool(((area_ratios > 1 / MAX_AREA_RATIO) & (area_ratios < MAX_AREA_RATIO)).all())


def _evaluate_basis(points: Floats, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """Return the basis functions along x and along y, each (n, BASIS_COUNT)."""
    offsets = ((points / size).clip(0, 1).T[..., None] - BASIS_CENTERS) * (BASIS_COUNT - 1)
    basis = np.exp(-(offsets**2))
    basis /= basis.sum(-1, keepdims=True)
    return basis[0], basis[1]


@cache
def _get_prior_precision() -> Floats:
    correlation = np.exp(-(((BASIS_CENTERS[:, None] - BASIS_CENTERS) / BEND_LENGTH) ** 2) / 2)
    bend = BEND_STD_PX**2 * np.kron(correlation, correlation)
    return np.linalg.inv(bend + CREASE_STD_PX**2 * np.eye(BASIS_COUNT**2))
