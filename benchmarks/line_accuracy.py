"""Accuracy of the line recognizer. One half of each data set fits the confidence, and the other is reported."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression

from benchmarks.inputs import run_parts
from benchmarks.line_inputs import HELD_OUT_FONTS, PRINTED_FORMATS, generate_pen_lines, generate_printed_lines
from nearkin.evaluation.metrics import EvaluationRecord, summarize_records
from nearkin.evaluation.numbers import normalize_number
from nearkin.imaging.discovery import find_labeled_files
from nearkin.imaging.types import Box
from nearkin.library.reader import Reader
from nearkin.ocr.digits.recognizer import DigitOptions
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS, FieldConstraints
from nearkin.ocr.numbers.line_crops import LineGeometry
from nearkin.ocr.numbers.pipeline import recognize_main_line
from nearkin.ocr.numbers.recognizer import LineRegion
from nearkin.ocr.numbers.scoring import ScoredLine, score_lines
from nearkin.settings import Settings
from nearkin.training.synthesis.fonts import find_fonts

FIT_SPLIT, TEST_SPLIT = slice(0, None, 2), slice(1, None, 2)
FIT_SEED, TEST_SEED = 1, 2  # of the generated lines
GENERATED_LINE_COUNT = 300  # per group
OUTCOMES = ("right", "wrong", "refused")


@dataclass(frozen=True)
class LineDataset:
    """`normalize` converts a reading to the form of the labels."""

    name: str
    samples: list[tuple[str, Path]]
    normalize: Callable[[str | None], str | None]

    def evaluate(self, reader: Reader) -> list[EvaluationRecord]:
        records = []
        for label, path in self.samples:
            reading = reader.read_number(path)
            truth, number, guess = map(self.normalize, (label, reading.number, reading.guess))
            records.append(
                EvaluationRecord(path, truth, number, guess, reading.reason, reading.confidence, [])
            )
        return records


def load_line_datasets(data_directory: Path, split: slice) -> Iterator[LineDataset]:
    for directory in sorted(data_directory.glob("lines/*")):
        labels = json.loads((directory / "truth.json").read_bytes())
        samples = [(labels[name], directory / name) for name in sorted(labels)]
        yield LineDataset(directory.name, samples[split], normalize_number)
    for directory in sorted(data_directory.glob("numbers/*")):  # these labels omit all punctuation
        samples = [(label, path) for label, paths in find_labeled_files(directory).items() for path in paths]
        yield LineDataset(directory.name, samples[split], lambda text: text and re.sub(r"\D", "", text))


def generate_line_groups(seed: int) -> Iterator[tuple[str, Iterable[tuple[str | None, Image.Image]]]]:
    yield "pen drawings", generate_pen_lines(GENERATED_LINE_COUNT, seed)
    if font_paths := find_fonts(None, HELD_OUT_FONTS):
        for group in PRINTED_FORMATS:
            yield f"print, {group}", generate_printed_lines(font_paths, group, GENERATED_LINE_COUNT, seed)


def score_image(reader: Reader, image: Path | Image.Image) -> ScoredLine | None:
    """Return the scored line, if the image reads as a number."""
    recognizer, source = reader.get_line_recognizer(), reader.decoder.open(image)
    state, _ = recognize_main_line(recognizer, source, NO_CONSTRAINTS, reader.settings.max_digits)
    line = score_lines(recognizer, [state], DigitOptions())[0] if state else None
    return line if line and line.transcription.text else None


def fit(data_directory: Path, _weights_directory: Path) -> None:
    """Print the constants for `scoring` and `separators`."""
    reader, features, is_correct, comma_log_odds, is_comma = Reader(Settings()), [], [], [], []
    for dataset in load_line_datasets(data_directory, FIT_SPLIT):
        for label, path in dataset.samples:
            if line := score_image(reader, path):
                features.append(line.features)
                is_correct.append(dataset.normalize(line.transcription.text) == dataset.normalize(label))
                separators = [glyph for glyph in line.transcription.glyphs[:-1] if glyph.label in ".,"]
                if is_correct[-1] and len(separators) == len(re.findall("[.,]", label)) == 1:
                    comma_log_odds.append((1, separators[0].comma_log_odds))
                    is_comma.append("," in label)
    for _, samples in generate_line_groups(FIT_SEED):
        for text, image in samples:
            # Only real lines fit the weights for handwriting, which generated ones would make overconfident.
            if (line := score_image(reader, image)) and line.features.is_printed:
                features.append(line.features)
                is_correct.append(normalize_number(line.transcription.text) == normalize_number(text))
    # Refinement recovers almost every lost point and stroke, so examples of unexplained ink come from one pass.
    recognizer = reader.get_line_recognizer()
    for text, image in generate_pen_lines(GENERATED_LINE_COUNT, FIT_SEED):
        region = LineRegion(
            gray := np.asarray(image), LineGeometry.from_image(gray), lambda *_: Box(0, 0, 0, 0)
        )
        (line,) = score_lines(recognizer, recognizer.run_first_pass([region]), DigitOptions())
        if line.features.residual_ink:
            features.append(line.features)
            is_correct.append(normalize_number(line.transcription.text) == text)
    for path in sorted(data_directory.glob("digits/printed-*/*/*"))[FIT_SPLIT]:  # print in real photos
        if line := score_image(reader, path):
            features.append(line.features)
            is_correct.append(line.transcription.text == path.parent.name)
    for name, inputs, targets in (
        ("CONFIDENCE", features, is_correct),
        ("HANDWRITTEN_COMMA", comma_log_odds, is_comma),
    ):
        model = LogisticRegression(fit_intercept=False, alpha=0.3, max_iter=1000).fit(inputs, targets)
        print(f"{name}_WEIGHTS = {tuple(model.coef_[0].round(2).tolist())}")


def lines(data_directory: Path, _weights_directory: Path) -> None:
    """The last column is the expected calibration error of a perfectly calibrated model on so few lines."""
    print(
        "| Set | Lines | Correct | Wrong | Rejected | Calibration error | Sampling error |\n"
        + "|---" * 7
        + "|"
    )
    reader, rng = Reader(Settings()), np.random.default_rng(0)
    for dataset in load_line_datasets(data_directory, TEST_SPLIT):
        summary = summarize_records(dataset.evaluate(reader))
        bins = summary["calibration"]["bins"]
        counts, confidences = (np.array([entry[key] for entry in bins]) for key in ("of", "confidence"))
        deviations = np.abs(rng.binomial(counts, confidences, (1000, len(bins))) - counts * confidences)
        rates = [summary["rates"][outcome]["rate"] for outcome in OUTCOMES]
        rates += [summary["calibration"]["error"], deviations.sum(1).mean() / counts.sum()]
        print(
            f"| {dataset.name} | {len(dataset.samples)} |",
            " | ".join(f"{rate:.1%}" for rate in rates),
            "|",
            flush=True,
        )
    for directory in sorted(data_directory.glob("not-digits/*")):
        numbers = [reader.read_number(path).number for path in sorted(directory.glob("*/*"))]
        print(f"{directory.name}: {sum(map(bool, numbers))} of {len(numbers)} read as numbers")


def symbols(_data_directory: Path, _weights_directory: Path) -> None:
    """Evaluate generated lines, in fonts and with symbols that training excludes."""
    print("| Lines | Correct | Wrong | Rejected |\n" + "|---" * 4 + "|")
    reader = Reader(Settings())
    for name, samples in generate_line_groups(TEST_SEED):
        counts = Counter[str]()
        for label, image in samples:
            number = normalize_number(reader.read_number(image).number)
            counts[
                "refused" if number is None else "right" if number == normalize_number(label) else "wrong"
            ] += 1
        print(
            f"| {name} |",
            " | ".join(f"{counts[outcome] / counts.total():.1%}" for outcome in OUTCOMES),
            "|",
            flush=True,
        )


def separators(data_directory: Path, _weights_directory: Path) -> None:
    """Evaluate `value` on labels such as 6,900, whose value depends on the choice between a dot and a comma."""
    reader, counts = Reader(Settings()), Counter[str]()
    for dataset in load_line_datasets(data_directory, TEST_SPLIT):
        for label, path in dataset.samples:
            if NO_CONSTRAINTS.count_values(label) > 1:
                reading = reader.read_number(path, decimal=",")
                if reading.guess and normalize_number(reading.guess) == normalize_number(label):
                    counts[
                        "separator as labeled"
                        if ("," in reading.guess) == ("," in label)
                        else "other separator"
                    ] += 1
                    is_correct = reading.value == FieldConstraints(",").parse_value(label)
                    counts[
                        "rejected" if reading.reason else "correct value" if is_correct else "wrong value"
                    ] += 1
    print("Of the lines with correct digits:", dict(counts))


if __name__ == "__main__":
    run_parts(__doc__, fit, lines, symbols, separators)
