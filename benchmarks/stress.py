"""Measure overload, huge uploads and a soak test, against a server that this script starts on loopback."""

import random
import resource
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pillow_heif

from benchmarks import inputs
from benchmarks.load import encode_multipart, run_wrk
from nearkin.settings import Settings
from tests.support.servers import ROOT, Server, run_with_lfw_gallery

OVERLOAD_SECONDS = 60
MEMORY_LIMIT_BYTES = 1_500_000_000
SOAK_CLIENT_COUNT = 4


def measure_overload(data_directory: Path, weights_directory: Path) -> None:
    """Measure /status, on a new connection each time, while a route has ten times its capacity in connections."""
    settings = Settings()
    capacity = settings.threads + settings.max_queue
    workloads = {
        "/predict/digit": (20 * capacity, inputs.load_mnist_pngs(data_directory, 1000)),
        "/predict/face": (10 * capacity, inputs.load_files(data_directory, "faces/lfw/probe")),
    }
    with (
        run_with_lfw_gallery(data_directory, weights_directory) as server,
        server.client() as client,
        ThreadPoolExecutor() as executor,
    ):
        for path, (connections, files) in workloads.items():
            client.post(path, content=files[0][1]).raise_for_status()
            bodies = [encode_multipart([content]) for _, content in files]
            load = executor.submit(
                run_wrk, server.url + path, bodies, connections=connections, seconds=OVERLOAD_SECONDS
            )
            latencies_ms = []
            while not load.done():
                start_time = time.perf_counter()
                client.get("/status", headers={"Connection": "close"}).raise_for_status()
                latencies_ms.append(1000 * (time.perf_counter() - start_time))
                time.sleep(0.03)
            print(
                f"{path} x {connections}: {load.result()}; "
                f"/status median {statistics.median(latencies_ms):.0f} ms, max {max(latencies_ms):.0f} ms",
                flush=True,
            )


def measure_huge_uploads(data_directory: Path, weights_directory: Path) -> None:
    """Send twenty 50-megapixel uploads concurrently, with a limit on the process's data segment."""
    pillow_heif.register_heif_opener()  # also registers the HEIC encoder
    photo = (ROOT / "samples/face.png").read_bytes()
    with (
        run_with_lfw_gallery(data_directory, weights_directory) as server,
        ThreadPoolExecutor(20) as executor,
    ):
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))

        def post_upload(path: str, upload: bytes) -> int:
            with server.client() as client:
                return client.post(path, content=upload).status_code

        for image_format in ("JPEG", "PNG", "WEBP", "HEIF"):
            upload = inputs.upscale_photo(photo, 6124, 8165, image_format)
            status_counts = Counter(
                executor.map(post_upload, ["/predict/digit", "/predict/face"] * 10, [upload] * 20)
            )
            print(
                f"{image_format}, {len(upload) / 1e6:.1f} MB: {dict(status_counts)}; "
                f"peak {_get_peak_megabytes(server):.0f} MB",
                flush=True,
            )


def _get_peak_megabytes(server: Server) -> float:
    process_status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(process_status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def measure_soak(data_directory: Path, weights_directory: Path) -> None:
    """Send ten rounds of 20,000 mixed requests after a warm-up round, and print the memory after each."""

    def load_files(*dataset_names: str) -> inputs.LabeledFiles:
        return inputs.load_files(data_directory, *dataset_names)

    small_digits = load_files("digits/drawn-small", "digits/photo-crops", "digits/scans-swiss", "digits/usps")
    mnist_digits, faces = inputs.load_mnist_pngs(data_directory, 3000), load_files("faces/lfw/probe")
    request_mix = [
        ("/predict/digit", 14_000, mnist_digits + small_digits),
        ("/predict/digit", 300, load_files("digits/phone-photos", "awkward/digits")),
        ("/predict/digit?model=classic", 300, mnist_digits),
        ("/predict/digit", 3000, [(label, photo[:700]) for label, photo in faces]),
        ("/predict/number", 400, load_files("numbers/cheque-amounts")),
        ("/predict/face?gallery=demo", 1000, load_files("faces/demo/probe", "awkward/faces")),
        ("/predict/faces", 900, faces),
        ("/galleries/default/faces?pick=main&force=true", 100, faces[:100]),
    ]
    requests = [
        (path, files[index % len(files)]) for path, count, files in request_mix for index in range(count)
    ]
    random.Random(0).shuffle(requests)
    with (
        run_with_lfw_gallery(data_directory, weights_directory) as server,
        ThreadPoolExecutor(SOAK_CLIENT_COUNT) as executor,
    ):

        def send_requests(client_index: int) -> Counter[int]:
            with server.client() as client:
                return Counter(
                    client.post(
                        path, files={"file": content}, data={"name": label} if "galleries" in path else None
                    ).status_code
                    for path, (label, content) in requests[client_index::SOAK_CLIENT_COUNT]
                )

        for round_index in range(11):
            status_counts = sum(executor.map(send_requests, range(SOAK_CLIENT_COUNT)), Counter[int]())
            print(
                f"round {round_index}: {dict(status_counts)}; {server.get_resident_megabytes():.1f} MB",
                flush=True,
            )


if __name__ == "__main__":
    inputs.run_parts(__doc__, measure_overload, measure_huge_uploads, measure_soak)
