"""A seeded generator of pages with tables in varied layouts, and a score of the geometry detected on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nearkin.core.arrays import Floats, Pixels
from nearkin.tables.detection import detect_tables
from nearkin.tables.extraction import ExtractedTable, extract_table
from tests.support.captures import capture_page
from tests.support.sheets import render_handwriting
from tests.support.table_styles import STYLES, draw_style

PAGE_SIZE = (1650, 2200)
VOCABULARY = """apple north total river stone market Paris Quarter weight of the and in for grade sample mean yield June
depth Smith Okafor Lee supply region price to is by annual report rainfall Jackson engine"""
WORDS = VOCABULARY.split()
NUMBER_FORMATS = (
    ("{:.0f}", 10),
    ("{:.0f}", 100),
    ("{:.0f}", 9000),
    ("{:.1f}", 100),
    ("{:.2f}", 10),
    ("{:,.0f}", 9e6),
)

type Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


@dataclass(frozen=True)
class Entry:
    """The text of one cell, with `points` (3, 2) at its left end, center and right end on the page."""

    row: int
    column: int
    text: str
    points: Floats


@dataclass(frozen=True)
class GeneratedPage:
    gray: Pixels
    entries: list[Entry]


def generate_page(style: str | None, capture: str, seed: int, fonts: Sequence[Path] = ()) -> GeneratedPage:
    """Render a page with one table in `style`, or only prose if it is None, and degrade it by `capture`."""
    rng = np.random.default_rng([seed, STYLES.index(style) if style else len(STYLES)])
    font_size = int(rng.integers(20, 38))
    font = (
        ImageFont.truetype(fonts[int(rng.integers(len(fonts)))], font_size)
        if fonts
        else ImageFont.load_default(font_size)
    )
    assert isinstance(font, ImageFont.FreeTypeFont)
    page, top, entries = Image.new("L", PAGE_SIZE, 255), int(rng.integers(100, 250)), list[Entry]()
    if rng.random() < 0.7:
        ImageDraw.Draw(page).text(
            (140, top), _sample_words(rng, 4), 0, font.font_variant(size=font_size * 1.4)
        )
        top += 3 * font_size
    if style is None or rng.random() < 0.4:
        top = _draw_prose(page, top, int(rng.integers(2, 7) if style else rng.integers(8, 25)), font, rng)
    if style:
        entries, top = _draw_table(page, top + font_size, style, font, rng)
    if rng.random() < 0.4:
        _draw_prose(page, top + 2 * font_size, int(rng.integers(1, 6)), font, rng)
    gray, map_points = capture_page(np.array(page), capture, rng)
    return GeneratedPage(
        gray, [Entry(entry.row, entry.column, entry.text, map_points(entry.points)) for entry in entries]
    )


def extract_tables(gray: Pixels, quarter_turns: int = 0) -> list[ExtractedTable]:
    """Detect the tables on a page and crop their cells."""
    layout = detect_tables(gray)
    return [extract_table(table, layout.page, quarter_turns) for table in layout.tables]


def count_correct_entries(entries: Sequence[Entry], tables: Sequence[ExtractedTable]) -> int:
    """Count the entries that lie whole and alone in a written cell, at the most common offset in one table."""
    cells = [
        (index, cell) for index, table in enumerate(tables) for cell in table.cells if cell.image is not None
    ]
    if not cells:
        return 0
    outlines = np.array([cell.corners for _, cell in cells], np.float32)
    matches = []
    for entry in entries:
        for candidate in np.flatnonzero(
            ((outlines.min(1) <= entry.points[1]) & (entry.points[1] <= outlines.max(1))).all(1)
        ):
            if all(
                cv2.pointPolygonTest(outlines[candidate], point.tolist(), False) >= 0
                for point in entry.points
            ):
                matches.append((entry, candidate))
    entry_counts = Counter(candidate for _, candidate in matches)
    offsets = Counter(
        (
            cells[candidate][0],
            cells[candidate][1].span.row - entry.row,
            cells[candidate][1].span.column - entry.column,
        )
        for entry, candidate in matches
        if entry_counts[candidate] == 1
    )
    return max(offsets.values(), default=0)


def _sample_words(rng: np.random.Generator, count: int) -> str:
    return " ".join(rng.choice(WORDS, count))


def _draw_prose(page: Image.Image, top: int, line_count: int, font: Font, rng: np.random.Generator) -> int:
    line_height = round(font.getbbox("Hg")[3] * 1.2)
    for _ in range(line_count):
        line = _sample_words(rng, 40)
        while font.getlength(line) > page.width - 280:
            line = line.rsplit(" ", 1)[0]
        if top + line_height < page.height - 80:
            ImageDraw.Draw(page).text((140, top), line, 0, font)
        top += line_height
    return top + line_height


def _render_text(text: str, font: Font) -> Image.Image:
    image = Image.new("L", (int(font.getlength(text)) + 2, int(font.getbbox("Hg")[3]) + 2))
    ImageDraw.Draw(image).text((0, 0), text, 255, font)
    return image


def _sample_column(
    row_count: int, is_label: bool, is_handwritten: bool, rng: np.random.Generator
) -> list[str]:
    header = str(rng.choice(WORDS)).title()
    if is_label:
        return [
            header,
            *(_sample_words(rng, int(rng.integers(1, 3))).capitalize() for _ in range(row_count - 1)),
        ]
    template, limit = NUMBER_FORMATS[rng.integers(len(NUMBER_FORMATS) - is_handwritten)]
    blank_probability = rng.choice([0, 0, 0.1, 0.3])
    values = (template.format(rng.uniform(0, limit)) for _ in range(row_count - 1))
    return [header, *("" if rng.random() < blank_probability else value for value in values)]


def _draw_table(
    page: Image.Image, top: int, style: str, font: Font, rng: np.random.Generator
) -> tuple[list[Entry], int]:
    is_handwritten = style.endswith("paper") or (rng.random() < 0.4 and style != "dark_rows")
    text_height = int(font.getbbox("Hg")[3])
    writing_height = round(text_height * rng.uniform(1.3, 1.9))
    row_height = round(
        writing_height * rng.uniform(1.05, 1.6) if is_handwritten else text_height * rng.uniform(1.15, 2.2)
    )
    row_count = min(int(rng.integers(4, 26)), (page.height - 150 - top) // row_height)
    has_labels, padding = rng.random() < 0.7, text_height * rng.uniform(1.6 if is_handwritten else 1, 3.5)
    xs, columns = [int(rng.integers(90, 220))], []
    for index in range(rng.integers(3, 11)):
        texts = _sample_column(row_count, has_labels and index == 0, is_handwritten, rng)
        masks = [
            render_handwriting(text, writing_height, rng)
            if is_handwritten and text[:1].isdigit()
            else _render_text(text, font)
            for text in texts
        ]
        if (right := xs[-1] + round(max(mask.width for mask in masks) + padding)) < page.width - 60:
            xs.append(right)
            columns.append((texts, masks, 0 if has_labels and index == 0 else rng.choice([0, 0.5, 1])))
    ys = [top + row * row_height for row in range(row_count + 1)]
    ink_levels, entries = draw_style(page, style, xs, ys, rng), []
    for column, (texts, masks, alignment) in enumerate(columns):
        for row, (text, mask) in enumerate(zip(texts, masks, strict=True)):
            dx, dy = rng.normal(0, 0.08 * writing_height, 2) * is_handwritten
            x = round(
                xs[column]
                + padding / 2
                + alignment * (xs[column + 1] - xs[column] - padding - mask.width)
                + dx
            )
            y = round((ys[row] + ys[row + 1] - mask.height) / 2 + dy)
            page.paste(ink_levels[row], (x, y), mask)
            if bounds := mask.getbbox():
                points = np.column_stack(
                    [
                        np.linspace(x + bounds[0] + 3, x + bounds[2] - 3, 3),
                        [y + (bounds[1] + bounds[3]) / 2] * 3,
                    ]
                )
                entries.append(Entry(row, column, text, points))
    return entries, ys[-1]
