"""Measure nearkin's throughput against its peers, and a worker's memory."""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from threadpoolctl import threadpool_limits

from benchmarks import inputs
from benchmarks.comparison import SERVER_CORE, Benchmark, Measurement, Workload, print_header, print_row
from benchmarks.footprint import measure_memory
from benchmarks.load import pin_to_cores
from nearkin.faces.networks.onnx_graph import build_model, read_graph
from nearkin.ocr.digits.datasets import load_digits
from nearkin.ocr.digits.recognizer import DigitOptions, DigitRecognizer
from nearkin.settings import BUNDLED_DIRECTORY
from tests.support import sheets
from tests.support.servers import ROOT, Server, run_nearkin, run_with_lfw_gallery

DIGIT_PATH = "/predict/digit"
FILES_PER_ROW = 500


def build_digit_workloads(data_directory: Path) -> list[Workload]:
    def load_digit_files(*names: str) -> inputs.LabeledFiles:
        return inputs.load_files(data_directory / "digits", *names, count=FILES_PER_ROW)

    # The datasets have few small RGB PNGs and no small JPEGs, so those rows re-encode a mix of the others.
    mixed_files = load_digit_files("drawn-small", "tight-tiles", "photo-crops")
    small_files = {
        "Small gray PNG": load_digit_files("tight-tiles", "usps"),
        "Small RGB PNG": inputs.convert_to_rgb(mixed_files, "PNG"),
        "Small RGBA PNG": load_digit_files("photo-crops"),
        "Small palette PNG": inputs.filter_by_mode(load_digit_files("drawn-small"), "P"),
        "Small JPEG": inputs.convert_to_rgb(mixed_files, "JPEG"),
    }
    mnist_files = inputs.load_mnist_pngs(data_directory, 2048)
    photos = load_digit_files("phone-photos", "phone-photos-ruled")
    jpeg_photos = [(label, photo) for label, photo in photos if photo.startswith(b"\xff\xd8")]
    large_pngs = [photo for photo in photos if photo not in jpeg_photos] + load_digit_files("drawn-tablet")[
        :60
    ]
    return [
        *(
            Workload(f"{name}, {connections} connections", DIGIT_PATH, files, connections)
            for name, files in small_files.items()
            for connections in (4, 16)
        ),
        Workload("MNIST PNG, 16 connections", DIGIT_PATH, mnist_files[:FILES_PER_ROW], 16),
        Workload("90 x 90 scan, 16 connections", DIGIT_PATH, load_digit_files("scans-swiss"), 16),
        Workload("Batches of 256 MNIST PNGs", f"{DIGIT_PATH}/batch", mnist_files, batch_size=256),
        Workload("Large PNG", DIGIT_PATH, random.Random(0).sample(large_pngs, len(large_pngs))),
        Workload("Phone JPEG", DIGIT_PATH, jpeg_photos),
    ]


def compare_digits(benchmark: Benchmark) -> None:
    with (
        run_nearkin(prefix=pin_to_cores(SERVER_CORE)) as nearkin,
        benchmark.run_peer("digits", "hog_knn", "faiss") as peer,
        benchmark.run_peer("digits", "constant") as ceiling,
    ):
        for workload in build_digit_workloads(benchmark.data_directory):
            benchmark.compare_servers(workload, nearkin, peer, "FAISS", ceiling)


def compare_sklearn(benchmark: Benchmark) -> None:
    """Compare with exact search by scikit-learn, over HTTP and in process."""
    workload = Workload(
        "MNIST PNG, 16 connections", DIGIT_PATH, inputs.load_mnist_pngs(benchmark.data_directory, 200), 16
    )
    with (
        run_nearkin(prefix=pin_to_cores(SERVER_CORE)) as nearkin,
        benchmark.run_peer("digits", "hog_knn", "sklearn") as peer,
    ):
        benchmark.compare_servers(workload, nearkin, peer, "scikit-learn")
    dataset = load_digits(benchmark.data_directory / "mnist", "test")
    recognizer = DigitRecognizer.load(BUNDLED_DIRECTORY / "models")
    command = [
        *pin_to_cores(SERVER_CORE),
        benchmark.get_peer_python("digits"),
        "-m",
        "benchmarks.peers.hog_knn",
    ]
    output = subprocess.run(
        command, env=benchmark.build_peer_environment(), cwd=ROOT, capture_output=True, check=True
    )
    peer_measurement = Measurement(**json.loads(output.stdout))
    for model in ("tuned", "classic"):
        with threadpool_limits(1):
            recognizer.classify_tiles(dataset.tiles[:256], DigitOptions(model=model))
            start_time, start_cpu_time = time.perf_counter(), time.process_time()
            guesses = recognizer.classify_tiles(dataset.tiles, DigitOptions(model=model)).guesses
            measurement = Measurement(
                len(dataset) / (time.perf_counter() - start_time),
                (time.process_time() - start_cpu_time) / len(dataset),
                (guesses == dataset.labels).mean(),
            )
        print_row(f"10,000 tiles in process, `{model}`", "scikit-learn", measurement, peer_measurement)


def compare_numbers(benchmark: Benchmark) -> None:
    directory = benchmark.data_directory / "lines/logbook-cells"
    ground_truth = json.loads((directory / "truth.json").read_bytes())
    names = random.Random(0).sample(sorted(ground_truth), 300)
    cells = [(ground_truth[name], (directory / name).read_bytes()) for name in names]
    with (
        run_nearkin(prefix=pin_to_cores(SERVER_CORE), weights_dir=benchmark.weights_directory) as nearkin,
        benchmark.run_peer("ocr", "ocr") as peer,
        benchmark.run_peer("ocr", "constant") as ceiling,
    ):
        benchmark.compare_servers(
            Workload("Logbook cell", "/predict/number", cells), nearkin, peer, "PP-OCRv6", ceiling
        )


