"""Folds and creases, which look like ruling lines but cross the whole sheet."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.tables.arrays import close_image
from nearkin.tables.dewarping import LinePoints


@dataclass(frozen=True, slots=True)
class FoldConfig:
    # A fold passes the other lines of its group by this much at both ends, where it meets no line.
    min_overshoot_px: float = 20
    # It passes the writing by this fraction of its length on both sides.
    min_margin_fraction: float = 0.03
    # It is also this many times as long as they are, and at most this dark, of 255.
    min_length_ratio: float = 1.2
    max_darkness: float = 90
    # A sheet that is folded twice has three parallel creases.
    max_count: int = 3
    # A crease is blurred over this width.
    width_px: int = 15


CONFIG = FoldConfig()


def erase_folds(line_image: Pixels, groups: list[LinePoints], glyph_boxes: Floats) -> Pixels:
    """Return a copy of `line_image` without the folds in `groups`, or `line_image` itself if there are none."""
    for axis in (0, 1):
        pairs = [(group.horizontal, group.vertical)[:: 1 - 2 * axis] for group in groups]
        folds = [fold for lines, crossing in pairs for fold in _find_folds(lines, crossing, axis)]
        folds = [fold for fold in folds if _measure_darkness(line_image, fold) <= CONFIG.max_darkness]
        if folds := [fold for fold in folds if _passes_writing(fold[:, axis], glyph_boxes[:, axis::2])]:
            mask = cv2.polylines(
                np.zeros_like(line_image),
                [fold.astype(np.int32) for fold in folds],
                False,
                (1,),
                CONFIG.width_px,
            )
            # A closing across the fold erases it, and keeps the lines that cross it.
            window = (2 * CONFIG.width_px + 1, 1)[:: 1 - 2 * axis]
            line_image = np.where(mask, close_image(line_image, *window), line_image)
    return line_image


def _passes_writing(positions: Floats, glyph_intervals: Floats) -> bool:
    """Return whether a line continues into both margins. The long lines of a table end with its writing."""
    if not len(glyph_intervals):
        return True
    low, high = np.quantile(glyph_intervals, (0.005, 0.995))
    return bool(
        min(low - positions.min(), positions.max() - high) > CONFIG.min_margin_fraction * np.ptp(positions)
    )


def _measure_darkness(line_image: Pixels, points: Floats) -> float:
    xs, ys = np.rint(points).astype(int).T
    return 255 - float(np.median(line_image[ys, xs]))


def _find_folds(points: Floats, crossing_points: Floats, axis: int) -> Iterator[Floats]:
    """Yield the points (n, 2) of each fold among the lines that run along `axis`."""
    labels, indices = np.unique(points[:, 2], return_inverse=True)
    starts, stops = np.full(len(labels), np.inf), np.zeros(len(labels))
    np.minimum.at(starts, indices, points[:, axis])
    np.maximum.at(stops, indices, points[:, axis])
    order = np.argsort(starts - stops)
    lengths = stops - starts
    for count in range(1, min(CONFIG.max_count, len(labels) // 2) + 1):
        candidate, others = order[count - 1], order[count:]
        if lengths[candidate] < CONFIG.min_length_ratio * lengths[others[0]]:
            continue
        others = others[lengths[others] >= lengths[others[0]] / 2]
        for index in order[:count]:
            line = points[indices == index, :2]
            overshoot = min(
                np.median(starts[others]) - starts[index], stops[index] - np.median(stops[others])
            )
            distances = np.linalg.norm(line[[0, -1], None] - crossing_points[:, :2], axis=2).min(1)
            if min(overshoot, distances.max()) > CONFIG.min_overshoot_px:
                yield line
