"""Normalization of a foreground patch to a 28 x 28 tile in MNIST's format."""

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.core.filters import extract_window, resize_image
from nearkin.core.jit import as_writable_array, jit, jitable

TILE_SIDE_PX = 28
DIGIT_SIZE_PX = 20  # MNIST fits each digit in a square of this side
MIN_STROKE_WIDTH_PX = 1.9  # in the tile; thinner strokes are dilated to it
WORKING_SIZE_PX = 60  # a patch of twice this size or more is first reduced by an integer factor


def normalize_tile(patch: Pixels) -> Pixels:
    """Return the tile of a light-on-black `patch` (h, w): strokes of even width, in 20 x 20, centered by mass."""
    tile = np.zeros((TILE_SIDE_PX, TILE_SIDE_PX), np.uint8)
    render_tile(as_writable_array(patch), tile)
    return tile


@jit
def render_tile(patch: Pixels, tile: Pixels) -> None:
    """Write the result of `normalize_tile` into the zeroed `tile`."""
    left, top, right, bottom = find_bounds(patch)
    if not right:
        return
    factor = max(max(right - left, bottom - top) // WORKING_SIZE_PX, 1)
    height, width = -((top - bottom) // factor), -((left - right) // factor)
    patch = extract_window(patch, top, left, height * factor, width * factor)
    if factor > 1:
        patch = resize_image(patch, height, width)
    intensity, stroke_width = measure_strokes(patch)
    missing_width = round(MIN_STROKE_WIDTH_PX * max(height, width) / DIGIT_SIZE_PX - stroke_width)
    if missing_width > 0:
        patch = _dilate_disk(patch, missing_width + 1)
    scale = DIGIT_SIZE_PX / max(patch.shape)
    patch = resize_image(patch, max(round(patch.shape[0] * scale), 1), max(round(patch.shape[1] * scale), 1))
    _paste_centered(patch, 255 / intensity, tile)


@jitable
def is_mnist_tile(gray: Pixels) -> bool:
    """Return whether `gray` is already in MNIST's format: 28 x 28, light on black, with a mostly black border."""
    if gray.shape != (TILE_SIDE_PX, TILE_SIDE_PX):
        return False
    max_level = black_count = lit_border_count = 0
    for y in range(TILE_SIDE_PX):
        for x in range(TILE_SIDE_PX):
            max_level = max(max_level, int(gray[y, x]))
            black_count += gray[y, x] == 0
            lit_border_count += (gray[y, x] > 0) & ((min(x, y) == 0) | (max(x, y) == TILE_SIDE_PX - 1))
    return max_level >= 128 and lit_border_count <= 20 and gray.size // 2 <= black_count <= gray.size - 16


@jitable
def find_bounds(image: Pixels) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of the nonzero pixels. Right and bottom are exclusive, or 0 if none."""
    height, width = image.shape
    left, top, right, bottom = width, height, 0, 0
    column_bits = np.zeros(width, np.uint8)
    for y in range(height):
        row_bits = np.uint8(0)
        for x in range(width):
            row_bits |= image[y, x]
            column_bits[x] |= image[y, x]
        if row_bits:
            top, bottom = min(top, y), y + 1
    for x in range(width):
        if column_bits[x]:
            left, right = min(left, x), x + 1
    return left, top, right, bottom


@jitable
def measure_strokes(patch: Pixels) -> tuple[float, float]:
    """Return the strokes' intensity, and their width in pixels: twice their area over their perimeter."""
    height, width = patch.shape
    padded = extract_window(patch, -1, -1, height + 2, width + 2).ravel()
    following, below = padded[1:], padded[width + 2 :]
    mass = sum_of_squares = perimeter = np.int64(0)
    for index in range(len(below)):
        value = np.int64(padded[index])
        mass, sum_of_squares = mass + value, sum_of_squares + value * value
        perimeter += abs(value - np.int64(following[index])) + abs(value - np.int64(below[index]))
    # Horizontal and vertical steps overestimate a curve's length by 4 / pi.
    return min(1.15 * sum_of_squares / mass, 255.0) if mass else 255.0, 8 / np.pi * mass / max(
        int(perimeter), 1
    )


@jitable
def get_disk_kernel(diameter: int) -> Pixels:
    """Return a round structuring element (diameter, diameter) of zeros and ones."""
    kernel, center = np.empty((diameter, diameter), np.uint8), (diameter - 1) / 2
    for y in range(diameter):
        for x in range(diameter):
            kernel[y, x] = (y - center) * (y - center) + (x - center) * (
                x - center
            ) <= diameter * diameter / 4 - 0.4
    return kernel


@jitable
def _dilate_disk(patch: Pixels, diameter: int) -> Pixels:
    """Dilate by a disk. The result is `diameter` pixels larger on each axis."""
    height, width = patch.shape[0] + diameter, patch.shape[1] + diameter
    offset, kernel = diameter % 2 - 1, get_disk_kernel(diameter)
    source, dilated = (
        extract_window(patch, offset, offset, height, width).ravel(),
        np.zeros((height, width), np.uint8),
    )
    for y in range(diameter):
        for x in range(diameter):
            target = dilated.ravel()[y * width + x :]
            for index in range(len(target) if kernel[y, x] else 0):
                target[index] = max(target[index], source[index])
    return dilated


@jitable
def _paste_centered(digit: Pixels, gain: float, tile: Pixels) -> None:
    """Copy `digit` times `gain` into `tile`, with its center of mass as near to the tile's center as fits."""
    height, width = digit.shape
    mass, moment_x, moment_y = 1e-9, 0.0, 0.0
    for y in range(height):
        for x in range(width):
            value = min(digit[y, x] * gain, 255.0)
            mass, moment_x, moment_y = mass + value, moment_x + value * x, moment_y + value * y
    left = min(max(round(TILE_SIDE_PX / 2 - moment_x / mass), 0), TILE_SIDE_PX - width)
    top = min(max(round(TILE_SIDE_PX / 2 - moment_y / mass), 0), TILE_SIDE_PX - height)
    for y in range(height):
        for x in range(width):
            tile[top + y, left + x] = min(digit[y, x] * gain, 255.0)
