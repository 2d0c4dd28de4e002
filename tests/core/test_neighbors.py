import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.core.kd_tree import QuantizedKDTree
from nearkin.core.neighbors import find_nearest

SEARCHES = {
    "scan": find_nearest,
    "tree": lambda points, queries, k: QuantizedKDTree.build(points, np.ones(24)).query_nearest(queries, k),
}


def search_with_numpy(points, queries, k):
    distances = np.linalg.norm(points.astype(float) - queries.astype(float)[:, None], axis=2)
    order = distances.argsort(axis=1, kind="stable")[:, :k]
    return order, np.take_along_axis(distances, order, 1)


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
@given(
    seed=st.integers(0, 999),
    point_count=st.integers(1, 700),
    query_count=st.sampled_from([1, 20]),
    k=st.sampled_from([1, 10, 100]),
    max_value=st.sampled_from([2, 127]),  # 2 makes most distances tie
)
def test_search_matches_numpy_reference(search, seed, point_count, query_count, k, max_value):
    rng = np.random.default_rng(seed)
    points, queries = (
        rng.integers(-max_value, max_value, (count, 24), np.int8) for count in (point_count, query_count)
    )
    indices, distances = search(points, queries, k)
    expected_indices, expected_distances = search_with_numpy(points, queries, k)
    assert indices.tolist() == expected_indices.tolist()
    np.testing.assert_allclose(distances, expected_distances, rtol=1e-6)


@given(seed=st.integers(0, 999), point_count=st.integers(1, 700), margin=st.sampled_from([0, 0.3, 9]))
def test_query_with_margin_returns_every_point_within_margin(seed, point_count, margin):
    rng = np.random.default_rng(seed)
    points, queries = (rng.integers(-2, 2, (count, 36)) for count in (point_count, 5))
    order, distances = search_with_numpy(points, queries, point_count)
    query_indices, ranks = (distances <= distances[:, :3].max(1, keepdims=True) + margin).nonzero()
    pairs = QuantizedKDTree.build(points, np.ones(36)).query_with_margin(queries, 3, margin)
    assert [indices.tolist() for indices in pairs] == [
        query_indices.tolist(),
        order[query_indices, ranks].tolist(),
    ]


def test_cancellation_error_in_matrix_product_drops_no_neighbor():
    points = (100 + np.random.default_rng(0).normal(0, 0.01, (500, 40))).astype(np.float32)
    assert (
        find_nearest(points, points[:20], 5)[0].tolist()
        == search_with_numpy(points, points[:20], 5)[0].tolist()
    )


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
def test_query_of_wrong_dimension_raises(search):
    with pytest.raises(ValueError, match="shape"):
        search(np.zeros((5, 24), np.int8), np.zeros((1, 4)), 1)
