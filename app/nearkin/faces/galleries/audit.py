"""The gallery audit: duplicate identities, misfiled faces and unusable faces."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Floats
from nearkin.faces.galleries.calibration import cosine_to_distance, distance_to_cosine
from nearkin.faces.galleries.config import MatchingConfig
from nearkin.faces.galleries.enrollment_checks import compute_leave_one_out_similarity
from nearkin.faces.galleries.index import GalleryIndex
from nearkin.faces.galleries.names import DEMO_GALLERY, validate_gallery_name
from nearkin.faces.galleries.service import GalleryService
from nearkin.faces.networks.quality import is_stored_crop_blurred
from nearkin.faces.results import Audit, Double, Misfiled, PoorFace
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.store.records import FaceRows

# Impostor cosines spread more between two class means than between a photo and a mean.
CLASS_MEAN_STD_FACTOR = 1.2
SIMILARITY_BATCH_SIZE = 512
CROP_BATCH_SIZE = 64


def audit_gallery(galleries: GalleryService, name: str) -> Audit:
    validate_gallery_name(name)
    if name == DEMO_GALLERY:
        return Audit(name, find_duplicate_identities(galleries.recognizer.model.demo), [], [])
    state = galleries.repository.require_state(name)
    if not (rows := galleries.repository.load_faces(state.uid)).ids:
        return Audit(name, [], [], [])
    config = galleries.recognizer.configs[state.feature_type]
    is_unusable = config.find_unusable(rows.features)
    if state.feature_type == "photo":
        is_unusable |= _find_blurred_crops(galleries, state.uid, rows.ids)
    poor_faces = [PoorFace(rows.ids[row], rows.names[row]) for row in np.flatnonzero(is_unusable)]
    if is_unusable.all():
        return Audit(name, [], [], poor_faces)
    return Audit(name, *find_label_errors(config, rows.select_rows(~is_unusable)), poor_faces)


def find_label_errors(config: MatchingConfig, rows: FaceRows) -> tuple[list[Double], list[Misfiled]]:
    """Find duplicate identities and misfiled faces, reporting each error once.

    A face that clearly shows another person distorts its class mean, which then resembles that person and differs
    from the correct faces. Such faces are therefore set aside before anything else is judged.
    """
    index = GalleryIndex.fit(config, rows)
    if misfiled := _find_faces_of_other_people(index, rows):
        is_retained = ~np.isin(rows.ids, [finding.face for finding in misfiled])
        if not is_retained.any():
            return [], misfiled
        index = GalleryIndex.fit(config, rows := rows.select_rows(is_retained))
    doubles = find_duplicate_identities(index)
    duplicate_pairs = {frozenset(double.names) for double in doubles}
    misfiled += [
        finding
        for finding, genuine in _iter_suspect_faces(index, rows)
        if genuine < config.min_genuine_similarity
        or (finding.looks_like and frozenset((finding.name, finding.looks_like)) not in duplicate_pairs)
    ]
    return doubles, misfiled


def find_duplicate_identities(index: GalleryIndex) -> list[Double]:
    """Find the pairs of names that probably belong to one person, nearest first."""
    threshold = index.impostors.scale_std(CLASS_MEAN_STD_FACTOR).compute_threshold(len(index.names))
    doubles = []
    for start, cosines in _iter_similarity_batches(index, index.means):
        for row, column in np.argwhere(np.tril(cosines >= distance_to_cosine(threshold), start - 1)).tolist():
            pair = sorted((start + row, column), key=index.names.__getitem__)
            names, face_ids = [index.names[person] for person in pair], list(map(index.get_face_ids, pair))
            doubles.append(Double(names, cosine_to_distance(cosines[row, column]), face_ids))
    return sorted(doubles, key=lambda double: double.distance)


def _find_faces_of_other_people(index: GalleryIndex, rows: FaceRows) -> list[Misfiled]:
    """Find the faces that match another person, and not the person under whom they are filed."""
    match_cosine = distance_to_cosine(index.compute_threshold())
    suspects = [
        (finding, genuine) for finding, genuine in _iter_suspect_faces(index, rows) if finding.looks_like
    ]
    face_counts = Counter(rows.names)
    pair_counts = Counter((finding.name, finding.looks_like) for finding, _ in suspects)
    findings = []
    for finding, genuine in suspects:
        # If all of a person's faces match the same other person, and agree with each other, that is a duplicate.
        is_unanimous = pair_counts[finding.name, finding.looks_like] == face_counts[finding.name]
        if genuine < (index.config.min_genuine_similarity if is_unanimous else match_cosine):
            findings.append(finding)
    return findings


def _iter_suspect_faces(index: GalleryIndex, rows: FaceRows) -> Iterator[tuple[Misfiled, float]]:
    """Yield each face that may be misfiled with its leave-one-out similarity, lowest first. `index` holds `rows`."""
    genuine = compute_leave_one_out_similarity(index.config, rows.features, index.identity_indices)
    match_cosine = distance_to_cosine(index.compute_threshold())
    suspects = np.flatnonzero(genuine < match_cosine + index.config.min_genuine_similarity)
    suspects = suspects[np.argsort(genuine[suspects], kind="stable")]
    for start, batch in _iter_similarity_batches(index, index.points[suspects]):
        for row, cosines in zip(suspects[start:].tolist(), batch, strict=False):
            cosines[index.identity_indices[row]] = -1
            matches_other = cosines.max() >= max(match_cosine, genuine[row])
            other_name = index.names[cosines.argmax()] if matches_other else None
            yield Misfiled(rows.ids[row], rows.names[row], other_name), float(genuine[row])


def _find_blurred_crops(galleries: GalleryService, uid: str, face_ids: list[int]) -> NDArray[np.bool_]:
    is_blurred: list[bool] = []
    for start in iter_with_checkpoints(range(0, len(face_ids), CROP_BATCH_SIZE)):
        batch = face_ids[start : start + CROP_BATCH_SIZE]
        crops = galleries.repository.load_crops(uid, batch[0], batch[-1])
        is_blurred += [face_id in crops and is_stored_crop_blurred(crops[face_id]) for face_id in batch]
    return np.array(is_blurred)


def _iter_similarity_batches(index: GalleryIndex, points: Floats) -> Iterator[tuple[int, Floats]]:
    """Yield each batch's first row, and the cosines (batch, people) of its `points` with the class means."""
    for start in iter_with_checkpoints(range(0, len(points), SIMILARITY_BATCH_SIZE)):
        yield start, points[start : start + SIMILARITY_BATCH_SIZE] @ index.means.T
