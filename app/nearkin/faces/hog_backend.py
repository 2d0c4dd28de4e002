"""`classic` features: the HOG descriptor of a face that is already cropped. No neural network is needed."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.core.hog import build_gaussian_pooling, pool_orientations
from nearkin.faces.backend import AlignedFace, l2_normalize
from nearkin.imaging.types import ImageSource

CROP_WIDTH_PX, CROP_HEIGHT_PX = 64, 80
ROW_POOLING = build_gaussian_pooling(CROP_HEIGHT_PX, 10, 4)
COLUMN_POOLING = build_gaussian_pooling(CROP_WIDTH_PX, 8, 4)
DECODE_SIDE_PX = 8 * CROP_HEIGHT_PX  # leaves enough resolution for a face inside a wide border
MAX_BORDER_GRAY_RANGE = 6  # a row or column with a smaller range of gray levels is uniform border
MIN_FACE_CORRELATION = 0.2  # with the mean face's HOG; digits and noise score lower


def compute_face_hog(crop: Pixels) -> Floats:
    """Compute the unit float32 HOG (960,) of a gray crop (80, 64): 10 x 8 cells of 12 signed orientations."""
    # The logarithm and the local contrast normalization both reduce the effect of illumination.
    log_intensity = np.log(crop + np.float32(10))
    dx, dy = cv2.Sobel(log_intensity, -1, 1, 0, ksize=1), cv2.Sobel(log_intensity, -1, 0, 1, ksize=1)
    contrast = cv2.GaussianBlur(np.hypot(dx, dy), (0, 0), 12) + np.float32(0.05)
    histograms = pool_orientations(
        (dx / contrast)[None], (dy / contrast)[None], ROW_POOLING, COLUMN_POOLING, bins=12, signed=True
    )
    return l2_normalize(np.sqrt(histograms.ravel()))


def resize_to_crop(gray: Pixels) -> Pixels:
    """Resize a gray image of any size to (80, 64)."""
    return np.asarray(cv2.resize(gray, (CROP_WIDTH_PX, CROP_HEIGHT_PX), interpolation=cv2.INTER_AREA))


@dataclass(frozen=True, slots=True)
class WithinClassWhitening:
    """Attenuates the directions in which images of one person vary: pose, framing, expression and illumination.

    `mean` (d,) is the mean face's HOG. The fraction `damping` (r,) is removed along each of the orthonormal
    `directions` (r, d). `usual_energy` is the typical squared norm, after that, of an unseen face captured under
    the training conditions. The field names are keys in the model file.
    """

    mean: Floats
    directions: Floats
    damping: Floats
    usual_energy: float = 1.0

    def transform(self, features: Floats) -> Floats:
        """Whiten HOGs (n, d) and scale them to unit length."""
        return l2_normalize(self._apply_damping(features))

    def compute_energies(self, features: Floats) -> Floats:
        """Return the squared norms (n,) of HOGs (n, d) after damping."""
        damped = self._apply_damping(features)
        energies: Floats = np.vecdot(damped, damped)
        return energies

    def estimate_domain_shift(self, features: Floats) -> float:
        """Return the fraction of the energy of HOGs (n, d) that exceeds `usual_energy`.

        The excess comes from a camera, illumination or framing unlike those of training, so an impostor captured
        under the same conditions shares it.
        """
        return 1 - self.usual_energy / max(float(self.compute_energies(features).mean()), self.usual_energy)

    def _apply_damping(self, features: Floats) -> Floats:
        centered = features - self.mean
        return centered - (centered @ self.directions.T * self.damping) @ self.directions


class CroppedFaceDetector:
    """Treats the whole image, minus any uniform border, as one face."""

    no_face_hint = (
        "A classic gallery such as demo takes a face that is already cropped, upright, from hair to chin. "
        "Crop it, or enroll people in a photo gallery to use ordinary photos."
    )

    def __init__(self, mean_face_hog: Floats) -> None:
        self._template = l2_normalize(mean_face_hog - mean_face_hog.mean())

    def detect_main_face(self, source: ImageSource) -> tuple[AlignedFace | None, int]:
        image = source.decode(side=DECODE_SIDE_PX, color=False)
        gray = image.composite_alpha()
        regions = _find_candidate_regions(gray)
        crops = [resize_to_crop(gray[top:bottom, left:right]) for left, top, right, bottom in regions]
        correlations = [self._compute_correlation(crop) for crop in crops]
        best_index = int(np.argmax(correlations))
        if correlations[best_index] < MIN_FACE_CORRELATION:
            return None, 0
        return AlignedFace(image.map_box(*regions[best_index]), crops[best_index]), 1

    def detect_all_faces(self, source: ImageSource) -> list[AlignedFace]:
        face, _ = self.detect_main_face(source)
        return [face] if face else []

    def _compute_correlation(self, crop: Pixels) -> float:
        features = compute_face_hog(crop)
        return float(l2_normalize(features - features.mean()) @ self._template)


def _find_candidate_regions(gray: Pixels) -> list[tuple[int, int, int, int]]:
    """Return (left, top, right, bottom) of the whole image and, if it has a uniform border, of its interior."""
    whole_image = 0, 0, gray.shape[1], gray.shape[0]
    columns, rows = (
        np.flatnonzero(np.ptp(gray, axis=axis) > MAX_BORDER_GRAY_RANGE).tolist() for axis in (0, 1)
    )
    interior = (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1) if columns and rows else whole_image
    return [whole_image] if interior == whole_image else [whole_image, interior]
