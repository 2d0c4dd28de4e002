"""The form reader on generated forms: speed against a SIFT and PP-OCRv6 script, memory, and accuracy.

    python -m benchmarks.forms DATA WEIGHTS [--only speed|memory|accuracy] [--seeds FIRST COUNT]

The digits are MNIST's test digits, from DATA/mnist, and the words are set in Debian's handwriting fonts.
"""

import argparse
import gzip
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers.sift_forms import SiftFormReader
from nearkin.evaluation.forms import normalize_field_text
from nearkin.forms.template import load_template
from nearkin.library.reader import Reader
from nearkin.settings import BUNDLED_DIRECTORY, Settings
from tests.support.form_capture import photograph_page, scan_page
from tests.support.form_filling import Handwriting, fill_form, generate_values
from tests.support.form_layouts import (
    REVISIONS,
    PrintedField,
    PrintedForm,
    encode_template,
    generate_form,
    render_blank_form,
    revise_form,
)
from tests.support.servers import build_environment

PRINT_FONTS = (
    "LiberationSans-Regular.ttf",
    "LiberationSerif-Regular.ttf",
    "Carlito-Regular.ttf",
    "DejaVuSans.ttf",
    "OpenSans-Bold.ttf",
)
HANDWRITING_FONTS = ("Breip.ttf", "dkg.ttf", "Humor-Sans.ttf", "KleeOne-Regular.ttf")
PHOTO_COUNT, ROUND_COUNT = 5, 3
MEMORY_SCRIPT = """
import itertools, re, sys
import nearkin
template, count, *files = sys.argv[1:]
batch = nearkin.read_forms(template, *itertools.islice(itertools.cycle(files), int(count)))
# Unlike ru_maxrss, this peak is not inherited from the parent process.
peak_kilobytes = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(peak_kilobytes / 1024, len(batch.to_json()) / 2**20)
"""


def find_fonts(filenames: tuple[str, ...]) -> list[Path]:
    return [next(Path("/usr/share/fonts").rglob(filename)) for filename in filenames]


def load_handwriting(data_directory: Path) -> Handwriting:
    images, labels = (
        np.frombuffer(
            gzip.decompress((data_directory / f"mnist/t10k-{name}-ubyte.gz").read_bytes()),
            np.uint8,
            offset=offset,
        )
        for name, offset in (("images-idx3", 16), ("labels-idx1", 8))
    )
    return Handwriting(
        [list(images.reshape(-1, 28, 28)[labels == digit]) for digit in range(10)],
        find_fonts(HANDWRITING_FONTS),
    )


def build_numeric_form() -> PrintedForm:
    """Return a form of 10 combs and 10 boxes, all integers."""
    fields = []
    for index in range(20):
        is_comb, y = index < 10, 330 + 110 * (index % 10)
        x, label = 300 if is_comb else 830, f"Item {index + 1}"
        fields.append(
            PrintedField(
                f"n{index}",
                "integer",
                "comb" if is_comb else "box",
                (x, y, 168, 56),
                label,
                (x - 150, y + 28),
                3 if is_comb else None,
            )
        )
    return replace(generate_form(1), fields=fields, checks=[])


def classify_outcomes(
    form: PrintedForm, expected: Mapping[str, str], answers: Mapping[str, str]
) -> Iterator[tuple[PrintedField, str]]:
    """`answers` omits the rejected fields."""
    for field in form.fields:
        if field.name not in answers:
            yield field, "rejected"
        else:
            expected_text, text = (
                normalize_field_text(field.type, texts[field.name]) for texts in (expected, answers)
            )
            yield field, "correct" if text == expected_text else "wrong"


def read_answers(reader: Reader, template: bytes, content: bytes) -> dict[str, str]:
    (form,) = reader.read_forms(template, content).forms
    return {name: field.text or "" for name, field in form.fields.items() if field.reason in (None, "blank")}


