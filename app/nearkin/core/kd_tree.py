"""A k-d tree over 8-bit points, for exact nearest neighbors. Ties go to the lower index."""

from typing import Any, NamedTuple, Self

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.core.jit import as_readonly_array, as_writable_array, jit
from nearkin.core.neighbors import insert_neighbor, validate_queries

LEAF_SIZE = 64
AXIS_BLOCK_SIZE = (
    6  # axes between a leaf's early-exit checks; their steps and query values fit in 16 registers
)
BOUNDED_AXIS_COUNT = 24  # bounding boxes cover only the leading axes
ROUNDING_FACTOR = np.float32(1.0001)  # covers the difference in rounding between a box's bound and a distance


class QuantizedKDTree(NamedTuple):
    """A binary tree of bounding boxes. The field names are keys in model files.

    Points are int8 multiples of `steps` (d,), since search time is mostly memory latency. `leaves`
    (l, d, LEAF_SIZE) holds them as columns, and `rows` (l, LEAF_SIZE) holds their indices, or `size` in an empty
    slot. `boxes` (nodes, 2, BOUNDED_AXIS_COUNT) holds each node's lower and upper corner. `links` (nodes, 2) holds
    a node's children, or -1 and the index of its leaf.
    """

    steps: Floats
    leaves: Ints
    rows: Ints
    boxes: Ints
    links: Ints
    size: int

    @classmethod
    def build(cls, points: Floats, steps: Floats) -> Self:
        """Quantize `points` (n, d), whose axes of greatest variance should come first, and index them.

        Each node is split at the mean of its axis of greatest variance, which tends to fall between clusters.
        """
        point_count, dimension = points.shape
        if dimension % AXIS_BLOCK_SIZE or dimension < BOUNDED_AXIS_COUNT:
            raise ValueError(
                f"dimension must be a multiple of {AXIS_BLOCK_SIZE} and at least {BOUNDED_AXIS_COUNT}, got {dimension}."
            )
        codes, leaf_count = quantize_int8(points, steps), -(-point_count // LEAF_SIZE)
        leaves = np.zeros((leaf_count, dimension, LEAF_SIZE), np.int8)
        rows = np.full((leaf_count, LEAF_SIZE), point_count)
        boxes, links, next_leaf = [], [], 0
        nodes = [np.arange(point_count)]
        for indices in nodes:  # breadth first: each split appends two nodes
            node_codes = codes[indices, :BOUNDED_AXIS_COUNT]
            boxes.append((node_codes.min(0), node_codes.max(0)))
            if len(indices) <= LEAF_SIZE:
                leaves[next_leaf, :, : len(indices)], rows[next_leaf, : len(indices)] = (
                    codes[indices].T,
                    indices,
                )
                links.append((-1, next_leaf))
                next_leaf += 1
                continue
            values = node_codes[:, (node_codes.std(0) * steps[:BOUNDED_AXIS_COUNT]).argmax()]
            count_below_mean = np.clip((values < values.mean()).mean(), 0.05, 0.95) * len(indices)
            left_leaf_count = min(
                max(round(count_below_mean / LEAF_SIZE), 1), (len(indices) - 1) // LEAF_SIZE
            )
            links.append((len(nodes), len(nodes) + 1))
            nodes.extend(np.split(indices[values.argsort(kind="stable")], [LEAF_SIZE * left_leaf_count]))
        return cls.from_state_dict(
            dict(zip(cls._fields, (steps, leaves, rows, boxes, links, point_count), strict=True))
        )

    @classmethod
    def from_state_dict(cls, state: dict[str, Any]) -> Self:
        dtypes = {
            "steps": np.float32,
            "leaves": np.int8,
            "rows": np.int32,
            "boxes": np.int8,
            "links": np.int32,
        }
        return cls(
            **{name: as_readonly_array(state[name], dtype) for name, dtype in dtypes.items()},
            size=state["size"],
        )

    def to_state_dict(self) -> dict[str, Any]:
        return self._asdict()

    def query_nearest(self, queries: Floats, k: int) -> tuple[Ints, Floats]:
        """Return what `find_nearest` returns for the quantized points."""
        return self._search(queries, k, k, 0.0)

    def query_with_margin(self, queries: Floats, k: int, margin: float) -> tuple[Ints, Ints]:
        """Return the query and point indices of all pairs within `margin` of the query's kth distance, by query."""
        k = min(k, self.size)
        capacity, pending_queries, pairs = 4 * k, np.arange(len(queries)), []
        while len(pending_queries):
            indices, distances = self._search(queries[pending_queries], k, capacity, margin)
            is_within = distances <= distances[:, k - 1, None] + margin
            has_overflowed = is_within[:, -1] & (capacity < self.size)
            result_rows, ranks = (is_within & ~has_overflowed[:, None]).nonzero()
            pairs.append((pending_queries[result_rows], indices[result_rows, ranks]))
            capacity, pending_queries = 4 * capacity, pending_queries[has_overflowed]
        query_indices, point_indices = np.hstack(pairs)
        order = query_indices.argsort(kind="stable")
        return query_indices[order], point_indices[order]

    def _search(self, queries: Floats, k: int, capacity: int, margin: float) -> tuple[Ints, Floats]:
        validate_queries(queries, len(self.steps), k)
        indices, squared = search_tree(
            self, as_writable_array(queries, np.float32), k, capacity, float(margin)
        )
        return indices, np.sqrt(squared, out=squared)


def quantize_int8(points: Floats, steps: Floats | float) -> Ints:
    """Round `points` to the nearest int8 multiples of `steps`."""
    return np.asarray(np.rint(points / steps).clip(-127, 127), np.int8)


@jit
def search_tree(
    tree: QuantizedKDTree, queries: Floats, k: int, capacity: int, margin: float
) -> tuple[Ints, Floats]:
    """Return the indices and squared distances (q, min(capacity, size)) of the points nearest to `queries` (q, d).

    The search is depth first. It prunes whatever is more than `margin` beyond the kth nearest point so far.
    """
    steps, leaves, rows, boxes, links, size = tree
    k, capacity = min(k, size), min(capacity, size)
    indices = np.zeros((len(queries), capacity), np.int64)
    squared_distances = np.empty((len(queries), capacity), np.float32)
    node_stack, bound_stack = np.empty(len(links) + 1, np.int64), np.empty(len(links) + 1, np.float32)
    leaf_distances = np.empty(LEAF_SIZE, np.float32)
    for query in range(len(queries)):
        for rank in range(capacity):
            squared_distances[query, rank] = np.inf
        cutoff = np.float32(np.inf)
        node_stack[0], bound_stack[0], depth = 0, 0, 1
        while depth:
            depth -= 1
            node = node_stack[depth]
            if bound_stack[depth] > cutoff:
                continue
            if links[node, 0] >= 0:
                for side in range(2):
                    child, bound = links[node, side], np.float32(0)
                    for axis in range(BOUNDED_AXIS_COUNT):
                        below = np.float32(boxes[child, 0, axis]) * steps[axis] - queries[query, axis]
                        above = queries[query, axis] - np.float32(boxes[child, 1, axis]) * steps[axis]
                        gap = max(below, above)
                        bound += gap * gap if gap > 0 else np.float32(0)
                    node_stack[depth + side], bound_stack[depth + side] = child, bound
                if bound_stack[depth] < bound_stack[depth + 1]:  # visit the nearer child first
                    node_stack[depth], node_stack[depth + 1] = node_stack[depth + 1], node_stack[depth]
                    bound_stack[depth], bound_stack[depth + 1] = bound_stack[depth + 1], bound_stack[depth]
                depth += 2
                continue
            leaf, candidate_count = links[node, 1], np.int32(0)
            for slot in range(LEAF_SIZE):
                leaf_distances[slot] = 0
            for block in range(len(steps) // AXIS_BLOCK_SIZE):
                candidate_count = np.int32(0)
                for slot in range(LEAF_SIZE):
                    total = leaf_distances[slot]
                    for offset in range(AXIS_BLOCK_SIZE):
                        row = np.uint64(block * AXIS_BLOCK_SIZE + offset)
                        difference = np.float32(leaves[leaf, row, slot]) * steps[row] - queries[query, row]
                        total += difference * difference
                    leaf_distances[slot] = total
                    candidate_count = np.int32(candidate_count + np.int32(total <= cutoff))
                if not candidate_count:
                    break
            for slot in range(LEAF_SIZE if candidate_count else 0):
                if leaf_distances[slot] <= cutoff and rows[leaf, slot] < size:
                    insert_neighbor(
                        indices, squared_distances, query, int(rows[leaf, slot]), leaf_distances[slot]
                    )
                    radius = np.sqrt(squared_distances[query, k - 1]) + np.float32(margin)
                    cutoff = min(squared_distances[query, -1], radius * radius) * ROUNDING_FACTOR
    return indices, squared_distances
