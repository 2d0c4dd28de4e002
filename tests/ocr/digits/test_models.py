import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier

from nearkin import BadInput, read_digit
from nearkin.core.neighbors import find_nearest
from nearkin.ocr.digits.datasets import load_digits
from nearkin.ocr.digits.embedding import CLASS_COUNT, MAX_TIE_MARGIN, QUANTIZATION_STEP
from nearkin.ocr.digits.features import compute_classic_hog, compute_tuned_hog, map_chunks
from nearkin.ocr.digits.recognizer import DigitOptions


@pytest.fixture(scope="module")
def queries(recognizer):
    """Mirrored digits, which lie between the classes, where search and tie-breaking are hardest."""
    return np.ascontiguousarray(recognizer.reference_set.get_tiles(np.arange(60))[:, :, ::-1])


def apply_layer_with_sklearn(layer, inputs):
    landmarks, gamma, weights, offset = layer.to_arrays()
    return rbf_kernel(inputs, landmarks.astype(float), gamma) @ weights - offset


def test_embedding_matches_float64_reference(recognizer, queries):
    embedder = recognizer.tuned.embedder
    components = compute_tuned_hog(queries).astype(float) @ embedder.axes - embedder.offset
    scores = apply_layer_with_sklearn(embedder.projection, components @ embedder.metric)
    tie_weights = np.maximum(1 - (scores.max(1) - np.sort(scores[:, :10])[:, -2]) / MAX_TIE_MARGIN, 0)
    assert 0 < np.count_nonzero(tie_weights) < len(queries)
    scores[:, :10] += tie_weights[:, None] * apply_layer_with_sklearn(
        embedder.tie_breaker, components[:, :96]
    )
    np.testing.assert_allclose(
        embedder.embed_tiles(queries), np.hstack([scores, components[:, :CLASS_COUNT]]), atol=1e-4
    )


def test_tuned_neighbors_match_brute_force(recognizer, queries):
    tree = recognizer.tuned.tree
    codes = np.empty((tree.size + 1, tree.leaves.shape[1]))
    codes[tree.rows] = tree.leaves.transpose(0, 2, 1)
    ids, distances = find_nearest(
        codes[:-1] * QUANTIZATION_STEP, recognizer.tuned.embedder.embed_tiles(queries), 100
    )
    votes = recognizer.classify_tiles(queries, DigitOptions(100))
    np.testing.assert_allclose(votes.distances, distances, rtol=1e-5)
    assert (votes.ids == ids).mean() > 0.999  # two float32 summation orders can rank a near tie differently


def test_reference_tile_is_its_own_nearest_neighbor(recognizer):
    ids = [0, 59_999, len(recognizer.reference_set.labels) - 1]
    votes = recognizer.classify_tiles(np.array([recognizer.get_tile(example_id) for example_id in ids]))
    assert votes.ids[:, 0].tolist() == ids
    assert votes.distances[:, 0].max() < 3 * QUANTIZATION_STEP


def test_classic_model_matches_sklearn(recognizer, queries):
    features = map_chunks(compute_classic_hog, recognizer.reference_set.get_tiles(np.arange(60_000)))
    reference = KNeighborsClassifier(10).fit(features, recognizer.reference_set.labels[:60_000])
    distances, ids = reference.kneighbors(compute_classic_hog(queries))
    votes = recognizer.classify_tiles(queries, DigitOptions(model="classic"))
    assert votes.guesses.tolist() == reference.predict(compute_classic_hog(queries)).tolist()
    assert votes.ids.tolist() == ids.tolist()
    np.testing.assert_allclose(votes.distances, distances, rtol=1e-5)


def test_mnist_tile_bypasses_preprocessing(recognizer):
    nearest = read_digit(recognizer.get_tile(5), model="classic").neighbors[0]
    assert (nearest.id, nearest.distance, nearest.source) == (5, 0, "mnist")


def test_batched_and_single_tiles_give_identical_distances(recognizer, queries):
    single_distances = np.vstack([recognizer.classify_tiles(tile[None]).distances for tile in queries])
    batched_distances = recognizer.classify_tiles(np.tile(queries, (3, 1, 1))).distances
    assert np.array_equal(batched_distances, np.tile(single_distances, (3, 1)))


def test_mnist_test_error(recognizer, data):
    test_set = load_digits(data / "mnist", "test")
    error_count = (recognizer.classify_tiles(test_set.tiles).guesses != test_set.labels).sum()
    assert error_count <= 38  # 37, plus one for another CPU's rounding


@pytest.mark.parametrize(
    ("parameter", "value"),
    [("k", 0), ("k", 101), ("k", 2.5), ("k", "3"), ("k", True), ("model", "Tuned"), ("model", None)],
)
def test_invalid_option_names_its_parameter(sample, parameter, value):
    with pytest.raises(BadInput) as raised:
        read_digit(sample("digit"), **{parameter: value})
    assert (raised.value.code, raised.value.fields) == ("invalid_parameter", {"parameter": parameter})


def test_k_can_be_numpy_integer(sample):
    assert len(read_digit(sample("digit"), k=np.uint8(3)).neighbors) == 3
