"""What each database costs: erasing one person of 10,000, erasing under load, an audit, and a small digit."""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

import nearkin
from benchmarks.comparison import LOAD_CORE, SERVER_CORE
from benchmarks.gallery_scale import sample_embeddings, sample_unit_vectors
from benchmarks.load import encode_multipart, pin_to_cores, run_wrk
from nearkin.store.records import NewFace
from tests.support import servers
from tests.support.servers import ROOT, Server

ROUND_COUNT = 5
PERSON_COUNT, CROP_BYTES = 10_000, 22_000
DIGIT, FACE = ((ROOT / f"samples/{name}.png").read_bytes() for name in ("digit", "face"))


def fill_database(data_directory: str, url: str | None) -> None:
    """Store synthetic embeddings, with random bytes of a typical size as crops."""
    rng = np.random.default_rng(0)
    with nearkin.open(data_directory, database_url=url) as library:
        for start in range(0, PERSON_COUNT, 500):
            features = sample_embeddings(
                0.1**0.5 * np.ones(128, np.float32) / 128**0.5 + 0.55**0.5 * sample_unit_vectors(500)
            )
            faces = [
                NewFace(f"p{start + index}", rng.bytes(CROP_BYTES), embedding)
                for index, embedding in enumerate(features)
            ]
            library.store.galleries.add_faces("large", "photo", faces)


def count_written_bytes(server: Server, url: str | None) -> int:
    """Return the bytes written by the service, or by PostgreSQL, which must run on this machine."""
    if url is None:
        return int(psutil.Process(server.process.pid).io_counters().write_bytes)
    return sum(
        process.io_counters().write_bytes for process in psutil.process_iter() if process.name() == "postgres"
    )


def measure_single_erasure(server: Server, url: str | None) -> None:
    times, sizes = [], []
    with server.client() as client:
        for index in range(21):
            before = count_written_bytes(server, url)
            times.append(
                client.delete(f"/galleries/large/people/p{index}").raise_for_status().elapsed.total_seconds()
            )
            sizes.append(count_written_bytes(server, url) - before)
        audit = client.get("/galleries/large/audit").raise_for_status().elapsed
    print(
        f"One of {PERSON_COUNT:,}: median {1000 * statistics.median(times):.0f} ms, "
        f"{statistics.median(sizes) / 1e6:.1f} MB written. Audit: {audit.total_seconds():.1f} s"
    )


def measure_erasure_under_load(server: Server, data_directory: str, url: str | None) -> None:
    """Run 200 erasures from three clients, concurrently with enrollments, an export, and predictions."""

    def erase_people(indices: range) -> Counter[int]:
        with server.client() as client:
            return Counter(
                client.delete(f"/galleries/large/people/p{index}").status_code for index in indices
            )

    def export_backup() -> None:
        with nearkin.open(data_directory, database_url=url) as library:
            library.export(Path(data_directory, "backup.zip"))

    def enroll_people() -> None:
        with server.client() as client:
            for index in range(200):
                path, name = "/galleries/small/faces?create=classic&force=true", {"name": f"n{index}"}
                client.post(path, files={"file": FACE}, data=name).raise_for_status()

    with ThreadPoolExecutor(5) as pool, server.client() as client:
        background_jobs, latencies = [pool.submit(export_backup), pool.submit(enroll_people)], []
        erasures = [pool.submit(erase_people, range(100 + offset, 300, 3)) for offset in range(3)]
        while not all(future.done() for future in erasures):
            latencies.append(
                client.post("/predict/digit", content=DIGIT).raise_for_status().elapsed.total_seconds()
            )
            time.sleep(0.01)
        _ = [future.result() for future in background_jobs]
    statuses = sum((future.result() for future in erasures), Counter[int]())
    print(
        f"Under load: {dict(statuses)}; the slowest of {len(latencies)} predictions took {1000 * max(latencies):.0f} ms"
    )


def measure_digit_rate(url: str) -> None:
    pinned = pin_to_cores(SERVER_CORE)
    with (
        servers.run_nearkin(prefix=pinned) as sqlite,
        servers.run_nearkin(prefix=pinned, database_url=url) as postgres,
    ):
        rates = []
        for server in (sqlite, postgres) * ROUND_COUNT:
            with server.client() as client:
                client.post("/digits/examples", files={"file": DIGIT}, data={"label": "7"}).raise_for_status()
            bodies, load_prefix = [encode_multipart([DIGIT])], pin_to_cores(LOAD_CORE)
            rates.append(
                run_wrk(
                    f"{server.url}/predict/digit", bodies, connections=16, seconds=3, prefix=load_prefix
                ).rate
            )
    ratio = statistics.median(rates[1::2]) / statistics.median(rates[::2])
    print(f"Small digits on PostgreSQL: {ratio:.2f} of SQLite's rate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--database-url", help="an empty PostgreSQL database on this machine; default: SQLite"
    )
    url = parser.parse_args().database_url
    with tempfile.TemporaryDirectory() as data_directory:
        fill_database(data_directory, url)
        with servers.run_nearkin(data_dir=data_directory, database_url=url) as server:
            measure_single_erasure(server, url)
            measure_erasure_under_load(server, data_directory, url)
    if url:
        measure_digit_rate(url)


if __name__ == "__main__":
    main()
