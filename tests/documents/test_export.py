import csv
import io
import shutil
import subprocess
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin import BadInput
from nearkin.documents.document import Document
from nearkin.documents.export_csv import export_csv
from nearkin.documents.export_xlsx import export_xlsx
from nearkin.documents.results import Cell, PageWarning, Table
from nearkin.documents.sheet import Sheet, SheetCell
from nearkin.imaging.png import encode_data_url
from nearkin.imaging.types import Box
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS
from tests.support.documents import build_page, build_table
from tests.support.images import encode_image, render_text

NUMBERS = ["41", "-2", "67.0", "0417", "15/20", "3-4", "6,700", "=1+1", "+41 79", "@x"]
REJECTIONS = [("ambiguous", "85"), ("not_a_number", None), ("blank", None)]
PLAIN_TEXTS = ["Q1", "J. Smith", "A", "1a", "E2", "Marks (%)", "Zoë", "May", "#", "Room 12", "<r>x</r>"]
CONVERTIBLE_TEXTS = [
    "Mar 1",
    "1-Jan",
    "SEPT2",
    "1e5",
    "3 pm",
    "TRUE",
    "(12)",
    "-x",
    " =A1",
    "#N/A",
    "?",
    "'a",
]
CSV_AS_DISPLAYED = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true"
BOX = Box(0, 0, 9, 9)


def parse_csv(content, delimiter=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter))


def load_workbook(content):
    return openpyxl.load_workbook(io.BytesIO(content))


def build_text_sheet(texts):
    return Sheet("texts", [[SheetCell(text) for text in texts]])


@pytest.fixture(scope="module")
def document():
    picture = encode_data_url(encode_image(render_text("85")))
    readings = [(text, NO_CONSTRAINTS.parse_value(text), text, None, 1, None) for text in NUMBERS]
    readings += [(None, None, text, reason, 0, picture) for reason, text in REJECTIONS]
    readings += [(None, None, text, "not_a_number", 1, None) for text in PLAIN_TEXTS + CONVERTIBLE_TEXTS]
    cells = [Cell(0, column, 1, 1, BOX, [], *reading) for column, reading in enumerate(readings)]
    return Document([build_page("=a/b.jpg", Table(1, len(cells), BOX, cells))])


def test_csv_escapes_only_text_that_spreadsheets_convert(document):
    (row,) = parse_csv(document.to_csv())
    assert row[:13] == [*NUMBERS[:3], *(f"'{text}" for text in NUMBERS[3:]), "?85", "?text", ""]
    assert row[13:] == [*PLAIN_TEXTS, *(f"'{text}" for text in CONVERTIBLE_TEXTS)]


def test_xlsx_has_numbers_text_fills_and_pictures(document):
    (worksheet,) = load_workbook(document.to_xlsx())
    (row,) = worksheet.rows
    expected = [41, -2, 67, 417, *NUMBERS[4:], "?85", "?text", None, *PLAIN_TEXTS, *CONVERTIBLE_TEXTS]
    assert [cell.value for cell in row] == expected
    assert [cell.number_format for cell in row[:4]] == ["0", "0", "0.0", "0000"]
    assert "f" not in {cell.data_type for cell in row}
    assert [cell.column for cell in row if cell.fill.patternType] == [11, 12]
    assert [image.anchor._from.col + 1 for image in worksheet._images] == [11, 12]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_libreoffice_displays_each_cell_as_written(document, tmp_path, suffix):
    document.save(tmp_path / f"in.{suffix}")
    command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}", "--convert-to", CSV_AS_DISPLAYED]
    command += ["--infilter=CSV:44,34,76"] * (suffix == "csv")  # UTF-8
    subprocess.run(
        [*command, "--outdir", "out", f"in.{suffix}"], cwd=tmp_path, check=True, capture_output=True
    )
    (row,) = parse_csv((tmp_path / "out/in.csv").read_bytes())
    expected = [*NUMBERS, "?85", "?text", "", *PLAIN_TEXTS, *CONVERTIBLE_TEXTS]
    if suffix == "csv":
        row, expected[2] = [text.removeprefix("'") for text in row], "67"
    assert row == expected


def test_units_and_fractions_keep_their_values():
    columns = [[("$45", 45), ("$1,250.50", 1250.5)], [("$4", 4), ("£7", 7)], [("25°", 25), ("3¾", 3.75)]]
    rows = [[SheetCell(text, "number", value) for text, value in row] for row in zip(*columns, strict=True)]
    assert parse_csv(export_csv([Sheet("", rows)])) == [["45", "'$4", "25"], ["1250.50", "'£7", "3.75"]]
    worksheet = load_workbook(export_xlsx([Sheet("", rows)])).active
    assert [[cell.number_format for cell in row] for row in worksheet.rows] == [
        ['"$"0', '"$"0', '0"°"'],
        ['"$"0.00', '"£"0', "0.00"],
    ]


@given(st.text('ab=+;,\t\n" ', max_size=8))
def test_csv_has_no_formula_under_any_delimiter(text):
    for text_form in (text, f"a;=2+3;{text}"):
        sheet = replace(build_text_sheet([text_form, text_form]), title=text_form)
        content = export_csv([sheet, sheet], [text_form])
        for delimiter in ",;\t":
            fields = [field for row in parse_csv(content, delimiter) for field in row]
            assert not [field for field in fields if field.startswith(("=", "+"))]


@pytest.mark.parametrize(
    "titles",
    [
        ["😀" * 40 + ".jpg"],
        [f"scans/{group} the marks of the autumn term, second attempt.jpg" for group in ("7a", "7b")],
        [f"a long common directory name/class {group} and a long common ending.pdf" for group in "AB"],
    ],
)
def test_long_worksheet_names_stay_distinct_and_are_listed_in_full(titles):
    *worksheets, sources = load_workbook(
        Document([build_page(title, build_table([["1"]])) for title in titles]).to_xlsx()
    )
    names = [worksheet.title for worksheet in worksheets]
    assert max(len(name.encode("utf-16-le")) for name in names) <= 2 * 31
    assert len({name.partition(" ")[2] for name in names}) == len(titles)
    assert list(sources.values)[1:] == list(zip(names, titles, strict=True))


@pytest.mark.parametrize("stack", [False, True])
def test_warnings_reach_csv_and_xlsx(stack):
    warnings = [
        PageWarning("numbers_outside_tables", "1,250", BOX),
        PageWarning("text_model_unavailable", "pull"),
    ]
    table = build_table([["A", "B", "C"], ["1", "5", "3"]])
    document = Document([replace(build_page(name, table), warnings=warnings) for name in "ab"])
    expected = ["text_model_unavailable: pull", *(f"{name}: numbers_outside_tables: 1,250" for name in "ab")]
    assert [row[:2] for row in parse_csv(document.to_csv(stack=stack))[-3:]] == [
        ["# warning", line] for line in expected
    ]
    assert [row[0] for row in load_workbook(document.to_xlsx(stack=stack))["Warnings"].values] == expected
    if stack:
        assert pd.read_csv(io.BytesIO(document.to_csv(stack=True)), comment="#").shape == (2, 5)


def test_save_keeps_previous_file_if_export_fails(tmp_path):
    cell = Cell(0, 0, 1, 1, BOX, [], None, None, None, "ambiguous", 0, "data:image/png;base64,AAAA")
    (path := tmp_path / "out.xlsx").write_bytes(b"previous")
    with pytest.raises(BadInput):
        Document([build_page("a", Table(1, 1, BOX, [cell]))]).save(path)
    assert path.read_bytes() == b"previous"
