from urllib.parse import quote

import pytest

from tests.api.helpers import enroll_photos, parse_problem


def test_demo_gallery_is_used_until_default_exists(client, sample):
    assert client.post("/predict/face", content=sample("face")).json()["gallery"] == "demo"
    assert client.post("/predict/face", content=sample("stranger")).json()["reason"] == "unknown"
    enroll_photos(client, "Ada", sample("stranger"), gallery="default")
    response = client.post("/predict/face", content=sample("stranger")).json()
    assert (response["gallery"], response["identity"]) == ("default", "Ada")


def test_demo_is_read_only(client, sample):
    assert client.get("/galleries/demo/people?limit=2").json()["total"] == 30
    for response in (
        enroll_photos(client, "Ada", sample("face"), gallery="demo"),
        client.delete("/galleries/demo"),
        client.delete("/galleries/demo/people/s5"),
        client.delete("/galleries/demo/faces/1"),
    ):
        assert parse_problem(response) == (403, "read_only_gallery")


def test_gallery_lifecycle(client, sample):
    assert [client.put("/galleries/g?features=classic").status_code for _ in range(2)] == [201, 200]
    assert client.post("/predict/face?gallery=g", content=sample("face")).json()["reason"] == "empty_gallery"
    first, repeated = (enroll_photos(client, "Ada", sample("face")).json() for _ in range(2))
    assert (first["added"], repeated["added"], repeated["faces"]) == (1, 0, first["faces"])
    assert {"name": "g", "features": "classic", "people": 1, "faces": 1, "read_only": False} in (
        client.get("/galleries").json()["galleries"]
    )
    face = f"/galleries/g/faces/{first['faces'][0]}"
    assert client.get(f"{face}/image").content.startswith(b"\x89PNG")
    assert client.delete(face).status_code == 204
    assert parse_problem(client.get(f"{face}/image")) == (404, "face_not_found")
    assert client.delete("/galleries/g").status_code == 204
    assert parse_problem(client.post("/predict/face?gallery=g", content=sample("face"))) == (
        404,
        "gallery_not_found",
    )


@pytest.mark.parametrize("name", ["AC/DC", "李 小龍 🐉", "<b>100%</b> ?#&", "two\nlines", "ends/", "a/../b"])
def test_person_name_accepts_any_text(client, sample, name):
    assert enroll_photos(client, name, sample("face")).status_code == 201
    assert client.post("/predict/face?gallery=g", content=sample("face")).json()["identity"] == name
    assert client.delete(f"/galleries/g/people/{quote(name, safe='')}").status_code == 204
    assert client.get("/galleries/g/people").json()["people"] == []


def test_dot_segment_name_is_erased_by_query_parameter(client, sample):
    enroll_photos(client, "..", sample("face"))
    assert client.delete("/galleries/g/people", params={"name": ".."}).status_code == 204


def test_invalid_photo_fails_whole_enrollment_and_is_identified(client, sample):
    response = enroll_photos(client, "Ada", sample("face"), sample("digit"))
    assert parse_problem(response) == (422, "no_face")
    assert "photo-2.png" in response.json()["source"]
    assert client.get("/galleries/g/people").json()["total"] == 0


def test_face_batch_preserves_order(client, sample):
    files = [("file", data) for data in (sample("stranger"), b"", sample("face"))]
    stranger, empty, known = client.post("/predict/face/batch", files=files).json()["results"]
    assert (stranger["reason"], empty["error"]["code"], known["reason"]) == ("unknown", "empty_image", None)


def test_photo_gallery_without_weights_returns_weights_missing(client):
    response = client.put("/galleries/g")
    assert parse_problem(response) == (503, "weights_missing")
    assert client.get("/status").json()["photo_galleries"] is False


def test_photo_gallery_identifies_person_enrolled_from_one_photo(start_app, data, weights, sample):
    client = start_app(weights_dir=weights)
    photos = data / "faces/orl/s5"
    first_photo, second_photo = ((photos / name).read_bytes() for name in ("1.pgm", "2.pgm"))
    assert (
        client.post("/galleries/g/faces", files={"file": first_photo}, data={"name": "Ada"}).status_code
        == 201
    )
    assert client.post("/predict/face?gallery=g", content=second_photo).json()["identity"] == "Ada"
    assert client.post("/predict/face?gallery=g", content=sample("stranger")).json()["identity"] is None
    assert (
        client.post("/verify", files=[("file", first_photo), ("file", second_photo)]).json()["same"] is True
    )
    assert (
        client.post("/verify", files=[("file", first_photo), ("file", sample("stranger"))]).json()["same"]
        is False
    )
    assert parse_problem(client.post("/verify", files={"file": first_photo})) == (422, "two_files_needed")
