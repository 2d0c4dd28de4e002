"""The majority vote of the neighbors, and its calibrated confidence."""

from typing import NamedTuple

import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.core.jit import as_writable_array, jit
from nearkin.ocr.digits.embedding import CLASS_COUNT, DIGIT_COUNT

CONFIDENCE_FEATURE_COUNT = 5


class Votes(NamedTuple):
    """For each of n tiles: its neighbors' `ids`, `labels` and `distances` (n, k), nearest first, and the outcome (n,).

    `confidences` are the probabilities that the `guesses` are correct. `runners_up` are the best-scoring other
    classes: a digit, NON_DIGIT_CLASS or MULTIPLE_DIGITS_CLASS.
    """

    ids: Ints
    labels: Pixels
    distances: Floats
    guesses: Ints
    confidences: Floats
    runners_up: Ints


def compute_confidence_features(
    labels: Pixels, distances: Floats, embeddings: Floats | None
) -> tuple[Ints, Ints, Floats]:
    """Return the majority of `labels` (n, k), ties to the lower digit; the runner-up; and the features (n, 5).

    The features are: 1, the winner's vote margin as a fraction of k, the distance to its nearest example, and,
    given the tuned model's `embeddings`, its score margins over the other digits and over all other classes.
    """
    scores = np.zeros((len(labels), CLASS_COUNT)) if embeddings is None else embeddings
    return _tally_labels(
        as_writable_array(labels),
        as_writable_array(distances, np.float32),
        as_writable_array(scores, np.float32),
    )


@jit
def count_votes(ids: Ints, labels: Pixels, distances: Floats, scores: Floats, calibration: Floats) -> Votes:
    """Vote, and compute confidences with the logistic weights `calibration` (5,). `scores` is (n, >= CLASS_COUNT)."""
    guesses, runners_up, features = _tally_labels(labels, distances, scores)
    confidences = np.empty(len(labels), np.float64)
    for row in range(len(labels)):
        logit = 0.0
        for column in range(CONFIDENCE_FEATURE_COUNT):
            logit += features[row, column] * calibration[column]
        confidences[row] = 1 / (1 + np.exp(-logit))
    return Votes(ids, labels, distances, guesses, confidences, runners_up)


@jit
def _tally_labels(labels: Pixels, distances: Floats, scores: Floats) -> tuple[Ints, Ints, Floats]:
    row_count, k = labels.shape
    guesses, runners_up = np.empty(row_count, np.int64), np.empty(row_count, np.int64)
    features = np.empty((row_count, CONFIDENCE_FEATURE_COUNT), np.float64)
    counts = np.zeros((row_count, DIGIT_COUNT), np.int64)
    for row in range(row_count):
        guess = second_count = nearest_rank = 0
        for rank in range(k):
            counts[row, labels[row, rank]] += 1
        for digit in range(DIGIT_COUNT):
            guess = digit if counts[row, digit] > counts[row, guess] else guess
        runner_up = int(guess == 0)
        for digit in range(DIGIT_COUNT):
            if digit != guess:
                second_count = max(second_count, counts[row, digit])
                runner_up = digit if scores[row, digit] > scores[row, runner_up] else runner_up
        while labels[row, nearest_rank] != guess:
            nearest_rank += 1
        features[row, 0], features[row, 1] = 1, (counts[row, guess] - second_count) / k
        features[row, 2], features[row, 3] = (
            distances[row, nearest_rank],
            scores[row, guess] - scores[row, runner_up],
        )
        for other_class in range(DIGIT_COUNT, CLASS_COUNT):
            runner_up = other_class if scores[row, other_class] > scores[row, runner_up] else runner_up
        features[row, 4] = scores[row, guess] - scores[row, runner_up]
        guesses[row], runners_up[row] = guess, runner_up
    return guesses, runners_up, features
