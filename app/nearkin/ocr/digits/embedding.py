"""The tuned model's embedding: HOG, principal components, and a Gaussian kernel projection."""

from typing import Any, NamedTuple, Self

import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.core.jit import as_readonly_array, jit, jitable
from nearkin.core.linalg import compute_exp, multiply_matrices
from nearkin.ocr.digits.features import compute_tuned_hog, map_chunks

DIGIT_COUNT = 10
NON_DIGIT_CLASS, MULTIPLE_DIGITS_CLASS = 10, 11
CLASS_COUNT = 12
SHAPE_COMPONENT_COUNT = 12  # principal components that follow the class scores in an embedding
TIE_BREAKER_COMPONENT_COUNT = 96
MAX_TIE_MARGIN = np.float32(
    0.5
)  # the tie-breaker applies if a second digit's score is this near the best score
QUANTIZATION_STEP = 1 / 64  # of stored embeddings, so that each coordinate fits in a byte


class RbfLayer(NamedTuple):
    """x -> k(x, landmarks) @ weights - offset for a Gaussian kernel k, with the arrays transposed for kernels.

    `landmark_columns` is (d, m), `landmark_norms` (m,), `weight_rows` (outputs, m) and `offset` (outputs,).
    """

    landmark_columns: Floats
    landmark_norms: Floats
    gamma: float
    weight_rows: Floats
    offset: Floats

    @classmethod
    def from_arrays(cls, landmarks: Floats, gamma: float, weights: Floats, offset: Floats) -> Self:
        """Build the layer from `landmarks` (m, d), `weights` (m, outputs) and `offset` (outputs,)."""
        landmarks = as_readonly_array(landmarks)
        columns, norms = as_readonly_array(landmarks.T), as_readonly_array(np.vecdot(landmarks, landmarks))
        return cls(columns, norms, float(gamma), as_readonly_array(weights.T), as_readonly_array(offset))

    def to_arrays(self) -> tuple[Floats, float, Floats, Floats]:
        """Return the arguments of `from_arrays`, with the landmarks in half precision."""
        return (
            self.landmark_columns.T.astype(np.float16, "C"),
            self.gamma,
            self.weight_rows.T.copy(),
            self.offset,
        )


NO_TIE_BREAKER = RbfLayer.from_arrays(
    np.zeros((0, TIE_BREAKER_COMPONENT_COUNT)), 1.0, np.zeros((0, DIGIT_COUNT)), np.zeros(DIGIT_COUNT)
)


class DigitEmbedder(NamedTuple):
    """Maps a tile to the 12 class scores of `projection`, followed by the leading principal components of its HOG.

    The scores cluster tiles by class, and the components make the nearest tiles similar in shape. `axes` and
    `offset` map a HOG to its components, and `metric` maps those to the projection's input. `tie_breaker`, which
    is fitted to the hardest real digits, adds to the digit scores when the top two are close.
    """

    axes: Floats
    offset: Floats
    metric: Floats
    projection: RbfLayer
    tie_breaker: RbfLayer = NO_TIE_BREAKER

    def project_pca(self, tiles: Pixels) -> Floats:
        """Return the principal components of `tiles` (n, 28, 28)."""
        return map_chunks(lambda chunk: project_features(self, compute_tuned_hog(chunk)), tiles)

    def embed_tiles(self, tiles: Pixels) -> Floats:
        """Return the embeddings (n, CLASS_COUNT + SHAPE_COMPONENT_COUNT) of `tiles` (n, 28, 28)."""
        return map_chunks(lambda chunk: embed_components(self, self.project_pca(chunk)), tiles)

    def to_state_dict(self) -> dict[str, Any]:
        kernels = [self.projection.to_arrays(), self.tie_breaker.to_arrays()]
        return {"axes": self.axes, "offset": self.offset, "metric": self.metric, "kernels": kernels}

    @classmethod
    def from_state_dict(cls, state: dict[str, Any]) -> Self:
        axes, offset, metric = (as_readonly_array(state[name]) for name in ("axes", "offset", "metric"))
        return cls(axes, offset, metric, *(RbfLayer.from_arrays(*arrays) for arrays in state["kernels"]))


@jit
def project_features(embedder: DigitEmbedder, features: Floats) -> Floats:
    """Return the principal components of the HOG `features` (n, 588)."""
    components = multiply_matrices(features, embedder.axes)
    for row in range(len(components)):
        for axis in range(components.shape[1]):
            components[row, axis] -= embedder.offset[axis]
    return components


@jit
def embed_components(embedder: DigitEmbedder, components: Floats) -> Floats:
    """Return the embeddings for the result of `project_features`."""
    scores = _apply_rbf_layer(embedder.projection, multiply_matrices(components, embedder.metric))
    embeddings = np.empty((len(components), CLASS_COUNT + SHAPE_COMPONENT_COUNT), np.float32)
    tie_weights = np.empty(len(components), np.float32)
    tie_inputs, tie_count = np.empty((len(components), TIE_BREAKER_COMPONENT_COUNT), np.float32), 0
    for row in range(len(components)):
        for axis in range(embeddings.shape[1]):
            embeddings[row, axis] = (
                scores[row, axis] if axis < CLASS_COUNT else components[row, axis - CLASS_COUNT]
            )
        tie_weights[row] = compute_tie_weight(scores[row])
        if tie_weights[row] > 0:
            for axis in range(TIE_BREAKER_COMPONENT_COUNT):
                tie_inputs[tie_count, axis] = components[row, axis]
            tie_count += 1
    corrections, tie_index = _apply_rbf_layer(embedder.tie_breaker, tie_inputs[:tie_count]), 0
    for row in range(len(components)):
        if tie_weights[row] > 0:
            for digit in range(DIGIT_COUNT):
                embeddings[row, digit] += tie_weights[row] * corrections[tie_index, digit]
            tie_index += 1
    return embeddings


@jitable
def compute_tie_weight(scores: Floats) -> np.float32:
    """Return 1 if two digits tie for the best of `scores` (CLASS_COUNT,), falling to 0 at MAX_TIE_MARGIN."""
    best = second_best = np.float32(-np.inf)
    for digit in range(DIGIT_COUNT):
        best, second_best = max(best, scores[digit]), max(second_best, min(best, scores[digit]))
    margin = max(best, scores[NON_DIGIT_CLASS], scores[MULTIPLE_DIGITS_CLASS]) - second_best
    return np.float32(max(np.float32(1) - margin / MAX_TIE_MARGIN, np.float32(0)))


@jitable
def _apply_rbf_layer(layer: RbfLayer, inputs: Floats) -> Floats:
    """Return the layer's outputs (n, outputs) for `inputs` (n, d)."""
    landmark_columns, landmark_norms, gamma, weight_rows, offset = layer
    kernel, outputs = (
        multiply_matrices(inputs, landmark_columns),
        np.empty((len(inputs), len(offset)), np.float32),
    )
    for row in range(len(inputs)):
        norm = np.float32(0)
        for axis in range(inputs.shape[1]):
            norm += inputs[row, axis] * inputs[row, axis]
        for landmark in range(len(landmark_norms)):
            squared_distance = norm + landmark_norms[landmark] - np.float32(2) * kernel[row, landmark]
            kernel[row, landmark] = compute_exp(np.float32(-gamma) * squared_distance)
        for output in range(len(offset)):
            total = np.float32(0)
            for landmark in range(len(landmark_norms)):
                total += kernel[row, landmark] * weight_rows[output, landmark]
            outputs[row, output] = total - offset[output]
    return outputs
