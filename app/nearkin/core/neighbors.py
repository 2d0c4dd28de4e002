"""Exact nearest neighbors by brute force, with float32 Euclidean distances. Ties go to the lower index."""

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.core.jit import as_readonly_array, jit, jitable

MIN_PRODUCT_QUERY_COUNT = 8  # with fewer queries, a matrix product saves less than its extra pass costs
MAX_PRODUCT_ENTRIES = 2**23  # bounds the memory of one product of queries and points


def find_nearest(points: Floats, queries: Floats, k: int) -> tuple[Ints, Floats]:
    """Return the indices and distances, both (q, min(k, n)), of the `points` (n, d) nearest to `queries` (q, d)."""
    points, queries = as_readonly_array(points), as_readonly_array(queries)
    validate_queries(queries, points.shape[1], k)
    shape = len(queries), min(k, len(points))
    indices, squared_distances = np.zeros(shape, np.int64), np.full(shape, np.inf, np.float32)
    if not indices.size:
        return indices, squared_distances
    if len(queries) < MIN_PRODUCT_QUERY_COUNT:
        _scan_points(points, queries, np.empty((len(queries), 0), np.float32), indices, squared_distances)
        return indices, np.sqrt(squared_distances)
    # A product gives distances fast but with cancellation error, so it serves only as a lower bound.
    shrink_factor = np.float32(1 - 2 * (points.shape[1] + 4) * np.finfo(np.float32).eps)
    point_norms = np.vecdot(points, points) * shrink_factor
    batch_size = max(MAX_PRODUCT_ENTRIES // len(points), 1)
    for start in range(0, len(queries), batch_size):
        batch = slice(start, start + batch_size)
        lower_bounds = (-2 * queries[batch]) @ points.T
        lower_bounds += point_norms
        lower_bounds += np.vecdot(queries[batch], queries[batch])[:, None] * shrink_factor
        _scan_points(points, queries[batch], lower_bounds, indices[batch], squared_distances[batch])
    return indices, np.sqrt(squared_distances)


def validate_queries(queries: Floats, dimension: int, k: int) -> None:
    """Raise ValueError unless `queries` is (q, dimension) and `k` is positive. Kernels check no bounds."""
    if k < 1 or queries.shape[1:] != (dimension,):
        raise ValueError(
            f"Expected k >= 1 and queries of shape (q, {dimension}), got {k} and {queries.shape}."
        )


@jitable
def compute_squared_distance(points: Floats | Ints, row: int, queries: Floats, query: int) -> np.float32:
    """Return the squared distance from `points[row]` to the leading columns of `queries[query]`."""
    total = np.float32(0)
    for axis in range(points.shape[1]):
        difference = np.float32(points[row, axis]) - queries[query, axis]
        total += difference * difference
    return total


@jitable
def insert_neighbor(
    indices: Ints, squared_distances: Floats, query: int, index: int, squared_distance: np.float32
) -> None:
    """Insert a point into row `query` of the sorted results (q, k), unless all k of them are nearer."""
    rank = capacity = indices.shape[1]
    while rank and (
        squared_distance < squared_distances[query, rank - 1]
        or (squared_distance == squared_distances[query, rank - 1] and index < indices[query, rank - 1])
    ):
        if rank < capacity:
            indices[query, rank] = indices[query, rank - 1]
            squared_distances[query, rank] = squared_distances[query, rank - 1]
        rank -= 1
    if rank < capacity:
        indices[query, rank], squared_distances[query, rank] = index, squared_distance


@jit
def _scan_points(
    points: Floats, queries: Floats, lower_bounds: Floats, indices: Ints, squared_distances: Floats
) -> None:
    """Fill the results (q, k), skipping each point that `lower_bounds`, (q, n) or (q, 0), rules out."""
    for query in range(len(queries)):
        cutoff = np.float32(np.inf)
        for row in range(len(points)):
            if lower_bounds.shape[1] and lower_bounds[query, row] > cutoff:
                continue
            squared_distance = compute_squared_distance(points, row, queries, query)
            if squared_distance < cutoff:
                insert_neighbor(indices, squared_distances, query, row, squared_distance)
                cutoff = squared_distances[query, -1]
