"""HOG features of tiles (n, 28, 28): OpenCV's descriptor for the classic model, and a signed one for the tuned."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Floats, Pixels
from nearkin.core.hog import build_gaussian_pooling, compute_histograms, pool_orientations
from nearkin.core.jit import as_readonly_array, as_writable_array, jit
from nearkin.ocr.digits.normalization import TILE_SIDE_PX

NORMALIZED_STD_PX = 6.4  # standard deviation of the mass along its longer axis after moment normalization
SIGNED_BIN_COUNT = 12
SIGNED_CELL_WEIGHTS = build_gaussian_pooling(TILE_SIDE_PX, 7, 2.2)
CHUNK_SIZE = 128  # tiles at a time, so that each stage finds its input in the CPU cache


def _build_classic_cell_weights() -> Floats:
    """Return weights (3 blocks x 2 cells, 28): a block's Gaussian window times each cell's bilinear weight."""
    positions = np.arange(14)
    window = np.exp(-((positions - 7) ** 2) / (2 * 4**2))
    bilinear = np.maximum(1 - np.abs((positions + 0.5) / 7 - 0.5 - np.arange(2)[:, None]), 0)
    return as_readonly_array(
        np.vstack([np.pad(window * bilinear, ((0, 0), (start, 14 - start))) for start in (0, 7, 14)])
    )


CLASSIC_CELL_WEIGHTS = _build_classic_cell_weights()


def map_chunks[T: np.generic](function: Callable[[NDArray[T]], Floats], rows: NDArray[T]) -> Floats:
    """Apply `function` to CHUNK_SIZE `rows` at a time, which bounds its memory, and concatenate the results."""
    first_result = function(rows[:CHUNK_SIZE])
    if len(rows) <= CHUNK_SIZE:
        return first_result
    results = np.empty((len(rows), *first_result.shape[1:]), first_result.dtype)
    results[:CHUNK_SIZE] = first_result
    for start in range(CHUNK_SIZE, len(rows), CHUNK_SIZE):
        results[start : start + CHUNK_SIZE] = function(rows[start : start + CHUNK_SIZE])
    return results


def as_tile_stack(tiles: Pixels) -> Pixels:
    """Return `tiles` as kernels take them. Kernels check no bounds, so any shape but (n, 28, 28) is a ValueError."""
    if tiles.shape[1:] != (TILE_SIDE_PX, TILE_SIDE_PX):
        raise ValueError(f"tiles must have shape (n, {TILE_SIDE_PX}, {TILE_SIDE_PX}), got {tiles.shape}.")
    return as_writable_array(tiles)


def compute_classic_hog(tiles: Pixels) -> Floats:
    """Return OpenCV 4's descriptor (n, 324), in its order: window 28, block 14, stride 7, cell 7, 9 bins, L2-Hys."""
    roots, (gx, gy) = np.sqrt(tiles, dtype=np.float32), np.zeros((2, *tiles.shape), np.float32)
    np.subtract(roots[:, :, 2:], roots[:, :, :-2], out=gx[:, :, 1:-1])
    np.subtract(roots[:, 2:], roots[:, :-2], out=gy[:, 1:-1])
    cells = pool_orientations(gx, gy, CLASSIC_CELL_WEIGHTS, CLASSIC_CELL_WEIGHTS, bins=9, signed=False)
    blocks = cells.reshape(-1, 3, 2, 3, 2, 9).transpose(0, 3, 1, 4, 2, 5).reshape(-1, 36)
    blocks = np.minimum(blocks / (np.sqrt(np.vecdot(blocks, blocks)) + 3.6)[:, None], 0.2)
    blocks /= (np.sqrt(np.vecdot(blocks, blocks)) + 1e-3)[:, None]
    return np.reshape(blocks, (-1, 324))


def compute_tuned_hog(tiles: Pixels) -> Floats:
    """Return the signed HOG (n, 588) of the moment-normalized tiles."""
    return compute_signed_hog(normalize_by_moments(as_tile_stack(tiles)))


