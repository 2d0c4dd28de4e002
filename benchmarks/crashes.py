"""Kill the service at random moments during parallel enrollment, and check what it had acknowledged."""

import argparse
import io
import itertools
import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx
import numpy as np
from PIL import Image

from nearkin.imaging.png import encode_png
from tests.support.servers import ROOT, Server, run_nearkin

WRITER_COUNT = 4
PHOTOS_PER_ENROLLMENT = 3  # more than one, so that a partial enrollment is detectable


@dataclass(frozen=True)
class CrashReport:
    acknowledged: int
    lost: int
    half_stored: int


def run_crash_test(kills: int, database_url: str | None = None) -> CrashReport:
    rng, person_indices = random.Random(0), itertools.count()
    acknowledged: dict[str, list[int]] = {}
    with tempfile.TemporaryDirectory() as data_directory:
        for _ in range(kills):
            with (
                run_nearkin(data_dir=data_directory, database_url=database_url) as server,
                ThreadPoolExecutor(WRITER_COUNT) as pool,
            ):
                with server.client() as client:
                    client.put("/galleries/g?features=classic").raise_for_status()
                writers = [
                    pool.submit(_enroll_until_killed, server, person_indices) for _ in range(WRITER_COUNT)
                ]
                time.sleep(rng.uniform(0.3, 1))
                server.process.kill()
                for writer in writers:
                    acknowledged |= writer.result()
        with (
            run_nearkin(data_dir=data_directory, database_url=database_url) as server,
            server.client() as client,
        ):
            stored = dict(_iter_stored_people(client))
    return CrashReport(
        acknowledged=len(acknowledged),
        lost=sum(stored.get(name) != ids for name, ids in acknowledged.items()),
        half_stored=sum(len(ids) != PHOTOS_PER_ENROLLMENT for ids in stored.values()),
    )


def _enroll_until_killed(server: Server, person_indices: Iterator[int]) -> dict[str, list[int]]:
    face = np.asarray(Image.open(ROOT / "samples/face.png").convert("L"))
    acknowledged = {}
    with server.client() as client:
        for index in itertools.islice(person_indices, 5000):
            noise = np.random.default_rng(index).integers(-2, 3, (PHOTOS_PER_ENROLLMENT, *face.shape))
            files = [("file", encode_png(photo)) for photo in (face + noise).clip(0, 255).astype(np.uint8)]
            try:
                response = client.post(
                    "/galleries/g/faces?force=true", files=files, data={"name": f"p{index}"}
                )
            except httpx.TransportError:
                break
            acknowledged[f"p{index}"] = response.raise_for_status().json()["faces"]
    return acknowledged


def _iter_stored_people(client: httpx.Client) -> Iterator[tuple[str, list[int]]]:
    """Yield each stored name with its face ids. Raises if a crop or the gallery's features do not load."""
    photo = (ROOT / "samples/face.png").read_bytes()
    client.post("/predict/face?gallery=g", content=photo).raise_for_status()
    for offset in itertools.count(step=1000):
        if not (people := client.get(f"/galleries/g/people?offset={offset}&limit=1000").json()["people"]):
            return
        for person in people:
            for face in person["faces"]:
                Image.open(io.BytesIO(client.get(f"/galleries/g/faces/{face}/image").content)).load()
            yield person["name"], person["faces"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--database-url", help="an empty PostgreSQL database; default: SQLite")
    print(run_crash_test(**vars(parser.parse_args())))
