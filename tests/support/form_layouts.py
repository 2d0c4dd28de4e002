"""Seeded generator of printed forms: their layout, their blank page and their template."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from nearkin.forms.layout import FieldType
from nearkin.imaging.png import encode_data_url

PAGE_SIZE = (1240, 1754)  # A4 at 150 dpi
PALE_GRAY = 175
WORDS = """Station Batch Weight Pallets Visitors Returned Damaged Received Morning Evening Balance Distance Samples
Adults Children Spoiled Postal Reading Quantity Delivered Pressure Tickets Members Deposit Overtime Bicycles Lorries
Harvest Section Account Voucher Freight Parcels Seedlings Rainfall Absent Transfers Storage""".split()  # noqa: SIM905
ROSTER = [
    "Ada Okafor", "Ben Carter", "Chloe Martin", "Daniel Kim", "Elena Rossi", "Farid Haddad", "Grace Lee",
    "Hugo Silva", "Ines Duarte", "Jonas Weber", "Maria Lopez", "Mario Lopes",
]  # fmt: skip

type Style = Literal["box", "underline", "dotted", "comb", "separate", "ticks", "guides", "square", "bubble"]
type Revision = Literal["inserted_row", "swapped_labels", "moved_field"]

REVISIONS: tuple[Revision, ...] = ("inserted_row", "swapped_labels", "moved_field")


@dataclass(frozen=True)
class PrintedField:
    """A field at `box` (x, y, width, height), with its `label` printed at `label_position`."""

    name: str
    type: FieldType
    style: Style
    box: tuple[int, int, int, int]
    label: str
    label_position: tuple[int, int]
    cells: int | None = None
    choices: Sequence[str] | None = None
    inner_text: str = ""  # printed inside the box: a unit, or the letter of a bubble


@dataclass(frozen=True)
class PrintedForm:
    title: str
    paragraph: Sequence[str]
    fields: Sequence[PrintedField]
    checks: Sequence[tuple[Sequence[str], str]] = field(default_factory=list)
    line_width: int = 2
    line_gray: int = 30
    font_size: int = 24
    font_path: Path | None = None
    size: tuple[int, int] = PAGE_SIZE


@cache
def load_font(path: Path | None, size: int) -> ImageFont.FreeTypeFont:
    """Load a font file, or Pillow's bundled font for None."""
    font = ImageFont.truetype(path, size) if path else ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font


def pick[T](options: Sequence[T], rng: Generator) -> T:
    return options[int(rng.integers(len(options)))]


