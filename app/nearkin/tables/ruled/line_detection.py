"""Detection of ruling lines, and of the connected groups of them that may be tables.

Each function handles horizontal lines. Vertical lines are the horizontal lines of the transposed image.
Lengths are in pixels of the working image.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.ocr.preprocessing.background import divide_by_background
from nearkin.tables.arrays import blur_image, close_image, dilate_image, open_image, transpose_image
from nearkin.tables.dewarping import LinePoints

SAMPLE_SPACING_PX = 6  # between the points that represent a line


@dataclass(frozen=True, slots=True)
class LineDetectionConfig:
    # A thicker dark band is shading.
    max_thickness_px: int = 15
    # A shorter straight run is a stroke of writing.
    min_length_px: int = 31
    # The longest break in a line, or between two lines that meet.
    max_gap_px: int = 9
    # Averaging along a line suppresses noise, and blurs a sloping line if it is longer.
    smoothing_length_px: int = 7
    # A line darkens the paper by at least this many of 255 levels, and this multiple of the noise level.
    min_contrast: float = 5
    noise_factor: float = 2.2
    # Most pixels are paper, so this quantile of the ridge response is the noise level.
    noise_quantile: float = 0.6
    # Ridge peaks are thickened so that a sloping line contains horizontal runs.
    peak_thickness_px: int = 5


CONFIG = LineDetectionConfig()


def compute_ridge_response(gray: Pixels, smoothing_length: int) -> tuple[Pixels, float]:
    """Return how much a thin horizontal line darkens each pixel, of 255, and the least significant response."""
    smoothed = blur_image(gray, 1, smoothing_length)
    response = divide_by_background(smoothed, close_image(smoothed, CONFIG.max_thickness_px, 1))
    noise_level = float(np.quantile(crop_center(response)[::3, ::3], CONFIG.noise_quantile))
    return response, max(CONFIG.min_contrast, CONFIG.noise_factor * noise_level)


def crop_center(image: Pixels) -> Pixels:
    """Return the central three fifths of each side. The corners of a photo may not show paper."""
    dy, dx = len(image) // 5, image.shape[1] // 5
    return image[dy : len(image) - dy, dx : image.shape[1] - dx]


def find_line_groups(gray: Pixels) -> list[LinePoints]:
    """Return the groups of at least four connected ruling lines in both directions, the largest first."""
    horizontal_mask, transposed_mask = compute_line_mask(gray), compute_line_mask(transpose_image(gray))
    union = horizontal_mask | transpose_image(transposed_mask)
    group_count, labels = cv2.connectedComponents(
        dilate_image(union, CONFIG.max_gap_px, CONFIG.max_gap_px)[::2, ::2]
    )
    horizontal, vertical = (
        sample_line_points(horizontal_mask),
        sample_line_points(transposed_mask)[:, [1, 0, 2]],
    )
    horizontal_groups, vertical_groups = (
        labels[(points[:, 1] // 2).astype(int), (points[:, 0] // 2).astype(int)]
        for points in (horizontal, vertical)
    )
    lengths = SAMPLE_SPACING_PX * np.minimum(
        np.bincount(horizontal_groups, minlength=group_count),
        np.bincount(vertical_groups, minlength=group_count),
    )
    groups = [
        LinePoints(horizontal[horizontal_groups == label], vertical[vertical_groups == label])
        for label in np.argsort(-lengths, kind="stable")[
            : np.count_nonzero(lengths >= 2 * CONFIG.min_length_px)
        ]
    ]
    return [
        group
        for group in groups
        if len(np.unique(group.horizontal[:, 2])) + len(np.unique(group.vertical[:, 2])) >= 4
    ]


def compute_line_mask(gray: Pixels) -> Pixels:
    """Return a mask of the peaks of long horizontal ridges."""
    response, threshold = compute_ridge_response(gray, CONFIG.smoothing_length_px)
    smoothed = as_pixels(cv2.GaussianBlur(response, (1, 5), 0))
    # The blur lowers the peak of a thin line to about 0.8 of its height.
    peaks = smoothed >= dilate_image(smoothed, 5, 1).clip(round(0.8 * threshold), None)
    runs = open_image(
        dilate_image(peaks.view(np.uint8), CONFIG.peak_thickness_px, 1), 1, CONFIG.min_length_px // 2
    )
    return open_image(close_image(runs, 1, CONFIG.max_gap_px), 1, CONFIG.min_length_px)


def sample_line_points(mask: Pixels) -> Floats:
    """Return the x, the central y and the label (n, 3) of regular samples of each horizontal line in `mask`."""
    labels = cv2.connectedComponents(mask)[1][:, ::SAMPLE_SPACING_PX]
    ys, columns = np.nonzero(labels)
    keys, indices = np.unique(
        labels[ys, columns].astype(np.int64) * labels.shape[1] + columns, return_inverse=True
    )
    line_labels, columns = np.divmod(keys, labels.shape[1])
    return np.stack(
        [columns * SAMPLE_SPACING_PX, np.bincount(indices, ys) / np.bincount(indices), line_labels], 1
    )
