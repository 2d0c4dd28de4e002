"""The rows, columns and merged cells of a dewarped table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.tables.arrays import Mask


class Span(NamedTuple):
    """The index of a cell's first row and column, and how many of each it covers."""

    row: int
    column: int
    rows: int = 1
    columns: int = 1


@dataclass(frozen=True, slots=True)
class Grid:
    """Horizontal separators at `ys` and vertical separators at `xs`.

    Attributes:
        horizontal_edges: (len(ys), columns), whether each segment of a horizontal separator divides two cells.
        vertical_edges: (len(xs), rows), the same for the vertical separators.
    """

    ys: Floats
    xs: Floats
    horizontal_edges: Mask
    vertical_edges: Mask

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1

    @property
    def bounds(self) -> Floats:
        """The left, top, right and bottom of the whole grid."""
        return np.array([self.xs[0], self.ys[0], self.xs[-1], self.ys[-1]])

    def transpose(self) -> Self:
        """Return the grid with rows and columns exchanged, so that row operations apply to columns."""
        return type(self)(self.xs, self.ys, self.vertical_edges, self.horizontal_edges)

    def rotate_counterclockwise(self, width: float) -> Self:
        """Return the grid after a quarter turn of its frame, which is `width` wide before the turn."""
        return type(self)(
            width - self.xs[::-1], self.ys, self.vertical_edges[::-1], self.horizontal_edges[:, ::-1]
        )

    def insert_row_separators(self, separators: Mapping[float, Mask]) -> Self:
        """Return the grid with more horizontal separators, given as y: the columns that it divides."""
        ys = np.concatenate([self.ys, list(separators)])
        order = np.argsort(ys)
        horizontal_edges = np.vstack([self.horizontal_edges, *separators.values()])[order]
        source_rows = np.searchsorted(self.ys, ys[order][:-1], "right") - 1
        return type(self)(ys[order], self.xs, horizontal_edges, self.vertical_edges[:, source_rows])

    def select_row_separators(self, is_kept: Mask) -> Self:
        """Return the grid with only the horizontal separators in `is_kept`, which must include two."""
        indices = np.flatnonzero(is_kept)
        vertical_edges = np.logical_or.reduceat(self.vertical_edges[:, : indices[-1]], indices[:-1], axis=1)
        return type(self)(self.ys[indices], self.xs, self.horizontal_edges[indices], vertical_edges)

    def add_outer_row(self, y: float) -> Self:
        """Return the grid with a row of separate cells between its top or bottom and `y`, which is outside it."""
        padding, border = ((1, 0), 0) if y < self.ys[0] else ((0, 1), -1)
        horizontal_edges = self.horizontal_edges.copy()
        horizontal_edges[border] = True
        return type(self)(
            np.sort(np.append(self.ys, y)),
            self.xs,
            np.pad(horizontal_edges, (padding, (0, 0)), constant_values=True),
            np.pad(self.vertical_edges, ((0, 0), padding), constant_values=True),
        )

    def locate_points(self, points: Floats) -> tuple[Ints, Ints]:
        """Return the row and the column of the cell nearest to each of `points` (n, 2)."""
        return np.searchsorted(self.ys[1:-1], points[:, 1]), np.searchsorted(self.xs[1:-1], points[:, 0])

    def get_bounds(self, span: Span) -> tuple[float, float, float, float]:
        """Return the left, top, right and bottom of `span`."""
        return (
            self.xs[span.column],
            self.ys[span.row],
            self.xs[span.column + span.columns],
            self.ys[span.row + span.rows],
        )

    def compute_spans(self, separate_below: Mask, separate_right: Mask) -> list[Span]:
        """Return every cell in reading order, merging neighbors that no edge divides.

        `separate_below` (rows - 1, columns) and `separate_right` (rows, columns - 1) prevent a merge.
        """
        joins_below = ~self.horizontal_edges[1:-1] & ~separate_below
        joins_right = ~self.vertical_edges[1:-1].T & ~separate_right
        row_count, column_count = self.shape
        is_assigned, spans = np.zeros(self.shape, bool), []
        for row, column in np.ndindex(self.shape):
            if is_assigned[row, column]:
                continue
            right, bottom = column + 1, row + 1
            while right < column_count and joins_right[row, right - 1] and not is_assigned[row, right]:
                right += 1
            while (
                bottom < row_count
                and joins_below[bottom - 1, column:right].all()
                and joins_right[bottom, column : right - 1].all()
            ):
                bottom += 1
            is_assigned[row:bottom, column:right] = True
            spans.append(Span(row, column, bottom - row, right - column))
        return spans
