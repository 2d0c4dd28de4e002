import json
from collections import Counter
from dataclasses import replace

import pytest
from PIL import ImageChops, ImageDraw

from nearkin.evaluation.forms import normalize_field_text
from tests.support.form_capture import photograph_page, scan_page
from tests.support.form_filling import fill_form, generate_values
from tests.support.form_layouts import (
    ROSTER,
    PrintedField,
    build_template,
    encode_template,
    generate_form,
    load_font,
    render_blank_form,
)

BASE_FORM = replace(generate_form(1), fields=[], checks=[], size=(900, 700), line_gray=0, line_width=2)
BOX = (300, 360, 240, 60)


def build_form(field_type="integer", style="box", box=BOX, **options):
    """Return a form whose only field is named `x`."""
    return replace(
        BASE_FORM,
        fields=[PrintedField("x", field_type, style, box, "Reading", (120, box[1] + 25), **options)],
    )


def read_field(reader, form, page, reference=None, **keys):
    template = build_template(form, reference or render_blank_form(form))
    template["fields"][0] |= keys
    return reader.read_forms(template, page).forms[0].fields["x"]


def write_text(form, text, seed=1):
    return fill_form(form, {"x": text}, seed)


def count_outcomes(fields, expected_texts, form):
    outcomes = Counter()
    for name, field_type in fields:
        reading, expected = form.fields[name], expected_texts[name]
        if reading.reason not in (None, "blank"):
            outcomes["rejected"] += 1
        elif expected != "?":
            is_correct = normalize_field_text(field_type, reading.text or "") == normalize_field_text(
                field_type, expected
            )
            outcomes["correct" if is_correct else "wrong"] += 1
    return outcomes


def test_generated_forms_are_read_without_the_text_network(reader):
    outcomes = Counter()
    for seed in range(20, 26):
        form = generate_form(seed)
        reference = fill_form(form, generate_values(form, 0), 0) if seed % 2 else render_blank_form(form)
        values = generate_values(form, seed)
        page = fill_form(form, values, seed)
        for result in reader.read_forms(
            encode_template(form, reference), photograph_page(page, seed), scan_page(page, seed)
        ).forms:
            outcomes += count_outcomes(
                [(field.name, field.type) for field in form.fields if field.type != "text"], values, result
            )
            assert result.fields["town"].reason == ("text_model_unavailable" if values["town"] else "blank")
    assert outcomes["correct"] >= 0.95 * outcomes.total()
    assert outcomes["wrong"] <= 1


@pytest.mark.parametrize("name", ["tally-c1", "voter-counts"])
def test_real_forms_meet_their_accuracy_bounds(reader, data, name):
    directory, outcomes = data / "forms" / name, Counter()
    labels = json.loads((directory / "truth.json").read_text())
    batch = reader.read_forms(directory / "template.json", *(directory / filename for filename in labels))
    for (filename, expected), form in zip(labels.items(), batch.forms, strict=True):
        assert form.reason == (None if expected else "no_match")
        assert any(check.passed is False for check in form.checks) == (filename == "test13.jpg")
        outcomes += count_outcomes([(field, "integer") for field in expected or ()], expected, form)
    assert outcomes["correct"] >= 0.95 * outcomes.total()
    assert outcomes["wrong"] == 0


@pytest.mark.parametrize("seed", range(30, 34))
def test_values_of_a_filled_reference_stay_out_of_other_copies(reader, seed):
    form = generate_form(seed)
    values = generate_values(form, seed)
    reference = fill_form(form, values, seed)
    blank, own = reader.read_forms(
        encode_template(form, reference), photograph_page(render_blank_form(form), seed), reference
    ).forms
    assert {field.text or field.reason for field in blank.fields.values()} == {"blank", "false"}
    assert {name for name, field in own.fields.items() if field.reason == "blank"} == {
        name for name in values if not values[name]
    }
    assert all(own.fields[name].text == values[name] for name in values if name.startswith("option"))


