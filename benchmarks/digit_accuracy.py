"""Accuracy and calibration of single-digit recognition on real images, and the effect of user examples."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

import nearkin
from benchmarks.inputs import run_parts
from nearkin.errors import Conflict
from nearkin.evaluation.digits import evaluate_digits
from nearkin.evaluation.metrics import summarize_records
from nearkin.library.client import Nearkin
from nearkin.ocr.digits.datasets import load_digits
from nearkin.ocr.digits.embedding import DIGIT_COUNT
from nearkin.ocr.digits.recognizer import MODEL_NAMES, DigitOptions
from nearkin.runtime.process import configure_process
from nearkin.training.digits.train import fit_tuned
from nearkin.training.synthesis.fonts import HANDWRITTEN_FONTS, PRINTED_FONTS, find_fonts, render_characters

MAX_EXAMPLES_PER_WRITER_DIGIT = 3
LARGE_EXAMPLE_COUNT = 20_000
TEACH_BATCH_SIZE = 2000
FOLD_SIZE = 10_000


@contextmanager
def _open_empty_client() -> Iterator[Nearkin]:
    with tempfile.TemporaryDirectory() as data_directory, nearkin.open(data_directory) as client:
        yield client


def measure_datasets(data_directory: Path, _: Path) -> None:
    print("| Dataset | Images | Correct | Wrong | Rejected | Calibration error |\n" + "|---" * 6 + "|")
    rows = []
    with _open_empty_client() as client:
        for directory in sorted(data_directory.glob("digits/*")):
            summary = summarize_records(evaluate_digits(client, directory).records)
            rates = [summary["rates"][name]["rate"] for name in ("right", "wrong", "refused")]
            rows.append([*rates, summary["calibration"]["error"]])
            print(f"| {directory.name} | {summary['images']:,} |", *(f"{rate:.1%} |" for rate in rows[-1]))
        print("| Mean of the datasets | |", *(f"{rate:.1%} |" for rate in np.mean(rows, 0)))
        for directory in sorted(data_directory.glob("not-digits/*")):
            false_accepts = summarize_records(evaluate_digits(client, directory).records)["rates"][
                "false_accepts"
            ]
            print(f"{directory.name}: {1 - false_accepts['rate']:.1%} of {false_accepts['of']} rejected")


def measure_teaching(data_directory: Path, _: Path) -> None:
    """For each writer and digit with an error, teach up to three errors one at a time, and reread every scan."""
    paths = sorted(data_directory.glob("digits/scans-swiss/*/*"))
    labels = np.array([int(path.parent.name) for path in paths])
    writers = np.array([path.stem.rpartition("_")[0] for path in paths])

    def check_readings(client: Nearkin) -> NDArray[np.bool_]:
        digits = [getattr(reading, "digit", None) for reading in client.read_digits(paths)]
        return np.array([digit == label for digit, label in zip(digits, labels, strict=True)])

    totals: Counter[str] = Counter()
    with _open_empty_client() as client:
        was_correct = check_readings(client)
    for writer, label in sorted(
        {*zip(writers[~was_correct].tolist(), labels[~was_correct].tolist(), strict=True)}
    ):
        is_in_group, is_correct = (writers == writer) & (labels == label), was_correct
        is_taught = np.zeros_like(is_in_group)
        with _open_empty_client() as client:
            for _attempt in range(MAX_EXAMPLES_PER_WRITER_DIGIT):
                if not (errors := np.flatnonzero(is_in_group & ~is_taught & ~is_correct)).size:
                    break
                is_taught[errors[0]] = True
                try:
                    client.teach(label, paths[errors[0]])
                except Conflict:
                    totals["examples rejected"] += 1
                is_correct = check_readings(client)
        totals["examples"] += int(is_taught.sum())
        totals["taught images corrected"] += int((is_taught & is_correct).sum())
        totals["other images corrected"] += int((~is_taught & ~was_correct & is_correct).sum())
        totals["regressions"] += int((was_correct & ~is_correct).sum())
    print(f"Of {len(paths)} images:", ", ".join(f"{name} {count}" for name, count in totals.items()))


def measure_example_cost(data_directory: Path, _: Path) -> None:
    """Measure memory with many user examples, and the first prediction after the last one is added."""
    digits, process = load_digits(data_directory / "mnist")[: LARGE_EXAMPLE_COUNT + 1], psutil.Process()
    with _open_empty_client() as client:
        client.teach(int(digits.labels[-1]), digits.tiles[-1], force=True)
        client.read_digits(digits.tiles[:500])
        initial_bytes = process.memory_info().rss
        for start in range(0, LARGE_EXAMPLE_COUNT, TEACH_BATCH_SIZE):
            batch = digits[start : start + TEACH_BATCH_SIZE]
            for label in range(DIGIT_COUNT):
                client.teach(label, *batch.tiles[batch.labels == label], force=True)
        start_time = time.process_time()
        client.read_digit(np.fliplr(digits.tiles[0]))
        cpu_ms, growth_mb = (
            1000 * (time.process_time() - start_time),
            (process.memory_info().rss - initial_bytes) / 1e6,
        )
        print(
            f"{len(client.lessons()):,} examples: next prediction {cpu_ms:.1f} ms of CPU; {growth_mb:.0f} MB more"
        )


def measure_mnist(data_directory: Path, _: Path) -> None:
    test_set = load_digits(data_directory / "mnist", "test")
    with _open_empty_client() as client:
        recognizer = client.get_digit_recognizer()
    guesses = {
        name: recognizer.classify_tiles(test_set.tiles, DigitOptions(model=name)).guesses
        for name in MODEL_NAMES
    }
    for name in MODEL_NAMES:
        print(f"{name}: {(guesses[name] != test_set.labels).mean():.2%} error")
    best_scoring = recognizer.tuned.embedder.embed_tiles(test_set.tiles)[:, :DIGIT_COUNT].argmax(1)
    print(
        f"The tuned vote differs from the best class score on {(best_scoring != guesses['tuned']).sum()} images"
    )


def measure_validation(data_directory: Path, _: Path) -> None:
    """Cross-validate on three folds of the training set, which is how model designs are compared."""
    digits, error_count, folds = load_digits(data_directory / "mnist"), 0, (5, 3, 1)
    font_glyphs = render_characters(find_fonts(None, PRINTED_FONTS | HANDWRITTEN_FONTS))
    for fold in folds:
        is_held_out = np.arange(len(digits)) // FOLD_SIZE == fold
        embedder = fit_tuned(digits[~is_held_out], font_glyphs).embedder
        scores = embedder.embed_tiles(digits.tiles[is_held_out])[:, :DIGIT_COUNT]
        error_count += int((scores.argmax(1) != digits.labels[is_held_out]).sum())
    print(f"{error_count} errors in {len(folds) * FOLD_SIZE:,}")


if __name__ == "__main__":
    configure_process(1)
    run_parts(
        __doc__, measure_datasets, measure_teaching, measure_example_cost, measure_mnist, measure_validation
    )
