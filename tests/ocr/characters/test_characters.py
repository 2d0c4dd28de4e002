from dataclasses import astuple

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from nearkin import BadInput, read_digit, read_digits
from tests.support.images import add_ruling_lines, draw_text, encode_image, render_text, simulate_photo


def render_in_box(digit):
    image = render_text(digit, height=90)
    ImageDraw.Draw(image).rectangle((30, 25, 170, 175), outline="black", width=3)
    return image


def render_with_specks(digit):
    image = render_text(digit)
    for x, y in ((15, 20), (180, 40), (30, 170), (175, 185)):
        ImageDraw.Draw(image).ellipse((x, y, x + 4, y + 4), "black")
    return image


def render_with_gap(digit):
    image = render_text(digit)
    ImageDraw.Draw(image).line((0, 85, 200, 88), "white", 4)
    return image


RENDERERS = {
    "plain": render_text,
    "light on dark": lambda digit: ImageOps.invert(render_text(digit)),
    "chalk": lambda digit: simulate_photo(
        render_text(digit, color="white", background=(40, 80, 60)), shadow=0.2
    ),
    "yellow pen": lambda digit: render_text(digit, color=(250, 240, 60)),
    "red on green of equal luma": lambda digit: render_text(digit, color=(255, 0, 0), background=(0, 130, 0)),
    "faint pencil": lambda digit: simulate_photo(
        render_text(digit, color=(205, 205, 205)), shadow=0.1, noise_std=2
    ),
    "shadow": lambda digit: simulate_photo(render_text(digit), shadow=0.65),
    "ruled": lambda digit: simulate_photo(add_ruling_lines(render_text(digit), rows=(30, 85, 140, 195))),
    "grid paper": lambda digit: simulate_photo(
        add_ruling_lines(render_text(digit), rows=range(10, 200, 35), columns=range(5, 200, 35))
    ),
    "cell borders": lambda digit: simulate_photo(
        add_ruling_lines(render_text(digit), rows=(6, 190), columns=(8,), color="black", width=6)
    ),
    "form box": render_in_box,
    "specks": render_with_specks,
    "broken stroke": render_with_gap,
    "thick strokes": lambda digit: render_text(digit, stroke_width=3),
    "white on transparent": lambda digit: render_text(
        digit, color="white", background=(0, 0, 0, 0), mode="RGBA"
    ),
    "tight crop": lambda digit: (image := render_text(digit)).crop(ImageOps.invert(image).getbbox()),
    "tiny": lambda digit: render_text(digit, (16, 16), 17),
}


@pytest.mark.parametrize("render", RENDERERS.values(), ids=RENDERERS)
def test_every_digit_is_recognized(render):
    assert [read_digit(render(str(digit))).digit for digit in range(10)] == list(range(10))


def test_small_digit_in_large_photo_is_located():
    image = render_text("4", (4000, 3000), 110, center=(3700, 250), background=(225, 220, 210))
    left, top, right, bottom = image.convert("L").point(lambda level: 255 * (level < 128)).getbbox()
    reading = read_digit(encode_image(image, "JPEG"))
    assert reading.digit == 4
    np.testing.assert_allclose(astuple(reading.box), (left, top, right - left, bottom - top), atol=4)


def test_one_pixel_stroke_on_large_canvas_is_recognized():
    image = Image.new("L", (1600, 1200), 255)
    ImageDraw.Draw(image).line((500, 200, 1050, 200, 700, 1000), 0, 1)
    assert read_digit(image).digit == 7


@pytest.mark.parametrize(
    "strokes",
    [(1, [(50, 110, 125, 30, 125, 170)]), (7, [(55, 40, 145, 35, 95, 170), (75, 105, 160, 100)])],
    ids=["one with an upstroke", "crossed seven"],
)
def test_continental_digit_form_is_recognized(strokes):
    digit, lines = strokes
    image = render_text("")
    for line in lines:
        ImageDraw.Draw(image).line(line, "blue", 6)
    reading = read_digit(image)
    assert reading.digit == digit
    assert "strokes" in {neighbor.source for neighbor in reading.neighbors}


