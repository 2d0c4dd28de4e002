"""A misspelled or misplaced parameter is rejected, and the request has no effect."""

import re

import pytest
from fastapi.testclient import TestClient

from tests.api.helpers import enroll_photos, parse_problem


@pytest.fixture
def client_with_gallery(client, sample):
    enroll_photos(client, "Bob", sample("face"), gallery="staff")
    before = client.get("/galleries").json()
    yield client
    assert client.get("/galleries").json() == before


@pytest.mark.parametrize(
    ("request_line", "body", "code", "expected_fields"),
    [
        (
            "DELETE /galleries/staff?name=Bob",
            {},
            "unknown_parameter",
            {"parameter": "name", "allowed": ["confirm"]},
        ),
        (
            "DELETE /galleries/staff?confirm=staff",
            {"json": {"name": "Bob"}},
            "unknown_field",
            {"field": "name"},
        ),
        ("DELETE /galleries/staff?confirm=yes", {}, "invalid_parameter", {}),
        ("DELETE /galleries/staff/people/..", {}, "confirm_required", {}),
        ("DELETE /galleries/staff/people/Bob?face=1", {}, "unknown_parameter", {"allowed": []}),
        ("DELETE /galleries/staff/people?name=Bob&name=Al", {}, "invalid_parameter", {"parameter": "name"}),
        ("PUT /galleries/new?feature=classic", {}, "unknown_parameter", {"suggestion": "features"}),
        ("PUT /galleries/new", {"json": {"features": "classic"}}, "unknown_field", {"parameter": "features"}),
        ("PUT /galleries/new", {"data": {"features": "classic"}}, "unknown_field", {"parameter": "features"}),
        (
            "PATCH /galleries/staff/people/Bob",
            {"json": {"name": "Al", "marge": True}},
            "unknown_field",
            {"suggestion": "merge"},
        ),
    ],
)
def test_invalid_request_does_not_modify_gallery(
    client_with_gallery, request_line, body, code, expected_fields
):
    response = client_with_gallery.request(*request_line.split(), **body)
    assert parse_problem(response) == (409 if code == "confirm_required" else 422, code)
    assert expected_fields.items() <= response.json().items()


@pytest.mark.parametrize(
    ("path", "fields", "code", "expected_fields"),
    [
        ("/predict/face?galery=staff", {}, "unknown_parameter", {"suggestion": "gallery"}),
        ("/predict/face?gallery=demo&gallery=staff", {}, "invalid_parameter", {"parameter": "gallery"}),
        ("/predict/face", {"gallery": "staff"}, "unknown_field", {"parameter": "gallery"}),
        ("/predict/digit", {"k": "3"}, "unknown_field", {"parameter": "k"}),
        (
            "/galleries/new/faces?features=classic",
            {"name": "Al"},
            "unknown_parameter",
            {"parameter": "features"},
        ),
        (
            "/galleries/new/faces",
            {"name": "Al", "features": "classic"},
            "unknown_field",
            {"field": "features"},
        ),
        ("/galleries/staff/faces", {"name": ["Al", "Bo"]}, "bad_form", {"field": "name"}),
    ],
)
def test_invalid_parameters_and_fields_are_rejected_on_upload_routes(
    client_with_gallery, sample, path, fields, code, expected_fields
):
    response = client_with_gallery.post(path, data=fields, files={"file": sample("stranger")})
    assert parse_problem(response) == (422, code)
    assert expected_fields.items() <= response.json().items()


def test_nonempty_gallery_is_erased_with_confirm(client, sample):
    enroll_photos(client, "Bob", sample("face"))
    assert client.delete("/galleries/g?confirm=g").status_code == 204
    assert [gallery["name"] for gallery in client.get("/galleries").json()["galleries"]] == ["demo"]


def test_failed_first_enrollment_creates_no_gallery(client_with_gallery, sample):
    response = client_with_gallery.post(
        "/galleries/new/faces?create=classic", data={"name": "Al"}, files={"file": sample("digit")}
    )
    assert parse_problem(response) == (422, "no_face")


def test_deepstack_routes_ignore_unknown_names_and_keep_error_format_under_root_path(client):
    assert client.post("/v1/vision/face/list?x=1", data={"min_confidence": "0.4"}).json()["success"] is True
    assert (
        TestClient(client.app, root_path="/prefix").post("/prefix/v1/vision/face/list").json()["success"]
        is False
    )


def test_removed_data_directory_returns_database_missing(client, sample, tmp_path):
    enroll_photos(client, "Bob", sample("face"), gallery="default")
    (tmp_path / "data").rename(tmp_path / "gone")
    assert parse_problem(enroll_photos(client, "Al", sample("stranger"), gallery="default")) == (
        503,
        "database_missing",
    )
    assert parse_problem(client.post("/predict/face", content=sample("face"))) == (503, "database_missing")


def test_every_strict_route_rejects_unknown_parameter_and_unknown_field(client):
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        if path.startswith(("/v1/vision/", "/status", "/metrics")):
            continue
        url = re.sub("{.*?}", "1", path)
        for method, operation in operations.items():
            assert parse_problem(client.request(method, f"{url}?typo=1")) == (422, "unknown_parameter"), path
            status, code = parse_problem(client.request(method, url, json={"typo": 1}))
            takes_json_document = list(operation.get("requestBody", {}).get("content", {})) == [
                "application/json"
            ]
            assert status == 422, path
            assert code == "unknown_field" or (takes_json_document and code == "bad_json"), path


@pytest.mark.parametrize(
    ("url", "parameter"),
    [
        ("/predict/digit?k=0", "k"),
        ("/predict/digit?k=text", "k"),
        ("/predict/digit?model=other", "model"),
        ("/predict/digit/batch?k=101", "k"),
        ("/predict/number?k=101", "k"),
        ("/predict/number?length=0", "length"),
        ("/predict/number/batch?min=nan", "min"),
        ("/predict/number?max=inf", "max"),
        ("/predict/page?page=0", "page"),
        ("/predict/face?k=101", "k"),
    ],
)
def test_invalid_parameter_is_named_in_problem(client, sample, url, parameter):
    response = client.post(url, content=sample("digit"))
    assert parse_problem(response) == (422, "invalid_parameter")
    assert response.json()["parameter"] == parameter


def test_query_string_must_be_utf8(client):
    assert parse_problem(client.get("/galleries/demo/people?search=%ff")) == (422, "invalid_parameter")
