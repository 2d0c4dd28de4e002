"""Dense float32 arithmetic for kernels. Unlike in BLAS, a row's rounding does not depend on the other rows."""

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.core.jit import jit, jitable

MIN_EXPONENT = -60.0  # keeps results, and their products with weights, clear of slow subnormal numbers


@jit
def multiply_matrices(left: Floats, right: Floats) -> Floats:
    """Return `left` (n, d) @ `right` (d, m). Four rows of `right` at a time stay in the L1 cache for all of `left`."""
    depth, column_count = right.shape
    product = np.zeros((len(left), column_count), np.float32)
    for start in range(0, depth, 4):
        # A last, partial block repeats the final row with a weight of zero.
        second, third, fourth = (
            min(start + 1, depth - 1),
            min(start + 2, depth - 1),
            min(start + 3, depth - 1),
        )
        for row in range(len(left)):
            a = left[row, start]
            b = left[row, second] if second > start else np.float32(0)
            c = left[row, third] if third > second else np.float32(0)
            d = left[row, fourth] if fourth > third else np.float32(0)
            for column in range(column_count):
                product[row, column] += (
                    a * right[start, column]
                    + b * right[second, column]
                    + c * right[third, column]
                    + d * right[fourth, column]
                )
    return product


@jitable
def compute_exp(exponent: np.float32) -> np.float32:
    """Return exp(`exponent`) for an exponent of at most 0. Unlike libm's function, this one vectorizes."""
    exponent = max(exponent, np.float32(MIN_EXPONENT))
    power_of_two = np.rint(exponent * np.float32(1 / np.log(2)))
    x = exponent - power_of_two * np.float32(np.log(2))
    series = np.float32(1 / 24) + x * (
        np.float32(1 / 120) + x * np.float32(1 / 720)
    )  # Taylor's, for |x| < 0.35
    series = np.float32(1) + x * (
        np.float32(1) + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * series))
    )
    return np.float32(series * np.int32((np.int32(power_of_two) + 127) << 23).view(np.float32))
