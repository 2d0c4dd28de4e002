import base64
import json

import pytest

from benchmarks.load import CONTENT_TYPE, encode_multipart
from tests.api.helpers import parse_problem

ROUTES = ["/predict/digit", "/predict/number", "/predict/face", "/predict/faces"]


@pytest.mark.parametrize("route", ROUTES)
def test_all_body_encodings_return_same_response(client, sample, route):
    data = sample("face" if "face" in route else "digit")
    text = base64.b64encode(data).decode()
    encodings = [
        {"files": {"file": ("x.txt", data, "text/plain")}},
        {"files": {"image": data}},
        {"files": [("file", data), ("file", ("", b""))]},
        {"content": b"\xef\xbb\xbf" + json.dumps({"image": text}).encode()},
        {
            "content": encode_multipart([data]).replace(b"upload", b"caf\xe9"),
            "headers": {"Content-Type": CONTENT_TYPE},
        },
        {"json": {"image": text}},
        {"json": {"image": f"data:image/png;base64,{text}"}},
        {"json": {"image": base64.encodebytes(data).decode()}},
        {"json": {"image": base64.urlsafe_b64encode(data).decode().rstrip("=")}},
        {"content": json.dumps({"image": text})},
        {"content": iter([data[:50], data[50:]])},
    ]
    content_types = [
        "application/json",
        "application/x-www-form-urlencoded",
        "multipart/form-data; boundary=x",
    ]
    encodings += [
        {"content": data, "headers": {"Content-Type": content_type}} for content_type in content_types
    ]
    expected = client.post(route, content=data).raise_for_status().json()
    assert [client.post(route, **encoding).json() for encoding in encodings] == [expected] * len(encodings)


@pytest.mark.parametrize("route", ROUTES)
def test_invalid_uploads_return_specific_error_codes(client, sample, route):
    digit = sample("digit")
    truncated_form = b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + digit
    for encoding, expected in [
        ({}, (422, "no_image")),
        ({"files": {"file": b""}}, (422, "empty_image")),
        ({"content": digit[: len(digit) // 2]}, (422, "damaged_image")),
        ({"content": b"%PDF-1.7 and so on"}, (415, "not_an_image")),
        ({"json": {"image": "http://127.0.0.1/digit.png"}}, (422, "bad_base64")),
        ({"json": {"image": 7}}, (422, "bad_base64")),
        ({"json": {"picture": "AAAA"}}, (422, "unknown_field")),
        ({"content": b'{"image": "AAAA'}, (422, "bad_json")),
        (
            {"content": truncated_form, "headers": {"Content-Type": "multipart/form-data; boundary=x"}},
            (422, "bad_multipart"),
        ),
        ({"files": [("file", digit), ("file", digit)]}, (422, "one_file_only")),
    ]:
        assert parse_problem(client.post(route, **encoding)) == expected


def test_limits_are_enforced(start_app, sample):
    client = start_app(max_upload_bytes=100_000, max_files=2, max_pixels=100, max_digits=2)
    large = b"\0" * 100_001
    assert parse_problem(client.post("/predict/digit", content=large)) == (413, "upload_too_large")
    assert parse_problem(client.post("/predict/digit", content=iter([large]))) == (413, "upload_too_large")
    assert parse_problem(client.post("/predict/digit", content=sample("digit"))) == (413, "too_many_pixels")
    for encoding in ({"files": [("file", b"x")] * 3}, {"json": {"image": ["AAAA"] * 3}}):
        assert parse_problem(client.post("/predict/digit/batch", **encoding)) == (413, "too_many_files")


def test_framework_errors_are_problem_responses(client, sample):
    assert parse_problem(client.get("/nowhere")) == (404, "not_found")
    assert parse_problem(client.get("/web/nothing.js")) == (404, "not_found")
    assert parse_problem(client.get("/predict/digit")) == (405, "method_not_allowed")
    for route in ("/predict/digit", "/predict/digit/batch", "/predict/face"):
        for query in ("k=0", "k=101", "k=many"):
            assert parse_problem(client.post(f"{route}?{query}", content=sample("digit"))) == (
                422,
                "invalid_parameter",
            )
