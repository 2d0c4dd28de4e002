"""The consistency checks that keep one person's photo from being enrolled under another's name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.errors import Conflict
from nearkin.faces.backend import Quality, l2_normalize
from nearkin.faces.galleries.config import MatchingConfig
from nearkin.faces.galleries.index import GalleryIndex
from nearkin.faces.galleries.matching import match_probe
from nearkin.faces.galleries.projection import sum_by_label


@dataclass(frozen=True, slots=True)
class FaceTemplate:
    """A face that is ready to store. `source_name` identifies its photo in error messages."""

    source_name: str
    crop_png: bytes
    embedding: Floats
    quality: Quality


def check_not_another_person(index: GalleryIndex, name: str, templates: Sequence[FaceTemplate]) -> None:
    """Raise Conflict if a template matches an enrolled person other than `name`."""
    for template in templates:
        match = match_probe(index, template.embedding, template.quality, 1)
        if (nearest := match.classes[0]).identity != name and nearest.distance <= match.threshold:
            raise Conflict(
                "looks_like_another",
                f"{template.source_name} looks like {nearest.identity}, who is already enrolled, so nothing was "
                "stored. If they are different people, add force=true.",
                source=template.source_name,
                other_name=nearest.identity,
                other_face=index.find_nearest_face(template.embedding, nearest.identity),
                overrides=["force"],
            )


def check_same_person(
    config: MatchingConfig, stored_embeddings: Floats, templates: Sequence[FaceTemplate]
) -> None:
    """Raise Conflict if a template is dissimilar to the person's `stored_embeddings` and the other templates."""
    embeddings = np.vstack([*stored_embeddings, *(template.embedding for template in templates)])
    similarities = compute_leave_one_out_similarity(config, embeddings)[len(stored_embeddings) :]
    similarities /= np.array([template.quality.genuine_threshold_scale for template in templates])
    if similarities.min() < config.min_genuine_similarity:
        source_name = templates[int(similarities.argmin())].source_name
        raise Conflict(
            "unlike_this_person",
            f"{source_name} is unlike the other photos of this person, so nothing was stored. "
            "If it does show them, add force=true.",
            source=source_name,
            overrides=["force"],
        )


def compute_leave_one_out_similarity(
    config: MatchingConfig, embeddings: Floats, identity_indices: Ints | None = None
) -> Floats:
    """Return each face's cosine (n,) with the mean of the same person's other faces; 1 for a person's only face.

    Without `identity_indices` (n,), all `embeddings` (n, d) belong to one person.
    """
    labels = np.zeros(len(embeddings), np.intp) if identity_indices is None else identity_indices
    points = config.preprocess(embeddings)
    distinct_labels, sums = sum_by_label(points, labels)
    other_sums = sums[np.searchsorted(distinct_labels, labels)] - points
    return np.where(np.bincount(labels)[labels] > 1, np.vecdot(points, l2_normalize(other_sums)), 1)
