"""The open-set decision: accept the nearest class, or reject the probe with a reason."""

from dataclasses import dataclass

from nearkin.core.arrays import Floats
from nearkin.faces.backend import Quality
from nearkin.faces.galleries.calibration import THRESHOLD_CONFIDENCE, distance_to_cosine
from nearkin.faces.galleries.index import GalleryIndex
from nearkin.faces.results import ClassDistance, FaceNeighbor, Reason

MIN_COSINE_MARGIN = 0.12  # over a runner-up that is also within the threshold; a smaller margin is ambiguous


@dataclass(frozen=True, slots=True)
class MatchResult:
    """`classes[0]` is the nearest person, who is the answer unless there is a rejection `reason`."""

    reason: Reason | None
    confidence: float
    threshold: float
    classes: list[ClassDistance]
    neighbors: list[FaceNeighbor]

    def is_borderline(self, cosine_range: float) -> bool:
        """Return whether a change of `cosine_range` could change the decision."""
        margin = distance_to_cosine(self.classes[0].distance) - distance_to_cosine(self.threshold)
        return abs(margin) < cosine_range or self.reason == "ambiguous"


def match_probe(index: GalleryIndex, embedding: Floats, quality: Quality, k: int) -> MatchResult:
    """Accept the nearest class if it is within the threshold and no other class is about as near."""
    impostors, identity_count = index.impostors.scale_std(quality.threshold_scale), len(index.names)
    threshold = impostors.compute_threshold(identity_count)
    classes, neighbors = index.search(embedding, max(k, 2))
    nearest, *runners_up = (candidate.distance for candidate in classes)
    reason: Reason | None = None
    if quality.is_unusable or nearest > threshold:
        reason = "unclear" if quality.is_unusable or quality.is_blurry else "unknown"
    elif (
        runners_up
        and runners_up[0] <= threshold
        and distance_to_cosine(nearest) - distance_to_cosine(runners_up[0]) < MIN_COSINE_MARGIN
    ):
        reason = "ambiguous"
    max_confidence = 0.0 if quality.is_unusable else THRESHOLD_CONFIDENCE if reason else 1.0
    confidence = min(impostors.compute_confidence(nearest, identity_count), max_confidence)
    return MatchResult(reason, confidence, threshold, classes[:k], neighbors[:k])
