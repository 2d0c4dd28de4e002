"""Enrollment checks, and the structured fields of their errors."""

from dataclasses import asdict

from nearkin import BadInput, Conflict, NotFound
from tests.support.faces import (
    ADA,
    BO,
    CY,
    blur_portrait,
    capture_error,
    compose_row,
    compose_scene,
    count_faces_by_name,
    rotate_portrait,
)


def test_blurred_face_is_unclear_and_cannot_be_enrolled(client):
    assert client.identify(blur_portrait(CY)).reason == "unclear"
    assert capture_error(BadInput, client.enroll, "Cy", blur_portrait(CY), force=True).code == "unclear_face"
    assert not client.verify(blur_portrait(CY), blur_portrait(BO)).same


def test_detected_dog_cannot_be_enrolled(client, data):
    dogs = data / "faces/groups/dogs.jpg"
    # The collage also holds a small, sideways human portrait.
    positions = [position for position, face in enumerate(client.detect(dogs), 1) if face.box.width > 100]
    assert positions, "the quality check is only exercised if the detector takes a dog for a face"
    for position in positions:
        assert (
            capture_error(BadInput, client.enroll, "Rex", dogs, face=position, force=True).code
            == "unclear_face"
        )
    assert "Rex" not in count_faces_by_name(client)


def test_known_face_under_new_name_needs_force(client, tmp_path):
    rotate_portrait(BO).save(path := tmp_path / "twin.png")
    error = capture_error(Conflict, client.enroll, "Twin", path)
    assert error.code == "looks_like_another"
    assert error.fields == {"source": str(path), "other_name": "Bo", "other_face": 2, "overrides": ["force"]}
    client.enroll("Twin", path, force=True)
    reading = client.identify(rotate_portrait(BO, 2))
    assert (reading.identity, reading.reason) == (None, "ambiguous")


def test_stranger_under_enrolled_name_needs_force(client):
    error = capture_error(Conflict, client.enroll, "Ada", CY)
    assert (error.code, error.fields["overrides"]) == ("unlike_this_person", ["force"])
    assert client.enroll("Ada", CY, force=True).added == 1


def test_group_photo_error_lists_boxes_and_position_selects_face(client):
    group = compose_row(BO, CY)
    error = capture_error(BadInput, client.enroll, "Cy", group)
    assert (error.code, error.fields["face_count"]) == ("several_faces", 2)
    assert error.fields["boxes"] == [asdict(face.box) for face in client.detect(group)]
    assert capture_error(BadInput, client.enroll, "Cy", group, face=3).code == "no_such_face"
    client.enroll("Cy", group, face=2)
    assert client.identify(CY).identity == "Cy"


def test_distant_bystander_does_not_prevent_enrollment(empty_client):
    scene = compose_scene((900, 700), (CY, 30, 30, 42), (BO, 300, 60, 560))
    assert len(empty_client.detect(scene)) == 2
    empty_client.enroll("Bo", scene)
    assert empty_client.identify(BO).identity == "Bo"


def test_album_rejects_only_the_outlier_and_the_unreadable_file(empty_client):
    results = empty_client.enroll_album("Ada", [CY, ADA, b"text", rotate_portrait(ADA)])
    assert [getattr(result, "code", None) for result in results] == [
        "unlike_this_person",
        None,
        "not_an_image",
        None,
    ]


def test_new_names_are_normalized(client):
    client.enroll("  Zoe\u0308 ", CY)
    assert client.enroll("Zoë", rotate_portrait(CY)).name == "Zoë"
    client.erase("Zoë")
    assert capture_error(NotFound, client.erase, "Zoe\u0308").code == "person_not_found"
    assert count_faces_by_name(client) == {"Ada": 1, "Bo": 1}
