from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from nearkin.forms.keypoints import find_two_nearest_hamming
from nearkin.forms.warp import fit_warp
from nearkin.imaging.png import encode_data_url
from tests.support.form_capture import photograph_page, scan_page
from tests.support.form_filling import fill_form, generate_values
from tests.support.form_layouts import (
    REVISIONS,
    build_template,
    encode_template,
    generate_form,
    render_blank_form,
    revise_form,
)

FORM = generate_form(4)
VALUES = generate_values(FORM, 1)
PAGE = fill_form(FORM, VALUES, 1)
TEMPLATE = encode_template(FORM, render_blank_form(FORM))


def test_hamming_kernel_matches_opencv():
    stored, queries = np.random.default_rng(0).integers(0, 256, (2, 200, 32), np.uint8)
    indices, distances = np.empty((200, 1), np.int64), np.empty((200, 2))
    find_two_nearest_hamming(stored.view(np.uint64), queries.view(np.uint64), indices, distances)
    expected = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(queries, stored, k=2)
    assert distances.tolist() == [[match.distance for match in pair] for pair in expected]
    assert indices[:, 0].tolist() == [pair[0].trainIdx for pair in expected]


def test_warp_follows_a_curl_despite_outliers():
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 1000, (500, 2))
    expected = points @ [[0, 1.1], [-1.1, 0]] + 1200 + 8 * np.sin(points[:, ::-1] / 170)
    observed = np.where(rng.random((500, 1)) < 0.3, rng.uniform(0, 2000, (500, 2)), expected)
    warp = fit_warp(points, observed, (1000, 1000), (24, 12, 6, 3))
    assert np.quantile(np.hypot(*(warp.map_points(points) - expected).T), 0.9) < 1


def test_mirrored_points_give_no_warp():
    points = np.random.default_rng(0).uniform(0, 1000, (100, 2))
    assert fit_warp(points, points * (-1, 1), (1000, 1000), (12,)) is None


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_boxes_are_in_pixels_of_the_upright_page(reader, rotation):
    (form,) = reader.read_forms(TEMPLATE, PAGE.rotate(rotation, expand=True)).forms
    assert (form.rotation, form.width, form.height) == (rotation, *FORM.size)
    for field in FORM.fields:
        box = form.fields[field.name].box
        assert (box.x, box.y, box.width, box.height) == pytest.approx(field.box, abs=3)


@pytest.mark.parametrize("capture", [photograph_page, scan_page])
@pytest.mark.parametrize("revision", REVISIONS)
def test_other_revision_is_no_match(reader, revision, capture):
    revised = revise_form(FORM, revision)
    (form,) = reader.read_forms(
        TEMPLATE, capture(fill_form(revised, generate_values(revised, 2), 2), 2)
    ).forms
    assert (form.reason, form.fields, form.checks) == ("no_match", {}, [])


def test_shifted_rows_are_no_match_where_their_boxes_coincide(reader):
    form = replace(FORM, fields=FORM.fields[:14])
    relabeled = [
        replace(field, label=other.label) for field, other in zip(form.fields[8:], form.fields, strict=False)
    ]
    page = render_blank_form(replace(form, fields=[*form.fields[:8], *relabeled]))
    assert (
        reader.read_forms(encode_template(form, render_blank_form(form)), page).forms[0].reason == "no_match"
    )


@pytest.mark.parametrize(
    "page",
    [
        render_blank_form(generate_form(5)),
        PAGE.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        Image.new("L", (800, 600), 255),
        Image.new("L", (1, 1)),
        Image.new("L", (5000, 2), 255),
        np.random.default_rng(0).integers(0, 256, (500, 500), np.uint8),
    ],
    ids=["other form", "mirrored", "white", "one pixel", "strip", "noise"],
)
def test_foreign_page_is_no_match(reader, page):
    assert reader.read_forms(TEMPLATE, page).forms[0].reason == "no_match"


def test_writing_over_a_label_does_not_reject_the_page(reader):
    page, (x, y) = PAGE.copy(), FORM.fields[7].label_position
    ImageDraw.Draw(page).line([(x + 9 * step, y + (-14, 14)[step % 2]) for step in range(12)], 30, 3)
    assert reader.read_forms(TEMPLATE, page).forms[0].reason is None


def test_field_beyond_the_edge_is_not_visible(reader):
    last_row = FORM.fields[-1].box[1]
    (form,) = reader.read_forms(TEMPLATE, PAGE.crop((0, 0, PAGE.width, last_row - 10))).forms
    assert [name for name, field in form.fields.items() if field.reason == "not_visible"] == [
        "option_3",
        "option_4",
        "option_5",
    ]


def test_skewed_photo_serves_as_the_reference(reader):
    (located,) = reader.read_forms(
        TEMPLATE, photo := photograph_page(render_blank_form(FORM), 3, rotate=False)
    ).forms
    template = build_template(FORM, "")
    template["image"] = encode_data_url(photo, "jpeg")
    for field in template["fields"]:
        corners = np.array(located.fields[field["name"]].corners)
        (left, top), (right, bottom) = (
            (corners[[0, 3], 0].mean(), corners[:2, 1].mean()),
            (corners[1:3, 0].mean(), corners[2:, 1].mean()),
        )
        field["box"] = {"x": left, "y": top, "width": right - left, "height": bottom - top}
    (form,) = reader.read_forms(template, scan_page(PAGE, 1)).forms
    names = [field.name for field in FORM.fields if field.type in ("integer", "checkbox")]
    assert {name: (form.fields[name].text or "").lstrip("0") for name in names} == {
        name: VALUES[name] for name in names
    }
