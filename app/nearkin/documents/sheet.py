"""Rows of display cells: the common input of the CSV, xlsx and pandas writers, for tables and forms."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Literal, Self

if TYPE_CHECKING:
    from nearkin.documents.results import Table

type CellValue = int | float | str | None
type CellKind = Literal["text", "number", "boolean", "review", "unread"]

REVIEW_PREFIX = "?"
REASON_LABELS = {"not_a_number": "text", "crossed_out": "crossed out", "several_lines": "several lines"}
ZERO_PADDED_PATTERN = re.compile(r"[-+]?(0\d+)")
DECIMALS_PATTERN = re.compile(r"[.,](\d+)\D*$")
UNIT_PATTERN = re.compile(r"[$€£°]")


def requires_review(reason: str | None) -> bool:
    """Return whether a person must check a cell or a field with this rejection `reason`."""
    return reason not in (None, "blank", "not_a_number")


@dataclass(frozen=True, slots=True)
class SheetCell:
    """`text` is the content as written, or "" for a blank. `value` is set for the kinds `number` and `boolean`.

    The kinds `review` and `unread` (words that were not recognized) may have a `picture`, a PNG data URL.
    """

    text: str = ""
    kind: CellKind = "text"
    value: int | float | None = None
    picture: str | None = None
    row_span: int = 1
    column_span: int = 1

    @classmethod
    def from_reading(
        cls,
        *,
        number: str | None,
        value: int | float | None,
        text: str | None,
        reason: str | None,
        picture: str | None = None,
    ) -> Self:
        if number is not None:
            return cls(number, "text" if value is None else "number", value)
        if requires_review(reason):
            return cls(
                REVIEW_PREFIX + (text or REASON_LABELS.get(reason or "", "")), "review", picture=picture
            )
        if reason == "not_a_number" and not text:
            return cls(REVIEW_PREFIX + REASON_LABELS[reason], "unread", picture=picture)
        return cls("" if reason == "blank" else text or "")

    @classmethod
    def from_boolean(cls, value: bool) -> Self:
        return cls(str(value).upper(), "boolean", value)

    @property
    def padded_digit_count(self) -> int:
        """The number of integer digits if they start with a padding zero, as in 0417, else 0."""
        return len(match[1]) if (match := ZERO_PADDED_PATTERN.match(self.text)) else 0

    @property
    def decimal_count(self) -> int:
        """The number of decimals that were written, or that a fraction such as ¼ needs."""
        if not isinstance(self.value, float):
            return 0
        if match := DECIMALS_PATTERN.search(self.text):
            return len(match[1])
        return max(-int(Decimal(repr(self.value)).as_tuple().exponent), 0)

    @property
    def unit(self) -> str:
        """A number's currency or degree sign, or ""."""
        return match[0] if self.kind == "number" and (match := UNIT_PATTERN.search(self.text)) else ""

    def to_python(self) -> CellValue:
        """Return the value of a number, or else the text. A zero-padded integer is an identifier, so it is text."""
        is_identifier = isinstance(self.value, int) and self.padded_digit_count
        return self.value if self.kind in ("number", "boolean") and not is_identifier else self.text or None


@dataclass(frozen=True, slots=True)
class Sheet:
    """Rectangular `rows` under a `title`. A sheet without rows stands for a page without tables."""

    title: str
    rows: list[list[SheetCell]]
    has_header: bool = False


def build_sheet_rows(table: Table, *, repeat_merged_words: bool = False) -> list[list[SheetCell]]:
    """Lay out a table's cells, with a merged cell at its top left.

    With `repeat_merged_words`, no cell has a span, and a label that spans rows is repeated in each. A number is
    never repeated, since a sum would count it twice.
    """
    rows = [[SheetCell()] * table.columns for _ in range(table.rows)]
    for cell in table.cells:
        sheet_cell = SheetCell.from_reading(
            number=cell.number, value=cell.value, text=cell.text, reason=cell.reason, picture=cell.picture
        )
        if repeat_merged_words:
            for row in rows[cell.row : cell.row + (cell.row_span if cell.reason == "not_a_number" else 1)]:
                row[cell.column] = sheet_cell
        else:
            rows[cell.row][cell.column] = replace(
                sheet_cell, row_span=cell.row_span, column_span=cell.column_span
            )
    return rows