@pytest.mark.parametrize(
    "image",
    [
        render_text(""),
        render_text("", background="black"),
        simulate_photo(render_text("")),
        simulate_photo(add_ruling_lines(render_text(""), rows=(30, 85, 140))),
        simulate_photo(add_ruling_lines(render_text(""), columns=(10,), color="black", width=8)),
        simulate_photo(add_ruling_lines(render_text(""), rows=(5,), columns=(192,), color="black", width=10)),
    ],
    ids=["white", "black", "shadow", "ruled", "one border", "corner of a cell"],
)
def test_image_without_character_is_blank(image):
    reading = read_digit(image)
    assert (reading.digit, reading.guess, reading.reason) == (None, None, "blank")


@pytest.mark.parametrize("character", "AEHKMRWX+=#%")
def test_letters_and_symbols_are_rejected(character):
    assert read_digit(render_text(character)).digit is None


@pytest.mark.parametrize("spacing", [52, 70, 150])
@pytest.mark.parametrize("number", ["42", "10", "71", "88"])
def test_two_digits_are_rejected(number, spacing):
    image = render_text(number[0], (400, 200), center=(200 - spacing / 2, 100))
    draw_text(image, number[1], 120, (200 + spacing / 2, 100))
    reading = read_digit(simulate_photo(image))
    assert (reading.digit, reading.reason) == (None, "several_digits")


def test_batched_and_single_readings_are_identical():
    images = [render_text("3"), render_text(""), RENDERERS["ruled"]("8"), render_text("K")]
    assert read_digits(images * 20) == [read_digit(image) for image in images] * 20


@pytest.mark.parametrize(("text", "code"), [("", "no_ink"), ("42", "several_digits")])
def test_teach_requires_exactly_one_character(open_client, text, code):
    with pytest.raises(BadInput) as raised:
        open_client().teach(4, render_text(text))
    assert raised.value.code == code


@pytest.mark.parametrize(("ring", "is_separate"), [((30, 25, 170, 175), True), ((62, 62, 140, 140), False)])
def test_circled_digit_is_not_read_as_zero(ring, is_separate):
    for digit in range(1, 10):
        ImageDraw.Draw(image := render_text(str(digit), height=90)).ellipse(ring, outline="black", width=4)
        assert read_digit(simulate_photo(image)).digit in ({digit} if is_separate else {digit, None})


@pytest.mark.parametrize("digit", "0123456789")
def test_negative_number_is_rejected(digit):
    assert read_digit(render_text(f"-{digit}")).reason == "several_digits"


@pytest.mark.parametrize(
    "stroke", [(100, 0, 100, 200), (100, 40, 100, 200), (64, 0, 56, 180), (100, 30, 100, 170)]
)
def test_tall_digit_one_is_not_mistaken_for_border(stroke):
    ImageDraw.Draw(image := render_text("")).line(stroke, "navy", 3)
    assert read_digit(image).digit == 1


@given(
    seed=st.integers(0, 999), height=st.integers(1, 400), width=st.integers(1, 400), blur_px=st.integers(1, 9)
)
@example(seed=0, height=1, width=65_535, blur_px=1)
@example(seed=0, height=28, width=28, blur_px=1)
def test_noise_of_any_shape_gives_box_inside_image(seed, height, width, blur_px):
    noise = np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8)
    blurred = cv2.blur(noise, (blur_px, blur_px))
    for reading in read_digits([blurred, blurred[..., 0] > 127]):
        x, y, box_width, box_height = astuple(reading.box) if reading.box else (0, 0, 1, 1)
        assert (reading.box is None) == (reading.reason == "blank")
        assert 0 <= x < x + box_width <= width
        assert 0 <= y < y + box_height <= height
