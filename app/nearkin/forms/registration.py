"""Registration of a page to the reference: keypoint matches first, then Lucas-Kanade tracking of corners."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.forms.foreground import compute_foreground, resize_image
from nearkin.forms.keypoints import Detector, Keypoints, detect_keypoints, match_keypoints
from nearkin.forms.warp import PageWarp, fit_warp, sample_image

WORKING_SIDE_PX = 1280  # the longer side of the images that are registered; body text is still legible
BACKGROUND_KERNEL_PX = 21  # wider than any stroke of a heading at that size
MIN_PRINT_LEVEL = 40  # of 255; a page with no darker foreground is not amplified further
# ORB is 40x faster than SIFT and registers most pages. SIFT tolerates more blur, scale change and perspective.
KEYPOINT_COUNTS: dict[Detector, tuple[int, int]] = {
    "orb": (3000, 1500),
    "sift": (3000, 3000),
}  # reference, page
MATCH_TOLERANCES_PX = (36.0, 20.0, 12.0, 7.0)
TRACK_TOLERANCES_PX = (36.0, 18.0, 9.0, 5.0, 3.0)
TRACK_PYRAMID_LEVEL = 2
MAX_TRACK_ROUND_COUNT = 5
CONVERGED_SHIFT_PX = 2.5  # tracking stops once a round moves 95% of the corners by less
TRACK_WINDOW_PX = 17
MAX_CORNER_COUNT = 500
MAX_TRACK_ERROR = 0.8  # mean absolute difference of a tracked window, relative to its mean darkness


@dataclass(frozen=True, slots=True)
class WorkingImage:
    """The `foreground` of a page at the working size, which is `scale` times its decoded size."""

    foreground: Pixels
    scale: float

    @classmethod
    def from_gray(cls, gray: Pixels) -> Self:
        scale = WORKING_SIDE_PX / max(gray.shape)
        foreground = compute_foreground(resize_image(gray, scale), BACKGROUND_KERNEL_PX)
        return cls(_normalize_contrast(foreground), scale)


@dataclass(frozen=True, slots=True)
class Registration:
    """A `warp` between working images, and the page's `foreground` resampled to the reference's frame."""

    warp: PageWarp
    foreground: Pixels


class Registrar:
    """Holds the features of one reference. Thread-safe."""

    def __init__(self, reference: Pixels, static_mask: Pixels) -> None:
        """`reference` is a working foreground; `static_mask` is 0 inside fields, whose content varies."""
        self._reference = reference
        self._size = reference.shape[1], reference.shape[0]
        self._smoothed = _smooth_image(reference)
        corners = cv2.goodFeaturesToTrack(
            self._smoothed, MAX_CORNER_COUNT, 0.01, 20, mask=static_mask, blockSize=7
        )
        self._corners = np.asarray([] if corners is None else corners, np.float32).reshape(-1, 2)
        columns, rows = self._corners.astype(int).T
        self._corner_levels = cv2.blur(self._smoothed, (TRACK_WINDOW_PX, TRACK_WINDOW_PX))[rows, columns]
        self._orb_keypoints = self._detect_reference_keypoints("orb")

    @property
    def corner_count(self) -> int:
        return len(self._corners)

    def iter_registrations(self, page: Pixels) -> Iterator[Registration]:
        """Yield candidate registrations of a working foreground, cheapest first. The caller verifies each."""
        for detector, (_, max_count) in KEYPOINT_COUNTS.items():
            reference_keypoints = self._orb_keypoints if detector == "orb" else self._sift_keypoints
            matches = match_keypoints(reference_keypoints, detect_keypoints(page, detector, max_count))
            warp = fit_warp(*matches, self._size, MATCH_TOLERANCES_PX)
            warp = warp and self._track_corners(warp, page)
            if warp:
                yield Registration(warp, sample_image(page, warp.map_points, *self._size, 0))

    def _track_corners(self, warp: PageWarp, page: Pixels) -> PageWarp | None:
        """Refine until convergence. Each round extends the well-aligned area beyond that of the matches."""
        for _ in range(MAX_TRACK_ROUND_COUNT):
            if (refined := self._refine_warp(warp, page)) is None:
                return None
            shifts = refined.map_points(self._corners) - warp.map_points(self._corners)
            warp = refined
            if np.quantile(np.hypot(*shifts.T), 0.95) < CONVERGED_SHIFT_PX:
                break
        return warp

    def _refine_warp(self, warp: PageWarp, page: Pixels) -> PageWarp | None:
        aligned = _smooth_image(sample_image(page, warp.map_points, *self._size, 0))
        tracked, status, errors = cv2.calcOpticalFlowPyrLK(
            self._smoothed,
            aligned,
            self._corners,
            self._corners.copy(),
            winSize=(TRACK_WINDOW_PX, TRACK_WINDOW_PX),
            maxLevel=TRACK_PYRAMID_LEVEL,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.05),
        )
        is_tracked = (status.ravel() > 0) & (errors.ravel() < MAX_TRACK_ERROR * self._corner_levels)
        page_points: Floats = warp.map_points(np.asarray(tracked) + 0.5)
        return fit_warp(
            self._corners[is_tracked] + 0.5, page_points[is_tracked], self._size, TRACK_TOLERANCES_PX
        )

    def _detect_reference_keypoints(self, detector: Detector) -> Keypoints:
        return detect_keypoints(self._reference, detector, KEYPOINT_COUNTS[detector][0])

    @cached_property
    def _sift_keypoints(self) -> Keypoints:
        return self._detect_reference_keypoints("sift")


def _normalize_contrast(foreground: Pixels) -> Pixels:
    """Scale the foreground so that the darkest fifth of its ink saturates, however little ink there is."""
    levels = foreground[::2, ::2].ravel()
    ink_levels = levels[levels >= np.quantile(levels, 0.999) / 3]
    return as_pixels(
        cv2.convertScaleAbs(foreground, alpha=255 / max(float(np.quantile(ink_levels, 0.8)), MIN_PRINT_LEVEL))
    )


def _smooth_image(foreground: Pixels) -> Pixels:
    return as_pixels(cv2.GaussianBlur(foreground, (5, 5), 1.2))
