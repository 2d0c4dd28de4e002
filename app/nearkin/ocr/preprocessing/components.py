"""Connected components of the foreground, by hysteresis thresholding."""

from typing import NamedTuple

import numpy as np

from nearkin.core.arrays import Ints, Pixels
from nearkin.core.filters import compute_cumulative_histogram, find_level_at_rank
from nearkin.core.jit import as_writable_array, jit, jitable

MAX_COMPONENT_COUNT = 256  # only the components of greatest mass are kept, which bounds the work on noise
MIN_DIGIT_HEIGHT_PX = 6  # a shorter component cannot be recognized
MIN_CONTRAST = 10  # gray levels above the background that a component must reach
NOISE_FACTOR = 3.0  # a component must reach this multiple of the noise level above the background
LOW_THRESHOLD_FRACTION = 0.3  # of the peak contrast; the default extent of a component
HYSTERESIS_FRACTION = 0.15  # of the peak contrast; the gap between the low and the high threshold


class ConnectedComponent(NamedTuple):
    """`right` and `bottom` are exclusive. `mass` sums the intensities; `central_mass` omits the outer sixths."""

    left: int
    top: int
    right: int
    bottom: int
    area: int
    mass: int
    central_mass: int
    label: int
    width: int
    height: int


class ForegroundLevels(NamedTuple):
    """The background's intensity, the spread of its noise, and the intensity of the strongest strokes."""

    background: int
    noise: int
    peak: int


class ComponentMap(NamedTuple):
    """The `components` of `foreground` (h, w). `labels` (h, w) holds each pixel's component label, or 0.

    `black_level` is the intensity that counts as zero when a component is extracted.
    """

    foreground: Pixels
    labels: Ints
    components: list[ConnectedComponent]
    black_level: int


def label_components(foreground: Pixels) -> ComponentMap:
    """Find the components of `foreground` (h, w) with the default thresholds."""
    foreground = as_writable_array(foreground)
    return find_components(foreground, measure_levels(foreground), LOW_THRESHOLD_FRACTION, 0.0)


@jit
def measure_levels(foreground: Pixels) -> ForegroundLevels:
    """Estimate the levels from histograms of the whole image and of its center."""
    height, width = foreground.shape
    center = foreground[(height + 7) // 8 : (7 * height + 7) // 8, (width + 7) // 8 : (7 * width + 7) // 8]
    cumulative = compute_cumulative_histogram(foreground[:height, :width])
    # These quantiles are low because strokes can cover most of a tight crop.
    background = find_level_at_rank(cumulative, int(0.3 * foreground.size))
    noise = background - find_level_at_rank(cumulative, int(0.04 * foreground.size))
    # Cell borders can be much stronger than the digit, so pixels outside the center count at a quarter.
    peak = find_level_at_rank(compute_cumulative_histogram(center), center.size - 1 - (height + width) // 40)
    return ForegroundLevels(
        background, noise, max(peak, find_level_at_rank(cumulative, foreground.size - 1) // 4)
    )


@jit
def find_components(
    foreground: Pixels, levels: ForegroundLevels, low_fraction: float, min_peak_contrast: float
) -> ComponentMap:
    """Label the 8-connected regions above a low threshold that also reach a high threshold.

    The low threshold is `low_fraction` of the peak contrast. The high one is at least `min_peak_contrast`.
    """
    contrast, min_contrast = levels.peak - levels.background, NOISE_FACTOR * levels.noise
    low = levels.background + max(low_fraction * contrast, 0.6 * min_contrast, 0.5 * MIN_CONTRAST)
    high = levels.background + max(
        (low_fraction + HYSTERESIS_FRACTION) * contrast, min_contrast, float(MIN_CONTRAST), min_peak_contrast
    )
    low_level, high_level = np.uint8(min(low, 255.0)), np.uint8(min(high, 255.0))
    height, width = foreground.shape
    labels, queue = np.zeros(foreground.shape, np.int32), np.empty(foreground.size + 1, np.int64)
    is_unvisited = np.zeros((height + 2, width + 2), np.uint8)  # the border makes bounds checks unnecessary
    has_seed = np.empty(height, np.bool_)
    for y in range(height):
        max_level, flags = np.uint8(0), is_unvisited[y + 1, 1:]
        for x in range(width):
            flags[x], max_level = foreground[y, x] > low_level, max(max_level, foreground[y, x])
        has_seed[y] = max_level > high_level
    components: list[ConnectedComponent] = []
    label = lightest_index = 0
    for y in range(height):
        for x in range(width if has_seed[y] else 0):
            if is_unvisited[y + 1, x + 1] and foreground[y, x] > high_level:
                label += 1
                component = _flood_fill(foreground, is_unvisited, queue, labels, y, x, label)
                if len(components) < MAX_COMPONENT_COUNT:
                    components.append(component)
                elif component.mass > components[lightest_index].mass:
                    components[lightest_index] = component
                else:
                    continue
                for index in range(len(components) if len(components) == MAX_COMPONENT_COUNT else 0):
                    if components[index].mass < components[lightest_index].mass:
                        lightest_index = index
    return ComponentMap(foreground, labels, components, int(levels.background + low) // 2)


@jitable
def _flood_fill(
    foreground: Pixels,
    is_unvisited: Pixels,
    queue: Ints,
    labels: Ints,
    seed_y: int,
    seed_x: int,
    label: int,
) -> ConnectedComponent:
    """Label one component breadth first. Each entry of `queue` packs coordinates as y << 32 | x."""
    height, width = foreground.shape
    queue[0], is_unvisited[seed_y + 1, seed_x + 1] = seed_y << 32 | seed_x, 0
    left, top, right, bottom, visited_count, area, mass, central_mass = seed_x, seed_y, 0, 0, 0, 1, 0, 0
    while visited_count < area:
        y, x = int(queue[visited_count] >> 32), int(queue[visited_count] & 0xFFFFFFFF)
        visited_count += 1
        labels[y, x] = label
        left, top, right, bottom = min(left, x), min(top, y), max(right, x + 1), max(bottom, y + 1)
        mass += foreground[y, x]
        if height <= 6 * y + 3 < 5 * height and width <= 6 * x + 3 < 5 * width:
            central_mass += foreground[y, x]
        for dy in range(3):
            for dx in range(3):  # a branch here would often be mispredicted, so the write is unconditional
                queue[np.uint64(area)] = ((y + dy - 1) << 32) + x + dx - 1
                area += is_unvisited[y + dy, x + dx]
                is_unvisited[y + dy, x + dx] = 0
    return ConnectedComponent(
        left, top, right, bottom, area, mass, central_mass, label, right - left, bottom - top
    )


@jitable
def merge_components(first: ConnectedComponent, second: ConnectedComponent) -> ConnectedComponent:
    """Return the union of two components, with the label of `first`."""
    left, top = min(first.left, second.left), min(first.top, second.top)
    right, bottom = max(first.right, second.right), max(first.bottom, second.bottom)
    area, mass, central_mass = (
        first.area + second.area,
        first.mass + second.mass,
        first.central_mass + second.central_mass,
    )
    return ConnectedComponent(
        left, top, right, bottom, area, mass, central_mass, first.label, right - left, bottom - top
    )
