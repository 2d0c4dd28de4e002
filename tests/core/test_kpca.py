import numpy as np
import pytest
import scipy.linalg
from sklearn.decomposition import KernelPCA
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

from nearkin.core.kpca import estimate_gamma, fit_kpca

SAMPLES, QUERIES = np.split(np.random.default_rng(0).normal(size=(70, 12)), [60])


def test_full_rank_kpca_matches_sklearn():
    expected = KernelPCA(20, kernel="rbf", gamma=0.05).fit(SAMPLES).transform(QUERIES)
    np.testing.assert_allclose(fit_kpca(SAMPLES, SAMPLES, 0.05, 20).transform(QUERIES), expected, atol=1e-8)


def test_nystrom_kpca_solves_generalized_eigenproblem():
    representatives = SAMPLES[:15]
    kernel = rbf_kernel(SAMPLES, representatives, gamma=0.05)
    centered = kernel - kernel.mean(axis=0)
    vectors = scipy.linalg.eigh(centered.T @ centered, rbf_kernel(representatives, gamma=0.05))[1][:, ::-1]
    projected = fit_kpca(SAMPLES, representatives, 0.05, 8).transform(SAMPLES)
    np.testing.assert_allclose(np.abs(projected), np.abs(centered @ vectors[:, :8]), atol=1e-8)


def test_duplicate_representatives_do_not_change_projection():
    unique = fit_kpca(SAMPLES, SAMPLES[:10], 0.05)
    duplicated = fit_kpca(SAMPLES, np.tile(SAMPLES[:10], (2, 1)), 0.05)
    np.testing.assert_allclose(duplicated.transform(QUERIES), unique.transform(QUERIES), atol=1e-8)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_axis_count_is_limited_by_sample_rank(size):
    assert fit_kpca(SAMPLES[:size], SAMPLES[:size], 0.05, 40).transform(QUERIES).shape == (10, size - 1)


def test_gamma_is_inverse_of_mean_squared_distance():
    assert estimate_gamma(SAMPLES, 2) == pytest.approx(
        0.5 / euclidean_distances(SAMPLES, squared=True).mean()
    )
    assert estimate_gamma(np.ones((3, 2))) == 1
