"""Segmentation of a field's writing into characters: by the cells of a comb, or by the gaps of a line."""

from collections.abc import Sequence

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels

MAX_CHARACTER_WIDTH = 1.35  # in cells; a wider component joins two characters and is cut at the divider
MIN_CELL_AREA_PX = 12
DIVIDER_ZONE = 0.13  # in cells; a component that stays this close to a divider is part of it
CHARACTER_GAP = 0.2  # in character heights, when cells are joined into a line


def split_cells(ink: Pixels, edges: Floats) -> list[Pixels | None]:
    """Return the ink of each cell between `edges`, trimmed at its sides, or None for an empty one.

    A character that strays over a divider stays whole, in the cell of its centroid.
    """
    pitch, cell_count = edges[1] - edges[0], len(edges) - 1
    _, labels, stats, centers = cv2.connectedComponentsWithStats(as_pixels(ink > 0))
    lefts, widths = stats[:, cv2.CC_STAT_LEFT], stats[:, cv2.CC_STAT_WIDTH]
    component_cells, column_cells = (
        ((xs - edges[0]) // pitch).astype(int).clip(0, cell_count - 1)
        for xs in (centers[:, 0], np.arange(ink.shape[1]))
    )
    reach = np.maximum(abs(lefts[:, None] - edges), abs((lefts + widths)[:, None] - edges)).min(1)
    component_cells[(reach < DIVIDER_ZONE * pitch + 1) & (stats[:, cv2.CC_STAT_HEIGHT] > 2 * widths)] = -1
    pixel_cells = np.where(
        (widths > MAX_CHARACTER_WIDTH * pitch)[labels], column_cells, component_cells[labels]
    )
    return [_trim_sides(as_pixels(ink * (pixel_cells == index))) for index in range(cell_count)]


def split_at_gaps(ink: Pixels) -> list[tuple[int, int]]:
    """Return the start and end of each run of columns that has ink."""
    return [
        (start, end) for start, end in np.flatnonzero(np.diff(np.pad(ink.any(0), 1))).reshape(-1, 2).tolist()
    ]


def join_cells(cells: Sequence[Pixels | None]) -> Pixels:
    """Join characters into an evenly spaced line. An empty cell becomes a space."""
    height = max(cv2.boundingRect(cell)[3] for cell in cells if cell is not None)
    gap = np.zeros(
        (next(len(cell) for cell in cells if cell is not None), round(CHARACTER_GAP * height) + 1), np.uint8
    )
    return np.hstack([part for cell in cells for part in (np.tile(gap, 2) if cell is None else cell, gap)])


def _trim_sides(ink: Pixels) -> Pixels | None:
    left, _, width, _ = cv2.boundingRect(ink)
    return ink[:, left : left + width] if np.count_nonzero(ink) >= MIN_CELL_AREA_PX else None
