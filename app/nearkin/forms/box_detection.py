"""Selection of the boxes that a template is proposed from. A rectangle is (left, top, right, bottom)."""

from collections.abc import Callable, Iterable

import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels, as_pixels
from nearkin.forms.box_shapes import (
    MIN_FIELD_HEIGHT_PX,
    DetectedBox,
    find_cells,
    find_checkboxes,
    find_horizontal_lines,
    group_cells,
)
from nearkin.forms.foreground import dilate_mask

MIN_LINE_LEVEL = 34  # of 255; pale frames count, watermarks do not
MAX_FIELD_DARKNESS = 100  # median, of 255; a darker cell is solid print
MAX_ASPECT = 30  # a flatter cell is the gap between two tables
MIN_FIELD_WIDTH_PX = 27  # of the working image; a narrower hole may be that of a large letter
MIN_WORD_ASPECT = 1.5
UNIT_ZONE = 0.3  # of a box's width, at its right; print there is a unit, and elsewhere a label or a heading
UNDERLINE_FIELD_HEIGHT_PX = 40  # of the working image
BORDER_TOLERANCE_PX = 6


def detect_boxes(foreground: Pixels, find_blocks: Callable[[Pixels], Ints]) -> tuple[list[DetectedBox], Ints]:
    """Return the boxes of a working `foreground` in reading order, and the printed text outside them.

    `find_blocks` returns the rectangles of printed text outside a mask.
    """
    mask = as_pixels((foreground > MIN_LINE_LEVEL) & (foreground > dilate_mask(foreground, 1) // 3))
    cells = find_cells(mask)
    framed = [box for box in group_cells(cells) if _has_room_to_write(box, foreground)]
    boxes = [box for box in framed if box.kind == "comb"]
    _add_disjoint_boxes(boxes, find_checkboxes(mask, cells))
    checkbox_mask = np.zeros_like(mask)
    for left, top, right, bottom in (box.rectangle.astype(int) for box in boxes if box.kind == "checkbox"):
        checkbox_mask[top:bottom, left:right] = 1
    blocks = find_blocks(checkbox_mask)
    _add_disjoint_boxes(boxes, (box for box in framed if not _holds_label(box.rectangle, blocks)))
    _add_disjoint_boxes(boxes, _select_underlines(find_horizontal_lines(mask), cells, blocks))
    rectangles = np.array([box.rectangle for box in boxes])
    return _sort_boxes(boxes), blocks[[not _compute_overlaps(block, rectangles).any() for block in blocks]]


def _add_disjoint_boxes(boxes: list[DetectedBox], candidates: Iterable[DetectedBox]) -> None:
    for candidate in candidates:
        if not _compute_overlaps(candidate.rectangle, np.array([box.rectangle for box in boxes])).any():
            boxes.append(candidate)


def _has_room_to_write(box: DetectedBox, foreground: Pixels) -> bool:
    left, top, right, bottom = box.rectangle.clip(0).astype(int).tolist()
    width, height = right - left, bottom - top
    is_large = width >= MIN_FIELD_WIDTH_PX and height >= max(
        MIN_FIELD_HEIGHT_PX, width / MAX_ASPECT * (box.kind == "line")
    )
    return bool(is_large and np.median(foreground[top:bottom, left:right]) < MAX_FIELD_DARKNESS)


def _holds_label(rectangle: Floats, blocks: Ints) -> bool:
    """Return whether a rectangle is part of a printed word, or contains one that is not a unit."""
    left, top, right, bottom = rectangle
    widths, heights = (blocks[:, 2:] - blocks[:, :2]).T
    words = blocks[
        widths > MIN_WORD_ASPECT * heights
    ]  # a lone character may be a value, or the letter of a bubble
    is_around = (words[:, :2] <= (left + 2, top + 2)).all(1) & (words[:, 2:] >= (right - 2, bottom - 2)).all(
        1
    )
    centers = (words[:, :2] + words[:, 2:]) / 2
    is_inside = (centers > (left, top)).all(1) & (centers < (right, bottom)).all(1)
    return bool(is_around.any() or (words[is_inside, 0] < right - UNIT_ZONE * (right - left)).any())


def _select_underlines(lines: Floats, cells: Floats, blocks: Ints) -> list[DetectedBox]:
    """Return the space above each line that borders no cell and has a label to its left."""
    underlines = []
    for left, top, right, _ in lines.tolist():
        center, bottom = (left + right) / 2, top + 3
        borders = (
            (cells[:, 0] < center)
            & (cells[:, 2] > center)
            & (abs(cells[:, 1::2] - top) < BORDER_TOLERANCE_PX).any(1)
        )
        is_above = (
            (lines[:, 0] < right) & (lines[:, 2] > left) & (lines[:, 3] < bottom - MIN_FIELD_HEIGHT_PX / 2)
        )
        field_top = lines[is_above, 3].max(initial=max(bottom - UNDERLINE_FIELD_HEIGHT_PX, 0))
        is_label = (
            (blocks[:, 2] <= left + BORDER_TOLERANCE_PX)
            & (blocks[:, 3] > field_top)
            & (blocks[:, 1] < bottom)
        )
        if is_label.any() and not borders.any() and bottom - field_top >= MIN_FIELD_HEIGHT_PX / 2:
            underlines.append(DetectedBox("line", np.array([left, field_top, right, bottom])))
    return underlines


def _compute_overlaps(rectangle: Floats, others: Floats) -> np.ndarray:
    """Return for each of `others` (n, 4) whether it covers a third of the height of the lower of the two."""
    others = others.reshape(-1, 4)
    overlaps = np.minimum(rectangle[2:], others[:, 2:]) - np.maximum(rectangle[:2], others[:, :2])
    heights = np.minimum(rectangle[3] - rectangle[1], others[:, 3] - others[:, 1])
    return np.asarray((overlaps[:, 0] > 0) & (overlaps[:, 1] > heights / 3))


def _sort_boxes(boxes: list[DetectedBox]) -> list[DetectedBox]:
    rows: list[list[DetectedBox]] = []
    for box in sorted(boxes, key=lambda box: box.rectangle[1]):
        if not rows or box.rectangle[1] > rows[-1][0].rectangle[1::2].mean():
            rows.append([])
        rows[-1].append(box)
    return [box for row in rows for box in sorted(row, key=lambda box: box.rectangle[0])]
