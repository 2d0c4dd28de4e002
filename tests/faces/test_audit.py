"""The gallery audit, and the corrections that follow from it."""

import numpy as np
import pytest

from nearkin import Conflict, NotFound
from nearkin.faces.galleries.audit import find_label_errors
from nearkin.faces.galleries.config import build_photo_config
from nearkin.faces.results import Misfiled, PoorFace
from nearkin.store.records import FaceRows, NewFace
from tests.support.faces import (
    ADA,
    BO,
    CY,
    blur_portrait,
    capture_error,
    count_faces_by_name,
    generate_embedding,
    rotate_portrait,
)


def test_stored_unusable_face_is_never_matched_and_is_reported(client):
    (face,) = client.detect(blur_portrait(CY))
    embedding, _ = client.faces.embed_face(face, "photo")
    (face_id,) = client.store.galleries.add_faces(
        "default", "photo", [NewFace("Cy", client.face_image(1), embedding)]
    ).ids
    assert "Cy" not in [client.identify(blur_portrait(portrait)).guess for portrait in (ADA, BO)]
    assert client.audit().poor == [PoorFace(face_id, "Cy")]


def test_duplicate_identity_is_reported_with_face_ids_until_merged(client):
    client.enroll("Twin", rotate_portrait(ADA), force=True)
    assert [(double.names, double.faces) for double in client.audit().doubles] == [
        (["Ada", "Twin"], [[1], [3]])
    ]
    assert capture_error(Conflict, client.rename, "Twin", "Ada").code == "name_in_use"
    client.rename("Twin", "Ada", merge=True)
    assert client.identify(ADA).identity == "Ada"
    assert count_faces_by_name(client) == {"Ada": 2, "Bo": 1}
    assert client.audit().doubles == []


def test_misfiled_face_is_reported(client):
    client.enroll("Ada", rotate_portrait(ADA))
    (face_id,) = client.enroll("Ada", rotate_portrait(BO), force=True).faces
    assert client.audit().misfiled == [Misfiled(face_id, "Ada", "Bo")]


def test_face_filed_under_person_with_one_photo_is_only_finding_until_moved(client):
    (face_id,) = client.enroll("Ada", rotate_portrait(BO), force=True).faces
    audit = client.audit()
    assert (audit.doubles, audit.misfiled) == ([], [Misfiled(face_id, "Ada", "Bo")])
    assert client.move_face(face_id, "Bo").faces == [2, face_id]
    assert client.audit().misfiled == []
    assert client.identify(rotate_portrait(BO)).neighbors[0].identity == "Bo"


def test_moving_only_face_to_new_name_replaces_person(client):
    assert client.move_face(1, " Zoe\u0308").name == "Zoë"
    assert count_faces_by_name(client) == {"Bo": 1, "Zoë": 1}
    assert client.identify(ADA).identity == "Zoë"
    assert capture_error(NotFound, client.move_face, 99, "Bo").code == "face_not_found"


@pytest.mark.parametrize(
    ("people_by_name", "expected_doubles", "expected_misfiled"),
    [
        ({"A": [0, 1], "B": [1, 1, 1]}, [], [(2, "B")]),
        ({"A": [0, 0, 0, 1], "B": [1]}, [], [(4, "B")]),
        ({"A": [0, 0], "B": [0, 0, 0, 0]}, [["A", "B"]], []),
        ({"A": [0, 0, 0, 99]}, [], [(4, None)]),
        ({"A": [0, 1], "B": [1], "C": [2], "D": [2]}, [["C", "D"]], [(2, "B")]),
    ],
    ids=["one-own-photo", "several-own-photos", "duplicate", "stranger", "independent-errors"],
)
def test_each_label_error_is_reported_once(people_by_name, expected_doubles, expected_misfiled):
    faces = [(name, person) for name, people in people_by_name.items() for person in people]
    faces += [(f"other {person}", person) for person in range(10, 30)]
    embeddings = np.array([generate_embedding(person, index) for index, (_, person) in enumerate(faces)])
    rows = FaceRows(list(range(1, len(faces) + 1)), [name for name, _ in faces], embeddings)
    doubles, misfiled = find_label_errors(build_photo_config(0.001), rows)
    assert [double.names for double in doubles] == expected_doubles
    assert [(finding.face, finding.looks_like) for finding in misfiled] == expected_misfiled
