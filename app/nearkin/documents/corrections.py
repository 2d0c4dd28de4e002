"""A caller's corrected copy of a document: the fields that an export needs, and their validation."""

from dataclasses import dataclass, field
from itertools import product

from nearkin.documents.decimal_mark import assign_values
from nearkin.documents.document import Document
from nearkin.documents.results import (
    MAX_CELLS_PER_PAGE,
    Cell,
    CellReason,
    PageReading,
    PageReason,
    PageWarning,
    Table,
)
from nearkin.errors import BadInput
from nearkin.imaging.types import Box
from nearkin.ocr.numbers.constraints import DecimalMark

NO_BOX = Box(0, 0, 0, 0)


@dataclass(frozen=True, slots=True)
class CorrectedCell:
    """A `number` overrides the other fields. Words are a `text` with the reason `not_a_number`.

    A cell with neither a `number` nor a `reason` is blank.
    """

    row: int
    column: int
    row_span: int = 1
    column_span: int = 1
    number: str | None = None
    text: str | None = None
    reason: CellReason | None = None
    picture: str | None = None
    box: Box = NO_BOX


@dataclass(frozen=True, slots=True)
class CorrectedTable:
    """The `cells` must cover each position of the grid exactly once."""

    rows: int
    columns: int
    cells: list[CorrectedCell]


@dataclass(frozen=True, slots=True)
class CorrectedPage:
    file: str
    tables: list[CorrectedTable]
    page: int = 1
    page_count: int = 1
    reason: PageReason | None = None
    warnings: list[PageWarning] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class CorrectedDocument:
    """A response of /predict/page after editing. Fields that are not listed here are ignored."""

    pages: list[CorrectedPage]


def apply_corrections(corrected: CorrectedDocument, decimal: DecimalMark | None) -> Document:
    """Validate the grids, and derive each cell's `value` and `reason` from its `number`."""
    pages = []
    for page in corrected.pages:
        tables = [_build_table(table, decimal) for table in page.tables]
        pages.append(
            PageReading(
                page.file, page.page, page.page_count, 0, 0, 0, page.reason, tables, None, page.warnings
            )
        )
    return Document(pages)


def _build_table(table: CorrectedTable, decimal: DecimalMark | None) -> Table:
    if not _is_valid_grid(table):
        raise BadInput(
            "bad_json",
            f"The cells of a table of {table.rows} rows and {table.columns} columns must cover each position once, "
            f"and a table has at most {MAX_CELLS_PER_PAGE:,} positions.",
        )
    cells = []
    for cell in sorted(table.cells, key=lambda cell: (cell.row, cell.column)):
        number = (cell.number or "").strip() or None
        reason = None if number else cell.reason or "blank"
        text = None if reason == "blank" else number or cell.text
        span = cell.row, cell.column, cell.row_span, cell.column_span
        cells.append(Cell(*span, cell.box, [], number, None, text, reason, 1.0, cell.picture))
    return Table(table.rows, table.columns, NO_BOX, assign_values(cells, decimal))


def _is_valid_grid(table: CorrectedTable) -> bool:
    position_count = table.rows * table.columns
    sizes = [table.rows, table.columns, *(min(cell.row_span, cell.column_span) for cell in table.cells)]
    if min(sizes) < 1 or position_count > MAX_CELLS_PER_PAGE:
        return False
    if sum(cell.row_span * cell.column_span for cell in table.cells) != position_count:
        return False
    covered = {
        position
        for cell in table.cells
        for position in product(
            range(cell.row, cell.row + cell.row_span), range(cell.column, cell.column + cell.column_span)
        )
    }
    return covered == set(product(range(table.rows), range(table.columns)))
