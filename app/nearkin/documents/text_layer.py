"""Exact cell contents from the text layer of a born-digital PDF."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.documents.cell_reading import BLANK_CELL, CellReading
from nearkin.documents.recognizers import Recognizers, sample_evenly
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS
from nearkin.ocr.numbers.hypotheses import WELL_FORMED_PATTERN
from nearkin.tables.extraction import ExtractedCell

if TYPE_CHECKING:
    from nearkin.imaging.pdf_text import TextLayer, Word

LABEL_MAP_SCALE = 0.5  # of the image that maps a word's center to its cell
BORDER_INSET_PX = 5  # of a cell, in which its ruling lines lie
MIN_INK_CONTRAST = 48  # gray levels, above the noise of a scanned background
MIN_INK_AREA_PX = 12
MAX_WORD_OVERLAP = 0.4  # of the smaller word's area; more means that one word covers the other
MAX_GAP_IN_NUMBER = 1.5  # in digit heights; a wider gap separates two numbers
MAX_OVERLAP_CHECK_WORDS = 200  # per cell; bounds a quadratic check
VERIFICATION_SAMPLE_SIZE = 12
MIN_VERIFICATION_PROBABILITY = 0.9  # for the line network's reading of a cell to count
MIN_CONTRADICTION_COUNT, MIN_CONTRADICTION_FRACTION = 3, 0.75  # far above the network's error rate on print
NUMBER_TRANSLATION = str.maketrans({"\u2212": "-", "\u2013": "-", "·": "."})
CURRENCY_GAP_PATTERN = re.compile(r"(?<=[$€£<>]) | (?=[%°$€£])")


def get_text_orientation(layer: TextLayer) -> int:
    """Return the counterclockwise quarter turns that make most words upright."""
    return Counter(word.quarter_turns for word in layer.words).most_common(1)[0][0]


def read_text_layer(layer: TextLayer, quads: Sequence[Floats]) -> list[CellReading | None]:
    """Return the content of each cell, given its corners (4, 2), or None where it must be recognized.

    That is where the cell has ink that is no part of the text layer, such as handwriting or a form's value, and
    where its text overlaps or has no Unicode mapping.
    """
    labels = np.zeros([int(side * LABEL_MAP_SCALE) + 1 for side in layer.background.shape], np.int32)
    for label, quad in enumerate(quads, 1):
        cv2.fillConvexPoly(labels, np.rint(quad * LABEL_MAP_SCALE).astype(np.int32), label)
    bounds = np.array([word.bounds for word in layer.words])
    centers = ((bounds[:, :2] + bounds[:, 2:]) / 2 * LABEL_MAP_SCALE).astype(int)
    xs, ys = centers.clip(0, np.subtract(labels.shape[::-1], 1)).T
    words_by_label: list[list[Word]] = [[] for _ in range(len(quads) + 1)]
    for word, label in zip(layer.words, labels[ys, xs].tolist(), strict=True):
        words_by_label[label].append(word)
    return [
        None if _has_ink(layer.background, quad) or not _is_reliable(words) else _build_reading(words)
        for quad, words in zip(quads, words_by_label[1:], strict=True)
    ]


def contradicts_pixels(
    recognizers: Recognizers, cells: Sequence[ExtractedCell], readings: Sequence[CellReading | None]
) -> bool:
    """Return whether most sampled cells clearly show other digits, as when a font has a wrong Unicode mapping."""
    pairs = [
        (cell.image, reading.text)
        for cell, reading in zip(cells, readings, strict=True)
        if cell.image is not None and reading and reading.text
    ]
    sample = sample_evenly(pairs, VERIFICATION_SAMPLE_SIZE)
    states = recognizers.run_first_pass([image for image, _ in sample], NO_CONSTRAINTS)
    agreements = [
        re.sub(r"\D", "", text) == re.sub(r"\D", "", state.transcription.text)
        for (_, text), state in zip(sample, states, strict=True)
        if state.transcription.text and state.hypotheses[0].probability >= MIN_VERIFICATION_PROBABILITY
    ]
    return agreements.count(False) >= max(
        MIN_CONTRADICTION_COUNT, MIN_CONTRADICTION_FRACTION * len(agreements)
    )


def _has_ink(background: Pixels, quad: Floats) -> bool:
    """Ignore the rows and columns of one level, which are ruling lines or the edges of shading."""
    (_, _), (left, top), (right, bottom), (_, _) = np.sort(quad, axis=0).clip(0).astype(int).tolist()
    inset = BORDER_INSET_PX
    crop = background[top + inset : max(bottom - inset, 0), left + inset : max(right - inset, 0)]
    if not crop.size or np.ptp(crop) < MIN_INK_CONTRAST:
        return False
    remainder = crop[np.ptp(crop, axis=1) >= MIN_INK_CONTRAST][:, np.ptp(crop, axis=0) >= MIN_INK_CONTRAST]
    return int(np.count_nonzero(abs(remainder - np.median(crop)) >= MIN_INK_CONTRAST)) >= MIN_INK_AREA_PX


def _is_reliable(words: list[Word]) -> bool:
    if any("\ufffd" in word.text for word in words):
        return False
    for first, second in combinations((word.bounds for word in words[:MAX_OVERLAP_CHECK_WORDS]), 2):
        width = min(first[2], second[2]) - max(first[0], second[0])
        height = min(first[3], second[3]) - max(first[1], second[1])
        smaller_area = min((right - left) * (bottom - top) for left, top, right, bottom in (first, second))
        if min(width, height) > 0 and width * height > MAX_WORD_OVERLAP * smaller_area:
            return False
    return True


def _build_reading(words: list[Word]) -> CellReading:
    if not words:
        return BLANK_CELL
    text = " ".join(word.text for word in words)
    number = CURRENCY_GAP_PATTERN.sub("", text.translate(NUMBER_TRANSLATION))
    if not WELL_FORMED_PATTERN.fullmatch(number):
        return CellReading(text, "not_a_number", 1.0)
    has_gap = False
    for first, second in pairwise(word for word in words if any(map(str.isdigit, word.text))):
        gaps = np.maximum(
            np.subtract(second.bounds[:2], first.bounds[2:]), np.subtract(first.bounds[:2], second.bounds[2:])
        )
        across = 1 - first.quarter_turns % 2  # the axis across the line of text
        if gaps[across] > 0:
            return CellReading(text, "several_lines", 0.0, has_several_numbers=True)
        has_gap |= gaps[1 - across] > MAX_GAP_IN_NUMBER * (first.bounds[across + 2] - first.bounds[across])
    return CellReading(number, None, 1.0, has_several_numbers=bool(has_gap))
