"""The visible words of a PDF page's text layer, in pixels of the rendered page."""

import ctypes
import math
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from nearkin.core.arrays import Floats, Pixels

MAX_CHARACTER_GAP = 0.6  # in line heights; a wider gap ends a word, even without a space
MAX_TILT_RADIANS = 0.1  # text at another angle is a watermark or a stamp
MIN_VISIBLE_CONTRAST = 16  # gray levels by which drawing a word changes the page
UNMAPPED_CHARACTER = "\ufffd"


class Word(NamedTuple):
    """`bounds` are left, top, right and bottom. `quarter_turns` counterclockwise make the word upright.

    `text` has UNMAPPED_CHARACTER for a glyph whose font does not say which character it is.
    """

    text: str
    bounds: tuple[float, float, float, float]
    quarter_turns: int


@dataclass(frozen=True, slots=True)
class TextLayer:
    """The visible `words` in content order, and the gray page rendered without them (h, w)."""

    words: list[Word]
    background: Pixels


def extract_words(page: pdfium.PdfPage, size: tuple[int, int]) -> list[Word]:
    """Return the axis-aligned words of `page`, for a rendering of that width and height."""
    to_pixels, words, matrix = _get_pixel_transform(page, size), [], pdfium_c.FS_MATRIX()
    with closing(page.get_textpage()) as text_page:
        for first_index, text, (left, bottom, right, top) in _iter_words(text_page):
            pdfium_c.FPDFText_GetMatrix(text_page, first_index, matrix)
            dx, dy = to_pixels[:, :2] @ (matrix.a, matrix.b)
            quarter_turns = round((angle := math.atan2(dy, dx)) / (math.pi / 2))
            if abs(angle - quarter_turns * math.pi / 2) <= MAX_TILT_RADIANS:
                xs, ys = (to_pixels @ ((left, right), (top, bottom), (1, 1))).tolist()
                words.append(Word(text, (min(xs), min(ys), max(xs), max(ys)), quarter_turns % 4))
    return words


def select_visible_words(words: list[Word], pixels: Pixels, background: Pixels) -> list[Word]:
    """Drop the words that change no pixel: an OCR layer under a scan, and covered or clipped text."""
    difference = cv2.absdiff(pixels, background)
    visible_words = []
    for word in words:
        left, top, right, bottom = (max(round(edge), 0) for edge in word.bounds)
        if difference[top : bottom + 1, left : right + 1].max(initial=0) >= MIN_VISIBLE_CONTRAST:
            visible_words.append(word)
    return visible_words


def _iter_words(text_page: pdfium.PdfTextPage) -> Iterator[tuple[int, str, Floats]]:
    """Yield each word's first character index, its text, and its left, bottom, right and top in page units."""
    indices: list[int] = []
    characters: list[str] = []
    boxes: list[tuple[float, float, float, float]] = []
    previous_box = None
    for index in range((character_count := text_page.count_chars()) + 1):
        character = _get_character(text_page, index) if index < character_count else " "
        box = None if character.isspace() else text_page.get_charbox(index, loose=True)
        if characters and (box is None or previous_box is None or _are_apart(previous_box, box)):
            corners = np.array(boxes)
            # PDFium returns UTF-16 code units, so surrogate pairs must be joined.
            text = "".join(characters).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            yield (
                indices[0],
                unicodedata.normalize("NFC", text),
                np.r_[corners[:, :2].min(0), corners[:, 2:].max(0)],
            )
            indices, characters, boxes = [], [], []
        if box is not None:
            indices.append(index)
            characters.append(character)
            boxes.append(text_page.get_charbox(index))
        previous_box = box


def _get_character(text_page: pdfium.PdfTextPage, index: int) -> str:
    """Return a space for invisible text, such as the OCR layer of a scan."""
    text_object = pdfium_c.FPDFText_GetTextObject(text_page, index)
    if (
        not text_object
        or pdfium_c.FPDFTextObj_GetTextRenderMode(text_object) == pdfium_c.FPDF_TEXTRENDERMODE_INVISIBLE
    ):
        return " "
    if pdfium_c.FPDFText_IsHyphen(text_page, index) == 1:  # at the end of a line, reported as a control code
        return "-"
    character = chr(min(pdfium_c.FPDFText_GetUnicode(text_page, index), 0x10FFFF))
    is_mapped = character.isspace() or unicodedata.category(character) not in ("Cc", "Co", "Cn")
    return (
        character
        if is_mapped and pdfium_c.FPDFText_HasUnicodeMapError(text_page, index) != 1
        else UNMAPPED_CHARACTER
    )


def _are_apart(first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    """Compare two characters' em boxes. Consecutive characters of a word touch along one axis."""
    line_height = max(first[2] - first[0], first[3] - first[1])
    gap = max(second[0] - first[2], first[0] - second[2], second[1] - first[3], first[1] - second[3])
    is_diagonal = min(abs(first[0] - second[0]), abs(first[1] - second[1])) > MAX_CHARACTER_GAP * line_height
    return gap > MAX_CHARACTER_GAP * line_height or is_diagonal


def _get_pixel_transform(page: pdfium.PdfPage, size: tuple[int, int]) -> Floats:
    """Return the affine map (2, 3) from page units to pixels, with the page's crop box and rotation."""
    pixel_points, page_points = np.array([(0, 0), (size[0], 0), (0, size[1])]), []
    for x, y in pixel_points.tolist():
        page_x, page_y = ctypes.c_double(), ctypes.c_double()
        pdfium_c.FPDF_DeviceToPage(page, 0, 0, *size, 0, x, y, page_x, page_y)
        page_points.append((page_x.value, page_y.value, 1))
    return np.linalg.solve(page_points, pixel_points).T
