import numpy as np
import pytest
from PIL import Image, ImageDraw

from benchmarks.line_inputs import draw_pen_line
from nearkin import BadInput, read_number
from tests.support.images import add_ruling_lines, draw_text, render_text, simulate_photo

SIZE = (700, 160)


def render_line(text, **options):
    return render_text(text, SIZE, 80, **options)


def render_spaced(text, pitch, cell_width=None):
    """Render digits at a fixed pitch, in comb cells if `cell_width` is set."""
    image = render_line("")
    for index, digit in enumerate(text):
        draw_text(image, digit, 80, (x := 100 + index * pitch, 80))
        if cell_width:
            ImageDraw.Draw(image).rectangle(
                (x - cell_width / 2, 30, x + cell_width / 2, 130), outline="black", width=2
            )
    return image


def render_slanted(text):
    return render_line(text).transform(
        SIZE, Image.Transform.AFFINE, (1, 0.35, -28, 0, 1, 0), fillcolor="white"
    )


RENDERERS = {
    "plain": render_line,
    "light on dark": lambda text: render_line(text, color="white", background="navy"),
    "touching": lambda text: render_spaced(text, 41),
    "slanted": render_slanted,
    "tilted": lambda text: render_line(text).rotate(7, Image.Resampling.BICUBIC, fillcolor="white"),
    "ruled": lambda text: simulate_photo(add_ruling_lines(render_line(text), rows=(40, 108))),
    "squared": lambda text: simulate_photo(
        add_ruling_lines(render_line(text), rows=range(8, 160, 36), columns=range(5, 700, 36))
    ),
    "comb": lambda text: render_spaced(text, 84, 84),
    "separate boxes": lambda text: render_spaced(text, 95, 80),
    "small in a large photo": lambda text: render_text(text, (4000, 3000), 60, center=(900, 2400)),
}


@pytest.mark.parametrize("render", RENDERERS.values(), ids=RENDERERS)
@pytest.mark.parametrize("number", ["004268", "93571"])
def test_number_is_read_in_each_rendering(render, number):
    assert read_number(render(number)).number == number


def test_vertically_split_digit_is_read_as_one():
    image = render_spaced("808", 70)
    ImageDraw.Draw(image).line((170, 0, 170, 160), "white", 3)
    assert read_number(image).number == "808"


@pytest.mark.parametrize(
    ("text", "value"),
    [("12.50", 12.5), ("1250", 1250), ("3,400.25", 3400.25), ("-12.5", -12.5), ("+7", 7), ("6,700", None),
     ("555-0199", None), ("15/20", None), ("(832)", None), ("16%", None), ("19:16", None), ("3/4/2020", None)],
)  # fmt: skip
def test_a_number_is_the_line_as_render_text(text, value):
    reading = read_number(render_line(text))
    assert (reading.number, reading.text, reading.value) == (text, text, value)
    assert "".join(str(digit.digit) for digit in reading.digits) == "".join(filter(str.isdigit, text))
    assert len(reading.separators) == len(text) - len(reading.digits)


def render_with_strokes(text, *strokes, circle=None):
    image = render_line(text)
    for stroke in strokes:
        ImageDraw.Draw(image).line(stroke, "black", 5)
    if circle:
        ImageDraw.Draw(image).ellipse(circle, outline="black", width=4)
    return image


@pytest.mark.parametrize(
    ("image", "number"),
    [
        (render_line("96      84"), "96 84"),
        (render_line("Total: 96"), "96"),
        (render_with_strokes("4", circle=(290, 15, 410, 145)), "4"),
        (render_with_strokes("48   96", (215, 88, 335, 74)), "96"),
        (render_with_strokes("17", (270, 0, 272, 160), (430, 0, 432, 160), (0, 135, 700, 135)), "17"),
        (render_with_strokes("", *((x, 105, x, 135) for x in range(50, 700, 85)), (50, 135, 645, 135)), None),
    ],
    ids=["gap", "label", "circle", "crossed out", "borders", "empty comb"],
)
def test_labels_borders_and_strikethroughs_are_ignored(image, number):
    reading = read_number(image)
    assert (reading.number, reading.reason) == (number, None if number else "blank")


def test_crossed_out_number_is_rejected():
    assert read_number(render_with_strokes("485", (265, 88, 435, 74))).reason == "crossed_out"


