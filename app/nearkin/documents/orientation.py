"""Page orientation: the quarter turn at which a sample of cells reads best."""

from collections.abc import Sequence

import cv2
import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.documents.recognizers import Recognizers, sample_evenly
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS
from nearkin.ocr.text.line_splitting import split_lines
from nearkin.ocr.text.recognizer import TextRecognizer

LINE_SAMPLE_SIZE, TEXT_SAMPLE_SIZE = 16, 8
SYMMETRIC_DIGITS = frozenset("01689")  # these are digits upside down too
SYMMETRIC_CHARACTERS = SYMMETRIC_DIGITS | frozenset("oOxXsSzZHINl")
SYMMETRIC_WEIGHT = 0.25  # of a confident reading that has only such characters
MIN_RUN_COMPONENTS, MIN_RUN_ASPECT = 3, 1.7  # writing with these is a run of characters along its longer axis
MIN_AXIS_VOTES, MIN_AXIS_AGREEMENT = 4, 0.85
# Each network's score is a mean over the sample, from 0 to 1.
MIN_DECISIVE_MARGIN = 0.25  # by which one orientation must lead for the text network to read no further cell
MIN_TURN_MARGIN = 0.15  # by which another orientation must beat the page as it is


def estimate_orientation(recognizers: Recognizers, images: Sequence[Pixels]) -> int:
    """Return the counterclockwise quarter turns that make the writing in `images` upright."""
    if not (sample := sample_evenly(images, LINE_SAMPLE_SIZE)):
        return 0
    scores = {
        turns: _score_numbers(recognizers, _rotate(sample, turns)) for turns in _select_candidates(sample)
    }
    if not _is_decisive(scores) and (recognizer := recognizers.get_text_recognizer()):
        for image in sample_evenly(images, TEXT_SAMPLE_SIZE):
            for turns in scores:
                scores[turns] += _score_text(recognizer, *_rotate([image], turns)) / min(
                    len(images), TEXT_SAMPLE_SIZE
                )
            if _is_decisive(scores):
                break
    best_turns = max(scores, key=scores.__getitem__)
    # In a small sample, the margin must amount to most of one cell.
    return best_turns if scores[best_turns] > scores[0] + max(MIN_TURN_MARGIN, 0.75 / len(sample)) else 0


def _is_decisive(scores: dict[int, float]) -> bool:
    *_, runner_up_score, best_score = sorted(scores.values())
    return best_score >= runner_up_score + MIN_DECISIVE_MARGIN


def _select_candidates(images: Sequence[Pixels]) -> tuple[int, ...]:
    """Exclude the turns that would set nearly all runs of characters on their side, other than no turn."""
    is_horizontal = []
    for image in images:
        mask = np.ascontiguousarray(image < (int(image.min()) + int(image.max())) // 2, np.uint8)
        width, height = np.count_nonzero(mask.any(axis=0)), np.count_nonzero(mask.any(axis=1))
        is_elongated = max(width, height) >= MIN_RUN_ASPECT * min(width, height)
        if is_elongated and cv2.connectedComponents(mask)[0] > MIN_RUN_COMPONENTS:
            is_horizontal.append(width > height)
    if len(is_horizontal) >= MIN_AXIS_VOTES:
        if np.mean(is_horizontal) >= MIN_AXIS_AGREEMENT:
            return 0, 2
        if np.mean(is_horizontal) <= 1 - MIN_AXIS_AGREEMENT:
            return 0, 1, 3
    return 0, 1, 2, 3


def _rotate(images: Sequence[Pixels], quarter_turns: int) -> list[Pixels]:
    return [np.ascontiguousarray(np.rot90(image, quarter_turns)) for image in images]


def _score_numbers(recognizers: Recognizers, images: Sequence[Pixels]) -> float:
    total = 0.0
    for state in recognizers.run_first_pass(images, NO_CONSTRAINTS):
        if digits := set(filter(str.isdigit, state.transcription.text)):
            total += state.hypotheses[0].probability ** 2 * (
                SYMMETRIC_WEIGHT if digits <= SYMMETRIC_DIGITS else 1
            )
    return total / len(images)


def _score_text(recognizer: TextRecognizer, image: Pixels) -> float:
    if not (lines := split_lines(image)):
        return 0
    reading = recognizer.read_line(max(lines, key=lambda line: line.shape[1]))
    if not (characters := set(filter(str.isalnum, reading.text))):
        return 0
    return reading.confidence**2 * (SYMMETRIC_WEIGHT if characters <= SYMMETRIC_CHARACTERS else 1)
