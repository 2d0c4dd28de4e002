"""The k-NN vote on each cell of a comb, and its fusion with the line recognizer's n-best list."""

import heapq
import re
from collections.abc import Sequence

import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.forms.candidates import MAX_CANDIDATE_COUNT, Recognition
from nearkin.ocr.digits.embedding import NON_DIGIT_CLASS
from nearkin.ocr.digits.normalization import normalize_tile
from nearkin.ocr.digits.recognizer import DigitRecognizer

NO_DIGIT = 10  # the column of a distribution that follows the ten digits
KNN_EXPONENT = 0.7  # weight of the cell's vote in the product with the line's probability
PROBABILITY_FLOOR = 0.01  # bounds how strongly one reader can veto the other
MISCOUNT_FACTOR = 0.1  # for a reading with more or fewer digits than there are written cells
# What the line's n-best list leaves over is any digit, or none.
UNLISTED_DISTRIBUTION = np.append(np.full(10, 0.07), 0.3)
DIGIT_PATTERN = re.compile("[0-9]")
SPECK_PATTERN = re.compile("[.,:]")
PLACEHOLDER = "#"


def vote_on_cells(recognizer: DigitRecognizer, cells: Sequence[Pixels]) -> Floats:
    """Return the k-NN distribution (cells, 11) over the ten digits and NO_DIGIT."""
    votes = recognizer.classify_tiles(np.array([normalize_tile(cell) for cell in cells]))
    rows = np.arange(len(cells))
    # What the calibrated confidence leaves is shared by the other neighbors' labels and the runner-up class.
    shares = (votes.labels[:, :, None] == np.arange(NO_DIGIT + 1)).mean(1) + PROBABILITY_FLOOR
    shares[rows, np.where(votes.runners_up >= NON_DIGIT_CLASS, NO_DIGIT, votes.runners_up)] += 0.5
    shares[rows, votes.guesses] = 0
    distributions: Floats = shares * ((1 - votes.confidences) / shares.sum(1))[:, None]
    distributions[rows, votes.guesses] = votes.confidences
    return distributions


def fuse_votes(line: Recognition, votes: Floats, *, is_integer: bool) -> Recognition:
    """Multiply the line's distribution at each digit position by that cell's vote, and list the best strings."""
    # In an integer, a speck beside a digit is no separator.
    candidates = [
        (SPECK_PATTERN.sub("", text) if is_integer else text, probability)
        for text, probability in line.candidates
    ]
    patterns = [DIGIT_PATTERN.sub(PLACEHOLDER, text) for text, _ in candidates]
    pattern = patterns[0] if patterns else ""
    if is_integer:
        pattern = "-" * pattern.startswith("-") + PLACEHOLDER * len(votes)
    elif pattern.count(PLACEHOLDER) != len(votes):
        return line  # a tall separator, such as a slash, has a cell to itself
    marginals, rivals = np.zeros_like(votes), []
    for (text, probability), text_pattern in zip(candidates, patterns, strict=True):
        if text_pattern == pattern:
            marginals[np.arange(len(votes)), list(map(int, DIGIT_PATTERN.findall(text)))] += probability
        elif text and (not is_integer or text.isdigit()):
            rivals.append(
                (
                    text,
                    probability * (1 if text_pattern.count(PLACEHOLDER) == len(votes) else MISCOUNT_FACTOR),
                )
            )
    marginals += (1 - marginals.sum(1, keepdims=True)).clip(PROBABILITY_FLOOR) * UNLISTED_DISTRIBUTION
    posteriors = marginals * (votes + PROBABILITY_FLOOR) ** KNN_EXPONENT
    beam = [(1 - sum(probability for _, probability in rivals), pattern)]
    for posterior in (posteriors / posteriors.sum(1, keepdims=True))[:, :NO_DIGIT].tolist():
        extensions = (
            (total * probability, text.replace(PLACEHOLDER, str(digit), 1))
            for total, text in beam
            for digit, probability in enumerate(posterior)
        )
        beam = heapq.nlargest(MAX_CANDIDATE_COUNT, extensions)
    return Recognition.from_candidates(
        [*((text, probability) for probability, text in beam), *rivals], line.reason
    )
