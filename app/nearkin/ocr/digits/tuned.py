"""The default model: a k-NN vote in a learned embedding."""

from typing import NamedTuple

import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.core.jit import jit
from nearkin.core.kd_tree import QuantizedKDTree, search_tree
from nearkin.core.neighbors import compute_squared_distance, insert_neighbor
from nearkin.ocr.digits.embedding import (
    CLASS_COUNT,
    SHAPE_COMPONENT_COUNT,
    DigitEmbedder,
    embed_components,
    project_features,
)
from nearkin.ocr.digits.features import CHUNK_SIZE, as_tile_stack, compute_signed_hog, normalize_by_moments
from nearkin.ocr.digits.user_examples import (
    EXAMPLE_COMPONENT_COUNT,
    NO_USER_EXAMPLES,
    UserExamples,
    compute_example_influence,
)
from nearkin.ocr.digits.voting import Votes, count_votes
from nearkin.store.records import UserExampleRows


class TunedModel(NamedTuple):
    """`tree`, `labels` and the int8 `pca_components` describe the reference set, row by row.

    `class_centers` (10, CLASS_COUNT) holds each digit's mean class scores, and `calibration` the logistic weights.
    """

    embedder: DigitEmbedder
    tree: QuantizedKDTree
    labels: Pixels
    pca_components: Ints
    class_centers: Floats
    calibration: Floats
    user_examples: UserExamples = NO_USER_EXAMPLES

    def classify_tiles(self, tiles: Pixels, k: int) -> Votes:
        """Return the vote of the `k` nearest neighbors of each of `tiles` (n, 28, 28)."""
        tiles = as_tile_stack(tiles)
        if len(tiles) <= CHUNK_SIZE:
            return classify_tuned(self, tiles, k)
        chunks = [
            classify_tuned(self, tiles[start : start + CHUNK_SIZE], k)
            for start in range(0, len(tiles), CHUNK_SIZE)
        ]
        return Votes._make(map(np.concatenate, zip(*chunks, strict=True)))

    def embed_user_examples(self, rows: UserExampleRows) -> UserExamples:
        """Embed each example with its own principal components and the mean class scores of its label."""
        components = self.embedder.project_pca(rows.tiles)[:, :EXAMPLE_COMPONENT_COUNT].copy()
        embeddings = np.hstack([self.class_centers[rows.labels], components[:, :SHAPE_COMPONENT_COUNT]])
        radii = np.full(len(components), np.nan, np.float32)
        return UserExamples(
            rows.ids.astype(np.int64), rows.labels.astype(np.uint8), embeddings, components, radii
        )


@jit
def classify_tuned(model: TunedModel, tiles: Pixels, k: int) -> Votes:
    """Embed `tiles` (n, 28, 28), find their `k` nearest reference digits and user examples, and vote."""
    examples, reference_count = model.user_examples, model.tree.size
    components = project_features(model.embedder, compute_signed_hog(normalize_by_moments(tiles)))
    embeddings = embed_components(model.embedder, components)
    # One example cannot outvote nine neighbors, so it also moves similar tiles toward the center of its class.
    for row in range(len(tiles) if len(examples.ids) else 0):
        label, influence = compute_example_influence(
            examples, components, row, model.pca_components, model.labels
        )
        for axis in range(CLASS_COUNT):
            embeddings[row, axis] += influence * (model.class_centers[label, axis] - embeddings[row, axis])
    ids, distances = search_tree(model.tree, embeddings, k, k, 0.0)  # squared until the end
    labels = np.empty(ids.shape, np.uint8)
    for row in range(len(tiles)):
        for index in range(len(examples.ids)):
            squared_distance = compute_squared_distance(examples.embeddings, index, embeddings, row)
            if squared_distance < distances[row, -1]:
                insert_neighbor(ids, distances, row, reference_count + index, squared_distance)
        for rank in range(ids.shape[1]):
            distances[row, rank] = np.sqrt(distances[row, rank])
            index = ids[row, rank] - reference_count
            if index < 0:
                labels[row, rank] = model.labels[ids[row, rank]]
            else:
                ids[row, rank], labels[row, rank] = examples.ids[index], examples.labels[index]
    return count_votes(ids, labels, distances, embeddings, model.calibration)
