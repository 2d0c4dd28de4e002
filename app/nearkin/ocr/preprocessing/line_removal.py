"""Removal of ruling lines that span the image."""

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.core.filters import (
    close_rectangle,
    compute_cumulative_histogram,
    dilate_rectangle,
    find_level_at_rank,
    resize_image,
    transpose_image,
)
from nearkin.core.jit import jit, jitable

LINE_SEGMENT_COUNT = 24  # a ruling line is traced across the image in about this many straight segments
LINE_SUBTRACTION_GAIN = np.float32(1.6)  # averaging along a segment underestimates the line's intensity


@jit
def remove_ruling_lines(foreground: Pixels) -> Pixels:
    """Return `foreground` (h, w), which must be C-contiguous, without the lines that span its width or height."""
    for _ in range(2):  # each pass transposes the image, then removes its vertical lines
        foreground = transpose_image(foreground)
        height, width = foreground.shape
        segment_px = min(max(height // LINE_SEGMENT_COUNT, 4), 8)
        if height < 4 * segment_px:
            continue
        lines = dilate_rectangle(_open_by_paths(resize_image(foreground, height // segment_px, width)), 0, 1)
        lines = resize_image(lines, height, width)
        sample = lines[:: 2 * segment_px, ::2]
        noise_level = np.float32(find_level_at_rank(compute_cumulative_histogram(sample), sample.size // 2))
        pixels, residual = foreground.ravel(), lines.ravel()  # the residual overwrites `lines`
        for index in range(len(pixels)):
            excess = max(LINE_SUBTRACTION_GAIN * (np.float32(residual[index]) - noise_level), np.float32(0))
            residual[index] = np.int32(np.rint(max(np.float32(pixels[index]) - excess, np.float32(0))))
        # A stroke that crosses a line remains on both sides of it, so a closing across the line reconnects it.
        closed = close_rectangle(lines, 0, max(width // 12, 5) // 2).ravel()
        for index in range(len(pixels)):
            pixels[index] = min(pixels[index], closed[index])
    return foreground


@jitable
def _open_by_paths(segments: Pixels) -> Pixels:
    """Compute a grayscale path opening of `segments` (h, w).

    Each pixel gets the largest minimum over the top-to-bottom paths through it that move at most one column per row.
    """
    height, width = segments.shape
    opened = np.empty(segments.shape, np.uint8)
    minima, previous_minima = np.zeros(width + 2, np.uint8), np.zeros(width + 2, np.uint8)
    for is_downward in range(2):
        for step in range(height):
            y = step if is_downward else height - 1 - step
            unconstrained = np.uint8(255 if step <= height // 10 else 0)  # a line may end short of the border
            for x in range(width):
                best = max(previous_minima[x], previous_minima[x + 1], previous_minima[x + 2], unconstrained)
                minima[x + 1] = minimum = min(segments[y, x], best)
                opened[y, x] = min(opened[y, x], minimum) if is_downward else minimum
            minima, previous_minima = previous_minima, minima
    return opened