@jit
def normalize_by_moments(tiles: Pixels) -> Floats:
    """Center, deskew and scale each tile by its image moments, with bilinear sampling. Returns float32 (n, 28, 28)."""
    side, center = TILE_SIDE_PX, (TILE_SIDE_PX - 1) / 2
    normalized, padded = np.zeros(tiles.shape, np.float32), np.zeros((side + 3, side + 3), np.float32)
    columns, fractions = np.empty(side, np.uint32), np.empty(side, np.float32)
    blended_row = np.empty(side + 3, np.float32)
    for index in range(len(tiles)):
        mass = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0
        for y in range(side):
            row_mass = row_x = 0
            for x in range(side):
                padded[y + 1, x + 1] = value = tiles[index, y, x]
                row_mass, row_x, sum_xx = row_mass + value, row_x + value * x, sum_xx + value * x * x
            mass, sum_x, sum_y = mass + row_mass, sum_x + row_x, sum_y + row_mass * y
            sum_xy, sum_yy = sum_xy + row_x * y, sum_yy + row_mass * y * y
        if not mass:
            continue
        mean_x, mean_y = sum_x / mass, sum_y / mass
        variance_x, variance_y = sum_xx / mass - mean_x * mean_x + 0.1, sum_yy / mass - mean_y * mean_y + 0.1
        covariance = sum_xy / mass - mean_x * mean_y
        skew = min(max(covariance / variance_y, -1.0), 1.0)
        std_x, std_y = (
            np.sqrt(variance_x - 2 * skew * covariance + skew * skew * variance_y),
            np.sqrt(variance_y),
        )
        # The shorter axis is stretched only partly, so that a 1 stays narrower than a 0.
        common_scale = max(std_x, std_y) ** 0.4 / NORMALIZED_STD_PX
        scale_x, scale_y = std_x**0.6 * common_scale, std_y**0.6 * common_scale
        for y in range(side):
            offset_y = (y - center) * scale_y
            source_y = np.float32(min(max(mean_y + offset_y + 1, 0.0), side + 1.0))
            row, start_x = np.uint32(source_y), np.float32(mean_x + skew * offset_y - center * scale_x + 1)
            for x in range(side + 3):
                blended_row[x] = padded[row, x] + (source_y - np.float32(row)) * (
                    padded[row + 1, x] - padded[row, x]
                )
            for x in range(side):
                source_x = min(
                    max(start_x + np.float32(x) * np.float32(scale_x), np.float32(0)), np.float32(side + 1)
                )
                columns[x], fractions[x] = np.int32(source_x), source_x - np.floor(source_x)
            for x in range(side):
                left, right = blended_row[columns[x]], blended_row[columns[x] + 1]
                normalized[index, y, x] = left + fractions[x] * (right - left)
    return normalized


@jit
def compute_signed_hog(images: Floats | Pixels) -> Floats:
    """Return Sobel gradients of `images` (n, 28, 28) in 7 x 7 Gaussian cells of 12 signed bins, (n, 588).

    The features are the square roots of the L1-normalized histogram, so they have unit length.
    """
    height = width = TILE_SIDE_PX
    gx, gy = np.empty(images.shape, np.float32), np.empty(images.shape, np.float32)
    padded = np.zeros((height + 2, width + 2), np.float32)
    for index in range(len(images)):
        for y in range(height):
            for x in range(width):
                padded[y + 1, x + 1] = images[index, y, x]
        for y in range(height):
            for x in range(width):
                diagonal, antidiagonal = (
                    padded[y + 2, x + 2] - padded[y, x],
                    padded[y, x + 2] - padded[y + 2, x],
                )
                gx[index, y, x] = (
                    diagonal + antidiagonal + np.float32(2) * (padded[y + 1, x + 2] - padded[y + 1, x])
                )
                gy[index, y, x] = (
                    diagonal - antidiagonal + np.float32(2) * (padded[y + 2, x + 1] - padded[y, x + 1])
                )
    features = compute_histograms(
        gx, gy, SIGNED_CELL_WEIGHTS, SIGNED_CELL_WEIGHTS, int(SIGNED_BIN_COUNT), 1.0
    )
    for index in range(len(features)):
        total = np.float32(1e-12)
        for column in range(features.shape[1]):
            total += features[index, column]
        for column in range(features.shape[1]):
            features[index, column] = np.sqrt(max(features[index, column], np.float32(0)) / total)
    return features
