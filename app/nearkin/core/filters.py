"""Filters and geometric operations on C-contiguous uint8 images (h, w), for kernels, which cannot call OpenCV.

Each returns a new image. Inner loops run over a row view from index 0, which lets the compiler vectorize them.
"""

import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.core.jit import jit, jitable


@jitable
def extract_window(image: Pixels, top: int, left: int, height: int, width: int) -> Pixels:
    """Crop or pad `image` to the given window. Pixels outside the image are 0."""
    window = np.zeros((height, width), np.uint8)
    for y in range(max(-top, 0), min(height, len(image) - top)):
        source, target = image[y + top, max(left, 0) :], window[y, max(-left, 0) :]
        for x in range(min(len(source), len(target))):
            target[x] = source[x]
    return window


@jitable
def transpose_image(image: Pixels) -> Pixels:
    height, width = image.shape
    transposed = np.empty((width, height), np.uint8)
    for x in range(width):
        for y in range(height):
            transposed[x, y] = image[y, x]
    return transposed


@jitable
def invert_image(image: Pixels) -> Pixels:
    inverted = np.empty(image.shape, np.uint8)
    source, target = image.ravel(), inverted.ravel()
    for index in range(len(source)):
        target[index] = 255 - source[index]
    return inverted


@jit
def resize_image(image: Pixels, new_height: int, new_width: int) -> Pixels:
    """Resize with a box filter, which is area averaging on an axis that shrinks and linear on one that grows."""
    height, width = image.shape
    resized, sums = np.empty((new_height, new_width), np.uint8), np.empty(width, np.float32)
    first_ys, weights_y = _build_box_weights(height, new_height)
    first_xs, weights_x = _build_box_weights(width, new_width)
    for y in range(new_height):
        for x in range(width):
            sums[x] = 0
        for tap in range(weights_y.shape[1]):
            source, weight = image[first_ys[y] + tap], weights_y[y, tap]
            for x in range(width):
                sums[x] += weight * np.float32(source[x])
        if new_width == width:
            for x in range(width):
                resized[y, x] = np.int32(np.rint(sums[x]))
            continue
        for x in range(new_width):
            total = np.float32(0)
            for tap in range(weights_x.shape[1]):
                total += weights_x[x, tap] * sums[np.uint64(first_xs[x] + tap)]
            resized[y, x] = np.int32(np.rint(total))
    return resized


@jitable
def _build_box_weights(length: int, new_length: int) -> tuple[Ints, Floats]:
    """Return each output pixel's first source index (new_length,), and its weights (new_length, taps)."""
    step = length / new_length
    support = max(step, 1.0)
    tap_count = min(int(np.ceil(support)) + 1, length)
    first_indices, weights = np.empty(new_length, np.int64), np.empty((new_length, tap_count), np.float32)
    for index in range(new_length):
        start = min(max((index + 0.5) * step - support / 2, 0.0), length - support)
        first_indices[index] = first = min(int(start), length - tap_count)
        for tap in range(tap_count):
            overlap = min(start + support, first + tap + 1.0) - max(start, float(first + tap))
            weights[index, tap] = max(overlap, 0.0) / support
    return first_indices, weights


@jitable
def dilate_rectangle(image: Pixels, radius_y: int, radius_x: int) -> Pixels:
    """Return the maximum over a centered window of 2 * radius + 1 pixels on each axis, in O(log radius) passes."""
    height, width = image.shape
    radius_y, radius_x = min(radius_y, height - 1), min(radius_x, width - 1)
    padded = extract_window(image, -radius_y, -radius_x, height + 2 * radius_y, width + 2 * radius_x)
    scratch = np.empty(padded.shape, np.uint8)
    for window, stride in ((2 * radius_x + 1, 1), (2 * radius_y + 1, padded.shape[1])):
        covered = 1
        while covered < window:
            shift = min(covered, window - covered)
            source, target = padded.ravel(), scratch.ravel()
            shifted = source[shift * stride :]
            for index in range(len(shifted)):
                target[index] = max(source[index], shifted[index])
            padded, scratch, covered = scratch, padded, covered + shift
    return extract_window(padded, 0, 0, height, width)


