"""Recognition of numeric, date and time fields, on a line or in a comb."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.candidates import BLANK_RECOGNITION, Candidate, Recognition
from nearkin.forms.combs import join_cells, split_at_gaps
from nearkin.forms.digit_votes import fuse_votes, vote_on_cells
from nearkin.forms.fillers import estimate_filler_probability, is_cross, is_dash
from nearkin.forms.layout import TemplateField
from nearkin.forms.line_reading import recognize_line
from nearkin.forms.writing import Writing

VIEW_WEIGHT_EXPONENT = 3  # so a reading of probability 0.5 has an eighth of the weight of a certain one
MIN_DIGIT_HEIGHT_PX = 9
MAX_MARK_HEIGHT = 0.4  # of the tallest character; a lower one is a point or a speck
DOUBTFUL_FILLER_RANGE = (0.2, 0.95)  # of the probability that a cell holds a filler
GAP_FACTOR = 0.5  # for an integer with an empty cell between its digits, where one may be lost


def recognize_number(recognizers: Recognizers, field: TemplateField, writing: Writing) -> Recognition:
    """Recognize a field that is not a comb. Leading crosses are fillers, as is a line of dashes."""
    ink, runs = writing.ink, split_at_gaps(writing.ink)
    if all(is_dash(ink[:, start:end]) for start, end in runs):
        return BLANK_RECOGNITION
    crosses = list(takewhile(lambda run: is_cross(recognizers, ink[:, slice(*run)]), runs))
    if len(crosses) == len(runs):
        return BLANK_RECOGNITION
    start = crosses[-1][1] if crosses else 0
    without_lines = recognize_line(recognizers, field, ink[:, start:])
    if writing.ink_on_lines is None:
        return without_lines
    on_lines = recognize_line(recognizers, field, writing.ink_on_lines[:, start:])
    return _merge_views(field, without_lines, on_lines)


def _merge_views(field: TemplateField, without_lines: Recognition, on_lines: Recognition) -> Recognition:
    """Average the readings with and without the printed lines, weighting the more decided one."""
    views = [without_lines.candidates, on_lines.candidates]
    if field.type == "decimal" and on_lines.candidates:  # a point that lies on a line is erased with it
        best = on_lines.candidates[0].text
        views[0] = [
            Candidate(best if text.replace(" ", "") == re.sub("[.,]", "", best) else text, probability)
            for text, probability in views[0]
        ]
    weights = [view[0].probability ** VIEW_WEIGHT_EXPONENT if view else 0 for view in views]
    return Recognition.from_candidates(
        (
            (text, probability * weight / sum(weights))
            for view, weight in zip(views, weights, strict=True)
            for text, probability in view
            if weight
        ),
        without_lines.reason,
    )


def recognize_comb(
    recognizers: Recognizers, field: TemplateField, cells: Sequence[Pixels | None]
) -> Recognition:
    """Recognize a comb from the ink of each cell, None for an empty one. A doubtful filler is read both ways."""
    written = {index: cell for index, cell in enumerate(cells) if cell is not None}
    heights = {index: cv2.boundingRect(cell)[3] for index, cell in written.items()}
    min_height = max(MAX_MARK_HEIGHT * max(heights.values(), default=0), MIN_DIGIT_HEIGHT_PX)
    tall = {
        index: cell for index, cell in written.items() if heights[index] >= min_height and not is_dash(cell)
    }
    if not tall:
        return BLANK_RECOGNITION
    votes = dict(
        zip(tall, vote_on_cells(recognizers.lines.digit_recognizer, list(tall.values())), strict=True)
    )
    fillers = {
        index: estimate_filler_probability(recognizers, cell, votes[index]) for index, cell in tall.items()
    }

    def read_without_fillers(min_probability: float) -> Recognition:
        kept_votes = {index: vote for index, vote in votes.items() if fillers[index] < min_probability}
        return _read_cells(recognizers, field, cells, kept_votes, written.keys() - tall.keys())

    low, high = DOUBTFUL_FILLER_RANGE
    doubtful = [probability for probability in fillers.values() if low <= probability < high]
    if not doubtful:
        return read_without_fillers(high)
    weight, as_digits = math.prod(doubtful), read_without_fillers(high)
    return Recognition.from_candidates(
        [
            *read_without_fillers(low).scale_probabilities(weight).candidates,
            *as_digits.scale_probabilities(1 - weight).candidates,
        ],
        as_digits.reason,
    )


def _read_cells(
    recognizers: Recognizers,
    field: TemplateField,
    cells: Sequence[Pixels | None],
    votes: dict[int, Floats],
    marks: set[int],
) -> Recognition:
    """`votes` has the cells with characters, and `marks` those with dashes, points or specks."""
    if not votes:
        return BLANK_RECOGNITION
    first, last = min(votes), max(votes)
    gaps = set(range(first, last)) - votes.keys()
    dashes = {index for index in marks if (cell := cells[index]) is not None and is_dash(cell)}
    has_sign = first - 1 in dashes and _allows_minus_sign(field, dashes)
    has_leading_point = first - 1 in marks - dashes and field.type == "decimal"
    line = recognize_line(
        recognizers, field, join_cells(cells[first - (has_sign or has_leading_point) : last + 1])
    )
    recognition = fuse_votes(line, np.array(list(votes.values())), is_integer=field.type == "integer")
    has_gap = gaps if field.type == "integer" else field.type == "decimal" and gaps - marks
    return recognition.scale_probabilities(GAP_FACTOR if has_gap else 1)


def _allows_minus_sign(field: TemplateField, dashes: set[int]) -> bool:
    """A dash is a filler, unless `min` is negative, or it is the only dash of a decimal field without `min`."""
    return field.min < 0 if field.min is not None else field.type == "decimal" and len(dashes) == 1
