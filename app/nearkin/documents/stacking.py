"""Joining the tables of one layout into one rectangular table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from nearkin.documents.headers import Header, infer_column_types, make_names_unique, split_header
from nearkin.documents.results import PageReading, Table
from nearkin.documents.sheet import REVIEW_PREFIX, SheetCell, build_sheet_rows
from nearkin.runtime.scheduler import iter_with_checkpoints

MIN_NAME_SIMILARITY = 0.8  # tolerates one misread letter in five
MAX_COLUMN_SHIFT_FRACTION = 0.07  # of the table's width, between two photos of one layout
MAX_OPEN_LAYOUTS = 100  # a table is compared with this many recent layouts, which keeps the time linear
MAX_COMPARED_NAME_LENGTH = 200  # the comparison is quadratic


class TablePart(NamedTuple):
    page: PageReading
    table: Table
    header: Header


@dataclass(frozen=True, slots=True)
class Stack:
    """The `rows` of one layout, under the `names` file, page and those of the header."""

    names: list[str]
    rows: list[list[SheetCell]]


def stack_tables(pages: Sequence[PageReading]) -> list[Stack]:
    """Return one stack per layout, in order of first appearance."""
    groups: list[list[TablePart]] = []
    latest_groups: list[list[TablePart]] = []  # the most recently extended comes first
    for page in iter_with_checkpoints(pages):
        for table in page.tables:
            part, group = _assign_to_group(TablePart(page, table, split_header(table)), latest_groups)
            if not group:
                groups.append(group)
            group.append(part)
            latest_groups = [group, *(other for other in latest_groups if other is not group)][
                :MAX_OPEN_LAYOUTS
            ]
    return [_join_parts(group) for group in groups]


def _assign_to_group(part: TablePart, groups: list[list[TablePart]]) -> tuple[TablePart, list[TablePart]]:
    """Return the part, with its header revised if it is a continuation, and its group, which is empty if new."""
    candidates = [group for group in groups if group[0].table.columns == part.table.columns]
    for group in candidates:
        if _have_same_layout(group[0], part):
            return part, group
    # In a table without numbers, only its position tells a first row of data from a header.
    if candidates and "number" not in part.header.column_types:
        previous = candidates[0][-1]
        is_next_page = (previous.page.file, previous.page.page + 1) == (part.page.file, part.page.page)
        header = Header(0, [""] * part.table.columns, "", infer_column_types(part.table, 0))
        if is_next_page and _have_same_layout(previous, continuation := part._replace(header=header)):
            return continuation, candidates[0]
    return part, []


def _have_same_layout(first: TablePart, second: TablePart) -> bool:
    if second.header.row_count and not first.header.row_count:
        return False
    name_pairs = [
        names
        for names in zip(first.header.names, second.header.names, strict=True)
        if all(name and REVIEW_PREFIX not in name for name in names)
    ]
    if not all(_are_similar_names(*names) for names in name_pairs):
        return False
    if 2 * len(name_pairs) > first.table.columns:
        return True
    type_pairs = zip(first.header.column_types, second.header.column_types, strict=True)
    first_edges, second_edges = _get_column_edges(first.table), _get_column_edges(second.table)
    return all(None in types or types[0] == types[1] for types in type_pairs) and all(
        abs(first_edges[column] - second_edges[column]) <= MAX_COLUMN_SHIFT_FRACTION
        for column in first_edges.keys() & second_edges.keys()
    )


def _are_similar_names(first: str, second: str) -> bool:
    """Digits and single letters must be equal, since "Test 1" and "Test 2" are different columns."""
    first_labels, second_labels = (
        (list(filter(str.isdigit, name)), [word for word in name.casefold().split() if len(word) == 1])
        for name in (first, second)
    )
    first, second = ("".join(filter(str.isalnum, name.casefold())) for name in (first, second))
    return first == second or (
        first_labels == second_labels
        and SequenceMatcher(None, first[:MAX_COMPARED_NAME_LENGTH], second[:MAX_COMPARED_NAME_LENGTH]).ratio()
        >= MIN_NAME_SIMILARITY
    )


def _get_column_edges(table: Table) -> dict[int, float]:
    """Return the left edge of each column as a fraction of the width. Empty for a table without boxes."""
    widths = {cell.column: cell.box.width for cell in table.cells if cell.column_span == 1}
    total_width, left, edges = sum(widths.values()), 0, {}
    if total_width and len(widths) == table.columns:
        for column in range(table.columns):
            edges[column] = left / total_width
            left += widths[column]
    return edges


def _join_parts(parts: list[TablePart]) -> Stack:
    names = make_names_unique(
        [_vote_name(names) for names in zip(*(part.header.names for part in parts), strict=True)]
    )
    has_titles = len({part.header.title for part in parts} - {""}) > 1
    rows = []
    for page, table, header in parts:
        origin = [SheetCell(page.file), SheetCell(str(page.page), "number", page.page)]
        title = [SheetCell(header.title)] * has_titles
        body = build_sheet_rows(table, repeat_merged_words=True)[header.row_count :]
        rows += [[*origin, *row, *title] for row in body]
    return Stack(make_names_unique(["file", "page", *names, *["title"] * has_titles]), rows)


def _vote_name(names: Sequence[str]) -> str:
    """Return the most frequent reading of a column's name, preferring those that need no review."""
    counts = Counter(filter(None, names))
    return max(counts, key=lambda name: (REVIEW_PREFIX not in name, counts[name]), default="")
