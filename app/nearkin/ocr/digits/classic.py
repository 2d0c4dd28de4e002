"""The published model: a k-NN vote over OpenCV's HOG of MNIST."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.core.jit import as_readonly_array
from nearkin.core.kd_tree import QuantizedKDTree, quantize_int8
from nearkin.ocr.digits.embedding import CLASS_COUNT
from nearkin.ocr.digits.features import compute_classic_hog, map_chunks
from nearkin.ocr.digits.reference_set import ReferenceSet
from nearkin.ocr.digits.voting import Votes, count_votes

MAX_PAIRS_PER_BATCH = 1024  # pairs of a query and a candidate; bounds the memory of exact reranking
MAX_ROUNDING_ERROR = 1e-4  # that float32 arithmetic adds to a distance


@dataclass(frozen=True, slots=True)
class ClassicIndex:
    """MNIST's HOG features in 8 bits, along their principal `axes` (324, 324). `error` bounds the rounding."""

    mean: Floats
    axes: Floats
    tree: QuantizedKDTree
    error: float

    @classmethod
    def fit(cls, features: Floats) -> Self:
        mean, axes = features.mean(0), np.linalg.eigh(np.cov(features.T))[1][:, ::-1].astype(np.float32)
        points = (features - mean) @ axes
        steps = np.maximum(np.abs(points).max(0) / 127, np.float32(1e-9))
        error = np.linalg.norm(points - quantize_int8(points, steps) * steps, axis=1).max()
        return cls(mean, axes, QuantizedKDTree.build(points, steps), float(error) + MAX_ROUNDING_ERROR)

    def to_state_dict(self) -> dict[str, Any]:
        return {"mean": self.mean, "axes": self.axes, "tree": self.tree.to_state_dict(), "error": self.error}

    @classmethod
    def from_state_dict(cls, state: dict[str, Any]) -> Self:
        tree = QuantizedKDTree.from_state_dict(state["tree"])
        return cls(as_readonly_array(state["mean"]), as_readonly_array(state["axes"]), tree, state["error"])

    def find_candidates(self, queries: Floats, k: int) -> tuple[Ints, Ints]:
        """Return the query and row indices of pairs, sorted by query, that include each query's `k` nearest rows."""
        return self.tree.query_with_margin((queries - self.mean) @ self.axes, k, 2 * self.error)


@dataclass(frozen=True, slots=True)
class ClassicModel:
    """The index selects candidates, which are then reranked by exact distances computed from their tiles."""

    index: ClassicIndex
    reference_set: ReferenceSet
    calibration: Floats

    def classify_tiles(self, tiles: Pixels, k: int) -> Votes:
        """Return the vote of the `k` nearest neighbors of each of `tiles` (n, 28, 28). Ties go to the lower id."""
        queries = map_chunks(compute_classic_hog, tiles)
        query_indices, rows = self.index.find_candidates(queries, k)
        squared_distances = np.empty(len(rows), np.float32)
        for pairs in np.array_split(rows.argsort(), len(rows) // MAX_PAIRS_PER_BATCH + 1):
            unique_rows, inverse = np.unique(rows[pairs], return_inverse=True)
            features = map_chunks(compute_classic_hog, self.reference_set.get_tiles(unique_rows))
            differences = features[inverse] - queries[query_indices[pairs]]
            squared_distances[pairs] = np.vecdot(differences, differences)
        first_pairs = np.searchsorted(query_indices, np.arange(len(tiles)))
        order = np.lexsort((rows, squared_distances, query_indices))
        nearest_pairs = order[first_pairs[:, None] + np.arange(min(k, self.index.tree.size))]
        ids, distances = rows[nearest_pairs], np.sqrt(squared_distances[nearest_pairs])
        scores = np.zeros((len(tiles), CLASS_COUNT), np.float32)  # this model has no class scores
        return count_votes(ids, self.reference_set.labels[ids], distances, scores, self.calibration)
