"""The results of many pages, and their export."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

import orjson

from nearkin.documents.dataframes import build_dataframe
from nearkin.documents.export_csv import export_csv
from nearkin.documents.export_xlsx import export_xlsx
from nearkin.documents.results import PageReading
from nearkin.documents.sheet import CellValue, Sheet, SheetCell, build_sheet_rows
from nearkin.documents.stacking import stack_tables
from nearkin.errors import BadInput
from nearkin.runtime.atomic_file import write_atomically

if TYPE_CHECKING:
    import pandas as pd

OutputFormat = Literal["json", "csv", "xlsx"]
PAGE_REASON_LABELS = {"damaged_page": "damaged page", "unread": "not read"}


@dataclass(frozen=True, slots=True)
class StackedTable:
    """All tables of one layout. `header` starts with `file` and `page`, and each row has one value per name."""

    header: list[str]
    rows: list[list[CellValue]]


@dataclass(frozen=True, slots=True)
class Document:
    """Every page of every file, in order. `stacks` is set only in JSON that was written with `stack`."""

    pages: list[PageReading]
    stacks: list[StackedTable] | None = None

    def to_csv(self, *, stack: bool = False) -> bytes:
        """With `stack`, the tables of each layout are joined into one. The other formats take it too."""
        return export_csv(self._build_sheets(stack), self.describe_warnings(include_empty_pages=stack))

    def to_xlsx(self, *, stack: bool = False) -> bytes:
        return export_xlsx(self._build_sheets(stack), self.describe_warnings(include_empty_pages=stack))

    def to_json(self, *, stack: bool = False) -> bytes:
        if not stack:
            return orjson.dumps(self)
        stacks = [
            StackedTable(joined.names, [[cell.to_python() for cell in row] for row in joined.rows])
            for joined in stack_tables(self.pages)
        ]
        return orjson.dumps(Document(self.pages, stacks))

    def to_pandas(self) -> pd.DataFrame:
        """Return the stacked tables. Several layouts get a `layout` column, from 1, and the union of their columns."""
        stacks = stack_tables(self.pages)
        names = list(dict.fromkeys(["file", "page", *(name for joined in stacks for name in joined.names)]))
        rows, blank, has_layouts = [], SheetCell(), len(stacks) > 1
        for position, joined in enumerate(stacks, 1):
            layout = [SheetCell(str(position), "number", position)] * has_layouts
            for row in joined.rows:
                cells = dict(zip(joined.names, row, strict=True))
                rows.append([*(cells.get(name, blank) for name in names), *layout])
        return build_dataframe(names + ["layout"] * has_layouts, rows)

    def export(self, output_format: OutputFormat, *, stack: bool = False) -> bytes:
        return {"json": self.to_json, "csv": self.to_csv, "xlsx": self.to_xlsx}[output_format](stack=stack)

    def save(self, path: str | os.PathLike[str], *, stack: bool = False) -> None:
        """Write a .csv, .xlsx or .json file atomically."""
        write_atomically(path, self.export(get_output_format(Path(path)), stack=stack))

    def describe_warnings(self, *, include_empty_pages: bool = False) -> list[str]:
        """Return one line per warning. A missing text network is reported once."""
        lines, model_lines = [], []
        for page in self.pages:
            for warning in page.warnings:
                if warning.code == "text_model_unavailable":
                    model_lines.append(f"{warning.code}: {warning.detail}")
                else:
                    lines.append(f"{page.title}: {warning.code}: {warning.detail}")
            is_reported = any(warning.code == page.reason for warning in page.warnings)
            if include_empty_pages and not page.tables and not is_reported:
                lines.append(_describe_empty_page(page))
        return model_lines[:1] + lines

    def _build_sheets(self, stack: bool) -> list[Sheet]:
        if not stack:
            return [sheet for page in self.pages for sheet in _iter_page_sheets(page)]
        return [
            Sheet(f"layout {position}", [list(map(SheetCell, joined.names)), *joined.rows], has_header=True)
            for position, joined in enumerate(stack_tables(self.pages), 1)
        ]


def get_output_format(path: Path) -> OutputFormat:
    formats: tuple[OutputFormat, ...] = get_args(OutputFormat)
    for output_format in formats:
        if path.suffix.lower() == f".{output_format}":
            return output_format
    raise BadInput("bad_format", f"{path} must end in .csv, .xlsx or .json.")


def _iter_page_sheets(page: PageReading) -> Iterator[Sheet]:
    if not page.tables:
        yield Sheet(_describe_empty_page(page), [])
    for position, table in enumerate(page.tables, 1):
        yield Sheet(
            page.title + (f" table {position}" if len(page.tables) > 1 else ""), build_sheet_rows(table)
        )


def _describe_empty_page(page: PageReading) -> str:
    return f"{page.title}: {PAGE_REASON_LABELS.get(page.reason or '', 'no table')}"
