"""Face alignment: warping an image so that the landmarks match SFace's template."""

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels

CROP_SIZE_PX = 112
# The eyes, nose and mouth corners in the crops that SFace was trained on.
LANDMARK_TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
MAX_SUPERSAMPLING_FACTOR = 8  # bounds the memory of one warp


def estimate_similarity_transform(source: Floats, target: Floats) -> Floats:
    """Fit the rotation, scale and translation (2, 3) from points `source` (n, 2) to `target` by least squares."""
    source_points, target_points = source @ [1, 1j], target @ [1, 1j]
    centered = source_points - source_points.mean()
    factor = np.vdot(centered, target_points) / np.maximum(np.vdot(centered, centered).real, 1e-9)
    shift = target_points.mean() - factor * source_points.mean()
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def apply_inverse_affine(matrix: Floats, points: Floats) -> Floats:
    """Map `points` (n, 2) through the inverse of `matrix` (2, 3)."""
    inverse = cv2.invertAffineTransform(matrix)
    mapped: Floats = points @ inverse[:, :2].T + inverse[:, 2]
    return mapped


def warp_to_square(pixels: Pixels, matrix: Floats, size: int, border_gray: int = 0) -> Pixels:
    """Warp `pixels` by `matrix` (2, 3) into a square of `size` pixels, filled with `border_gray` outside them."""
    # Bilinear interpolation aliases when it downscales, so a large face is supersampled and then averaged.
    scale = max(float(np.hypot(*matrix[:, 0])), 1 / MAX_SUPERSAMPLING_FACTOR)
    factor = max(round(1 / scale), 1)
    supersampled_matrix = matrix * factor
    supersampled_matrix[:, 2] += (factor - 1) / 2
    warped = cv2.warpAffine(pixels, supersampled_matrix, (size * factor,) * 2, borderValue=(border_gray,) * 3)
    return as_pixels(cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA) if factor > 1 else warped)


def align_face(pixels: Pixels, landmarks: Floats) -> Pixels:
    """Return the aligned crop (112, 112, 3) of the face with these `landmarks` (5, 2)."""
    return warp_to_square(pixels, estimate_similarity_transform(landmarks, LANDMARK_TEMPLATE), CROP_SIZE_PX)
