import csv

import pytest

from tests.api.helpers import parse_problem
from tests.support.images import encode_image, render_text
from tests.support.servers import ROOT

SHEET = (ROOT / "samples/sheet.jpg").read_bytes()


def test_number_batch_preserves_order_and_applies_constraints(client):
    files = [
        ("file", content)
        for content in (
            encode_image(render_text("6,700", (600, 200))),
            b"words",
            encode_image(render_text("12")),
        )
    ]
    first, invalid, last = client.post("/predict/number/batch?decimal=,&max=10", files=files).json()[
        "results"
    ]
    assert (first["number"], first["value"], invalid["error"]["code"]) == ("6,700", 6.7, "not_an_image")
    assert (last["number"], last["guess"], last["reason"]) == (None, "12", "unexpected")


def test_corrected_document_is_exported(client):
    response = client.post("/predict/page", content=SHEET).json()
    assert (
        client.post("/tables", json=response).content
        == client.post("/predict/page?format=csv", content=SHEET).content
    )
    response["pages"][0]["tables"][0]["cells"][0]["number"] = "1,250"
    assert next(csv.reader(client.post("/tables?decimal=.", json=response).text.splitlines()))[0] == "1250"


@pytest.mark.parametrize("change", [{"row": 99}, {"row_span": 10**9}, {"column": 1}, {"box": None}])
def test_inconsistent_table_is_rejected(client, change):
    response = client.post("/predict/page", content=SHEET).json()
    response["pages"][0]["tables"][0]["cells"][0] |= change
    assert parse_problem(client.post("/tables?format=xlsx", json=response)) == (422, "bad_json")


@pytest.mark.parametrize("corrupt", [lambda _: "x", lambda _: "data:,A", lambda picture: picture[:122]])
def test_damaged_cell_image_is_rejected(client, corrupt):
    response = client.post("/predict/page?pictures=true", content=SHEET).json()
    assert client.post("/tables?format=xlsx", json=response).status_code == 200
    cell = response["pages"][0]["tables"][0]["cells"][0]
    cell["picture"] = corrupt(cell["picture"])
    assert parse_problem(client.post("/tables?format=xlsx", json=response)) == (422, "damaged_image")


def test_page_number_out_of_range_is_rejected(client):
    assert parse_problem(client.post("/predict/page?page=2", content=SHEET)) == (422, "no_such_page")
