import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nearkin.core.jit import as_readonly_array, jit
from nearkin.core.linalg import MIN_EXPONENT, compute_exp, multiply_matrices


@given(seed=st.integers(0, 999), depth=st.integers(1, 40), column_count=st.integers(0, 100))
def test_matrix_product_matches_numpy_and_is_independent_of_other_rows(seed, depth, column_count):
    rng = np.random.default_rng(seed)
    left, right = rng.random((7, depth), np.float32), as_readonly_array(rng.random((depth, column_count)))
    product = multiply_matrices(left, right)
    np.testing.assert_allclose(product, left @ right, rtol=1e-5)
    assert np.array_equal(product, np.vstack([multiply_matrices(row[None], right) for row in left]))


def test_exp_matches_numpy():
    exponents, compiled_exp = np.linspace(MIN_EXPONENT, 0, 2000, dtype=np.float32), jit(compute_exp)
    np.testing.assert_allclose(
        [compiled_exp(exponent) for exponent in exponents], np.exp(exponents), rtol=5e-6
    )
