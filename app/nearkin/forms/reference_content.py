"""Whether the content of each field on the reference is a value, or is printed on every copy."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Literal

import cv2
import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.combs import split_at_gaps
from nearkin.forms.layout import NUMBER_TYPES, TemplateField
from nearkin.forms.line_reading import SEPARATORS, render_line
from nearkin.forms.print_model import MAX_PALE_FRACTION, STRENGTH_RANK, ReferencePatch, measure_strength
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS
from nearkin.ocr.numbers.ctc import Glyph

MIN_GUIDE_CORRELATION = 0.85  # between neighboring cells; handwriting does not repeat so exactly
GUIDE_SEARCH_RADIUS_PX = 3
MIN_WORD_GAP = (
    0.35  # in heights of the content; a smaller gap does not separate a label or a unit from a value
)


@dataclass(frozen=True, slots=True)
class Content:
    """`typed` content is either a typed value or part of the form. A `value` lies within `value_columns`."""

    kind: Literal["value", "print", "separators", "typed"]
    value_columns: tuple[int, int | None] = (0, None)


def classify_contents(
    fields: Sequence[TemplateField],
    patches: Sequence[ReferencePatch],
    recognizers: Recognizers,
    print_level: float,
) -> list[Content]:
    """Classify each field's content. Typed content counts as print only if no field of the reference has a value."""
    contents = [
        _classify_content(field, patch, recognizers, print_level)
        for field, patch in zip(fields, patches, strict=True)
    ]
    typed = Content("value" if any(content.kind == "value" for content in contents) else "print")
    return [typed if content.kind == "typed" else content for content in contents]


def _classify_content(
    field: TemplateField, patch: ReferencePatch, recognizers: Recognizers, print_level: float
) -> Content:
    ink = patch.get_own_content()
    if field.type == "checkbox" or np.count_nonzero(ink) < STRENGTH_RANK:
        return Content("print")
    is_pale = measure_strength(ink) < MAX_PALE_FRACTION * print_level
    if (
        field.cells
        and field.cells > 1
        and _repeats_in_every_cell(ink[patch.geometry.get_box_slices()], field.cells)
    ):
        return Content("print" if is_pale else "typed")
    words = _split_words(ink) if not field.cells else [(0, ink.shape[1])]
    states = recognizers.run_first_pass(
        [render_line(ink[:, start:end]) for start, end in words], NO_CONSTRAINTS
    )
    word_glyphs = [state.passes[0][0][1] for state in states]
    labels = "".join(glyph.label for glyphs in word_glyphs for glyph in glyphs)
    if field.type in ("date", "time", "decimal") and not labels.strip(SEPARATORS):
        return Content("separators")
    if is_pale and field.type != "text" and not any(map(str.isdigit, labels)):  # a hint, such as DD MM YYYY
        return Content("print")
    is_printed = [_is_printed_word(glyphs) for glyphs in word_glyphs]
    if all(is_printed):
        return Content("typed" if field.type == "text" or field.cells else "print")
    if field.type not in NUMBER_TYPES:
        return Content("value")
    label_count, unit_count = (len(list(takewhile(bool, flags))) for flags in (is_printed, is_printed[::-1]))
    return Content(
        "value",
        (words[label_count - 1][1] if label_count else 0, words[-unit_count][0] if unit_count else None),
    )


def _is_printed_word(glyphs: Sequence[Glyph]) -> bool:
    """A printed number may be a typed value, unless it follows a slash, as the maximum in "/ 20" does."""
    labels = "".join(glyph.label for glyph in glyphs)
    return (
        all(glyph.is_printed for glyph in glyphs) and bool(labels) and not labels.lstrip("+-.,")[:1].isdigit()
    )


def _split_words(ink: Pixels) -> list[tuple[int, int]]:
    min_gap = MIN_WORD_GAP * cv2.boundingRect(ink)[3]
    words: list[tuple[int, int]] = []
    for start, end in split_at_gaps(ink):
        words.append((words.pop()[0] if words and start - words[-1][1] < min_gap else start, end))
    return words


def _repeats_in_every_cell(ink: Pixels, cell_count: int) -> bool:
    radius, smoothed = GUIDE_SEARCH_RADIUS_PX, cv2.GaussianBlur(ink, (0, 0), 1.2)
    padded, width = np.pad(smoothed, radius), ink.shape[1] // cell_count
    for first, second in pairwise((np.arange(cell_count) * ink.shape[1] // cell_count).tolist()):
        cell, next_cell = smoothed[:, first : first + width], padded[:, second : second + width + 2 * radius]
        if (
            not cell.any()
            or cv2.matchTemplate(next_cell, cell, cv2.TM_CCOEFF_NORMED).max() < MIN_GUIDE_CORRELATION
        ):
            return False
    return True
