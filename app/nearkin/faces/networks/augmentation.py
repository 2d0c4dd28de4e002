"""Test-time augmentation: averaging a face's embedding with those of its mirrored and affine-aligned views."""

from collections.abc import Callable

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.faces.backend import AlignedFace, l2_normalize
from nearkin.faces.networks.alignment import CROP_SIZE_PX, LANDMARK_TEMPLATE, estimate_similarity_transform

# An affine alignment undoes a stretched aspect ratio, but distorts an undistorted face. The embedding norm shows
# which is the case, so the weight of the affine views is piecewise linear in the ratio of their norm to the others'.
AFFINE_WEIGHT_BY_NORM_RATIO = (0.98, 1.03), (0, 0.6)


def average_views(
    extract_embedding: Callable[[Pixels], Floats], face: AlignedFace, embedding: Floats
) -> Floats:
    """Return the unit weighted mean (128,) of the crop's unnormalized `embedding` and those of three other views."""
    affine_crop = _align_affine(face)
    views = cv2.flip(face.crop, 1), affine_crop, cv2.flip(affine_crop, 1)
    pairs = np.array([embedding, *(extract_embedding(as_pixels(view)) for view in views)]).reshape(2, 2, -1)
    similarity_norm, affine_norm = np.linalg.norm(pairs, axis=2).mean(axis=1)
    weight = np.interp(affine_norm / similarity_norm, *AFFINE_WEIGHT_BY_NORM_RATIO)
    return l2_normalize(np.array([1 - weight, weight], np.float32) @ pairs.sum(axis=1))


def _align_affine(face: AlignedFace) -> Pixels:
    """Warp the aligned crop by the least-squares affine transform from its landmarks to the template."""
    assert face.landmarks is not None, "PhotoDetector sets the landmarks"
    points = np.column_stack([face.landmarks, np.ones(len(face.landmarks))])
    points[:, :2] = points @ estimate_similarity_transform(face.landmarks, LANDMARK_TEMPLATE).T
    matrix = np.linalg.lstsq(points, LANDMARK_TEMPLATE)[0].T
    return as_pixels(cv2.warpAffine(face.crop, matrix, (CROP_SIZE_PX,) * 2, borderMode=cv2.BORDER_REPLICATE))
