import json

import pandas as pd
import pytest

from nearkin.documents.document import Document
from tests.support.documents import build_page, build_table

HEADER = ["Name", "Test 1", "Test 2"]
FIRST_ROWS = [["Ada", "12", "7.5"], ["Bo", "9", ""]]
SECOND_ROWS = [["Cy", "15", "3.0"], ["Di", "absent", "4.5"], ["Ed", "4", "6.5"]]


def stack_pages(*tables):
    pages = [
        build_page("a.pdf", table, page=page, page_count=len(tables)) for page, table in enumerate(tables, 1)
    ]
    return json.loads(Document(pages).to_json(stack=True))["stacks"]


@pytest.mark.parametrize(
    "second_header",
    [[HEADER], [], [["NAME", "Test1", "Tesl 2"]], [["?Nme", "Test 1", "Test 2"]]],
    ids=["repeated", "continued", "misread", "uncertain"],
)
def test_one_layout_gives_one_table_with_one_header(second_header):
    (stack,) = stack_pages(build_table([HEADER, *FIRST_ROWS]), build_table([*second_header, *SECOND_ROWS]))
    assert stack["header"] == ["file", "page", *HEADER]
    assert stack["rows"] == [
        ["a.pdf", 1, "Ada", 12, 7.5],
        ["a.pdf", 1, "Bo", 9, None],
        ["a.pdf", 2, "Cy", 15, 3.0],
        ["a.pdf", 2, "Di", "absent", 4.5],
        ["a.pdf", 2, "Ed", 4, 6.5],
    ]


@pytest.mark.parametrize(
    "other",
    [
        build_table([["Name", "Test 3", "Test 4"], *SECOND_ROWS]),
        build_table([["Item", "Price", "Weight"], *SECOND_ROWS]),
        build_table([["Name", "Test 1"], ["Cy", "15"]]),
        build_table(SECOND_ROWS, widths=[400, 100, 100]),
        build_table([["1", "5", "3"], ["4", "5", "6"]]),
    ],
    ids=["other digits", "other names", "other column count", "other widths", "other column types"],
)
def test_other_layout_stays_apart(other):
    table = build_table([HEADER, *FIRST_ROWS])
    first, second = stack_pages(table, other, table)
    assert [row[1] for row in first["rows"]] == [1, 1, 3, 3]
    assert {row[1] for row in second["rows"]} == {2}


def test_table_of_words_continues_without_losing_its_first_row():
    (stack,) = stack_pages(
        build_table([["Name", "Town"], ["Ada", "Ely"]]), build_table([["Bo", "Rye"], ["Cy", "Ayr"]])
    )
    assert [row[2] for row in stack["rows"]] == ["Ada", "Bo", "Cy"]


def test_differing_titles_are_kept_in_a_column():
    (stack,) = stack_pages(
        *(build_table([[title, "<", "<"], HEADER, FIRST_ROWS[0]]) for title in ("7a", "7b"))
    )
    assert stack["header"] == ["file", "page", *HEADER, "title"]
    assert [row[-1] for row in stack["rows"]] == ["7a", "7b"]


def test_stacked_csv_is_rectangular_and_names_pages_without_tables():
    document = Document([build_page("a.jpg", build_table([HEADER, *FIRST_ROWS])), build_page("b.jpg")])
    assert document.to_csv(stack=True).decode().splitlines() == [
        "file,page,Name,Test 1,Test 2",
        "a.jpg,1,Ada,12,7.5",
        "a.jpg,1,Bo,9,",
        "# warning,b.jpg: no table,,,",
    ]


@pytest.mark.parametrize(
    ("header_rows", "expected"),
    [
        ([], ["column_1", "column_2", "column_3"]),
        ([["Name", "2024", "2025"]], ["Name", "2024", "2025"]),
        ([["", "Sum", "Sum"]], ["column_1", "Sum", "Sum_2"]),
        ([["Name", "Spring", "<"], ["", "Oral", "Written"]], ["Name", "Spring Oral", "Spring Written"]),
    ],
)
def test_to_pandas_names_columns_after_header_rows(header_rows, expected):
    frame = build_table([*header_rows, *FIRST_ROWS]).to_pandas()
    assert (list(frame), len(frame)) == (expected, 2)
    assert list(map(str, frame.dtypes)) == ["str", "Int64", "Float64"]


def test_to_pandas_reports_uncertain_numbers_and_keeps_identifiers():
    table = build_table([["Tag", "Mark", "Note"], ["0417", "?36", "3"], ["1204", "41", "ill"]])
    with pytest.warns(UserWarning, match="needs_review"):
        frame = table.to_pandas()
    assert frame.to_dict("list") == {"Tag": ["0417", "1204"], "Mark": [None, 41], "Note": [3, "ill"]}
    assert frame.attrs["needs_review"] == [(0, "Mark", "?36")]
    assert table.to_rows() == [["Tag", "Mark", "Note"], ["0417", "?36", 3], [1204, 41, "ill"]]


def test_document_to_pandas_marks_layouts():
    marks, prices = build_table([HEADER, *FIRST_ROWS]), build_table([["Item", "Price"], ["Tea", "3"]])
    assert list(Document([build_page("a", marks), build_page("b", marks)]).to_pandas()) == [
        "file",
        "page",
        *HEADER,
    ]
    frame = Document([build_page("a", marks, prices)]).to_pandas()
    assert frame["layout"].tolist() == [1, 1, 2]
    assert frame["Price"].tolist() == [pd.NA, pd.NA, 3]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["6,700"], ["12"]], [None, 12]),
        ([["6,700"], ["1,087,255"]], [6700, 1087255]),
        ([["6,700", "3,5"]], [6.7, 3.5]),
        ([["6.700", "3,5"], ["12", "1.5"]], [None, 3.5, 12, 1.5]),
        ([["9.515"], ["9,520"], ["0.515"]], [None, None, 0.515]),
    ],
    ids=["no evidence", "column", "table", "conflict", "misread comma"],
)
def test_table_settles_decimal_mark(rows, expected):
    assert [cell.value for cell in build_table(rows).cells] == expected