def test_constraints_resolve_value_or_reject():
    assert read_number(render_line("6,700"), decimal=",").value == 6.7
    assert read_number(render_line("6,700"), expect="integer").value == 6700
    for options in ({"max": 100}, {"length": 2}, {"expect": "time"}):
        reading = read_number(render_line("170"), **options)
        assert (reading.number, reading.guess, reading.reason) == (None, "170", "unexpected")


@pytest.mark.parametrize(
    ("text", "number", "value"),
    [("$45", "$45", 45), ("25°", "25°", 25), ("<0.05", "<0.05", None), (">100", ">100", None), (".39", ".39", 0.39),
     ("34·6", "34.6", 34.6), ("~40", None, None), ("3b", None, None), ("?", None, None), ("5*", None, None)],
)  # fmt: skip
def test_symbol_is_read_or_rejected_but_never_becomes_digit(text, number, value):
    reading = read_number(render_line(text))
    assert (reading.number, reading.value, reading.reason is None) == (number, value, number is not None)


@pytest.mark.parametrize(
    "stroke",
    [(310, 80, 335, 115, 400, 40), (315, 45, 390, 47, 388, 115, 313, 113, 315, 45)],
    ids=["check mark", "box"],
)
def test_drawn_mark_is_rejected(stroke):
    assert read_number(render_with_strokes("", stroke)).reason == "not_a_digit"


@pytest.mark.parametrize("text", ["4.5", "-21.1", "111", "21111"])
@pytest.mark.parametrize("pen_width", [0.015, 0.05])
def test_tall_digits_keep_small_point_and_every_one(text, pen_width):
    assert read_number(draw_pen_line(text, 240, 0.35, 0.16, pen_width)).number == text


@pytest.mark.parametrize(("cells", "expected"), [("XX7", "7"), ("X45", "45")])
def test_leading_comb_fillers_are_dropped(cells, expected):
    assert read_number(render_spaced(cells, 84, 84)).number == expected


def test_integer_field_ignores_gaps():
    assert read_number(render_line("18      2"), expect="integer").value == 182


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [("6,700", {"expect": "decimal"}, "ambiguous"), ("15/20", {"decimal": ","}, "unexpected"),
     ("<5", {"expect": "integer"}, "unexpected"), ("123456789012345678", {"expect": "integer"}, "unexpected")],
)  # fmt: skip
def test_null_value_under_constraints_has_reason(text, options, reason):
    reading = read_number(render_text(text, (1100, 160), 80), **options)
    assert (reading.guess, reading.value, reading.reason) == (text, None, reason)


def test_handwritten_comma_that_resembles_dot_gives_no_wrong_value(data):
    reading = read_number(data / "lines/logbook-cells/6791.jpg", decimal=",")
    assert (reading.value, reading.reason) in ((6.9, None), (None, "ambiguous"))


def test_user_example_overrides_network(open_client):
    client = open_client()
    client.teach(1, render_text("7"), force=True)
    assert client.read_number(render_line("472")).number == "412"


def test_each_digit_has_box_and_neighbors():
    reading = read_number(render_spaced("205", 150))
    centers = [
        (digit.box.x + digit.box.width / 2, digit.box.y + digit.box.height / 2) for digit in reading.digits
    ]
    np.testing.assert_allclose(centers, [(100, 80), (250, 80), (400, 80)], atol=6)
    assert [(digit.digit, len(digit.neighbors)) for digit in reading.digits] == [(2, 10), (0, 10), (5, 10)]


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("", {"blank"}),
        ("MARK", {"not_a_digit"}),
        ("12W45", {"not_a_digit"}),
        ("B", {"not_a_digit"}),
        ("Test 1", {"not_a_digit"}),
    ],
)
def test_non_numbers_are_rejected(text, reasons):
    reading = read_number(render_line(text))
    assert reading.number is None
    assert reading.reason in reasons


@pytest.mark.parametrize("text", ["1234\n5678", "20270\n45"])
def test_two_lines_are_rejected(text):
    reading = read_number(render_text(text, (500, 300), 80))
    assert (reading.number, reading.reason) == (None, "several_lines")


def test_line_over_max_digits_raises():
    number = "1234567890" * 3 + "12"
    assert read_number(render_text(number, (1700, 120), 80)).number == number
    with pytest.raises(BadInput) as raised:
        read_number(render_text(number + "3", (1700, 120), 80))
    assert raised.value.code == "too_many_digits"
