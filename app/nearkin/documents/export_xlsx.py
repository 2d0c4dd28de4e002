"""Workbook export: numbers are numbers, text stays text, and cells for review are colored and show their crops."""

import base64
import io
import os
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from PIL import Image

from nearkin.documents.sheet import Sheet, SheetCell
from nearkin.errors import TooLarge
from nearkin.imaging.formats import translate_decode_errors
from nearkin.runtime.scheduler import iter_with_checkpoints

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

FILL_COLORS = {"review": "#FFE08A", "unread": "#E7ECF3"}
WARNING_TAB_COLOR = "#E17800"
ROW_HEIGHT_PX = 30
MIN_COLUMN_WIDTH_PX, MAX_TEXT_WIDTH_PX, MAX_PICTURE_WIDTH_PX = 64, 1200, 420
CHARACTER_WIDTH_PX = 8
MAX_WORKSHEET_COUNT = 10_000  # 50 tables on each of 200 pages; bounds the time and memory of an export
MAX_ROW_COUNT = 2**20  # Excel's limit
MAX_NAME_LENGTH = 31  # Excel's limit, in UTF-16 code units
FORBIDDEN_NAME_CHARACTERS = re.compile(r"[\[\]:*?/\\'\x00-\x1f\ufffe\uffff]")


def export_xlsx(sheets: Sequence[Sheet], notes: Sequence[str] = ()) -> bytes:
    """Write one worksheet per sheet, then `Warnings` if there are notes, and `Sources` if a title was shortened."""
    import xlsxwriter  # slow to import

    if len(sheets) > MAX_WORKSHEET_COUNT or any(len(sheet.rows) > MAX_ROW_COUNT for sheet in sheets):
        raise TooLarge(
            "too_many_cells",
            f"A workbook holds at most {MAX_WORKSHEET_COUNT:,} tables of {MAX_ROW_COUNT:,} rows. Use CSV.",
        )
    titles = [sheet.title for sheet in sheets]
    names = _build_worksheet_names(titles)
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as workbook:
        writer = _WorksheetWriter(workbook)
        for name, sheet in iter_with_checkpoints(zip(names, sheets, strict=True)):
            writer.add_worksheet(name, sheet.rows or [[SheetCell(sheet.title)]], sheet.has_header)
        if notes:
            writer.add_worksheet("Warnings", [[SheetCell(note)] for note in notes]).set_tab_color(
                WARNING_TAB_COLOR
            )
        if any(
            len(name.partition(" ")[2]) < len(title) or "…" in name
            for name, title in zip(names, titles, strict=True)
        ):
            sources = [("Worksheet", "Source"), *zip(names, titles, strict=True)]
            writer.add_worksheet("Sources", [list(map(SheetCell, row)) for row in sources], has_header=True)
    return file.getvalue()


