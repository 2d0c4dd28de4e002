"""Generated lines for benchmarks and tests. They share no code, font or stroke with the training data."""

import io
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from nearkin.training.synthesis.charset import HELD_OUT_SYMBOLS

type LabeledLine = tuple[str | None, Image.Image]  # None labels a line that must be rejected

HELD_OUT_FONTS = {
    "fonts-cantarell": "Cantarell-Regular.otf Cantarell-Bold.otf",
    "fonts-courier-prime": "Courier?Prime.otf",
    "fonts-go": "Go-Regular.ttf Go-Mono.ttf Go-Bold.ttf",
    "fonts-karla": "Karla-Regular.otf Karla-Italic.otf",
    "fonts-sil-andika": "Andika-Regular.ttf",
    "fonts-sil-charis": "CharisSIL-Regular.ttf CharisSIL-Bold.ttf CharisSIL-Italic.ttf",
}
# Formats by group. Those of the last two groups must be rejected.
PRINTED_FORMATS = {
    "plain": (
        "{n}",
        "{n}.{d}",
        "-{n}.{d}",
        ".{d}{d}",
        "{n}·{d}",
        "{n},{d}0{d}",
        "({n})",
        "{n}.{d}%",
        "{n}111",
    ),
    "known symbols": (
        "${n}",
        "€{n}.{d}0",
        "{n} €",
        "£{n}",
        "{n}°",
        "{n}½",
        "{n}¼",
        "{n}¾",
        "<0.0{d}",
        ">{n}",
    ),
    "other symbols": (
        "~{n}",
        "{n}²",
        "{n}³",
        "{n}b",
        "±{n}",
        "¥{n}",
        "{n}*",
        "#{n}",
        "≤{n}",
        "{n}?",
        "{n}k",
        "{n}†",
    ),
    "unseen symbols": tuple(
        text
        for pattern in ("S{n}", "{n}S")
        for text in (pattern.replace("S", symbol) for symbol in HELD_OUT_SYMBOLS)
    ),
}
# Polylines in a unit box, with y downward.
PEN_DIGITS: dict[str, list[list[tuple[float, float]]]] = {
    "1": [[(0.5, 0), (0.5, 1)]],
    "2": [[(0, 0.2), (0.2, 0.03), (0.6, 0), (0.95, 0.15), (0.9, 0.4), (0, 1), (1, 1)]],
    "3": [
        [
            (0, 0.1),
            (0.5, 0),
            (0.95, 0.15),
            (0.85, 0.38),
            (0.35, 0.48),
            (0.9, 0.6),
            (1, 0.82),
            (0.55, 1),
            (0, 0.9),
        ]
    ],
    "4": [[(0.7, 0), (0, 0.68), (1, 0.68)], [(0.72, 0), (0.72, 1)]],
    "5": [[(0.95, 0), (0.15, 0), (0.05, 0.42), (0.6, 0.38), (1, 0.6), (0.9, 0.9), (0.45, 1), (0, 0.9)]],
    "7": [[(0, 0), (1, 0), (0.35, 1)]],
}


def generate_printed_lines(
    font_paths: Sequence[Path], group: str, count: int, seed: int = 0
) -> Iterator[LabeledLine]:
    """Yield lines of one group of PRINTED_FORMATS at 14 to 70 pixels. Half are degraded as by a camera.

    Odd and even seeds use disjoint unseen symbols, so that one can fit the confidence and the other test it.
    """
    rng, formats = random.Random(seed), PRINTED_FORMATS[group]
    if group == "unseen symbols":
        formats = formats[seed % 2 :: 2]
    while count:
        font = ImageFont.truetype(rng.choice(font_paths), round(14 * 5 ** rng.random()))
        text = rng.choice(formats).format(n=rng.randrange(1, 10 ** rng.randint(1, 3)), d=rng.randrange(10))
        if any(
            bytes(font.getmask(character)) == bytes(font.getmask("\uffff"))
            for character in text.replace(" ", "")
        ):
            continue  # the font lacks a character
        size = (
            round(font.getlength(text) + font.size * rng.uniform(0.8, 3)),
            round(font.size * rng.uniform(1.4, 2.4)),
        )
        image = Image.new("L", size, 255)
        ImageDraw.Draw(image).text((size[0] / 2, size[1] / 2), text, 0, font, anchor="mm")
        label = text.replace("·", ".") if group in ("plain", "known symbols") else None
        yield label, _degrade_image(image, font.size, rng) if rng.random() < 0.5 else image
        count -= 1


def generate_pen_lines(count: int, seed: int = 0) -> Iterator[LabeledLine]:
    """Yield pen-pad drawings: tall digits with a point as small as the pen, or with a run of ones."""
    rng = random.Random(seed)
    for _ in range(count):
        digits = "".join(rng.choices(list(PEN_DIGITS), k=rng.randint(2, 3)))
        point_text = f"{digits[:-1]}.{digits[-1]}"
        text = rng.choice(
            (point_text, point_text, "-" + point_text, digits, digits[0] + "1" * rng.randint(2, 5))
        )
        aspect_ratio, gap, pen_width = (
            rng.uniform(0.25, 0.6),
            rng.uniform(0.1, 0.25),
            rng.uniform(0.012, 0.06),
        )
        yield text, draw_pen_line(text, rng.randint(100, 300), aspect_ratio, gap, pen_width)


def draw_pen_line(text: str, height: int, aspect_ratio: float, gap: float, pen_width: float) -> Image.Image:
    """Draw `text` with digits `height` pixels high. The other lengths are in digit heights."""
    strokes, x = [], 0.5
    for character in text:
        width = {"1": 0, ".": -0.4 * gap, "-": 0.3}.get(character, aspect_ratio)
        polylines = PEN_DIGITS.get(character) or (
            [[(0, 0.5), (1, 0.5)]] if character == "-" else [[(0.5, 0.98)]]
        )
        strokes += [
            [((x + u * width) * height, (0.4 + v) * height) for u, v in polyline] for polyline in polylines
        ]
        x += width + gap + pen_width
    image = Image.new("L", (round((x + 0.8) * height), round(1.8 * height)), 255)
    draw, radius = ImageDraw.Draw(image), max(pen_width * height / 2, 1)
    for stroke in strokes:
        draw.line(stroke, 0, round(2 * radius))
        for point in stroke:
            draw.circle(point, radius, 0)
    return image


def _degrade_image(image: Image.Image, font_size: float, rng: random.Random) -> Image.Image:
    image = image.rotate(rng.gauss(0, 1.2), Image.Resampling.BICUBIC, fillcolor=255)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(font_size * rng.uniform(0.01, 0.035))))
    noise = np.random.default_rng(rng.getrandbits(32)).normal(0, rng.uniform(1, 5), pixels.shape)
    pixels = pixels * rng.uniform(0.4, 0.7) + rng.uniform(30, 70) + noise
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(buffer := io.BytesIO(), "JPEG", quality=75)
    return Image.open(buffer)
