"""Finding a table's header rows and naming its columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from nearkin.documents.sheet import REVIEW_PREFIX

if TYPE_CHECKING:
    from nearkin.documents.results import Cell, Table

type ColumnType = Literal["number", "words"] | None

MAX_HEADER_ROWS = 4
YEARS = range(1800, 2200)


@dataclass(frozen=True, slots=True)
class Header:
    """The first `row_count` rows of a table, and the type of each column below them.

    `names` has one entry per column: "" if it has no name, and with a leading "?" if the name needs review.
    `title` is the text of the header rows that span the whole table.
    """

    row_count: int
    names: list[str]
    title: str
    column_types: list[ColumnType]


def split_header(table: Table) -> Header:
    row_count = _count_header_rows(table)
    parts: list[list[str]] = [[] for _ in range(table.columns)]
    titles = []
    for cell in table.cells:
        if cell.row >= row_count or cell.reason == "blank":
            continue
        text = REVIEW_PREFIX * cell.needs_review + (cell.number or cell.text or "")
        if cell.column_span == table.columns > 1:
            titles.append(text)
        else:
            for column_parts in parts[cell.column : cell.column + cell.column_span]:
                column_parts.append(text)
    names = [" ".join(filter(None, column_parts)) for column_parts in parts]
    return Header(row_count, names, " ".join(titles), infer_column_types(table, row_count))


def infer_column_types(table: Table, first_row: int) -> list[ColumnType]:
    """Return what most cells of each column hold, from `first_row` down. None is an empty column."""
    counts = [Counter[ColumnType]() for _ in range(table.columns)]
    for cell in table.cells:
        if cell.row >= first_row and cell.column_span == 1 and (cell_type := _get_cell_type(cell)):
            counts[cell.column][cell_type] += 1
    return [max(count, key=count.__getitem__, default=None) for count in counts]


def _get_cell_type(cell: Cell) -> ColumnType:
    text = cell.number or cell.text or ""
    if any(map(str.isalpha, text)) or (cell.reason == "not_a_number" and not text):
        return "words"
    return "number" if any(map(str.isdigit, text)) else None


def _count_header_rows(table: Table) -> int:
    """The header has further rows only below merged cells, so that a data row of words is not taken for one."""
    for row in range(row_limit := min(MAX_HEADER_ROWS, table.rows - 1)):
        cells = [cell for cell in table.cells if cell.row == row]
        is_below_merged_cell = any(
            cell.row + cell.row_span > row or (cell.row + cell.row_span == row and cell.column_span > 1)
            for cell in table.cells
            if cell.row < row
        )
        if (row and not is_below_merged_cell) or not _is_header_row(
            cells, infer_column_types(table, row + 1)
        ):
            return row
    return max(row_limit, 0)


def _is_header_row(cells: Sequence[Cell], column_types: list[ColumnType]) -> bool:
    """A header row has words above columns of numbers, or numbers them 1, 2, 3, or by year."""
    words = [cell for cell in cells if _get_cell_type(cell) == "words"]
    numbers = [cell for cell in cells if _get_cell_type(cell) == "number"]
    if "number" not in column_types:
        return len(words) > len(numbers)
    label_count = sum(
        "number" in column_types[cell.column : cell.column + cell.column_span] for cell in words
    )
    return label_count > len(numbers) or (bool(words) and _is_column_numbering(numbers))


def _is_column_numbering(cells: Sequence[Cell]) -> bool:
    values = [cell.value for cell in cells if isinstance(cell.value, int)]
    if len(values) < 2 or any(abs(second - first) != 1 for first, second in pairwise(values)):
        return False
    return values[0] in YEARS or values[:3] == [1, 2, 3]


def make_names_unique(names: Sequence[str]) -> list[str]:
    """Replace an empty name with `column_N`, and append `_2`, `_3` and so on to a repeated one."""
    unique_names: dict[str, None] = {}
    suffixes = Counter[str]()
    for position, name in enumerate(names, 1):
        candidate = name = name or f"column_{position}"
        while candidate in unique_names:
            suffixes[name] += 1
            candidate = f"{name}_{suffixes[name] + 1}"
        unique_names[candidate] = None
    return list(unique_names)