def measure_speed(reader: Reader, handwriting: Handwriting, weights_directory: Path) -> None:
    print(
        "| 12-megapixel photo | nearkin, s | Script, s | Ratio | nearkin, correct / wrong | Script, correct / wrong |\n"
        + "|---" * 6
        + "|"
    )
    for name, form in (("20 numbers", build_numeric_form()), ("20 fields of all types", generate_form(101))):
        blank = render_blank_form(form)
        template = encode_template(form, blank)
        peer = SiftFormReader(
            np.asarray(blank),
            load_template(template).layout.fields,
            weights_directory / "PP-OCRv6_rec_small.onnx",
        )
        readers: list[Callable[[bytes], dict[str, str]]] = [
            partial(read_answers, reader, template),
            peer.read_form,
        ]
        seconds: list[list[float]] = [[], []]
        outcomes: list[Counter[str]] = [Counter(), Counter()]
        for seed in range(PHOTO_COUNT):
            values = generate_values(form, seed)
            photo = photograph_page(fill_form(form, values, seed, handwriting), seed, side=4000, severity=0.6)
            rounds = [[_time_call(read_photo, photo) for read_photo in readers] for _ in range(ROUND_COUNT)]
            for side, timings in enumerate(zip(*rounds, strict=True)):
                seconds[side].append(median(elapsed for elapsed, _ in timings))
                outcomes[side].update(
                    outcome for _, outcome in classify_outcomes(form, values, timings[0][1])
                )
        own, other = np.mean(seconds, axis=1)
        accuracies = " | ".join(
            f"{counts['correct']} / {counts['wrong']} of {counts.total()}" for counts in outcomes
        )
        print(f"| {name} | {own:.2f} | {other:.2f} | {other / own:.1f} | {accuracies} |")


def _time_call(read_photo: Callable[[bytes], dict[str, str]], photo: bytes) -> tuple[float, dict[str, str]]:
    start = time.process_time()
    answers = read_photo(photo)
    return time.process_time() - start, answers


def measure_memory(weights_directory: Path) -> None:
    sample = BUNDLED_DIRECTORY / "samples/form"
    print("| Copies of the sample form | Peak resident, MB | Results as JSON, MB |\n|---|---|---|")
    for count in (5, 500):
        command: list[str | Path] = [
            sys.executable,
            "-c",
            MEMORY_SCRIPT,
            sample / "template.json",
            str(count),
            *sorted(sample.glob("copies/*")),
        ]
        output = subprocess.check_output(command, env=build_environment(weights_dir=weights_directory))
        print("| {} | {:.0f} | {:.1f} |".format(count, *map(float, output.split())))


def measure_accuracy(reader: Reader, handwriting: Handwriting, seeds: range) -> None:
    """Each seed is a form with a blank or a filled reference, three photos, a 1-bit scan and another revision."""
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    revisions: Counter[bool] = Counter()
    for seed in seeds:
        form = generate_form(seed, find_fonts(PRINT_FONTS))
        reference = (
            fill_form(form, generate_values(form, seed), seed, handwriting)
            if seed % 2
            else render_blank_form(form)
        )
        template = encode_template(form, reference)
        for index, capture in enumerate(
            (
                photograph_page,
                photograph_page,
                photograph_page,
                scan_page,
                (photograph_page, scan_page)[seed // 2 % 2],
            )
        ):
            copy_seed, is_revision = 1000 * seed + index, index == 4
            printed = revise_form(form, REVISIONS[seed % len(REVISIONS)]) if is_revision else form
            values = generate_values(printed, copy_seed)
            answers = read_answers(
                reader, template, capture(fill_form(printed, values, copy_seed, handwriting), copy_seed)
            )
            if is_revision:
                revisions[not answers] += 1
                continue
            for field, outcome in classify_outcomes(form, values, answers):
                kind = "comb" if field.cells else "text with choices" if field.choices else field.type
                for row in ("all", "1-bit scans" if capture is scan_page else "photos", kind):
                    outcomes[row][outcome] += 1
    print("| Fields | Count | Correct, % | Wrong, % |\n|---|---|---|---|")
    for row, counts in sorted(outcomes.items()):
        correct, wrong = (100 * counts[outcome] / counts.total() for outcome in ("correct", "wrong"))
        print(f"| {row} | {counts.total()} | {correct:.1f} | {wrong:.1f} |")
    print(f"Other revisions refused: {revisions[True]} of {revisions.total()}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("weights_directory", type=Path, metavar="WEIGHTS")
    parser.add_argument("--only", choices=["speed", "memory", "accuracy"])
    parser.add_argument("--seeds", type=int, nargs=2, default=(700, 12), metavar=("FIRST", "COUNT"))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    reader = Reader(Settings(weights_dir=arguments.weights_directory))
    handwriting = load_handwriting(arguments.data_directory)
    if arguments.only in (None, "speed"):
        measure_speed(reader, handwriting, arguments.weights_directory)
    if arguments.only in (None, "memory"):
        measure_memory(arguments.weights_directory)
    if arguments.only in (None, "accuracy"):
        measure_accuracy(reader, handwriting, range(arguments.seeds[0], sum(arguments.seeds)))


if __name__ == "__main__":
    main()
