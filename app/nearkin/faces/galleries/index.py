"""The in-memory search index of one gallery: its projected faces and class means."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.core.neighbors import find_nearest
from nearkin.faces.backend import l2_normalize
from nearkin.faces.galleries.calibration import RESPONSE_DECIMALS, ImpostorDistribution
from nearkin.faces.galleries.config import MatchingConfig
from nearkin.faces.galleries.projection import GalleryProjection, sample_evenly, sum_by_label
from nearkin.faces.results import ClassDistance, FaceNeighbor
from nearkin.store.records import FaceRows, FeatureType

MAX_STD_SAMPLES = 1000  # faces, and people, on which the impostor std is measured
MAX_IMPOSTOR_COSINE = 0.4  # higher cosines are clipped, since they may come from one person under two names
REFIT_GROWTH_FACTOR = 1.25  # geometric growth keeps the amortized cost of refitting constant per face


@dataclass(frozen=True, slots=True)
class GalleryIndex:
    """An immutable index of one or more faces, so threads can search it while its replacement is built.

    Face i has the id `ids[i]` (ascending) and the unit point `points[i]`. It shows the person at
    `identity_indices[i]` in `names` and in the unit class `means`. `representative_ids` are the faces that span
    the projection, which was fitted on `fitted_face_count` faces. `impostors` is adapted to this gallery.
    """

    projection: GalleryProjection
    impostors: ImpostorDistribution
    representative_ids: Ints
    fitted_face_count: int
    ids: Ints
    identity_indices: Ints
    points: Floats
    names: list[str]
    means: Floats

    @classmethod
    def fit(cls, config: MatchingConfig, rows: FaceRows) -> Self:
        """Select representatives, fit the projection and project every face."""
        names, identity_indices = _encode_names([], rows.names)
        projection, representative_rows = GalleryProjection.fit(config, rows.features, identity_indices)
        ids, points = np.array(rows.ids), _normalize_in_place(projection.transform(rows.features))
        means = l2_normalize(sum_by_label(points, identity_indices)[1])
        measured_std = _measure_impostor_std(points, identity_indices, means)
        impostors = config.impostors.blend_with_gallery(measured_std, len(names))
        return cls(
            projection,
            impostors,
            ids[representative_rows],
            len(ids),
            ids,
            identity_indices,
            points,
            names,
            means,
        )

    @property
    def config(self) -> MatchingConfig:
        return self.projection.config

    @property
    def needs_refit(self) -> bool:
        """Whether the gallery has outgrown its projection, or a representative was erased."""
        has_grown = len(self.ids) > REFIT_GROWTH_FACTOR * self.fitted_face_count
        return has_grown or not np.isin(self.representative_ids, self.ids).all()

    def compute_threshold(self) -> float:
        """Return the match threshold, as a distance, for a face of typical quality."""
        return self.impostors.compute_threshold(len(self.names))

    def add_faces(self, rows: FaceRows) -> Self:
        """Return an index that also holds `rows`, whose ids must be higher, without refitting."""
        if not rows.ids:
            return self
        names, identity_indices = _encode_names(self.names, rows.names)
        points = _normalize_in_place(self.projection.transform(rows.features))
        return replace(
            self,
            ids=np.concatenate([self.ids, rows.ids]),
            identity_indices=np.concatenate([self.identity_indices, identity_indices]),
            points=np.concatenate([self.points, points]),
            names=names,
            means=np.pad(self.means, ((0, len(names) - len(self.names)), (0, 0))),
        )._recompute_means(identity_indices)

    def retain_faces(self, ids: list[int]) -> Self:
        """Return an index that holds only the faces in `ids`, without refitting."""
        is_retained = np.isin(self.ids, ids)
        old_indices, identity_indices = np.unique(self.identity_indices[is_retained], return_inverse=True)
        return replace(
            self,
            ids=self.ids[is_retained],
            identity_indices=identity_indices,
            points=self.points[is_retained],
            names=[self.names[index] for index in old_indices],
            means=self.means[old_indices],
        )._recompute_means(np.flatnonzero(np.isin(old_indices, self.identity_indices[~is_retained])))

    def search(self, embedding: Floats, k: int) -> tuple[list[ClassDistance], list[FaceNeighbor]]:
        """Return the `k` people and the `k` faces nearest to `embedding` (d,), nearest first."""
        query = self.projection.transform(embedding[None])
        # A small gallery spans few dimensions. The query's residual outside them adds to every distance.
        squared_residual = max(1 - float(query[0] @ query[0]), 0)

        def find_nearest_rows(points: Floats) -> list[tuple[int, float]]:
            rows, projected_distances = find_nearest(points, query, k)
            distances = np.sqrt(projected_distances[0].astype(np.float64) ** 2 + squared_residual)
            return list(zip(rows[0].tolist(), distances.round(RESPONSE_DECIMALS).tolist(), strict=True))

        classes = [
            ClassDistance(self.names[row], distance) for row, distance in find_nearest_rows(self.means)
        ]
        neighbors = [
            FaceNeighbor(int(self.ids[row]), self.names[self.identity_indices[row]], distance)
            for row, distance in find_nearest_rows(self.points)
        ]
        return classes, neighbors

    def find_nearest_face(self, embedding: Floats, name: str) -> int:
        """Return the id of the face of the person `name` that is nearest to `embedding` (d,)."""
        rows = np.flatnonzero(self.identity_indices == self.names.index(name))
        return int(
            self.ids[rows[np.argmax(self.points[rows] @ self.projection.transform(embedding[None])[0])]]
        )

    def get_face_ids(self, identity_index: int) -> list[int]:
        ids: list[int] = self.ids[self.identity_indices == identity_index].tolist()
        return ids

    def _recompute_means(self, identity_indices: Ints) -> Self:
        """Update these people's means in place. Call it only on a new index that no other thread has yet."""
        is_affected = np.isin(self.identity_indices, identity_indices)
        affected_indices, sums = sum_by_label(self.points[is_affected], self.identity_indices[is_affected])
        self.means[affected_indices] = l2_normalize(sums)
        return self


@dataclass(frozen=True, slots=True)
class Gallery:
    """An opened gallery. `index` is None if it has no usable faces."""

    name: str
    feature_type: FeatureType
    index: GalleryIndex | None


def _measure_impostor_std(points: Floats, identity_indices: Ints, means: Floats) -> float:
    """Return the root mean square of the cosines between faces and other people's class means."""
    faces, people = sample_evenly(len(points), MAX_STD_SAMPLES), sample_evenly(len(means), MAX_STD_SAMPLES)
    is_impostor = identity_indices[faces, None] != people
    cosines = (points[faces] @ means[people].T)[is_impostor].clip(-MAX_IMPOSTOR_COSINE, MAX_IMPOSTOR_COSINE)
    return float(np.sqrt(np.mean(cosines**2))) if len(cosines) else 0.0


def _encode_names(known_names: list[str], names: list[str]) -> tuple[list[str], Ints]:
    """Return `known_names` extended by the new `names`, and the index of each of `names` in that list."""
    index_by_name = {name: index for index, name in enumerate(known_names)}
    identity_indices = np.array([index_by_name.setdefault(name, len(index_by_name)) for name in names])
    return list(index_by_name), identity_indices


def _normalize_in_place(points: Floats) -> Floats:
    points /= np.maximum(np.sqrt(np.vecdot(points, points)), 1e-12)[:, None]
    return points
