"""Face detection in photos, across sizes, orientations and framings."""

import numpy as np
import pytest
from PIL import ExifTags, Image

from nearkin.errors import BadInput
from tests.support.faces import ADA, BO, CY, capture_error, compose_row, compose_scene, rotate_portrait
from tests.support.images import encode_image, render_text


def get_center(box):
    return box.x + box.width / 2, box.y + box.height / 2


def test_one_enrolled_photo_matches_any_framing(client):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photos = {
        "12 megapixels": encode_image(compose_scene((3000, 4000), (BO, 600, 700, 2200)), "JPEG"),
        "small in 12 megapixels": encode_image(compose_scene((4000, 3000), (BO, 3000, 300, 220)), "JPEG"),
        "fills the frame": BO.crop((6, 25, 86, 110)).resize((900, 950)),
        "gray": BO.convert("L"),
        "rolled": compose_scene((400, 400), (BO, 120, 100, 200)).rotate(25),
        "sideways with EXIF": encode_image(BO.rotate(90, expand=True), "JPEG", exif=exif),
    }
    assert {name: client.identify(photo).identity for name, photo in photos.items()} == dict.fromkeys(
        photos, "Bo"
    )
    assert client.identify(CY).reason == "unknown"
    assert client.identify(render_text("7")).reason == "no_face"


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotated_photo_gives_same_identity(client, degrees):
    assert client.identify(BO.rotate(degrees, expand=True)).identity == "Bo"
    assert client.identify(CY.rotate(degrees, expand=True)).reason == "unknown"


def test_faces_are_ordered_left_to_right_and_main_face_is_largest(empty_client):
    group = compose_scene((900, 500), (CY, 30, 60, 140), (BO, 340, 110, 280))
    empty_client.enroll("Bo", group, pick="main")
    stranger, known = empty_client.identify_all(group).faces
    assert (stranger.identity, known.identity) == (None, "Bo")
    np.testing.assert_allclose(get_center(known.box), (455, 265), atol=30)


def test_face_count_exceeds_limit(open_client, weights):
    client = open_client(weights_dir=weights, max_faces=2)
    assert capture_error(BadInput, client.detect, compose_row(BO, BO, BO)).code == "too_many_faces"


@pytest.mark.parametrize("degrees", [35, -50, 70, 135, -160])
def test_rolled_face_is_identified_in_both_searches(client, degrees):
    scene = rotate_portrait(compose_scene((360, 360), (BO, 105, 90, 180)), degrees)
    assert client.identify(scene).identity == "Bo"
    (face,) = client.identify_all(scene).faces
    assert face.identity == "Bo"
    np.testing.assert_allclose(get_center(face.box), (180, 180), atol=25)


def test_sideways_face_is_found_beside_upright_face(client):
    scene = compose_scene((700, 300), (ADA, 60, 60, 160), (BO.rotate(90, expand=True), 400, 80, 130))
    assert [face.identity for face in client.identify_all(scene).faces] == ["Ada", "Bo"]


def test_small_face_in_12_megapixels_is_found_with_or_without_large_face(client):
    small_face = BO, 3100, 2200, 40  # the face is about 28 pixels wide
    assert client.identify(encode_image(compose_scene((4000, 3000), small_face), "JPEG")).identity == "Bo"
    scene = compose_scene((4000, 3000), (ADA, 500, 500, 1200), small_face)
    assert [face.identity for face in client.identify_all(encode_image(scene, "JPEG")).faces] == ["Ada", "Bo"]


@pytest.mark.parametrize("left", [760, 790, 820, 850])
def test_face_on_tile_seam_is_reported_once(empty_client, left):
    (face,) = empty_client.detect(compose_scene((1700, 300), (BO, left, 100, 70)))
    np.testing.assert_allclose(get_center(face.box), (left + 29, 138), atol=8)


@pytest.mark.parametrize("name", ["person074/1", "person004/0", "person050/2", "person152/4"])
def test_tight_crop_is_aligned_upright_and_matches_itself(empty_client, data, name):
    path = data / f"crowds/rmfd/{name}.jpg"
    (face,) = empty_client.detect(path)
    assert face.landmarks[:2, 1].mean() < face.landmarks[3:, 1].mean()  # the eyes are above the mouth
    empty_client.enroll(name, path)
    assert empty_client.identify(path).identity == name


def test_only_better_of_two_matching_faces_gets_name(client):
    worse, better = client.identify_all(compose_row(BO.resize((23, 28)), BO)).faces
    assert (better.identity, better.reason) == ("Bo", None)
    assert (worse.identity, worse.guess, worse.reason) == (None, "Bo", "ambiguous")
    assert worse.confidence <= 0.6 < better.confidence


def test_embed_faces_returns_unit_embeddings_in_enrollment_order(empty_client):
    scene = compose_row(ADA, BO, rotate_portrait(ADA))
    faces = empty_client.embed_faces(scene)
    assert [(face.position, face.box) for face in faces] == list(
        enumerate((face.box for face in empty_client.detect(scene)), 1)
    )
    cosines = np.array([face.embedding for face in faces]) @ faces[0].embedding
    assert cosines[0] == pytest.approx(1)
    assert cosines[2] > 0.8 > 0.3 > cosines[1]
