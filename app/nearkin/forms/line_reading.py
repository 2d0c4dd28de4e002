"""Recognition of a numeric, date or time field that is written on one line."""

import re
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.candidates import BLANK_RECOGNITION, Recognition, accepts_text
from nearkin.forms.layout import TemplateField
from nearkin.forms.results import FieldReason
from nearkin.ocr.text.second_reader import (
    SECOND_READ_BELOW_CONFIDENCE,
    crop_line,
    rank_line_numbers,
    rank_numbers,
)

MIN_LINE_HEIGHT_PX = 20  # a lone dot or dash is not enlarged into a digit
MAX_SPECK_SIDE_PX = 14
SEPARATORS = "./:,-"
MISFIT_PRIOR = 0.1  # of a text that lacks the field's type or length, relative to one that has it
SEPARATOR_CONFUSION = 0.5  # of taking the slashes of a date for ones
DATE_WITH_SLASHES_PATTERN = re.compile(r"[0-9/]{6,10}")
REMOTE_YEAR_PATTERN = re.compile(r"[-./](?!18|19|20)[0-9]{4}$")
# The fraction of the readings beyond the n-best list that would have the field's type.
UNLISTED_FIT_RATE = {"integer": 0.7, "decimal": 0.8, "date": 0.2, "time": 0.3}
REJECTION_REASONS: dict[str | None, FieldReason] = {
    "not_a_digit": "not_a_number",
    "crossed_out": "crossed_out",
    "several_lines": "several_lines",
}


def render_line(ink: Pixels) -> Pixels:
    """Return light-on-black `ink` as a dark-on-light line at full contrast, cropped with a margin."""
    left, top, width, height = cv2.boundingRect(ink)
    line_height = max(height, MIN_LINE_HEIGHT_PX)
    margin_x, margin_y = line_height * 2 // 3, (line_height * 3 // 2 - height) // 2
    line = np.pad(ink[top : top + height, left : left + width], ((margin_y, margin_y), (margin_x, margin_x)))
    return ~as_pixels(cv2.convertScaleAbs(line, alpha=230 / max(int(ink.max()), 1)))


def recognize_line(recognizers: Recognizers, field: TemplateField, ink: Pixels) -> Recognition:
    """Return the n-best texts of the line recognizer, revised by the text network where it is uncertain."""
    ((state, reading),) = recognizers.read_numbers([render_line(ink)], field.get_constraints())
    labels = "".join(glyph.label for glyph in state.transcription.glyphs)
    if field.type in ("date", "time") and len(labels) > 1 and not labels.strip(SEPARATORS):
        return BLANK_RECOGNITION  # only the printed separators
    if reading.reason == "blank" and max(cv2.boundingRect(ink)[2:]) <= MAX_SPECK_SIDE_PX:
        return BLANK_RECOGNITION
    if reading.guess is None:
        # At most one half, so that only a check can accept what the recognizer does not take for a number.
        candidates = [
            (_normalize_text(field, text), entry.probability / 2)
            for entry in state.hypotheses
            if (text := entry.transcription.text)
        ]
    else:
        text_reading = (
            recognizers.read_line(crop_line(state))
            if reading.confidence < SECOND_READ_BELOW_CONFIDENCE
            else None
        )
        ranked = (
            rank_numbers(state, reading, text_reading) if text_reading else rank_line_numbers(state, reading)
        )
        candidates = _apply_format_prior(
            field, [(_normalize_text(field, text), probability) for text, probability in ranked]
        )
    return Recognition.from_candidates(candidates, REJECTION_REASONS.get(reading.reason, "ambiguous"))


def _apply_format_prior(field: TemplateField, candidates: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Favor the candidates that have the field's type and length. The range is no prior, since people exceed it."""
    unbounded = replace(field, min=None, max=None, choices=None)
    weighted, remainder = [], max(1 - sum(probability for _, probability in candidates), 0)
    for text, probability in candidates:
        if accepts_text(unbounded, text) and not (field.type == "date" and REMOTE_YEAR_PATTERN.search(text)):
            weighted.append((text, probability))
        else:
            weighted.append((text, MISFIT_PRIOR * probability))
            weighted += [
                (repaired, SEPARATOR_CONFUSION * probability)
                for repaired in _repair_separators(field, text)
                if accepts_text(unbounded, repaired)
            ]
    total = sum(weight for _, weight in weighted) + UNLISTED_FIT_RATE[field.type] * remainder
    return [(text, weight / total) for text, weight in weighted]


def _repair_separators(field: TemplateField, text: str) -> set[str]:
    """Return the dates that differ from `text` in taking a 1 for a slash, or a slash for a 1."""
    if field.type != "date" or not DATE_WITH_SLASHES_PATTERN.fullmatch(text):
        return set()
    positions = [index for index, character in enumerate(text) if character in "1/"]
    return {
        "".join(
            "/" if index in slashes else character.replace("/", "1") for index, character in enumerate(text)
        )
        for slashes in combinations(positions, 2)
    }


def _normalize_text(field: TemplateField, text: str) -> str:
    """Drop trailing specks and spaces. A gap between the digits of a decimal stays, since it may be a lost point."""
    text = text.rstrip(" .,-") or text
    if field.type == "decimal" and not field.cells and text.replace(" ", "").isdigit():
        return text
    return text.replace(" ", "")
