"""Grouping of glyph boxes into words and phrases."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.tables.arrays import Mask, compute_weighted_quantile

CORNER_INDICES = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])  # a box's corners, clockwise from the top left
RASTER_GLYPH_HEIGHT_PX = 8  # the resolution at which boxes are merged


@dataclass(frozen=True, slots=True)
class GroupingConfig:
    """Lengths are in glyph heights."""

    # A lower component is punctuation, an accent or a speck, and says nothing about the position of its line.
    min_letter_height: float = 0.5
    # Digits and capitals are the higher glyphs, so this quantile of the heights is theirs.
    glyph_height_quantile: float = 0.7
    # A printed word space is narrower than this, and so is the gap at a decimal point.
    max_word_space: float = 0.6
    # Boxes are on one line if their cores, this central fraction of their height, overlap.
    core_fraction: float = 0.5


CONFIG = GroupingConfig()


def get_centers(boxes: Floats) -> Floats:
    """Return the x and y (n, 2) of the center of each box."""
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def get_heights(boxes: Floats) -> Floats:
    return boxes[:, 3] - boxes[:, 1]


def get_widths(boxes: Floats) -> Floats:
    return boxes[:, 2] - boxes[:, 0]


def get_cores(boxes: Floats) -> Floats:
    """Return the top and bottom (n, 2) of the core of each box."""
    return get_centers(boxes)[:, 1:] + np.outer(get_heights(boxes), [-0.5, 0.5]) * CONFIG.core_fraction


def transpose_boxes(boxes: Floats) -> Floats:
    """Return the boxes with x and y exchanged."""
    return boxes[:, [1, 0, 3, 2]]


def is_inside(boxes: Floats, bounds: Floats) -> Mask:
    """Return whether the center of each box lies within the box `bounds` (4,)."""
    centers = get_centers(boxes)
    return np.asarray(((centers >= bounds[:2]) & (centers < bounds[2:])).all(1))


def is_letter(boxes: Floats, glyph_height: float) -> Mask:
    """Return whether each box is high enough to be a letter or a digit."""
    return get_heights(boxes) >= CONFIG.min_letter_height * glyph_height


def estimate_glyph_height(boxes: Floats) -> float:
    """Return the height of the digits and capitals among `boxes`, which must not be empty."""
    heights = get_heights(boxes)
    return compute_weighted_quantile(
        heights, np.minimum(heights, np.quantile(heights, 0.9)), CONFIG.glyph_height_quantile
    )


def group_boxes(boxes: Floats, glyph_height: float, max_gap: float) -> tuple[Floats, Ints]:
    """Merge the boxes on one line that are closer than `max_gap` times their height, or `glyph_height` if more.

    Returns:
        The merged boxes, and the index among them of each of `boxes`.
    """
    if not len(boxes):
        return boxes, np.zeros(0, int)
    padding = max_gap / 2 * get_heights(boxes).clip(glyph_height, 3 * glyph_height)
    cores = get_cores(boxes)
    rectangles = np.column_stack([boxes[:, 0] - padding, cores[:, 0], boxes[:, 2] + padding, cores[:, 1]])
    rectangles -= np.tile(rectangles[:, :2].min(0), 2)
    pixels = np.rint(rectangles * min(RASTER_GLYPH_HEIGHT_PX / glyph_height, 1)).astype(int)
    pixels[:, 2:] = np.maximum(pixels[:, 2:], pixels[:, :2] + 1)
    raster = np.zeros(pixels[:, :1:-1].max(0), np.uint8)
    for left, top, right, bottom in pixels.tolist():
        raster[top:bottom, left:right] = 1
    count, labels = cv2.connectedComponents(raster, connectivity=4)
    indices = np.asarray(labels[pixels[:, 1], pixels[:, 0]], int) - 1
    return merge_boxes(boxes, indices, count - 1), indices


def merge_boxes(boxes: Floats, indices: Ints, count: int) -> Floats:
    """Return the bounding box of each of `count` groups, given the group index of each box."""
    merged = np.tile([np.inf, np.inf, -np.inf, -np.inf], (count, 1))
    np.minimum.at(merged[:, :2], indices, boxes[:, :2])
    np.maximum.at(merged[:, 2:], indices, boxes[:, 2:])
    return merged
