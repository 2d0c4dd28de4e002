"""Accuracy of digit recognition on labeled images."""

from pathlib import Path

from nearkin.errors import BadInput
from nearkin.evaluation.metrics import REJECT_LABEL, Evaluation, EvaluationRecord, Neighbor
from nearkin.evaluation.runner import LabeledFiles, evaluate_files
from nearkin.imaging.discovery import find_labeled_files
from nearkin.library.client import Nearkin

REPORTED_NEIGHBOR_COUNT = 5  # one row of the report


def evaluate_digits(client: Nearkin, directory: Path) -> Evaluation:
    """Score the images in the subdirectories 0 to 9, and in `none`, which should be rejected."""
    files_by_label = find_labeled_files(directory)
    if invalid_labels := sorted(set(files_by_label) - {*"0123456789", REJECT_LABEL}):
        raise BadInput(
            "bad_label",
            f"{directory / invalid_labels[0]} is not a label. Name the subdirectories 0 to 9, or {REJECT_LABEL}.",
        )

    def predict_file(ground_truth: str | None, path: Path) -> EvaluationRecord:
        reading = client.read_digit(path)
        answer, guess = (None if digit is None else str(digit) for digit in (reading.digit, reading.guess))
        neighbors = [
            Neighbor(neighbor.id, str(neighbor.label), neighbor.distance)
            for neighbor in reading.neighbors[:REPORTED_NEIGHBOR_COUNT]
        ]
        return EvaluationRecord(
            path, ground_truth, answer, guess, reading.reason, reading.confidence, neighbors
        )

    labeled_files: LabeledFiles = [
        (None if label == REJECT_LABEL else label, path)
        for label, paths in files_by_label.items()
        for path in paths
    ]
    evaluation = Evaluation("digits", "The tuned model at k = 10, with any taught digits.")
    return evaluate_files(
        evaluation, labeled_files, predict_file, client.example_image, client.settings.threads
    )
