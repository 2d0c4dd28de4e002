"""The shapes in which a form asks for writing: cells, combs, checkboxes and underlines.

Sizes are in pixels of the working image, and a rectangle is (left, top, right, bottom).
"""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.forms.foreground import (
    close_mask,
    dilate_mask,
    label_components,
    open_mask,
    select_dots,
)

MIN_LINE_RUN_PX = 11
MAX_BREAK_PX = 9  # of a poorly reproduced or dotted line
MIN_CELL_SIDE_PX, MAX_CELL_HEIGHT_PX = 10, 110
MIN_FIELD_HEIGHT_PX = 18
MIN_RECTANGULARITY = 0.88  # area of the convex hull over that of the enclosing rectangle
MAX_COMB_ASPECT = 1.3  # width over height of a comb's cell
SIZE_TOLERANCE = 0.25  # between the cells of one comb
MIN_CHECKBOX_SIDE_PX, MAX_CHECKBOX_SIDE_PX = 11, 44
MIN_CHECKBOX_GAP_PX = 5  # of clear paper on both sides, which the letters of a word lack
MAX_LETTER_SIDE_PX = 26  # a ring this small, with print close on both sides, is the letter o
MAX_TICK_EXTENT = 1.8  # of a checkbox together with its tick, in its sides
MAX_CHECKBOX_COVERAGE = 0.5  # more ink is a solid mark or a bold letter
MAX_RADIUS_VARIATION = 0.05
MIN_UNDERLINE_LENGTH_PX, MAX_UNDERLINE_THICKNESS_PX, MAX_DOT_HEIGHT_PX = 60, 7, 4
MAX_UNDERLINE_GAP_PX = 70  # where writing hides the dots of a line


@dataclass(frozen=True, slots=True)
class DetectedBox:
    kind: Literal["line", "comb", "checkbox"]
    rectangle: Floats
    cell_count: int | None = None


