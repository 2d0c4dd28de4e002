import pytest
from pydantic import TypeAdapter

from nearkin import BadInput
from nearkin.documents.corrections import CorrectedDocument, apply_corrections
from nearkin.documents.document import Document
from tests.support.documents import build_page, build_table

ADAPTER = TypeAdapter(CorrectedDocument)


def correct_row(*cells, columns=None):
    cells = [{"row": 0, "column": column} | cell for column, cell in enumerate(cells)]
    table = {"rows": 1, "columns": columns or len(cells), "cells": cells}
    pages = [{"file": "a.jpg", "tables": [table]}, {"file": "b.jpg", "tables": [], "reason": "unread"}]
    return apply_corrections(ADAPTER.validate_python({"pages": pages}), None)


def test_unedited_response_exports_identically():
    document = Document(
        [
            build_page(
                "a", build_table([["Name", "<", "Sum"], ["Ada", "?3", "1,087,255"], ["", "-2", "6,700"]])
            )
        ]
    )
    assert apply_corrections(ADAPTER.validate_json(document.to_json()), None).to_csv() == document.to_csv()


def test_typed_numbers_words_and_emptied_cells_are_exported():
    document = correct_row(
        {"number": "4,5", "text": "45", "reason": "ambiguous"},
        {"text": "J. Smith", "reason": "not_a_number"},
        {"text": "45", "reason": "blank"},
        {"number": "", "text": "45"},
    )
    assert document.to_csv().decode().splitlines() == ["# a.jpg", "4.5,J. Smith,,", "", "# b.jpg: not read"]


@pytest.mark.parametrize(
    ("cells", "columns"),
    [([{}], 2), ([{}, {"column": 0}], 2), ([{"column_span": 10**12}], 1), ([{"column_span": 6000}], 6000)],
    ids=["gap", "overlap", "huge span", "too many cells"],
)
def test_invalid_grid_is_rejected(cells, columns):
    with pytest.raises(BadInput) as raised:
        correct_row(*cells, columns=columns)
    assert raised.value.code == "bad_json"
