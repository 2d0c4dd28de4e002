"""Histograms of oriented gradients (HOG), shared by digit and face features."""

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.core.jit import as_readonly_array, as_writable_array, jit, jitable
from nearkin.core.linalg import multiply_matrices


def build_gaussian_pooling(size: int, cell_count: int, sigma: float) -> Floats:
    """Return the weights (cell_count, size) of evenly spaced Gaussian cells along one axis. `sigma` is in pixels."""
    centers = (np.arange(cell_count) + 0.5) * size / cell_count - 0.5
    return as_readonly_array(np.exp(-0.5 * ((np.arange(size) - centers[:, None]) / sigma) ** 2))


def pool_orientations(
    gx: Floats, gy: Floats, row_weights: Floats, column_weights: Floats, *, bins: int, signed: bool
) -> Floats:
    """Pool gradients (n, h, w) into float32 histograms (n, rows, columns, bins).

    Each gradient's magnitude is split between the two nearest of `bins` orientation planes, which span 360 degrees
    if `signed` and 180 if not. Bin i is centered at i + 0.5 bin widths. Each plane P is then pooled as
    `row_weights @ P @ column_weights.T`, with `row_weights` (rows, h) and `column_weights` (columns, w).
    """
    if gx.shape != gy.shape or gx.shape[1:] != (row_weights.shape[1], column_weights.shape[1]):
        raise ValueError(f"Gradient shapes {gx.shape} and {gy.shape} do not match the pooling weights.")
    gradients = as_writable_array(gx, np.float32), as_writable_array(gy, np.float32)
    weights = as_readonly_array(row_weights), as_readonly_array(column_weights)
    histograms = compute_histograms(*gradients, *weights, bins, 1.0 if signed else 0.5)
    return histograms.reshape(len(gx), len(row_weights), len(column_weights), bins)


@jit
def compute_histograms(
    gx: Floats, gy: Floats, row_weights: Floats, column_weights: Floats, bin_count: int, period_turns: float
) -> Floats:
    """Compute `pool_orientations` as (n, rows * columns * bins). The bins span `period_turns` full turns."""
    image_count, height, width = gx.shape
    row_count, column_count = len(row_weights), len(column_weights)
    histograms = np.empty((image_count, row_count * column_count * bin_count), np.float32)
    bins_per_turn = np.float32(bin_count / period_turns)
    by_column = np.empty((width, row_count * bin_count), np.float32)
    magnitudes, positions = np.empty(height * width, np.float32), np.empty(height * width, np.float32)
    plane_offsets = np.empty(int(bins_per_turn) + 2, np.uint64)  # unsigned indices need no wraparound check
    for position in range(len(plane_offsets)):
        plane_offsets[position] = (position - 1) % bin_count * width
    for image in range(image_count):
        flat_gx, flat_gy = gx[image].ravel(), gy[image].ravel()
        for pixel in range(height * width):
            magnitude = np.sqrt(flat_gx[pixel] * flat_gx[pixel] + flat_gy[pixel] * flat_gy[pixel])
            position_in_bins = _compute_angle_turns(
                flat_gx[pixel], flat_gy[pixel]
            ) * bins_per_turn + np.float32(0.5)
            magnitudes[pixel] = magnitude if magnitude < np.inf else np.float32(0)
            positions[pixel] = position_in_bins if magnitude < np.inf else np.float32(0)
        planes = np.zeros((height, bin_count * width), np.float32)
        for y in range(height):
            for x in range(width):
                source = np.uint64(y * width + x)
                lower_bin = np.uint32(positions[source])
                upper_part = magnitudes[source] * (positions[source] - np.float32(lower_bin))
                planes[y, plane_offsets[lower_bin] + np.uint64(x)] = magnitudes[source] - upper_part
                planes[y, plane_offsets[lower_bin + 1] + np.uint64(x)] = upper_part
        by_row = multiply_matrices(row_weights, planes)
        for row in range(row_count):
            for plane in range(bin_count):
                for x in range(width):
                    by_column[x, np.uint64(row * bin_count + plane)] = by_row[
                        row, np.uint64(plane * width + x)
                    ]
        cells = multiply_matrices(column_weights, by_column)
        for row in range(row_count):
            for column in range(column_count):
                for plane in range(bin_count):
                    feature = np.uint64((row * column_count + column) * bin_count + plane)
                    histograms[image, feature] = cells[column, np.uint64(row * bin_count + plane)]
    return histograms


@jitable
def _compute_angle_turns(x: np.float32, y: np.float32) -> np.float32:
    """Return atan2(y, x) in turns, from 0 to 1, within 3e-7. Unlike libm's function, a polynomial vectorizes."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), np.float32(1e-30))
    square = ratio * ratio
    series = np.float32(0.05265332) - np.float32(0.0117212) * square
    series = np.float32(0.19354346) + square * (np.float32(-0.11643287) + square * series)
    series = np.float32(0.99997726) + square * (np.float32(-0.33262347) + square * series)
    angle = ratio * series * np.float32(0.5 / np.pi)
    angle = np.float32(0.25) - angle if abs(y) > abs(x) else angle
    angle = np.float32(0.5) - angle if x < 0 else angle
    return np.float32(1) - angle if y < 0 else angle
