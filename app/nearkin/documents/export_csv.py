"""CSV export that a spreadsheet opens without evaluating or converting any text."""

import csv
import io
import re
from collections.abc import Sequence

from nearkin.documents.sheet import Sheet, SheetCell

FORMULA_START = r"\s*[-+=@\uff0b\uff0d\uff1d\uff20]"  # with the full-width forms
RESERVED_TEXT_PATTERN = re.compile(
    rf"{FORMULA_START}|['?]|(true|false|#[a-z0-9/]+[!?]|#n/a)\s*$", re.IGNORECASE
)
# The letters that can be part of a date, a time or an exponent.
CONVERTIBLE_LETTERS_PATTERN = re.compile(
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    r"|nov(ember)?|dec(ember)?)(?![a-z])|(?<=\d)( ?[ap]m| [ap])\s*$|(?<=[\d.])[et](?=[-+]?\d)",
    re.IGNORECASE,
)
# A spreadsheet may split a line at these, depending on its locale.
OTHER_DELIMITER_PATTERN = re.compile(r"[;\t]")
EMBEDDED_FORMULA_PATTERN = re.compile(rf'(?<=[;\t\r\n])(?="|{FORMULA_START})')
TRAILING_DELIMITER_PATTERN = re.compile(r"(?<=[;\t\r\n])\Z")  # the closing quote would then open a field


def export_csv(sheets: Sequence[Sheet], notes: Sequence[str] = ()) -> bytes:
    """Write each sheet, after a `# title` line if there are several, and then a `# warning` line per note."""
    lines: list[list[str]] = []
    for index, sheet in enumerate(sheets):
        if len(sheets) > 1 or not sheet.rows:
            lines += [[]] * (index > 0) + [[f"# {sheet.title}"]]
        has_mixed_units = [
            len({cell.unit for cell in column} - {""}) > 1 for column in zip(*sheet.rows, strict=True)
        ]
        lines += [list(map(_format_cell, row, has_mixed_units, strict=True)) for row in sheet.rows]
    padding = [""] * (len(lines[-1]) - 2 if lines else 0)  # keeps a single table rectangular
    lines += [["# warning", _escape_text(note), *padding] for note in notes]
    content = "".join(map(_format_line, lines))
    return content.encode("ascii" if content.isascii() else "utf-8-sig", "replace")


def _format_cell(cell: SheetCell, keep_unit: bool) -> str:
    if cell.kind in ("review", "unread", "boolean"):
        return cell.text
    if cell.kind == "number" and not cell.padded_digit_count and not (keep_unit and cell.unit):
        return f"{cell.value:.{cell.decimal_count}f}"
    return _escape_text(cell.text)


def _escape_text(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate or convert, or that looks like a review mark."""
    other_characters = CONVERTIBLE_LETTERS_PATTERN.sub("", text)
    is_convertible = any(map(str.isdigit, text)) and not any(map(str.isalpha, other_characters))
    return "'" + text if is_convertible or RESERVED_TEXT_PATTERN.match(text) else text


def _format_line(fields: list[str]) -> str:
    """Under another delimiter, quotes protect only the first field, so the others get an inner apostrophe."""
    fields = fields[:1] + [
        TRAILING_DELIMITER_PATTERN.sub(" ", EMBEDDED_FORMULA_PATTERN.sub("'", field)) for field in fields[1:]
    ]
    needs_quotes = fields and OTHER_DELIMITER_PATTERN.search(fields[0])
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL if needs_quotes else csv.QUOTE_MINIMAL).writerow(
        fields
    )
    return line.getvalue()