def generate_form(seed: int, fonts: Sequence[Path | None] = (None,)) -> PrintedForm:
    """Generate a form of 20 fields: one of each type and style, a column that adds up, and checkboxes."""
    rng = np.random.default_rng(seed)
    labels = iter(rng.permutation(WORDS).tolist())
    paragraph = [" ".join(rng.choice(WORDS, 8)).capitalize() for _ in range(rng.integers(0, 4))]
    height, y = int(rng.integers(40, 62)), 200 + 34 * len(paragraph)
    line_styles: list[Style] = ["box", "box", "underline", "dotted"]
    comb_style: Style = pick(("comb", "comb", "separate", "ticks", "guides"), rng)
    cell_width, fields = int(height * rng.uniform(0.75, 1.05)), list[PrintedField]()

    def add_field(
        name: str, field_type: FieldType, column: int, width: int, cells: int | None = None
    ) -> None:
        x, style = 290 + 540 * column, comb_style if cells else pick(line_styles, rng)
        box = x, y, cells * cell_width if cells else width, height
        choices = ROSTER if name == "name" else None
        unit = "kg" if name == "weight" and rng.random() < 0.5 else ""
        fields.append(
            PrintedField(
                name, field_type, style, box, next(labels), (x - 190, y + height // 2), cells, choices, unit
            )
        )

    rows: list[list[tuple[str, FieldType, int, int | None]]] = [
        [("name", "text", 320, None), ("town", "text", 300, None)],
        [("date", "date", 300, None), ("time", "time", 200, None)],
        [("weight", "decimal", 260, None), ("id", "integer", 0, 5)],
    ]
    for row_fields in rows:
        for column, (name, field_type, width, cells) in enumerate(row_fields):
            add_field(name, field_type, column, width, cells)
        y += height + int(rng.integers(22, 50))
    gap, y = pick((0, 0, 14, 30), rng), y + 30
    for row in ("a", "b", "c", "total"):
        add_field(f"comb_{row}", "integer", 0, 0, 3)
        line_styles = ["box"] if gap == 0 else line_styles
        add_field(f"line_{row}", "integer", 1, 170)
        y += height + gap
    side, y = int(rng.integers(24, 40)), y + 60
    check_style: Style = pick(("square", "square", "bubble"), rng)
    has_letters = check_style == "bubble" and rng.random() < 0.5
    for index in range(6):
        x, top = 110 + 350 * (index % 3), y + (side + 40) * (index // 3)
        position, letter = (x + side + 14, top + side // 2), "ABCDEF"[index] * has_letters
        fields.append(
            PrintedField(
                f"option_{index}", "checkbox", check_style, (x, top, side, side), next(labels), position,
                inner_text=letter,
            )
        )  # fmt: skip
    checks = [([f"{kind}_{row}" for row in "abc"], f"{kind}_total") for kind in ("comb", "line")]
    return PrintedForm(
        f"{next(labels)} and {next(labels).lower()} record", paragraph, fields, checks,
        int(rng.integers(1, 4)), pick((0, 30, 70), rng), int(rng.integers(20, 28)), pick(fonts, rng),
    )  # fmt: skip


def revise_form(form: PrintedForm, revision: Revision) -> PrintedForm:
    """Return another revision of a generated form, on which the old template would read wrong values."""
    fields = list(form.fields)

    def shift_field(printed: PrintedField, dx: int, dy: int) -> PrintedField:
        (x, y, width, height), (label_x, label_y) = printed.box, printed.label_position
        return replace(printed, box=(x + dx, y + dy, width, height), label_position=(label_x, label_y + dy))

    if revision == "inserted_row":
        pitch = fields[10].box[1] - fields[8].box[1]
        inserted = [replace(printed, name=f"new_{printed.name}", label="Other") for printed in fields[10:12]]
        fields[10:] = [*inserted, *(shift_field(printed, 0, pitch) for printed in fields[10:])]
    elif revision == "swapped_labels":
        fields[7], fields[9] = (
            replace(fields[7], label=fields[9].label),
            replace(fields[9], label=fields[7].label),
        )
    else:
        fields[5] = shift_field(fields[5], fields[5].box[2] * 3 // 10, fields[5].box[3] * 2 // 5)
    return replace(form, fields=fields)


def render_blank_form(form: PrintedForm) -> Image.Image:
    page = Image.new("L", form.size, 255)
    draw, font = ImageDraw.Draw(page), load_font(form.font_path, form.font_size)
    draw.text((100, 90), form.title, 0, load_font(form.font_path, 46))
    for index, line in enumerate(form.paragraph):
        draw.text((100, 165 + 32 * index), line, 0, load_font(form.font_path, 21))
    draw.text((100, form.size[1] - 80), "Return this sheet to the office.", 0, load_font(form.font_path, 20))
    for printed in form.fields:
        x, y, width, height = printed.box
        draw.text(printed.label_position, printed.label, 0, font, "lm")
        _draw_frame(draw, printed, form.line_gray, form.line_width)
        if printed.type == "checkbox":
            letter_font = load_font(form.font_path, height * 6 // 10)
            draw.text((x + width / 2, y + height / 2), printed.inner_text, form.line_gray, letter_font, "mm")
        else:
            draw.text((x + width - 8, y + height / 2), printed.inner_text, 0, font, "rm")
    return page


def _draw_frame(draw: ImageDraw.ImageDraw, printed: PrintedField, gray: int, line_width: int) -> None:
    (x, y, width, height), style = printed.box, printed.style
    right, bottom = x + width, y + height
    edges = np.linspace(x, right, (printed.cells or 1) + 1).round().astype(int).tolist()
    if style in ("box", "comb", "square"):
        draw.rectangle((x, y, right, bottom), outline=gray, width=line_width)
    elif style == "bubble":
        draw.ellipse((x, y, right, bottom), outline=gray, width=line_width)
    elif style == "dotted":
        for dot_x in range(x, right, 7):
            draw.rectangle((dot_x, bottom - 2, dot_x + 1, bottom - 1), gray)
    elif style in ("underline", "ticks"):
        draw.line((x, bottom - 1, right, bottom - 1), gray, line_width)
    if style in ("comb", "ticks"):
        for edge in edges[1:-1] if style == "comb" else edges:
            draw.line((edge, y if style == "comb" else bottom - height // 3, edge, bottom), gray, line_width)
    for left, cell_right in pairwise(edges) if style in ("separate", "guides") else ():
        frame_gray = PALE_GRAY if style == "guides" else gray
        draw.rectangle((left + 3, y + 3, cell_right - 3, bottom - 3), outline=frame_gray, width=line_width)
        if style == "guides":  # a seven-segment outline
            inset_x, inset_y = (cell_right - left) * 3 // 10, height // 5
            for top, end in ((y + inset_y, y + height // 2), (y + height // 2, bottom - inset_y)):
                draw.rectangle((left + inset_x, top, cell_right - inset_x, end), outline=PALE_GRAY)


def build_template(form: PrintedForm, image: Image.Image | str) -> dict[str, object]:
    """Return the template of `form`, with a path or with an image, at any scale, as its reference."""
    scale = 1 if isinstance(image, str) else image.width / form.size[0]
    if not isinstance(image, str):
        image.save(file := io.BytesIO(), "PNG", compress_level=1)
        image = encode_data_url(file.getvalue())
    fields = [
        {
            "name": printed.name,
            "type": printed.type,
            "box": {
                key: round(side * scale)
                for key, side in zip(("x", "y", "width", "height"), printed.box, strict=True)
            },
        }
        | ({"cells": printed.cells} if printed.cells else {})
        | ({"choices": list(printed.choices)} if printed.choices else {})
        for printed in form.fields
    ]
    checks = [{"sum": list(terms), "equals": total} for terms, total in form.checks]
    return {"version": 1, "image": image, "fields": fields, "checks": checks}


def encode_template(form: PrintedForm, image: Image.Image) -> bytes:
    return json.dumps(build_template(form, image)).encode()
