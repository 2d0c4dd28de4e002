"""The routes for events, attendance, clustering and moving a face."""

import base64
import io

import openpyxl
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from nearkin.api.app import create_app
from nearkin.settings import Settings
from tests.support.faces import ADA, BO, CY, compose_row, rotate_portrait
from tests.support.images import encode_image

NO_KEY, PREDICT_KEY = {"X-API-Key": ""}, {"X-API-Key": "predict"}


@pytest.fixture
def http(client, weights):
    app = create_app(Settings(weights_dir=weights, api_key="full", predict_key="predict"))
    with TestClient(app, headers={"X-API-Key": "full"}) as http:
        yield http


def build_files(*images):
    return [("file", (f"{index}.png", encode_image(image))) for index, image in enumerate(images)]


def test_sequence_needs_either_key_and_takes_frames_only(http):
    files = build_files(compose_row(ADA, CY), compose_row(rotate_portrait(ADA)))
    people = http.post("/predict/faces/sequence", files=files, headers=PREDICT_KEY).json()["people"]
    assert [(person["identity"], person["frame_count"]) for person in people] == [("Ada", 2), (None, 1)]
    assert http.post("/predict/faces/sequence", files=files, headers=NO_KEY).status_code == 401
    response = http.post("/predict/faces/sequence", content=b"\0\0\0\x18ftypmp42" + bytes(64))
    assert (response.status_code, response.json()["code"]) == (415, "not_an_image")


def test_attendance_needs_full_key_and_exports_workbook(http):
    files = build_files(compose_row(BO))
    assert http.post("/predict/attendance", files=files, headers=PREDICT_KEY).status_code == 403
    expected = [("Ada", "absent"), ("Bo", "present")]
    assert [
        (row["name"], row["status"]) for row in http.post("/predict/attendance", files=files).json()["rows"]
    ] == expected
    workbook = openpyxl.load_workbook(
        io.BytesIO(http.post("/predict/attendance?format=xlsx", files=files).content)
    )
    assert [row[:2] for row in workbook.active.iter_rows(min_row=2, values_only=True)] == expected


def test_embedded_faces_can_be_clustered_and_enrolled_by_position(http):
    files = build_files(compose_row(BO, CY), compose_row(rotate_portrait(CY)))
    faces = [
        face
        for file in files
        for face in http.post("/faces/embed", files=[file], headers=NO_KEY).json()["faces"]
    ]
    assert Image.open(io.BytesIO(base64.b64decode(faces[0]["crop"].partition(",")[2]))).size == (112, 112)
    body = {"embeddings": [face["embedding"] for face in faces]}
    assert http.post("/faces/cluster", json=body, headers=NO_KEY).status_code == 401
    assert http.post("/faces/cluster", json=body, headers=PREDICT_KEY).json() == {"clusters": [None, 1, 1]}
    http.post(
        "/galleries/default/faces",
        params={"face": faces[1]["position"]},
        files=files[:1],
        data={"name": "Cy"},
    )
    assert http.post("/predict/face", files=files[1:]).json()["identity"] == "Cy"


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"embeddings": [[1]]}, "invalid_parameter"),
        ({"embeddings": [["1"] * 128]}, "bad_json"),
        ({"faces": []}, "bad_json"),
        ({"embeddings": [[1] * 128] * 10_001}, "too_many_faces"),
    ],
)
def test_invalid_cluster_request_is_rejected(http, body, code):
    assert http.post("/faces/cluster", json=body).json()["code"] == code


def test_move_face_needs_full_key_and_writable_gallery(http):
    assert (
        http.patch("/galleries/default/faces/1", json={"name": "Bo"}, headers=PREDICT_KEY).status_code == 403
    )
    assert http.patch("/galleries/demo/faces/1", json={"name": "Bo"}).json()["code"] == "read_only_gallery"
    assert http.patch("/galleries/default/faces/1", json={"name": " "}).json()["code"] == "bad_name"
    assert http.patch("/galleries/default/faces/1", json={"name": "Bo"}).json() == {
        "name": "Bo",
        "faces": [1, 2],
    }


def test_enrollment_error_fields_are_members_of_problem(http):
    files = build_files(rotate_portrait(BO))
    problem = http.post("/galleries/default/faces", files=files, data={"name": "Twin"}).json()
    assert (problem["other_name"], problem["other_face"], problem["overrides"]) == ("Bo", 2, ["force"])
    problem = http.post(
        "/galleries/default/faces", files=build_files(compose_row(BO, CY)), data={"name": "Cy"}
    ).json()
    assert (problem["face_count"], set(problem["boxes"][0])) == (2, {"x", "y", "width", "height"})