def find_cells(mask: Pixels) -> Floats:
    """Return the rectangular holes (n, 4) between the straight lines of `mask`."""
    horizontal = close_mask(open_mask(dilate_mask(mask, 0, 1), MIN_LINE_RUN_PX, 1) & mask, MAX_BREAK_PX, 1)
    vertical = close_mask(open_mask(dilate_mask(mask, 1, 0), 1, MIN_LINE_RUN_PX) & mask, 1, MAX_BREAK_PX // 2)
    lines = close_mask(horizontal | vertical, 3, 3)
    contours, hierarchy = cv2.findContours(lines, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    cells = []
    for index, contour in enumerate(contours):
        x, y, width, height = cv2.boundingRect(contour)
        if hierarchy[0, index, 3] >= 0 and min(width, height) >= MIN_CELL_SIDE_PX:
            enclosing_area = np.prod(cv2.minAreaRect(contour)[1])
            if cv2.contourArea(cv2.convexHull(contour)) >= MIN_RECTANGULARITY * enclosing_area:
                cells.append((x, y, x + width, y + height))
    return np.array(cells, float).reshape(-1, 4)


def _resolve_nesting(cells: Floats) -> list[Floats]:
    """Prefer the cells of a comb to the box around them, and a cell to the guides or the strokes inside it."""
    cells = cells[cells[:, 3] - cells[:, 1] <= MAX_CELL_HEIGHT_PX]
    heights, is_kept = cells[:, 3] - cells[:, 1], np.ones(len(cells), bool)
    for index, cell in enumerate(cells):
        is_inside = (cells[:, :2] > cell[:2]).all(1) & (cells[:, 2:] < cell[2:]).all(1)
        if np.count_nonzero(is_inside & (heights >= MIN_FIELD_HEIGHT_PX)) > 1:
            is_kept[index] = False
        else:
            is_kept[is_inside] = False
    return list(cells[is_kept])


def group_cells(cells: Floats) -> list[DetectedBox]:
    """Join the equal neighboring cells within one enclosing box into combs."""
    groups_by_parent: dict[bytes, list[list[Floats]]] = {}
    for cell in sorted(_resolve_nesting(cells), key=lambda cell: cell[0]):
        is_parent = (cells[:, :2] < cell[:2]).all(1) & (cells[:, 2:] > cell[2:]).all(1)
        groups = groups_by_parent.setdefault(np.flatnonzero(is_parent).tobytes(), [])
        group = next((group for group in groups if _continues_comb(group, cell)), None)
        if group is None:
            groups.append([cell])
        else:
            group.append(cell)
    boxes = []
    for group in (group for groups in groups_by_parent.values() for group in groups):
        (left, top, right, bottom), count = np.mean(group, 0), len(group)
        if count > 1:
            gap = ((group[-1][2] - group[0][0]) - count * (right - left)) / (count - 1)
            boxes.append(
                DetectedBox(
                    "comb", np.array([group[0][0] - gap / 2, top, group[-1][2] + gap / 2, bottom]), count
                )
            )
        else:
            boxes.append(DetectedBox("line", group[0]))
    return boxes


def _continues_comb(group: list[Floats], cell: Floats) -> bool:
    last, size = group[-1], cell[2:] - cell[:2]
    gap = cell[0] - last[2]
    max_gap = 1.5 * (group[1][0] - group[0][2]) + 3 if len(group) > 1 else size[0] / 2
    return bool(
        size[0] <= MAX_COMB_ASPECT * size[1]
        and (abs(last[2:] - last[:2] - size) <= SIZE_TOLERANCE * size).all()
        and abs(cell[1] - last[1]) <= SIZE_TOLERANCE * size[1]
        and -3 <= gap <= max_gap
    )


def find_checkboxes(mask: Pixels, cells: Floats) -> list[DetectedBox]:
    """Find the small squares among `cells`, and the small circles, that stand apart from other print."""
    labels, stats = label_components(mask)
    candidates = []
    for rectangle in (*cells, *_find_circles(mask)):
        left, top, right, bottom = rectangle.astype(int).tolist()
        (short_side, long_side), window = sorted((right - left, bottom - top)), labels[top:bottom, left:right]
        if short_side >= MIN_CHECKBOX_SIDE_PX and long_side <= min(
            MAX_CHECKBOX_SIDE_PX, MAX_COMB_ASPECT * short_side
        ):
            outline = int(np.bincount(window[window > 0], minlength=1).argmax())
            if (
                stats[outline, 2:4].max() <= MAX_TICK_EXTENT * long_side
                and np.mean(window > 0) < MAX_CHECKBOX_COVERAGE
            ):
                candidates.append((rectangle, outline, long_side))
    is_other_print = np.ones(len(stats), bool)
    is_other_print[[0, *(outline for _, outline, _ in candidates)]] = False
    checkboxes = []
    for rectangle, outline, side in candidates:
        x, y, width, height, _ = stats[outline].tolist()
        has_print = is_other_print[labels[y : y + height]].any(0)
        gaps = [
            np.append(columns, True).argmax() for columns in (has_print[:x][::-1], has_print[x + width :])
        ]
        if min(gaps) >= MIN_CHECKBOX_GAP_PX and (side > MAX_LETTER_SIDE_PX or max(gaps) >= side):
            checkboxes.append(DetectedBox("checkbox", rectangle))
    return checkboxes


def _find_circles(mask: Pixels) -> list[Floats]:
    """Find circles by the constant distance of their outline from its center."""
    circles = []
    for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        if min(width, height) >= MIN_CHECKBOX_SIDE_PX:
            radii = np.hypot(*(contour[:, 0] - contour[:, 0].mean(0)).T)
            if radii.std() < MAX_RADIUS_VARIATION * radii.mean():
                circles.append(np.array([x, y, x + width, y + height], float))
    return sorted(circles, key=lambda circle: circle[0] - circle[2])  # outer outlines first


def find_horizontal_lines(mask: Pixels) -> Floats:
    """Return the rectangles (n, 4) of the long solid or dotted lines."""
    dots = select_dots(mask, MAX_DOT_HEIGHT_PX)
    solid = open_mask(dilate_mask(mask, 0, 1), MIN_UNDERLINE_LENGTH_PX, 1) & mask
    dotted = open_mask(close_mask(dilate_mask(dots, 0, 1), MAX_BREAK_PX, 1), MIN_UNDERLINE_LENGTH_PX // 3, 1)
    x, y, width, height, area = label_components(solid | close_mask(dotted, MAX_UNDERLINE_GAP_PX, 1))[1][1:].T
    is_line = (width >= MIN_UNDERLINE_LENGTH_PX) & (area < MAX_UNDERLINE_THICKNESS_PX * width)
    return np.asarray(np.column_stack([x, y, x + width, y + height])[is_line], float)
