"""Projection profiles of intervals, and their valleys."""

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.tables.arrays import Mask, close_image, find_runs


def compute_profile(intervals: Floats, length: int) -> Ints:
    """Return how many of `intervals` (n, 2) cover each of `length` positions."""
    starts, stops = np.rint(intervals).astype(int).clip(0, length).T
    return (np.bincount(starts, minlength=length + 1) - np.bincount(stops, minlength=length + 1)).cumsum()[
        :-1
    ]


def compute_occupancy(boxes: Floats, row_indices: Ints, shape: tuple[int, int], max_gap: float) -> Mask:
    """Return which x positions (rows, width) the boxes of each row cover, with gaps under `max_gap` filled."""
    padding = round(max_gap) + 1
    stride = shape[1] + 2 * padding
    intervals = boxes[:, ::2].clip(0, shape[1]) + padding + stride * row_indices[:, None]
    occupancy = (compute_profile(intervals, shape[0] * stride) > 0).reshape(shape[0], stride)
    return close_image(occupancy.view(np.uint8), 1, round(max_gap) | 1)[:, padding:-padding] > 0


def find_valleys(profile: Ints, max_ratio: float) -> list[int]:
    """Return the centers of the minima that reach at most `max_ratio` of the peak on each of their sides."""
    valleys, pending = [], [(0, len(profile))]
    while pending:
        start, stop = pending.pop()
        part = profile[start:stop]
        peaks = np.minimum(np.maximum.accumulate(part), np.maximum.accumulate(part[::-1])[::-1])
        is_valley = (part <= max_ratio * peaks) & (peaks > 0)
        if is_valley.any():
            # Splitting at the deepest valleys first exposes the low peaks between them.
            runs = find_runs(is_valley & (part == part[is_valley].min())) + start
            valleys += (runs.sum(1) // 2).tolist()
            pending += np.concatenate([[start], runs.ravel(), [stop]]).reshape(-1, 2).tolist()
    return sorted(valleys)


def locate_minimum(profile: Ints, start: float, stop: float) -> float:
    """Return the center of the widest run of the minimum of `profile` between `start` and `stop`."""
    offset = min(max(round(start), 0), len(profile) - 1)
    part = profile[offset : max(round(stop), offset + 1)]
    runs = find_runs(part == part.min())
    return offset + float(runs[np.diff(runs).argmax()].mean())
