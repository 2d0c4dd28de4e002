"""Measure startup time, command latency, route latency, memory, and scaling with workers."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import psutil

from benchmarks import inputs
from benchmarks.load import encode_multipart, pin_to_cores, run_wrk
from nearkin.api.worker_state import MAINTENANCE_INTERVAL_SECONDS
from tests.support import sheets
from tests.support.servers import ROOT, Server, build_environment, run_nearkin, run_with_lfw_gallery


def report_latency[T](name: str, action: Callable[[T], object], items: Iterable[T]) -> None:
    durations_ms = []
    for item in items:
        start_time = time.perf_counter()
        action(item)
        durations_ms.append(1000 * (time.perf_counter() - start_time))
    print(
        f"{name}: median {statistics.median(durations_ms):,.1f} ms, max {max(durations_ms):,.1f} ms",
        flush=True,
    )


def report_memory(name: str, server: Server) -> None:
    time.sleep(MAINTENANCE_INTERVAL_SECONDS + 1)  # the maintenance thread returns freed memory to the OS
    memory = psutil.Process(server.process.pid).memory_info()
    print(
        f"{name}: {memory.rss / 1e6:.0f} MB resident, of which {memory.shared / 1e6:.0f} MB mapped files",
        flush=True,
    )


def measure_commands(data_directory: Path, weights_directory: Path) -> None:
    def run_command(arguments: list[str]) -> None:
        with tempfile.TemporaryDirectory() as directory:
            env = build_environment(data_dir=directory, weights_dir=weights_directory)
            subprocess.run(
                [sys.executable, "-m", "nearkin", *arguments], env=env, capture_output=True, check=True
            )

    for command_line in (
        "--help",
        "digit samples/digit.png",
        "number samples/number.png",
        "page samples/sheet.jpg",
        "face samples/face.png",
    ):
        run_command(command_line.split())
        report_latency(f"nearkin {command_line}", run_command, [command_line.split()] * 5)
    scans, photos = str(data_directory / "digits/scans-swiss"), str(data_directory / "faces/lfw/enrol")
    report_latency("nearkin digit, 945 scans", run_command, [["digit", scans]])
    report_latency("nearkin enroll, 600 photos", run_command, [["enroll", "--pick", "main", photos]])
    with tempfile.TemporaryDirectory() as cache_directory:
        prefix = ["env", f"NUMBA_CACHE_DIR={cache_directory}"]
        for cache_state in ("cold", "warm"):
            with run_nearkin(prefix=prefix, weights_dir=weights_directory) as server:
                print(f"start with a {cache_state} JIT cache: ready in {server.startup_seconds:.2f} s")


def measure_routes(data_directory: Path, weights_directory: Path) -> None:
    with (
        run_with_lfw_gallery(data_directory, weights_directory, prefix=pin_to_cores(0)) as server,
        server.client() as client,
    ):

        def measure_route(name: str, path: str, files: inputs.LabeledFiles) -> None:
            def post_file(file: tuple[str, bytes]) -> None:
                fields = {"name": file[0]} if "galleries" in path else None
                client.post(path, files={"file": file[1]}, data=fields).raise_for_status()

            post_file(files[0])
            report_latency(f"{path}, {name}", post_file, files)

        def load_unlabeled(pattern: str) -> inputs.LabeledFiles:
            return [
                ("", path.read_bytes())
                for path in sorted(data_directory.glob(pattern))
                if path.suffix != ".json"
            ]

        for parent, path in (("digits", "/predict/digit"), ("numbers", "/predict/number")):
            for directory in sorted((data_directory / parent).iterdir()):
                measure_route(directory.name, path, inputs.load_files(directory, ".", count=100))
        measure_route(
            "crops", "/predict/face?gallery=demo", inputs.load_files(data_directory, "faces/demo/probe")
        )
        measure_route("groups", "/predict/faces", load_unlabeled("faces/groups/*.jpg"))
        probes = inputs.load_files(data_directory, "faces/lfw/probe", count=100)
        measure_route("one photo", "/galleries/default/faces?pick=main&force=true", probes)
        measure_route("real pages", "/predict/page?format=xlsx", load_unlabeled("pages/*/*"))
        measure_route(
            "12 megapixels",
            "/predict/page",
            [("", sheets.encode_camera_jpeg(sheets.generate_numbers(10, 10)))] * 5,
        )
        measure_route("MNIST", "/predict/digit?model=classic", inputs.load_mnist_pngs(data_directory, 1000))
        report_memory("after all of these", server)


def measure_memory(data_directory: Path, weights_directory: Path) -> None:
    """Measure a worker with 200 enrolled people after digits, numbers and faces, then after a page with words."""
    digit_sets = [directory.name for directory in (data_directory / "digits").iterdir()]
    uploads = {
        "/predict/digit": inputs.load_files(data_directory / "digits", *sorted(digit_sets), count=500),
        "/predict/number": inputs.load_files(data_directory, "numbers/cheque-amounts", count=100),
        "/predict/face": inputs.load_files(data_directory, "faces/lfw/probe", count=100),
    }
    with (
        run_with_lfw_gallery(data_directory, weights_directory, prefix=pin_to_cores(0)) as server,
        server.client() as client,
    ):
        for path, files in uploads.items():
            for _, content in files:
                client.post(path, content=content).raise_for_status()
        report_memory("Memory after digits, numbers and faces", server)
        client.post("/predict/page", content=(ROOT / "samples/sheet.jpg").read_bytes()).raise_for_status()
        report_memory("Memory with the text model too", server)


def measure_long_pdf(_data_directory: Path, weights_directory: Path) -> None:
    """Measure `nearkin page` on one core, on scans of 100 cells each."""
    page = sheets.render_sheet([sheets.SheetTable(sheets.generate_numbers(10, 10))], (1654, 2339))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "scan.pdf")
        command = [
            *pin_to_cores(0),
            sys.executable,
            "-m",
            "nearkin",
            "page",
            str(path),
            "--out",
            f"{path}.xlsx",
        ]
        env = build_environment(data_dir=directory, weights_dir=weights_directory)
        for page_count in (1, 10, 100):
            page.save(path, save_all=True, append_images=[page] * (page_count - 1), resolution=200)
            start_time, peak_bytes = time.perf_counter(), 0
            with psutil.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    peak_bytes = max(peak_bytes, process.memory_info().rss)
                    time.sleep(0.01)
            duration = time.perf_counter() - start_time
            print(f"{page_count} pages: {duration:.1f} s, peak {peak_bytes / 1e6:.0f} MB", flush=True)


def measure_workers(data_directory: Path, weights_directory: Path) -> None:
    bodies = [encode_multipart([photo]) for _, photo in inputs.load_files(data_directory, "faces/lfw/probe")]
    for worker_count, core_count in ((1, 1), (2, 2), (1, 2)):
        prefix = pin_to_cores(*range(core_count))
        with run_with_lfw_gallery(
            data_directory, weights_directory, workers=worker_count, prefix=prefix
        ) as server:
            results = [
                run_wrk(f"{server.url}/predict/face", bodies, connections=32, seconds=5) for _ in range(4)
            ]
        rate = statistics.median(result.rate for result in results[1:])  # the first round is a warm-up
        print(f"{worker_count} workers on {core_count} cores: {rate:.0f} faces per second")


if __name__ == "__main__":
    inputs.run_parts(
        __doc__, measure_commands, measure_routes, measure_memory, measure_long_pdf, measure_workers
    )
