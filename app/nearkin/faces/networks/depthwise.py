"""The fused JIT kernel for everything between two matrix products of an SFace block."""

import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.core.jit import jit, jitable

F32 = np.float32
# Without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits. 2 * 127 * 127 fits; 2 * 255 * 127 would not.
MAX_CODE = 127
# LLVM vectorizes min and max reductions over integers, but not over floats.
FIXED_POINT_SCALE = 2.0**14


def copy_cache_aligned(values: Floats) -> Floats:
    """Copy `values` to a cache-aligned float32 array. A load that spans two cache lines is twice as slow."""
    copy = _allocate_cache_aligned(values.size).reshape(values.shape)
    copy[:] = values
    return copy


@jit
def run_depthwise_block(
    products: Floats,
    ranges: Floats,
    pointwise: Floats,
    taps: Floats,
    stride: int,
    codes: Pixels,
    output_ranges: Floats,
) -> None:
    """Finish a 1 x 1 convolution, apply a 3 x 3 depthwise one, and quantize each pixel for the next 1 x 1.

    In: `products` (n, n, c) are codes times weights, and `ranges` (n, n, 2) each pixel's step and minimum.
    `pointwise` (3, c) holds the column sums of those weights, their bias and their PReLU slope. `taps` (11, c)
    holds the nine depthwise weights, their bias and their slope.
    Out: `codes` (m, m, c) from 0 to MAX_CODE and their ranges `output_ranges` (m, m, 2), with m = n / stride.
    """
    size, _, channels = products.shape
    # A ring buffer of the last three input rows, zero-padded.
    rows = _allocate_cache_aligned(3 * (size + 2) * channels).reshape(3, size + 2, channels)
    fixed_point = _allocate_cache_aligned(len(codes) * channels).view(np.int32).reshape(len(codes), channels)
    next_row = 0
    for y in range(len(codes)):
        top = y * stride
        while next_row <= top + 1:
            if next_row < size:
                _dequantize_and_activate_row(
                    products[next_row], ranges[next_row], pointwise, rows[(next_row + 1) % 3]
                )
            else:
                rows[(next_row + 1) % 3].fill(0)
            next_row += 1
        _convolve_row(rows[top % 3], rows[(top + 1) % 3], rows[(top + 2) % 3], taps, stride, fixed_point)
        _quantize_row(fixed_point, codes[y], output_ranges[y])


@jitable
def _allocate_cache_aligned(size: int) -> Floats:
    buffer = np.zeros(size + 16, F32)
    start = (16 - np.int64(buffer.ctypes.data) // 4 % 16) % 16
    return buffer[start : start + size]


@jitable
def _dequantize_and_activate_row(products: Floats, ranges: Floats, pointwise: Floats, row: Floats) -> None:
    for x in range(len(products)):
        step, low = ranges[x, 0], ranges[x, 1]
        for c in range(products.shape[1]):
            value = products[x, c] * step + pointwise[0, c] * low + pointwise[1, c]
            row[x + 1, c] = value * (F32(1) if value > 0 else pointwise[2, c])


@jitable
def _convolve_row(
    above: Floats, center: Floats, below: Floats, taps: Floats, stride: int, fixed_point: Ints
) -> None:
    for x in range(len(fixed_point)):
        # Unsigned indices skip numba's wraparound check.
        left, middle, right = np.uint64(x * stride), np.uint64(x * stride + 1), np.uint64(x * stride + 2)
        for c in range(fixed_point.shape[1]):
            value = taps[9, c]
            value += (
                above[left, c] * taps[0, c] + above[middle, c] * taps[1, c] + above[right, c] * taps[2, c]
            )
            value += (
                center[left, c] * taps[3, c] + center[middle, c] * taps[4, c] + center[right, c] * taps[5, c]
            )
            value += (
                below[left, c] * taps[6, c] + below[middle, c] * taps[7, c] + below[right, c] * taps[8, c]
            )
            fixed_point[x, c] = np.int32(
                value * (F32(1) if value > 0 else taps[10, c]) * F32(FIXED_POINT_SCALE)
            )


@jitable
def _quantize_row(fixed_point: Ints, codes: Pixels, output_ranges: Floats) -> None:
    for x in range(len(fixed_point)):
        minimum = maximum = fixed_point[x, 0]
        for c in range(fixed_point.shape[1]):
            minimum, maximum = min(minimum, fixed_point[x, c]), max(maximum, fixed_point[x, c])
        output_ranges[x, 0], output_ranges[x, 1] = (
            F32(max(maximum - minimum, 1)) / F32(MAX_CODE * FIXED_POINT_SCALE),
            F32(minimum) / F32(FIXED_POINT_SCALE),
        )
    for x in range(len(fixed_point)):
        scale = F32(1 / FIXED_POINT_SCALE) / output_ranges[x, 0]
        shift = F32(0.5) - output_ranges[x, 1] / output_ranges[x, 0]
        for c in range(fixed_point.shape[1]):
            codes[x, c] = np.int32(F32(fixed_point[x, c]) * scale + shift)
