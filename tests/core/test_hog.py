import numpy as np
import pytest

from nearkin.core.hog import build_gaussian_pooling, pool_orientations


@pytest.mark.parametrize(("bins", "signed"), [(9, False), (12, True)])
def test_pool_orientations_matches_numpy_reference(bins, signed):
    gx, gy = np.random.default_rng(0).normal(size=(2, 3, 10, 8))
    rows, columns = build_gaussian_pooling(10, 4, 1.5), build_gaussian_pooling(8, 3, 1.5)
    positions = np.arctan2(gy, gx) / (np.pi * (1 + signed)) * bins - 0.5
    bin_distances = np.abs((positions[..., None] - np.arange(bins) + bins / 2) % bins - bins / 2)
    planes = np.hypot(gx, gy)[..., None] * np.maximum(1 - bin_distances, 0)
    expected = np.einsum("ry,nyxb,cx->nrcb", rows, planes, columns)
    np.testing.assert_allclose(
        pool_orientations(gx, gy, rows, columns, bins=bins, signed=signed), expected, atol=1e-3
    )