def _build_worksheet_names(titles: list[str]) -> list[str]:
    """Number the titles, and shorten a long one to the part in which the titles differ."""
    prefix = _get_common_prefix(titles)
    suffix = _get_common_prefix([title.removeprefix(prefix)[::-1] for title in titles])[::-1]
    start = len(re.sub(r"\w{1,8}$", "", prefix))  # keeps the start of the word that differs
    names = []
    for position, title in enumerate(titles, 1):
        max_length = MAX_NAME_LENGTH - len(f"{position} ")
        if _count_utf16_units(title) > max_length and title != prefix:
            title = title[start:]
            if _count_utf16_units(title) > max_length:
                title = title.removesuffix(suffix) or title
        head, tail = title[: len(title) // 2][:max_length], title[len(title) // 2 :][-max_length:]
        while _count_utf16_units(title) > max_length:
            head, tail = (head[:-1], tail) if len(head) > len(tail) else (head, tail[1:])
            title = f"{head}…{tail}"
        names.append(f"{position} {FORBIDDEN_NAME_CHARACTERS.sub('_', title)}")
    return names


def _get_common_prefix(texts: list[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071 - these are titles, not paths


def _count_utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


class _WorksheetWriter:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._get_format = cache(self._add_format)

    def add_worksheet(self, name: str, rows: list[list[SheetCell]], has_header: bool = False) -> Worksheet:
        worksheet = self._workbook.add_worksheet(name)
        widths, pictures = [MIN_COLUMN_WIDTH_PX] * len(rows[0]), []
        cells = [(row, column, cell) for row, cells in enumerate(rows) for column, cell in enumerate(cells)]
        for row, column, cell in cells:
            self._write_cell(worksheet, row, column, cell, is_header=has_header and row == 0)
            width = min(CHARACTER_WIDTH_PX * (len(cell.text) + 1), MAX_TEXT_WIDTH_PX)
            if cell.picture:
                options, picture_width = _fit_picture(cell.picture, cell.row_span)
                pictures.append((row, column, options | {"x_offset": width}))
                width += picture_width + 2
            for index in range(column, column + cell.column_span):
                widths[index] = max(widths[index], width // cell.column_span)
        for column, width in enumerate(widths):
            worksheet.set_column_pixels(column, column, width)
        for row in range(len(rows)):
            worksheet.set_row_pixels(row, ROW_HEIGHT_PX)
        for row, column, options in pictures:  # after the sizes, from which their anchors are computed
            worksheet.insert_image(row, column, "cell.png", options)
        if has_header:
            worksheet.freeze_panes(1, 0)
        return worksheet

    def _write_cell(
        self, worksheet: Worksheet, row: int, column: int, cell: SheetCell, is_header: bool
    ) -> None:
        cell_format = self._get_format(_get_number_format(cell), cell.kind, is_header)
        if cell.row_span * cell.column_span > 1:
            worksheet.merge_range(
                row, column, row + cell.row_span - 1, column + cell.column_span - 1, "", cell_format
            )
        if cell.kind == "boolean":
            worksheet.write_boolean(row, column, cell.value, cell_format)
        elif cell.value is not None:
            worksheet.write_number(row, column, cell.value, cell_format)
        elif cell.text.startswith("<r>"):  # write_string would pass it on as rich-text XML
            worksheet.write_rich_string(row, column, cell.text[:1], cell_format, cell.text[1:], cell_format)
        elif cell.text:
            worksheet.write_string(row, column, cell.text, cell_format)
        else:
            worksheet.write_blank(row, column, None, cell_format)

    def _add_format(self, number_format: str, kind: str, is_header: bool) -> Format:
        properties = {"num_format": number_format, "valign": "vcenter", "border": 1, "bold": is_header}
        fill = {"bg_color": FILL_COLORS[kind]} if kind in FILL_COLORS else {}
        return self._workbook.add_format(properties | fill)


def _get_number_format(cell: SheetCell) -> str:
    """Return the format that shows a cell as it was written. A number typed over a review mark stays a number."""
    if cell.kind != "number":
        return "@" if cell.kind == "text" and cell.text else "General"
    digits = ("0" * (cell.padded_digit_count or 1) + "." + "0" * cell.decimal_count).rstrip(".")
    if not cell.unit:
        return digits
    return f'{digits}"{cell.unit}"' if cell.text.endswith(cell.unit) else f'"{cell.unit}"{digits}'


def _fit_picture(picture: str, row_span: int) -> tuple[dict[str, object], int]:
    """Return the options that fit a PNG data URL into `row_span` rows, and its resulting width in pixels."""
    with translate_decode_errors("A cell's picture"):
        file = io.BytesIO(base64.b64decode(picture.partition(",")[2]))
        with Image.open(file, formats=["PNG"]) as image:
            scale = min((ROW_HEIGHT_PX * row_span - 2) / image.height, MAX_PICTURE_WIDTH_PX / image.width)
            image.verify()
    options = {"image_data": file, "x_scale": scale, "y_scale": scale, "y_offset": 1, "object_position": 2}
    return options, round(image.width * scale)
