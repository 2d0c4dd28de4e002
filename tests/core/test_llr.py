import numpy as np
import pytest

from nearkin.core import llr
from nearkin.core.llr import compute_reconstruction_weights, select_representatives


def select_by_brute_force(samples, count, mu=0.1, epsilon=1e-5):
    """Select greedily, solving the full reconstruction for every candidate."""
    centered = samples - samples.mean(axis=0)
    identity = np.eye(len(samples))
    residual = identity - compute_reconstruction_weights(centered)
    penalty = mu * (residual.T @ residual + epsilon * identity)

    def compute_error(rows):
        selection = np.diag(identity[rows].sum(axis=0))
        return np.sum((centered - np.linalg.solve(penalty + selection, selection @ centered)) ** 2)

    selected = []
    for _ in range(count):
        selected.append(
            min(set(range(len(samples))) - set(selected), key=lambda row: compute_error([*selected, row]))
        )
    return selected


@pytest.mark.parametrize(("seed", "size", "dimensions"), [(0, 12, 20), (1, 25, 8), (2, 30, 50), (3, 20, 3)])
def test_greedy_selection_equals_brute_force(seed, size, dimensions):
    samples = np.random.default_rng(seed).normal(size=(size, dimensions))
    assert select_representatives(samples, 10).tolist() == select_by_brute_force(samples, 10)


def test_blocked_update_equals_brute_force():
    samples = np.random.default_rng(4).normal(size=(190, 10))
    assert len(samples) ** 2 > llr.MAX_BLOCK_ENTRIES
    assert select_representatives(samples, 3).tolist() == select_by_brute_force(samples, 3)


def test_weights_reconstruct_point_inside_neighbor_hull():
    samples = np.array([[0.25, 0.25], [0, 0], [1, 0], [0, 1], [9, 9]])
    weights = compute_reconstruction_weights(samples, neighbors=3)
    np.testing.assert_allclose(weights[0], [0, 0.5, 0.25, 0.25, 0], atol=2e-3)
    np.testing.assert_allclose(weights.sum(axis=1), 1)


def test_selection_covers_every_cluster_first():
    rng = np.random.default_rng(5)
    samples = np.repeat(rng.normal(size=(6, 20)) * 20, 10, axis=0) + rng.normal(size=(60, 20))
    assert set(select_representatives(samples, 6) // 10) == set(range(6))


@pytest.mark.parametrize("copies", [2, 8])
def test_duplicate_samples_give_distinct_indices(copies):
    samples = np.repeat(np.random.default_rng(6).normal(size=(8, 10)), copies, axis=0)
    assert sorted(select_representatives(samples, 100)) == list(range(len(samples)))
    assert len(set(select_representatives(samples, 4) // copies)) == 4


@pytest.mark.parametrize("size", [0, 1, 2, 7])
def test_selection_handles_tiny_constant_sets(size):
    assert len(set(select_representatives(np.ones((size, 3)), 3))) == min(size, 3)


def test_shorter_selection_is_prefix_of_longer():
    samples = np.random.default_rng(7).normal(size=(40, 6)).astype(np.float32)
    assert select_representatives(samples, 20)[:7].tolist() == select_representatives(samples, 7).tolist()
