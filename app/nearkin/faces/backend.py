"""The interface shared by the two feature types, `photo` (neural networks) and `classic` (HOG)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.imaging.types import Box, ImageSource


@dataclass(frozen=True, slots=True)
class AlignedFace:
    """A face's `box` in the image, and the upright `crop` that is embedded and stored.

    The `photo` detector also sets `score` (0 to 1) and `landmarks` (5, 2), in image pixels: the eyes, the nose
    and the corners of the mouth. `cached_embedding` is the unnormalized embedding of `crop`, if detection needed it.
    """

    box: Box
    crop: Pixels
    score: float = 1.0
    landmarks: Floats | None = None
    cached_embedding: Floats | None = None


class FaceDetector(Protocol):
    """Detects and aligns faces. `no_face_hint` tells the user what to send when no face is detected."""

    no_face_hint: str

    def detect_main_face(self, source: ImageSource) -> tuple[AlignedFace | None, int]:
        """Return the largest and most central face, if any, and the face count."""

    def detect_all_faces(self, source: ImageSource) -> list[AlignedFace]:
        """Return all faces, sorted from left to right."""


@dataclass(frozen=True, slots=True)
class Quality:
    """How far a face's embedding can be trusted.

    An unusable face is never matched. A blurry face may be identified, but is never reported as a stranger.
    `threshold_scale` multiplies the cosine similarity required for a match, and `genuine_threshold_scale` the
    similarity required with the same person's other faces at enrollment. `pooling_weight` is the face's
    relative weight among the frames of an event. Test-time augmentation rarely changes a cosine by more than
    `augmentation_range`.
    """

    is_unusable: bool = False
    is_blurry: bool = False
    threshold_scale: float = 1.0
    genuine_threshold_scale: float = 1.0
    pooling_weight: float = 1.0
    augmentation_range: float = 0.0


@dataclass(frozen=True, slots=True)
class FaceBackend:
    """The detector, embedder and quality estimator of one feature type.

    `extract_embedding` maps a crop to a float32 embedding (d,). `assess_quality` takes the crop and that
    embedding. `augment_embedding`, if any, takes the face and that embedding, and returns a more accurate unit
    embedding at a higher cost.
    """

    detector: FaceDetector
    extract_embedding: Callable[[Pixels], Floats]
    assess_quality: Callable[[Pixels, Floats], Quality] = lambda crop, embedding: Quality()
    augment_embedding: Callable[[AlignedFace, Floats], Floats] | None = None


def l2_normalize(vectors: Floats) -> Floats:
    """Scale each vector along the last axis to unit length. Zero vectors stay zero."""
    normalized: Floats = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-12)[..., None]
    return normalized
