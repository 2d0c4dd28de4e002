import copy
import json
import random
import shutil
from typing import get_args

import pytest
from PIL import Image

from nearkin.errors import BadInput, NotFound, TooLarge
from nearkin.forms.layout import MAX_FIELD_COUNT, FieldType
from nearkin.forms.template import MAX_JSON_VALUE_COUNT, find_template_file, load_template
from tests.support.form_layouts import build_template, render_blank_form
from tests.support.sample_form import SAMPLE_DIRECTORY, SAMPLE_FORM

TEMPLATE = build_template(SAMPLE_FORM, render_blank_form(SAMPLE_FORM))
COPY = SAMPLE_DIRECTORY / "copies/copy-1.jpg"
BOX = {"x": 10, "y": 10, "width": 90, "height": 30}


def edit_field(field_name, **changes):
    template = copy.deepcopy(TEMPLATE)
    next(field for field in template["fields"] if field["name"] == field_name).update(changes)
    return template


@pytest.mark.parametrize(
    ("template", "field", "key"),
    [
        (edit_field("total", type="number"), "total", "type"),
        (edit_field("total", cels=3), "total", "cels"),
        (edit_field("total", cells=0), "total", "cells"),
        (edit_field("total", cells=64), "total", "cells"),
        (edit_field("total", length=4), "total", "length"),
        (edit_field("total", min=5, max=1), "total", "min"),
        (edit_field("total", box={"x": 1, "y": 1, "width": 50}), "total", "box.height"),
        (edit_field("total", box=BOX | {"x": -1}), "total", "box.x"),
        (edit_field("total", box=BOX | {"x": 880}), "total", "box"),
        (edit_field("total", box=[1, 2, 30, 40]), "total", "box"),
        (edit_field("date", max=3), "date", "max"),
        (edit_field("resit", cells=2), "resit", "cells"),
        (edit_field("name", choices=[]), "name", "choices"),
        (edit_field("name", choices=["Ada", " "]), "name", "choices[1]"),
        (edit_field("name", name="date"), "date", "name"),
        (edit_field("name", name="file"), "file", "name"),
        (edit_field("name", name=""), "fields[0]", "name"),
        (TEMPLATE | {"checks": [{"sum": ["q1", "q9"], "equals": "total"}]}, "q9", "checks[0].sum"),
        (TEMPLATE | {"checks": [{"sum": ["q1"], "equals": "date"}]}, "date", "checks[0].equals"),
        (TEMPLATE | {"checks": [{"sum": ["q1"]}]}, None, "checks[0].equals"),
        (TEMPLATE | {"fields": []}, None, "fields"),
        (TEMPLATE | {"fields": ["total"]}, None, "fields[0]"),
        (TEMPLATE | {"fields": TEMPLATE["fields"][:1] * (MAX_FIELD_COUNT + 1)}, None, "fields"),
        (TEMPLATE | {"version": 2}, None, "version"),
        (TEMPLATE | {"feilds": []}, None, "feilds"),
        (TEMPLATE | {"image": None}, None, "image"),
        (TEMPLATE | {"image": "absent.png"}, None, "image"),
        (TEMPLATE | {"image": "data:image/png;base64,AAAA"}, None, "image"),
        (build_template(SAMPLE_FORM, Image.new("L", SAMPLE_FORM.size, 255)), None, "image"),
    ],
)
def test_invalid_template_error_names_field_and_key(reader, template, field, key):
    with pytest.raises(BadInput) as caught:
        reader.read_forms(template, COPY)
    assert (caught.value.code, caught.value.fields) == ("bad_template", {"field": field, "key": key})
    assert key in caught.value.detail


@pytest.mark.parametrize("content", [b"", b"[]", b'{"fields": [', b"\xff\xd8\xff\xe0\x11\x10JFIF"])
def test_content_that_is_no_json_object_is_rejected(content):
    with pytest.raises(BadInput) as caught:
        load_template(content)
    assert caught.value.code == "bad_template"


def test_template_with_too_many_values_is_rejected_before_parsing():
    with pytest.raises(TooLarge):
        load_template(b"[" + b"0," * (MAX_JSON_VALUE_COUNT + 1))


def test_template_bytes_cannot_name_an_existing_path():
    with pytest.raises(BadInput) as caught:
        load_template(json.dumps(TEMPLATE | {"image": str(SAMPLE_DIRECTORY / "blank.png")}).encode())
    assert caught.value.fields["key"] == "image"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_template_file_resolves_image_relative_to_itself(tmp_path, encoding):
    shutil.copy(SAMPLE_DIRECTORY / "blank.png", tmp_path / "übung.png")
    text = json.dumps(TEMPLATE | {"image": "übung.png"}, indent=1, ensure_ascii=False)
    (tmp_path / "form.json").write_text(text, encoding, newline="\r\n")
    assert load_template(tmp_path / "form.json").image.data == (SAMPLE_DIRECTORY / "blank.png").read_bytes()


def test_numeric_choices_are_read_as_text():
    assert load_template(edit_field("candidate", choices=[4172, "0031"])).layout.fields[1].choices == [
        "4172",
        "0031",
    ]


@pytest.mark.parametrize("name", ["absent", "../template", "template.json", "*", ""])
def test_named_template_must_be_in_the_directory_listing(name):
    assert find_template_file(SAMPLE_DIRECTORY, "template") == SAMPLE_DIRECTORY / "template.json"
    with pytest.raises(NotFound):
        find_template_file(SAMPLE_DIRECTORY / ("copies" if "/" in name else ""), name)


@pytest.mark.parametrize("seed", range(3))
def test_any_valid_box_gives_a_result(reader, seed):
    rng, fields = random.Random(seed), []
    for index in range(24):
        width, height = (rng.choice((4, 9, 40, 150, limit // 2)) for limit in SAMPLE_FORM.size)
        x, y = (
            rng.uniform(0, limit - side)
            for limit, side in zip(SAMPLE_FORM.size, (width, height), strict=True)
        )
        field = {
            "name": f"f{index}",
            "type": get_args(FieldType)[index % 6],
            "box": {"x": x, "y": y, "width": width, "height": height},
        }
        if field["type"] != "checkbox" and rng.random() < 0.4:
            field["cells"] = rng.randint(1, min(width // 4, 64))
        fields.append(field)
    page = SAMPLE_DIRECTORY / "copies/copy-2.jpg"
    for start in range(0, len(fields), 8):
        (form,) = reader.read_forms(
            TEMPLATE | {"fields": fields[start : start + 8], "checks": []}, page
        ).forms
        assert form.reason == "no_match" or len(form.fields) == 8