PAGE_WORDS = """Name Class Autumn Spring Summer Oral Written Project Reading Total Adams Baker Clarke Davies Evans
Foster Green Harris Irving Jones Khan Lewis Morgan Novak Owens Patel Quinn Reyes Singh Turner""".split()  # noqa: SIM905


def compare_pages(benchmark: Benchmark) -> None:
    grid = [PAGE_WORDS[:10], PAGE_WORDS[10:20], *sheets.generate_numbers(10, 10), PAGE_WORDS[20:]]
    with (
        run_nearkin(prefix=pin_to_cores(SERVER_CORE), weights_dir=benchmark.weights_directory) as nearkin,
        benchmark.run_peer("ocr", "ocr") as peer,
    ):
        for capture in ("photo", "scan"):
            page = sheets.encode_camera_jpeg(grid, is_scan=capture == "scan")
            rounds = [
                [_measure_page(server, page, grid) for server in (nearkin, peer)]
                for _ in range(benchmark.round_count)
            ]
            medians = [
                sorted(samples, key=lambda sample: sample.rate)[len(samples) // 2]
                for samples in zip(*rounds, strict=True)
            ]
            print_row(
                f"12-megapixel {capture} of 100 numbers and 30 words", "img2table", medians[0], medians[1]
            )


def _measure_page(server: Server, page: bytes, grid: list[list[str]]) -> Measurement:
    start_cpu_seconds = server.get_cpu_seconds()
    with server.client() as client:
        response = client.post("/predict/page", files={"file": page}).raise_for_status()
    cpu_seconds = server.get_cpu_seconds() - start_cpu_seconds
    cells = (cell for table in response.json()["pages"][0]["tables"] for cell in table["cells"])
    texts = {
        (cell["row"], cell["column"]): cell["number"] or cell.get("text")
        for cell in cells
        if not cell.get("needs_review")
    }
    accuracy = statistics.mean(
        texts.get((row, column)) == grid[row][column] for row, column in np.ndindex(np.shape(grid))
    )
    return Measurement(1 / response.elapsed.total_seconds(), cpu_seconds, accuracy)


def compare_faces(benchmark: Benchmark) -> None:
    photos = inputs.load_files(benchmark.data_directory, "faces/lfw/probe", count=200)
    photos += inputs.load_files(benchmark.data_directory, "faces/lfw/strangers", count=100, label="none")
    photos = random.Random(0).sample(photos, len(photos))
    portraits = [
        (label, inputs.upscale_photo(photo, 3000, 4000)) for label, photo in photos[:24] if label != "none"
    ]
    _write_float_networks(benchmark)
    with (
        run_with_lfw_gallery(
            benchmark.data_directory, benchmark.weights_directory, prefix=pin_to_cores(SERVER_CORE)
        ) as nearkin,
        benchmark.run_peer("opencv", "opencv_faces") as peer,
    ):
        for name, files in (("250 x 250 face", photos), ("12-megapixel portrait", portraits)):
            benchmark.compare_servers(Workload(name, "/predict/face", files), nearkin, peer, "OpenCV")


def _write_mnist_arrays(benchmark: Benchmark) -> None:
    train, test = (load_digits(benchmark.data_directory / "mnist", split) for split in ("train", "test"))
    np.savez(
        benchmark.scratch_directory / "mnist.npz",
        train_tiles=train.tiles,
        train_labels=train.labels,
        test_tiles=test.tiles,
        test_labels=test.labels,
    )


def _write_float_networks(benchmark: Benchmark) -> None:
    """Write the face networks with dequantized weights, because OpenCV 5 cannot run SFace's quantized file."""
    input_shapes: dict[str, list[int | str]] = {"yunet": [1, 3, "height", "width"], "sface": [1, 3, 112, 112]}
    for name, input_shape in input_shapes.items():
        path = next(benchmark.weights_directory.glob(f"*{name}*.onnx"))
        output_names = [output.name for output in onnx.load(path).graph.output]
        model = build_model(*read_graph(path), output_names, input_shape=input_shape)
        (benchmark.scratch_directory / f"{name}.onnx").write_bytes(model)


SECTIONS: dict[str, Callable[[Benchmark], None]] = {
    "digits": compare_digits,
    "sklearn": compare_sklearn,
    "numbers": compare_numbers,
    "pages": compare_pages,
    "faces": compare_faces,
    "memory": lambda benchmark: measure_memory(benchmark.data_directory, benchmark.weights_directory),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument(
        "--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="the sections to run"
    )
    parser.add_argument("--rows", default="", help="a regular expression that selects wrk's rows by name")
    parser.add_argument("--seconds", type=int, default=2, help="the duration of each round")
    parser.add_argument("--rounds", type=int, default=3, help="the number of rounds for each server and row")
    parser.add_argument(
        "--envs", type=Path, default=ROOT / "benchmarks/.envs", help="the peers' virtual environments"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch_directory:
        benchmark = Benchmark(
            arguments.data.resolve(),
            arguments.weights.resolve(),
            arguments.envs.resolve(),
            Path(scratch_directory),
            round_seconds=arguments.seconds,
            round_count=arguments.rounds,
            row_pattern=arguments.rows,
        )
        _write_mnist_arrays(benchmark)
        print_header()
        for section in arguments.only:
            SECTIONS[section](benchmark)


if __name__ == "__main__":
    main()