def test_typed_value_on_the_reference_is_not_taken_for_print(reader):
    form = build_form()

    def type_text(text):
        page = render_blank_form(form)
        ImageDraw.Draw(page).text((320, 390), text, 0, load_font(None, 38), "lm")
        return page

    assert [read_field(reader, form, type_text(text), type_text("127")).value for text in ("127", "128")] == [
        127,
        128,
    ]


@pytest.mark.parametrize("style", ["comb", "separate", "ticks", "guides"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [("XX47", 47), ("==47", 47), ("  47", 47), ("1104", 1104), ("XXXX", None), ("    ", None)],
)
def test_comb_ignores_fillers_dividers_and_guides(reader, style, text, expected):
    form = build_form(style=style, cells=4)
    field = read_field(reader, form, write_text(form, text))
    assert (field.value, field.reason) == (expected, None if expected else "blank")


def test_empty_cell_between_digits_is_ambiguous(reader):
    form = build_form(style="comb", cells=4)
    assert read_field(reader, form, write_text(form, "42 7")).reason == "ambiguous"


def test_dash_is_a_sign_where_min_is_negative(reader):
    form = build_form(style="comb", cells=4)
    assert read_field(reader, form, write_text(form, " =47"), min=-99).value == -47


@pytest.mark.parametrize(("text", "reason"), [("240327", None), ("454027", "unexpected")])
def test_date_comb_needs_no_separators(reader, text, reason):
    form = build_form("date", "comb", (300, 360, 330, 60), cells=6)
    field = read_field(reader, form, write_text(form, text))
    assert (field.text, field.reason) == (text, reason)


def test_printed_separators_are_read_but_leave_a_field_blank(reader):
    form = build_form("time", "box")
    blank = render_blank_form(form)
    ImageDraw.Draw(blank).text((420, 386), ":", 0, load_font(None, 50), "mm")
    halves = [build_form(box=(x, 360, 85, 60), style="dotted") for x in (325, 432)]
    page = blank
    for half, text in zip(halves, ("14", "35"), strict=True):
        page = ImageChops.darker(page, write_text(replace(half, line_gray=255), text))
    assert (read_field(reader, form, page, blank).text, read_field(reader, form, blank, blank).reason) == (
        "14:35",
        "blank",
    )


@pytest.mark.parametrize("is_reference_filled", [False, True])
def test_printed_unit_is_removed(reader, is_reference_filled):
    form = build_form("decimal", box=(300, 360, 300, 60), inner_text="kg")
    reference = write_text(form, "8" * is_reference_filled, 2)
    assert read_field(reader, form, write_text(form, "34.5"), reference).value == 34.5
    assert read_field(reader, form, render_blank_form(form), reference).reason == "blank"


@pytest.mark.parametrize("offset", [(0, 20), (0, -20), (75, 0), (-75, 0)])
def test_writing_that_strays_out_of_its_box_is_kept(reader, offset):
    form = build_form(box=(300, 360, 160, 60))
    stray = replace(
        form,
        line_gray=255,
        fields=[replace(form.fields[0], box=(300 + offset[0] // 2, 360 + offset[1], 160, 60))],
    )
    page = ImageChops.darker(render_blank_form(form), write_text(stray, "2568"))
    assert read_field(reader, form, page).value == 2568


def test_value_beyond_max_is_unexpected(reader):
    form = build_form()
    field = read_field(reader, form, write_text(form, "362"), max=300)
    assert (field.text, field.value, field.reason, field.needs_review) == ("362", None, "unexpected", True)


@pytest.mark.parametrize(("text", "expected"), [("472", ("0472", None)), ("863", ("863", "not_in_choices"))])
def test_numeric_choices_need_no_text_network(reader, text, expected):
    form = build_form("text", choices=["0472", "0419", "1255"])
    field = read_field(reader, form, write_text(form, text))
    assert (field.text, field.reason) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("GRACE LEE", "Grace Lee"),
        ("Maria Lopez", "Maria Lopez"),
        ("Mario Lopes", "Mario Lopes"),
        ("Hugo Sitva", "Hugo Silva"),
        ("Grace Hopper", None),
        ("Lee", None),
    ],
)
def test_name_resolves_to_the_roster_or_is_rejected(text_reader, text, expected):
    form = build_form("text", "underline", (300, 360, 400, 60), choices=ROSTER)
    field = read_field(text_reader, form, write_text(form, text))
    assert (field.text, field.reason) == ((expected, None) if expected else (text, "not_in_choices"))


@pytest.mark.parametrize("style", ["square", "bubble"])
@pytest.mark.parametrize("margin", [0, 7])
def test_checkbox_is_true_false_or_ambiguous(reader, style, margin):
    form = build_form("checkbox", style, (300, 360, 34, 34))
    box = {"x": 300 - margin, "y": 360 - margin, "width": 34 + 2 * margin, "height": 34 + 2 * margin}
    circled = render_blank_form(form)
    ImageDraw.Draw(circled).ellipse((289, 350, 345, 404), outline=40, width=3)
    fields = [
        read_field(reader, form, page, box=box)
        for page in (write_text(form, "true"), write_text(form, "false"), circled)
    ]
    assert [(field.value, field.reason) for field in fields] == [
        (True, None),
        (False, None),
        (None, "ambiguous"),
    ]


@pytest.mark.parametrize(("style", "letters"), [("square", ""), ("bubble", "ABCDEF"), ("bubble", "123456")])
@pytest.mark.parametrize("marked_on_reference", [0, 2, 6])
def test_marks_and_letters_on_the_reference_do_not_decide_a_copy(reader, style, letters, marked_on_reference):
    fields = [
        PrintedField(
            f"o{index}",
            "checkbox",
            style,
            (120 + 110 * index, 380, 36, 36),
            "Yes",
            (162 + 110 * index, 398),
            inner_text=letters[index : index + 1],
        )
        for index in range(6)
    ]
    form = replace(BASE_FORM, fields=fields)
    reference = fill_form(
        form, {field.name: "true" for field in fields[: min(marked_on_reference, 6 - 2 * bool(letters))]}, 1
    )
    expected = {field.name: ("true", "false")[index % 2] for index, field in enumerate(fields)}
    (result,) = reader.read_forms(
        encode_template(form, reference), photograph_page(fill_form(form, expected, 2), 2, severity=0.5)
    ).forms
    assert {name: field.reason or field.text for name, field in result.fields.items()} == expected


@pytest.mark.parametrize("style", ["box", "underline"])
def test_upright_stroke_at_the_edge_of_a_reference_field_is_no_frame(reader, style):
    form = build_form(style=style)
    reference = render_blank_form(form)
    ImageDraw.Draw(reference).line((310, 370, 310, 419), 20, 4)
    assert read_field(reader, form, write_text(form, "47"), reference).value == 47


@pytest.mark.parametrize("margin", [-6, 16])
def test_box_need_not_follow_the_frame_exactly(reader, margin):
    form = build_form()
    box = {
        "x": BOX[0] - margin,
        "y": BOX[1] - margin,
        "width": BOX[2] + 2 * margin,
        "height": BOX[3] + 2 * margin,
    }
    assert read_field(reader, form, write_text(form, "47"), box=box).value == 47


def test_writing_on_the_pale_frame_of_a_reference_is_not_expected_on_a_copy(reader):
    form = build_form(style="guides", cells=4)
    reference = write_text(form, "2536", 2)
    ImageDraw.Draw(reference).line((310, 363, 350, 363, 356, 370, 356, 405), 20, 5)
    assert read_field(reader, form, write_text(form, "  47"), reference).value == 47