@jitable
def close_rectangle(image: Pixels, radius_y: int, radius_x: int) -> Pixels:
    """Return the morphological closing: a dilation, then an erosion, by the window of `dilate_rectangle`."""
    for _ in range(2):
        image = invert_image(dilate_rectangle(image, radius_y, radius_x))
    return image


@jitable
def blur_box(image: Pixels, radius: int) -> Pixels:
    """Return the mean over a centered square of 2 * radius + 1 pixels, with reflected borders."""
    height, width = image.shape
    window = 2 * radius + 1
    blurred, scale = np.empty(image.shape, np.uint8), np.float32(1 / window**2)
    source_ys, source_xs = _build_reflected_indices(height, radius), _build_reflected_indices(width, radius)
    column_sums, prefix_sums = np.zeros(width, np.int32), np.zeros(width + window, np.int64)
    window_ends = prefix_sums[window:]
    for padded_y in range(len(source_ys)):
        entering_y, y = source_ys[padded_y], padded_y - 2 * radius
        for x in range(width):
            column_sums[x] += image[entering_y, x]
        if y < 0:
            continue
        total, leaving_y = 0, source_ys[y]
        for padded_x in range(len(source_xs)):
            total += column_sums[source_xs[padded_x]]
            prefix_sums[padded_x + 1] = total
        for x in range(width):
            blurred[y, x] = np.int32(np.rint(np.float32(window_ends[x] - prefix_sums[x]) * scale))
            column_sums[x] -= image[leaving_y, x]
    return blurred


@jitable
def blur_binomial(image: Pixels) -> Pixels:
    """Return the 3 x 3 Gaussian blur with weights (1, 2, 1) / 4 on each axis, with reflected borders."""
    height, width = image.shape
    blurred, column_sums = np.empty(image.shape, np.uint8), np.empty(width + 2, np.uint16)
    source_ys, source_xs = _build_reflected_indices(height, 1), _build_reflected_indices(width, 1)
    for y in range(height):
        above, below = source_ys[y], source_ys[y + 2]
        for x in range(width):
            column_sums[x + 1] = image[above, x] + 2 * image[y, x] + image[below, x]
        column_sums[0], column_sums[-1] = column_sums[source_xs[0] + 1], column_sums[source_xs[-1] + 1]
        for x in range(width):
            blurred[y, x] = (column_sums[x] + 2 * column_sums[x + 1] + column_sums[x + 2] + 8) >> 4
    return blurred


@jitable
def _build_reflected_indices(length: int, radius: int) -> Ints:
    """Return the source index for each position from -radius to length + radius, as in BORDER_REFLECT_101."""
    indices, period = np.empty(length + 2 * radius, np.uint32), max(2 * length - 2, 1)
    for position in range(len(indices)):
        phase = abs(position - radius) % period
        indices[position] = min(phase, period - phase)
    return indices


@jitable
def compute_cumulative_histogram(image: Pixels) -> Ints:
    """Return the number of pixels at or below each level (256,). `image` can be a strided view."""
    counts = np.zeros((4, 256), np.int32)  # four copies avoid a dependency chain on runs of one level
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            counts[x & 3, image[y, x]] += 1
    cumulative, total = np.empty(256, np.int64), 0
    for level in range(256):
        total += counts[0, level] + counts[1, level] + counts[2, level] + counts[3, level]
        cumulative[level] = total
    return cumulative


@jitable
def find_level_at_rank(cumulative: Ints, rank: int) -> int:
    """Return the level of the pixel at 0-based `rank` in ascending order, given a cumulative histogram."""
    level = 0
    for index in range(255):
        level += cumulative[index] <= rank
    return level
