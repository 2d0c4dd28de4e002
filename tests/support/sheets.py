"""Ruled sheets with the bundled MNIST digits. Run as a script, it writes samples/sheet.jpg."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nearkin.core.arrays import Pixels
from nearkin.ocr.digits.recognizer import DigitRecognizer
from nearkin.settings import BUNDLED_DIRECTORY

INK_COLOR = (30, 40, 110)
MERGE_LEFT, MERGE_UP = "<", "^"  # the text of a cell that is merged with its neighbor
TILES_PER_DIGIT = 120
GLYPH_SIZE_PX = 112
PUNCTUATION_STROKES = {
    ".": ((20, 90), (21, 91), 11),
    "-": ((4, 58), (40, 55), 7),
    "/": ((6, 104), (44, 8), 7),
}


@dataclass(frozen=True)
class SheetTable:
    """A ruled table. Cells that start with a letter are printed, and the others are handwritten."""

    cells: Sequence[Sequence[str]]
    origin: tuple[int, int] = (120, 200)
    column_widths: Sequence[int] = ()
    row_height: int = 72
    line_level: int = 40
    rows_per_line: int = 1
    has_border: bool = True
    is_dashed: bool = False
    writing_offset: int = 0  # pixels below the center of its cell


@cache
def _load_digit_tiles() -> list[Pixels]:
    """Return, for each digit, the tiles that are most similar to its mean."""
    reference_set = DigitRecognizer.load(BUNDLED_DIRECTORY / "models").reference_set
    tiles, labels = reference_set.get_tiles(np.arange(5000)), reference_set.labels[:5000]
    selected = []
    for digit in range(10):
        vectors = tiles[labels == digit].reshape(-1, tiles[0].size) / 255
        similarities = vectors @ vectors.mean(0) / np.linalg.norm(vectors, axis=1)
        selected.append(tiles[labels == digit][np.argsort(-similarities)[:TILES_PER_DIGIT]])
    return selected


def generate_numbers(row_count: int, column_count: int, seed: int = 0) -> list[list[str]]:
    """Return a grid of random two-digit numbers."""
    values = np.random.default_rng(seed).integers(10, 100, (row_count, column_count))
    return [[str(value) for value in row] for row in values]


def render_sheet(
    tables: Iterable[SheetTable], size: tuple[int, int] = (1500, 1100), title: str = ""
) -> Image.Image:
    page, rng = Image.new("RGB", size, "white"), np.random.default_rng(0)
    draw = ImageDraw.Draw(page)
    draw.text((120, 90), title, "black", ImageFont.load_default(52))
    for table in tables:
        xs = list(accumulate([table.origin[0], *(table.column_widths or [140] * len(table.cells[0]))]))
        ys = [table.origin[1] + table.row_height * row for row in range(len(table.cells) + 1)]
        _draw_lines(draw, table, xs, ys)
        for row, column in np.ndindex(len(ys) - 1, len(xs) - 1):
            text, center_y = table.cells[row][column], (ys[row] + ys[row + 1]) // 2
            if text[:1].isalpha():
                draw.text(
                    (xs[column] + 14, center_y),
                    text,
                    "black",
                    ImageFont.load_default(table.row_height * 0.4),
                    "lm",
                )
            elif text not in ("", MERGE_LEFT, MERGE_UP):
                mask = render_handwriting(text, round(table.row_height * 0.72), rng)
                x = (xs[column] + xs[column + 1] - mask.width) // 2 + int(rng.integers(-8, 9))
                y = center_y - mask.height // 2 + table.writing_offset + int(rng.integers(-3, 4))
                page.paste(INK_COLOR, (x, y), mask)
    return page


def _draw_lines(draw: ImageDraw.ImageDraw, table: SheetTable, xs: list[int], ys: list[int]) -> None:
    row_count, column_count = len(ys) - 1, len(xs) - 1
    for row, column in np.ndindex(len(ys), len(xs)):
        text = table.cells[row][column] if row < row_count and column < column_count else ""
        start, ends = np.array([xs[column], ys[row]]), []
        has_row_line = row % table.rows_per_line == 0 and (table.has_border or 0 < row < row_count)
        if column < column_count and text != MERGE_UP and has_row_line:
            ends.append((xs[column + 1], ys[row]))
        if row < row_count and text != MERGE_LEFT and (table.has_border or 0 < column < column_count):
            ends.append((xs[column], ys[row + 1]))
        for end in ends:
            points = np.linspace(start, end, int(abs(end - start).sum()) // 4).tolist()
            for index, (first, second) in enumerate(pairwise(points)):
                if not table.is_dashed or index % 4 != 2:
                    draw.line([*first, *second], (table.line_level,) * 3, 2)


def render_handwriting(text: str, height: int, rng: np.random.Generator) -> Image.Image:
    """Return the mask of a handwritten number."""
    glyphs = []
    for character in text:
        if character.isdigit():
            tile = _load_digit_tiles()[int(character)][rng.integers(TILES_PER_DIGIT)]
            enlarged = cv2.resize(tile, (GLYPH_SIZE_PX, GLYPH_SIZE_PX), interpolation=cv2.INTER_CUBIC)
            glyph = (
                ((cv2.GaussianBlur(enlarged, (0, 0), 2).astype(np.float32) - 160) * 4)
                .clip(0, 255)
                .astype(np.uint8)
            )
        else:
            start, end, thickness = PUNCTUATION_STROKES[character]
            glyph = np.zeros((GLYPH_SIZE_PX, GLYPH_SIZE_PX), np.uint8)
            cv2.line(glyph, start, end, (255,), thickness)
        left, _, width, _ = cv2.boundingRect(glyph)
        glyphs.append(np.pad(glyph[:, left : left + width], ((0, 0), (7, 7))))
    line = Image.fromarray(np.hstack(glyphs))
    return line.resize((line.width * height // GLYPH_SIZE_PX, height), Image.Resampling.LANCZOS)


def photograph_sheet(
    page: Image.Image,
    *,
    perspective: float = 0.06,
    curl: float = 0.015,
    shadow: float = 0.35,
    degrees: float = 3,
    scale: float = 1,
) -> Image.Image:
    """Simulate a photo of `page` on a desk, with perspective, curl, uneven light and noise."""
    width, height = round(page.width * 1.15 * scale), round(page.height * 1.15 * scale)
    x, y = np.meshgrid(*(np.linspace(-0.575, 0.575, side, dtype=np.float32) for side in (width, height)))
    sine, cosine, aspect = np.sin(np.radians(degrees)), np.cos(np.radians(degrees)), page.height / page.width
    depth = 1 + 3 * perspective * y
    u, v = (cosine * x + sine * y * aspect) / depth, (cosine * y - sine * x / aspect) / depth
    map_x = ((u + 0.5) * page.width).astype(np.float32)
    map_y = ((v + 0.5 + curl * np.cos(5 * u + 1)) * page.height).astype(np.float32)
    pixels = cv2.remap(np.asarray(page), map_x, map_y, cv2.INTER_CUBIC, borderValue=(96, 78, 64))
    lighting = 0.95 - shadow / (1 + np.exp(-18 * (x + 0.4 * y - 0.2)))
    noise = np.random.default_rng(0).standard_normal((height, width, 1), np.float32) * 2
    photo = cv2.GaussianBlur(pixels, (0, 0), 0.7 * scale) * lighting[..., None] + noise
    return Image.fromarray(photo.clip(0, 255).astype(np.uint8))


def encode_camera_jpeg(cells: Sequence[Sequence[str]], *, is_scan: bool = False) -> bytes:
    """Return a JPEG of 4000 x 3000 pixels that shows a sheet with `cells`."""
    page = render_sheet([SheetTable(cells)], (1640, 1230), "Marks")
    photo = page.resize((4000, 3000)) if is_scan else photograph_sheet(page, scale=4000 / 1640 / 1.15)
    photo.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


SAMPLE = SheetTable(
    [
        ["Plot", "Tag", "Plants", "Height", "Change", "Ripe"],
        ["North", "0417", "36", "82.5", "4", "15/20"],
        ["East", "0562", "41", "67.0", "-2", "9/20"],
        ["South", "0938", "28", "", "11", "18/20"],
        ["West", "1204", "53", "74.5", "7", "12/20"],
        ["Slope", "0075", "19", "58.3", "-6", "6/20"],
    ],
    column_widths=(190, 230, 190, 220, 190, 240),
    row_height=100,
)

if __name__ == "__main__":
    sheet = render_sheet([SAMPLE], (1500, 930), "Tomato trial, week 9")
    photograph_sheet(sheet, shadow=0.25, scale=0.8).save(BUNDLED_DIRECTORY / "samples/sheet.jpg", quality=80)
