"""Selection of representative samples by locally linear reconstruction (LLR).

After Zhang et al., "Active Learning Based on Locally Linear Reconstruction", TPAMI 2011.
"""

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.core.kernel import squared_distances

MAX_BLOCK_ENTRIES = 2**15  # matrix entries updated at a time, so that temporaries stay in the CPU cache


def compute_reconstruction_weights(samples: Floats, neighbors: int = 5) -> Floats:
    """Return W (n, n): row i has the sum-to-one weights that best reconstruct sample i from its nearest neighbors.

    `samples` is (n, d) with n >= 2, and `neighbors` is the number of neighbors.
    """
    sample_count = len(samples)
    neighbor_count = min(neighbors, sample_count - 1)
    distances = squared_distances(samples, samples)
    np.fill_diagonal(distances, np.inf)
    neighbor_indices = np.argsort(distances, axis=1, kind="stable")[:, :neighbor_count]
    offsets = samples[neighbor_indices] - samples[:, None]
    gram = offsets @ offsets.mT
    # Duplicates make the Gram matrix singular, and zero if every neighbor is a duplicate.
    trace = np.trace(gram, axis1=1, axis2=2)
    gram += np.where(trace > 0, 1e-3 * trace, 1)[:, None, None] * np.eye(neighbor_count)
    local_weights = np.linalg.solve(gram, np.ones((sample_count, neighbor_count, 1)))[..., 0]
    weights = np.zeros((sample_count, sample_count))
    np.put_along_axis(weights, neighbor_indices, local_weights / local_weights.sum(1, keepdims=True), axis=1)
    return weights


def select_representatives(
    samples: Floats, count: int, *, neighbors: int = 5, mu: float = 0.1, epsilon: float = 1e-5
) -> Ints:
    """Return the indices (min(count, n),) of the rows of `samples` (n, d) that best reconstruct all rows.

    With M = (I - W)'(I - W) and L the 0/1 diagonal of the selected rows, the centered samples X are reconstructed
    as Q = (mu (M + epsilon I) + L)^-1 L X. Each step greedily selects the row that lowers |X - Q|^2 most, so the
    result for a smaller `count` is a prefix. Time is O(n^3) plus O(n^2) per row, and memory is O(n^2).
    """
    sample_count = len(samples)
    if sample_count < 2 or count < 1:
        return np.arange(min(sample_count, max(count, 0)))
    centered = samples - samples.mean(axis=0, dtype=np.float64)
    inverse = _invert_penalty(compute_reconstruction_weights(centered, neighbors), mu, epsilon)
    residual_gram = centered @ centered.T
    error_changes = _compute_error_changes(inverse, residual_gram, slice(0, sample_count))
    block_rows = max(MAX_BLOCK_ENTRIES // sample_count, 1)
    selected: list[int] = []
    for _ in range(min(count, sample_count)):
        error_changes[selected] = np.inf
        index = int(np.argmin(error_changes))
        selected.append(index)
        # Sherman-Morrison updates of H (`inverse`) and G (`residual_gram`), from their rows h and g.
        h, g = inverse[index].copy(), residual_gram[index].copy()
        u = h / (1 + h[index])
        g -= g[index] / 2 * u  # folds the term G_ii u u' into the two that follow
        left, right = np.stack([u, g], axis=1), np.stack([g, u])
        for start in range(0, sample_count, block_rows):
            rows = slice(start, start + block_rows)
            residual_gram[rows] -= left[rows] @ right
            inverse[rows] -= u[rows, None] * h
            error_changes[rows] = _compute_error_changes(inverse, residual_gram, rows)
    return np.array(selected)


def _invert_penalty(weights: Floats, mu: float, epsilon: float) -> Floats:
    """Return H = (mu (M + epsilon I))^-1. M is singular along each cluster's constant vector, hence `epsilon`."""
    diagonal = np.diag_indices_from(weights)
    weights[diagonal] -= 1
    penalty = weights.T @ weights
    penalty[diagonal] += epsilon
    inverse = np.linalg.inv(penalty)
    inverse += inverse.T  # the updates read rows in place of columns, so H must be exactly symmetric
    inverse /= 2 * mu
    return inverse


def _compute_error_changes(inverse: Floats, residual_gram: Floats, rows: slice) -> Floats:
    """Return the change in |X - Q|^2 from selecting each of `rows`, given H and G = (X - Q)(X - Q)'."""
    h, g = inverse[rows], residual_gram[rows]
    pivots = 1 + inverse.diagonal()[rows]
    changes: Floats = (
        np.vecdot(h, h) * residual_gram.diagonal()[rows] / pivots**2 - 2 * np.vecdot(h, g) / pivots
    )
    return changes
