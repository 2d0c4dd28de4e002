"""Accuracy of number recognition on labeled images."""

from pathlib import Path

from nearkin.evaluation.metrics import REJECT_LABEL, Evaluation, EvaluationRecord
from nearkin.evaluation.runner import LABELS_FILENAME, LabeledFiles, evaluate_files, load_labels
from nearkin.imaging.discovery import find_labeled_files
from nearkin.library.client import Nearkin

NORMALIZATION_NOTE = "A comma counts as a dot; spaces and trailing punctuation are ignored."


def normalize_number(text: str | None) -> str | None:
    """Return the form of a transcription in which it is compared with its label."""
    return text and text.replace(",", ".").replace(" ", "").rstrip(".-=")


def evaluate_numbers(client: Nearkin, directory: Path) -> Evaluation:
    """Score the files in truth.json, or else those in subdirectories that are named after their numbers."""
    if (directory / LABELS_FILENAME).is_file():
        labels = [(text, directory / name) for name, text in load_labels(directory, dict[str, str]).items()]
    else:
        labels = [(text, path) for text, paths in find_labeled_files(directory).items() for path in paths]

    def predict_file(ground_truth: str | None, path: Path) -> EvaluationRecord:
        reading = client.read_number(path)
        answer, guess = normalize_number(reading.number), normalize_number(reading.guess)
        return EvaluationRecord(path, ground_truth, answer, guess, reading.reason, reading.confidence, [])

    labeled_files: LabeledFiles = [
        (None if text in (REJECT_LABEL, "") else normalize_number(text), path) for text, path in labels
    ]
    evaluation = Evaluation("numbers", NORMALIZATION_NOTE)
    return evaluate_files(
        evaluation, labeled_files, predict_file, client.example_image, client.settings.threads
    )
