import io

import pytest
from PIL import Image

from tests.api.helpers import parse_problem


@pytest.mark.parametrize("model", ["tuned", "classic"])
def test_digit_response_lists_sorted_neighbors(client, sample, model):
    response = client.post(f"/predict/digit?k=7&model={model}", content=sample("digit")).json()
    distances = [neighbor["distance"] for neighbor in response["neighbors"]]
    assert (response["digit"], response["reason"]) == (7, None)
    assert len(distances) == sum(response["votes"].values()) == 7
    assert distances == sorted(distances)
    tile = client.get(f"/digits/examples/{response['neighbors'][0]['id']}/image")
    assert Image.open(io.BytesIO(tile.content)).size == (28, 28)


def test_invalid_file_fails_only_its_batch_entry(client, sample):
    digit = sample("digit")
    files = [("file", data) for data in (digit, b"words", digit[: len(digit) // 2], sample("number"))]
    first, text, truncated, number = client.post("/predict/digit/batch", files=files).json()["results"]
    assert first["digit"] == 7
    assert (text["error"]["code"], truncated["error"]["code"]) == ("not_an_image", "damaged_image")
    assert (number["digit"], number["reason"]) == (None, "several_digits")


def test_number_exceeding_max_digits_is_rejected(start_app, sample):
    assert parse_problem(start_app(max_digits=1).post("/predict/number", content=sample("number"))) == (
        422,
        "too_many_digits",
    )


def test_digit_examples_are_visible_to_other_workers(start_app, sample):
    first_worker, second_worker = start_app(), start_app()

    def predict_guess():
        return second_worker.post("/predict/digit", content=sample("digit")).json()["guess"]

    assert predict_guess() == 7
    created = first_worker.post(
        "/digits/examples?force=true", files={"file": sample("digit")}, data={"label": "1"}
    )
    (example,) = created.json()["examples"]
    assert (created.status_code, predict_guess(), predict_guess()) == (201, 1, 1)
    assert second_worker.get("/digits/examples").json() == {
        "examples": [{"id": example, "label": 1}],
        "total": 1,
    }
    assert second_worker.get(f"/digits/examples/{example}/image").headers["content-type"] == "image/png"
    assert first_worker.delete(f"/digits/examples/{example}").status_code == 204
    assert predict_guess() == 7
    assert parse_problem(second_worker.get(f"/digits/examples/{example}/image")) == (404, "example_not_found")


def test_adding_digit_examples_is_atomic(client, sample):
    files = [("file", sample("digit")), ("file", b"words")]
    assert parse_problem(client.post("/digits/examples", files=files, data={"label": "1"})) == (
        415,
        "not_an_image",
    )
    assert parse_problem(client.post("/digits/examples", files=files[:1], data={"label": "12"})) == (
        422,
        "bad_label",
    )
    assert parse_problem(client.post("/digits/examples", files=files[:1])) == (422, "missing_field")
    assert client.get("/digits/examples").json()["total"] == 0
