"""Quality estimation for the faces in photos."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Floats, Pixels
from nearkin.faces.backend import Quality, l2_normalize
from nearkin.faces.networks.alignment import CROP_SIZE_PX

# SFace maps all unrecognizable faces to nearly the same embedding, so they would match each other.
# `python -m benchmarks.poor_faces` fits these degenerate embeddings: one for blurred and one for inverted faces.
DEGENERATE_EMBEDDINGS_PATH = Path(__file__).with_name("degenerate_embeddings.txt")
MAX_DEGENERATE_COSINE = 0.36  # one good face in a few thousand exceeds it
# Sharpness is the ratio of fine to coarse detail: 0.3 or more for a sharp face, 0.22 or more for one of 16 pixels.
MIN_USABLE_SHARPNESS, MIN_CLEAR_SHARPNESS = 0.205, 0.28
INNER_FACE_REGION = np.s_[35:100, 28:84]  # eyes, nose and mouth
# Piecewise-linear curves, as (inputs, factors). The embedding norm is low for hard photos and high for studio
# photos. Impostors are more similar at both ends, and in a studio a stricter threshold costs no matches.
THRESHOLD_SCALE_BY_NORM = (8.5, 10.8, 11.5, 14.5), (1.08, 1, 1, 1.15)
# Low resolution lowers impostor and genuine cosines alike.
THRESHOLD_SCALE_BY_SHARPNESS = (0.28, 0.34), (0.9, 1)
GENUINE_THRESHOLD_SCALE_BY_NORM = (9.5, 11.5), (0.5, 1)  # hard photos of one person are less similar
AUGMENTATION_RANGE_BY_NORM = (10.5, 12), (0.11, 0.04)  # the views of a hard photo differ more
POOLING_WEIGHT_EXPONENT = 4  # a frame with a 20% higher norm or sharpness counts twice
MAX_USEFUL_SHARPNESS = 0.35  # more is image sharpening or noise

_degenerate_embeddings = np.loadtxt(DEGENERATE_EMBEDDINGS_PATH, np.float32)
# One-dimensional Gaussian blurs as matrices: on so small a crop, a matrix product is faster than a wide filter.
_blur_matrices = [
    cv2.GaussianBlur(np.eye(CROP_SIZE_PX, dtype=np.float32), (1, 0), sigma) for sigma in (1.5, 3, 10)
]


def find_degenerate_embeddings(embeddings: Floats) -> NDArray[np.bool_]:
    """Return a mask (n,) of the `embeddings` (n, 128) that resemble those of unrecognizable faces."""
    return np.asarray((l2_normalize(embeddings) @ _degenerate_embeddings.T).max(1) >= MAX_DEGENERATE_COSINE)


def assess_quality(crop: Pixels, embedding: Floats) -> Quality:
    """Assess an aligned RGB `crop` from its sharpness and its unnormalized `embedding` (128,)."""
    sharpness = _measure_sharpness(np.asarray(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)))
    norm = np.linalg.norm(embedding)
    return Quality(
        is_unusable=sharpness < MIN_USABLE_SHARPNESS or bool(find_degenerate_embeddings(embedding[None])[0]),
        is_blurry=sharpness < MIN_CLEAR_SHARPNESS,
        threshold_scale=float(
            np.interp(norm, *THRESHOLD_SCALE_BY_NORM) * np.interp(sharpness, *THRESHOLD_SCALE_BY_SHARPNESS)
        ),
        genuine_threshold_scale=float(np.interp(norm, *GENUINE_THRESHOLD_SCALE_BY_NORM)),
        pooling_weight=float((norm * min(sharpness, MAX_USEFUL_SHARPNESS)) ** POOLING_WEIGHT_EXPONENT + 1e-9),
        augmentation_range=float(np.interp(norm, *AUGMENTATION_RANGE_BY_NORM)),
    )


def is_stored_crop_blurred(png: bytes) -> bool:
    gray = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE) if png else None
    if gray is None or gray.shape != (CROP_SIZE_PX, CROP_SIZE_PX):
        return False
    return _measure_sharpness(np.asarray(gray)) < MIN_USABLE_SHARPNESS


def _measure_sharpness(gray: Pixels) -> float:
    """Return the ratio of the standard deviations of two difference-of-Gaussians bands."""
    pixels, (rows, columns) = gray.astype(np.float32), INNER_FACE_REGION
    fine, medium, coarse = (blur[rows] @ pixels @ blur[columns].T for blur in _blur_matrices)
    return float((fine - medium).std() / max((medium - coarse).std(), 1e-3))
