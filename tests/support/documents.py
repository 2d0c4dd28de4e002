"""Hand-built page results and PDF files."""

import re
from collections.abc import Sequence

from nearkin.documents.decimal_mark import assign_values
from nearkin.documents.results import Cell, PageReading, Table
from nearkin.imaging.types import Box

CELL_WIDTH_PT, CELL_HEIGHT_PT = 100, 30
TABLE_LEFT_PT, TABLE_TOP_PT = 60, 760


def build_table(rows: Sequence[Sequence[str]], widths: Sequence[int] = ()) -> Table:
    """A text that starts with "?" needs review, and "<" extends the cell to its left."""
    cells = []
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            if text == "<":
                continue
            column_span = 1 + next(
                index for index, other in enumerate([*texts[column + 1 :], ""]) if other != "<"
            )
            box = Box(0, 0, widths[column] if widths else 100, 30)
            span = row, column, 1, column_span, box
            if text.startswith("?"):
                cells.append(Cell(*span, [], None, None, text[1:], "ambiguous", 0.5))
            elif re.fullmatch(r"[-$£]?\d[\d.,/]*", text):
                cells.append(Cell(*span, [], text, None, text, None, 1.0))
            else:
                cells.append(
                    Cell(*span, [], None, None, text or None, "not_a_number" if text else "blank", 1.0)
                )
    return Table(len(rows), len(rows[0]), Box(0, 0, 9, 9), assign_values(cells, None))


def build_page(file: str, *tables: Table, page: int = 1, page_count: int = 1) -> PageReading:
    return PageReading(file, page, page_count, 9, 9, 0, None if tables else "no_table", list(tables))


def draw_pdf_text(row: float, column: float, text: str) -> str:
    """Return the operators that write `text` in a cell of `draw_pdf_table`."""
    x, y = TABLE_LEFT_PT + column * CELL_WIDTH_PT + 10, TABLE_TOP_PT - (row + 1) * CELL_HEIGHT_PT + 10
    return f"BT /F1 12 Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET\n"


def draw_pdf_table(rows: Sequence[Sequence[str]]) -> str:
    """Return the operators that draw a ruled table."""
    operators = []
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            x, y = TABLE_LEFT_PT + column * CELL_WIDTH_PT, TABLE_TOP_PT - (row + 1) * CELL_HEIGHT_PT
            operators += [
                f"{x} {y} {CELL_WIDTH_PT} {CELL_HEIGHT_PT} re S\n",
                draw_pdf_text(row, column, text),
            ]
    return "".join(operators)


def build_pdf_stream(content: bytes, entries: str = "") -> bytes:
    return f"<<{entries}/Length {len(content)}>>stream\n".encode() + content + b"\nendstream"


def build_pdf(
    *contents: str,
    size: tuple[float, float] = (595, 842),
    page_entries: str = "",
    font_entries: str = "",
    objects: Sequence[bytes] = (),
) -> bytes:
    """Build one page per content stream. `objects` are numbered from 4, and the first is the XObject /X."""
    first_page = 4 + len(objects)
    kids = " ".join(f"{first_page + 2 * index} 0 R" for index in range(len(contents)))
    bodies = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(contents)}>>".encode(),
        f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding{font_entries}>>".encode(),
        *objects,
    ]
    for content in contents:
        resources = "/Resources<</Font<</F1 3 0 R>>/XObject<</X 4 0 R>>>>"
        geometry = f"/MediaBox[0 0 {size[0]} {size[1]}]{page_entries}"
        page = f"<</Type/Page/Parent 2 0 R{geometry}{resources}/Contents {len(bodies) + 2} 0 R>>"
        bodies += [page.encode(), build_pdf_stream(content.encode())]
    numbered = (b"%d 0 obj\n%b\nendobj\n" % (number, body) for number, body in enumerate(bodies, 1))
    return b"%PDF-1.7\n" + b"".join(numbered) + b"trailer<</Root 1 0 R>>\n%%EOF"
