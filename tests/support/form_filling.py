"""Seeded filling of generated forms with handwriting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.ocr.digits.recognizer import DigitRecognizer
from nearkin.settings import BUNDLED_DIRECTORY
from tests.support.form_layouts import PrintedField, PrintedForm, load_font, pick, render_blank_form

GLYPH_HEIGHT = 80  # of a digit while it is composed
TOWNS = ("Lisbon", "Denver", "Nairobi", "Osaka", "Bergen", "Madrid", "Quebec")
# Polylines in a square of GLYPH_HEIGHT. "X" and "=" are comb fillers.
STROKES = {
    ".": [[(4, 74), (6, 76)]],
    ":": [[(6, 26), (7, 28)], [(5, 62), (6, 64)]],
    "/": [[(2, 80), (30, 0)]],
    "=": [[(0, 42), (44, 40)]],
    "X": [[(0, 6), (28, 40), (56, 76)], [(56, 4), (27, 41), (2, 76)]],
    "tick": [[(8, 42), (30, 70), (84, -6)]],
    "scribble": [[(10 + 8 * index, 14 + 52 * (index % 2)) for index in range(9)]],
}


@dataclass(frozen=True)
class Handwriting:
    """Light-on-black images of each digit, and the fonts that stand in for handwritten words."""

    digits: Sequence[Sequence[Pixels]]
    fonts: Sequence[Path | None] = (None,)


@cache
def load_clear_handwriting() -> Handwriting:
    """Return the thin reference_set MNIST digits that are closest to the mean of their class."""
    reference_set = DigitRecognizer.load(BUNDLED_DIRECTORY / "models").reference_set
    tiles, labels = reference_set.get_tiles(np.arange(5000)), reference_set.labels[:5000]
    digits = []
    for digit in range(10):
        vectors = tiles[labels == digit].reshape(-1, 28 * 28) / 255
        similarities = vectors @ vectors.mean(0) / np.linalg.norm(vectors, axis=1)
        similarities[vectors.sum(1) > np.median(vectors.sum(1))] = 0  # a thick pen closes the loops
        digits.append(list(tiles[labels == digit][np.argsort(-similarities)[:60]]))
    return Handwriting(digits)


def generate_values(form: PrintedForm, seed: int) -> dict[str, str]:
    """Return the text of each field, "" for a blank one. Every check holds."""
    rng, values = np.random.default_rng(seed), {}
    for field in form.fields:
        bounds = (10_000, 100_000) if field.name == "id" else (1, pick((10, 100, 320), rng))
        values[field.name] = {
            "integer": str(rng.integers(*bounds)),
            "decimal": f"{rng.uniform(1, 99):.{rng.integers(1, 3)}f}",
            "date": f"{rng.integers(1, 29)}/{rng.integers(1, 13):02}/{pick((26, 2027), rng)}",
            "time": f"{rng.integers(6, 23)}:{rng.integers(60):02}",
            "text": pick(field.choices or TOWNS, rng),
            "checkbox": pick(("true", "false"), rng),
        }[field.type] * (field.type == "checkbox" or rng.random() > 0.1)  # fmt: skip
    for terms, total in form.checks:
        values[total] = str(sum(int(values[term] or 0) for term in terms))
    return values


def fill_form(
    form: PrintedForm, values: Mapping[str, str], seed: int, handwriting: Handwriting | None = None
) -> Image.Image:
    """Write `values` on a blank copy, with a pen, a size and a carelessness that depend on `seed`."""
    rng, handwriting = np.random.default_rng(seed), handwriting or load_clear_handwriting()
    page, pen_gray, size = render_blank_form(form), pick((15, 40, 60, 90), rng), rng.uniform(0.5, 0.75)
    filler, font, jitter = pick("  X=0", rng), pick(handwriting.fonts, rng), pick((0.04, 0.08, 0.13), rng)
    stroke_width = int(rng.integers(5, 9))

    def paste_glyph(glyph: Pixels, x: float, y: float, scale: float, max_width: float) -> None:
        image = Image.fromarray(glyph).rotate(rng.normal(0, 2), Image.Resampling.BILINEAR, expand=True)
        width, height = min(image.width * scale, max_width), image.height * scale
        image = image.resize((max(round(width), 1), max(round(height), 1)), Image.Resampling.LANCZOS)
        page.paste(pen_gray, (round(x - width / 2), round(y - height / 2)), image)

    def render_character(character: str) -> Pixels:
        if character.isdigit():
            return _render_digit(pick(handwriting.digits[int(character)], rng), stroke_width)
        return (
            _render_strokes(character, stroke_width, rng)
            if character in STROKES
            else _render_words(character, font)
        )

    def write_field(field: PrintedField, text: str) -> None:
        x, y, width, height = field.box
        scale, center_y = size * height / GLYPH_HEIGHT, y + height * (0.5 + rng.normal(0, jitter))
        if field.type == "checkbox":
            mark = "scribble" if field.style == "bubble" else pick(("X", "tick"), rng)
            glyph = _render_strokes(mark, 22 if mark == "scribble" else 8, rng)
            paste_glyph(glyph, x + width * rng.normal(0.5, jitter), center_y, 1.4 * scale, 2 * width)
        elif field.cells:
            pitch = width / field.cells
            for index, character in enumerate(
                text.rjust(field.cells, filler if text or filler != "0" else " ")
            ):
                if character != " ":
                    center_x = x + pitch * (index + rng.normal(0.5, jitter / 1.5))
                    paste_glyph(render_character(character), center_x, center_y, scale, 0.9 * pitch)
        elif text:
            line = (
                _render_words(text, font)
                if field.type == "text"
                else np.hstack(list(map(render_character, text)))
            )
            room = width - 45 * bool(field.inner_text)
            line_width = min(line.shape[1] * scale, 0.95 * room)
            center_x = x + line_width / 2 + (room - line_width) * rng.uniform(0.1, 0.9)
            paste_glyph(line, center_x, center_y, scale, line_width)

    for field in form.fields:
        if values.get(field.name, "false") != "false":
            write_field(field, values[field.name])
    return page


def _render_digit(image: Pixels, stroke_width: int) -> Pixels:
    """Scale a digit to GLYPH_HEIGHT and sharpen it, with thinner strokes for a smaller `stroke_width`."""
    left, top, width, height = cv2.boundingRect(as_pixels(image > 80))
    scale = GLYPH_HEIGHT / max(height, width)
    large = cv2.resize(np.pad(image[top : top + height, left : left + width], 2), None, fx=scale, fy=scale)
    edge_level = np.interp(stroke_width, (5, 8), (0.52, 0.4)) * large.max()
    return _crop_to_line(
        as_pixels(((cv2.GaussianBlur(large, (0, 0), 1.5) - edge_level) * 6 + 128).clip(0, 255))
    )


def _render_strokes(name: str, stroke_width: int, rng: Generator) -> Pixels:
    canvas = np.zeros((GLYPH_HEIGHT + 40, GLYPH_HEIGHT + 50), np.uint8)
    for stroke in STROKES[name]:
        points = np.add(stroke, 20) + rng.normal(0, 1 if name in ".:" else 3, (len(stroke), 2))
        cv2.polylines(
            canvas, [points.astype(np.int32)], False, 255, stroke_width + 2 * (name in ".:"), cv2.LINE_AA
        )
    return _crop_to_line(canvas)


def _render_words(text: str, font_path: Path | None) -> Pixels:
    image = Image.new("L", (GLYPH_HEIGHT * (len(text) + 2), GLYPH_HEIGHT + 40))
    ImageDraw.Draw(image).text(
        (20, image.height // 2), text, 255, load_font(font_path, 96), "lm", stroke_width=1
    )
    return _crop_to_line(np.asarray(image))


def _crop_to_line(glyph: Pixels) -> Pixels:
    """Trim the sides to a small gap, and center the glyph in the common line height."""
    left, _, width, _ = cv2.boundingRect(glyph)
    padding = max(GLYPH_HEIGHT + 40 - len(glyph), 0)
    padded = np.pad(glyph[:, left : left + width], ((padding // 2, padding - padding // 2), (7, 7)))
    return padded[(len(padded) - GLYPH_HEIGHT - 40) // 2 :][: GLYPH_HEIGHT + 40]
