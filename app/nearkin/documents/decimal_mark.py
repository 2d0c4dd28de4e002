"""The values of a table's numbers, using the decimal mark that its own cells show."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from nearkin.documents.results import Cell
from nearkin.ocr.numbers.constraints import DecimalMark, FieldConstraints

CONSTRAINTS_BY_MARK: dict[DecimalMark | None, FieldConstraints] = {
    mark: FieldConstraints(mark) for mark in (None, ".", ",")
}
MARK_PATTERN = re.compile(r"[.,](?=\d)")


def assign_values(cells: Sequence[Cell], decimal: DecimalMark | None) -> list[Cell]:
    """Set each cell's `value` from its `number`.

    Without `decimal`, a number such as 6,700 has two values. It gets one if the numbers of its column that have
    only one agree on the mark, or, where the column has none, those of the whole table.
    """
    numbers_by_column = defaultdict(list)
    for cell in cells:
        if cell.number is not None and MARK_PATTERN.search(cell.number):
            numbers_by_column[cell.column].append(cell.number)
    marks_by_column = {column: _find_decimal_marks(numbers) for column, numbers in numbers_by_column.items()}
    table_marks = set[DecimalMark]().union(*marks_by_column.values())
    inferred_marks = {}
    for column, numbers in numbers_by_column.items():
        marks = marks_by_column[column] or table_marks
        # A misread comma in a column such as 9.515, 9.520 must not multiply a value by 1,000.
        written_marks = {
            MARK_PATTERN.findall(number)[0]
            for number in numbers
            if _parse_value(number, None) is None and _parse_value(number, ".") is not None
        }
        if len(marks) == 1 and len(written_marks) <= 1:
            inferred_marks[column] = next(iter(marks))
    return [
        replace(cell, value=_parse_value(cell.number, decimal or inferred_marks.get(cell.column)))
        if cell.number
        else cell
        for cell in cells
    ]


def _find_decimal_marks(numbers: Iterable[str]) -> set[DecimalMark]:
    """Return each mark that is the only possible decimal mark of some number."""
    marks = set[DecimalMark]()
    for number in numbers:
        is_dot, is_comma = (_parse_value(number, ".") is not None), (_parse_value(number, ",") is not None)
        if is_dot != is_comma:
            marks.add("." if is_dot else ",")
    return marks


def _parse_value(number: str, mark: DecimalMark | None) -> int | float | None:
    has_foreign_digits = any(character.isdigit() and not character.isascii() for character in number)
    return None if has_foreign_digits else CONSTRAINTS_BY_MARK[mark].parse_value(number)
