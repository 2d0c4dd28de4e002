"""Fit the weights that combine the two readers of numbers on half of each set of lines, and report the rest."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy.optimize import minimize

from benchmarks.inputs import run_parts
from benchmarks.line_accuracy import load_line_datasets
from nearkin.core.arrays import Floats
from nearkin.imaging.decoder import ImageInput
from nearkin.library.reader import Reader
from nearkin.ocr.digits.recognizer import DEFAULT_OPTIONS
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS
from nearkin.ocr.numbers.ctc import compute_softmax
from nearkin.ocr.numbers.pipeline import recognize_main_line
from nearkin.ocr.numbers.scoring import build_results
from nearkin.ocr.text.second_reader import (
    MIN_COMBINED_CONFIDENCE,
    SECOND_READ_BELOW_CONFIDENCE,
    HypothesisFeatures,
    compute_features,
    crop_line,
    get_number_key,
)
from nearkin.settings import Settings
from nearkin.training.synthesis.fonts import HANDWRITTEN_FONTS, PRINTED_FONTS, find_fonts

type Matcher = Callable[[str], bool]

GENERATED_LINE_COUNT = 700
L2_PENALTY = 0.5
# 9 stands for a random digit, and x for a random letter.
NUMBER_TEMPLATES = (
    "9",
    "99",
    "999",
    "9.9",
    "99.9",
    "9.999",
    "99·9",
    ".99",
    "-9.9",
    "9,999",
    "$99",
    "99°",
    "<9",
    "9/99",
)
OTHER_TEMPLATES = ("9x", "99x", "x9", "X99", "x", "Xx", "~99", "Xxxx", "99*", "9'99")


class Example(NamedTuple):
    """`is_correct` has one entry per row of `features`; the last row is the alternative that no number is right."""

    dataset: str
    features: Floats
    is_correct: np.ndarray
    first_confidence: float
    first_outcome: bool | None  # of the line recognizer alone; None for a rejection


def generate_lines(dataset: str, count: int) -> Iterator[tuple[str, ImageInput, Matcher]]:
    """Yield small, blurred, noisy lines in random fonts: numbers, or codes such as 3b that are no numbers."""
    rng, is_number = np.random.default_rng(0), dataset == "generated numbers"
    fonts = find_fonts(None, PRINTED_FONTS) + (
        find_fonts(None, HANDWRITTEN_FONTS) * 3 if not is_number else []
    )
    alphabets = {"9": list("0123456789"), "x": list("abcdefhkmnprtuvwy"), "X": list("ABCDEFGHKMNPQRSTUVWY")}
    for _ in range(count):
        template = str(rng.choice(NUMBER_TEMPLATES if is_number else OTHER_TEMPLATES))
        text = "".join(rng.choice(alphabets.get(symbol, [symbol])) for symbol in template)
        font = ImageFont.truetype(fonts[rng.integers(len(fonts))], 48)
        image = Image.new("L", (round(font.getlength(text)) + 48, 72), 230)
        ImageDraw.Draw(image).text((24, 36), text, int(rng.integers(0, 130)), font, "lm")
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 2.2))).reduce(int(rng.integers(2, 5)))
        pixels = np.asarray(image) + rng.normal(0, rng.uniform(2, 12), image.size[::-1])
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=50)
        expected = get_number_key(text.replace("·", ".")) if is_number else None
        yield dataset, file.getvalue(), create_matcher(get_number_key, expected)


def create_matcher(normalize: Callable[[str], str | None], expected: str | None) -> Matcher:
    return lambda text: normalize(text) == expected


def iter_labeled_lines(data_directory: Path) -> Iterator[tuple[str, ImageInput, Matcher]]:
    for dataset in load_line_datasets(data_directory, slice(None)):
        for text, path in dataset.samples:
            yield dataset.name, path, create_matcher(dataset.normalize, dataset.normalize(text))
    yield from generate_lines("generated numbers", GENERATED_LINE_COUNT)
    yield from generate_lines("generated codes", GENERATED_LINE_COUNT // 3)


def collect_examples(data_directory: Path, weights_directory: Path) -> Iterator[Example]:
    reader = Reader(Settings(weights_dir=weights_directory))
    line_recognizer, text_recognizer = reader.get_line_recognizer(), reader.text_model.get_model()
    for dataset, image, matches in iter_labeled_lines(data_directory):
        source = reader.decoder.open(image)
        state, _ = recognize_main_line(line_recognizer, source, NO_CONSTRAINTS, reader.settings.max_digits)
        if state is None:
            continue
        (reading,) = build_results(line_recognizer, [state], DEFAULT_OPTIONS)
        texts, features = compute_features(state, reading, text_recognizer.read_line(crop_line(state)))
        is_correct = list(map(matches, texts))
        first_outcome = matches(reading.number) if reading.number else None
        yield Example(
            dataset, features, np.array([*is_correct, not any(is_correct)]), reading.confidence, first_outcome
        )


def fit_weights(examples: list[Example]) -> Floats:
    """Maximize the likelihood of the correct rows. Labels without marks can match several."""

    def compute_loss(weights: Floats) -> tuple[float, Floats]:
        loss, gradient = L2_PENALTY * float(weights @ weights), 2 * L2_PENALTY * weights
        for example in examples:
            probabilities = compute_softmax(example.features @ weights)
            correct = probabilities * example.is_correct
            loss -= np.log(correct.sum())
            gradient += (probabilities - correct / correct.sum()) @ example.features
        return loss, gradient

    weights: Floats = minimize(
        compute_loss, np.zeros(len(HypothesisFeatures._fields)), jac=True, method="L-BFGS-B"
    ).x
    return weights


def get_combined_outcome(example: Example, weights: Floats) -> bool | None:
    if example.first_confidence >= SECOND_READ_BELOW_CONFIDENCE:
        return example.first_outcome
    probabilities = compute_softmax(example.features @ weights)[:-1]
    is_accepted = probabilities.max(initial=0) >= MIN_COMBINED_CONFIDENCE
    return bool(example.is_correct[probabilities.argmax()]) if is_accepted else None


def print_report(examples: list[Example], weights: Floats) -> None:
    print("| Held out, % correct / wrong | Lines | Line recognizer | Both readers |\n|---|---|---|---|")
    for dataset in dict.fromkeys(example.dataset for example in examples):
        members = [example for example in examples if example.dataset == dataset]
        rates = [
            f"{100 * outcomes.count(True) / len(members):.1f} / {100 * outcomes.count(False) / len(members):.1f}"
            for outcomes in (
                [example.first_outcome for example in members],
                [get_combined_outcome(example, weights) for example in members],
            )
        ]
        print(f"| {dataset} | {len(members)} | {' | '.join(rates)} |")


def fit(data_directory: Path, weights_directory: Path) -> None:
    examples = list(collect_examples(data_directory, weights_directory))
    weights = fit_weights(examples[::2])
    print(f"FEATURE_WEIGHTS = {HypothesisFeatures(*weights.round(2).tolist())}")
    print_report(examples[1::2], weights)


if __name__ == "__main__":
    run_parts(__doc__, fit)
