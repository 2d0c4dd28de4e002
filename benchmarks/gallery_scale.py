"""Time a large gallery on one core: loading, searching, one more enrollment, and memory.

    python -m benchmarks.gallery_scale [--people 10000] [--faces 10]

The features are synthetic, with the cosines of SFace's: about 0.1 between people and 0.65 within one. They go
through a real SQLite store. The times leave out decoding and the networks, which do not depend on the gallery.
"""

import argparse
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from nearkin.core.arrays import Floats
from nearkin.faces.backend import l2_normalize
from nearkin.faces.galleries.cache import GalleryCache
from nearkin.faces.galleries.config import build_photo_config
from nearkin.faces.galleries.index import GalleryIndex
from nearkin.store import Store
from nearkin.store.records import NewFace

GALLERY_NAME = "large"
QUERY_COUNT, ENROLLMENT_COUNT = 300, 20
RNG = np.random.default_rng(0)


def sample_unit_vectors(*shape: int) -> Floats:
    return l2_normalize(RNG.standard_normal((*shape, 128), np.float32))


def sample_embeddings(identities: Floats) -> Floats:
    """Sample one embedding (n, 128) for each of `identities` (n, 128)."""
    return l2_normalize(identities + 0.35**0.5 * sample_unit_vectors(len(identities)))


def measure_milliseconds(function: Callable[[int], object], repeat_count: int) -> Floats:
    times = []
    for iteration in range(repeat_count):
        start = time.perf_counter()
        function(iteration)
        times.append(1000 * (time.perf_counter() - start))
    return np.array(times)


def measure_gallery(store: Store, people: int, faces: int) -> None:
    identities = 0.1**0.5 * sample_unit_vectors() + 0.55**0.5 * sample_unit_vectors(people + ENROLLMENT_COUNT)
    for iteration in range(faces):
        new_faces = [
            NewFace(str(person), bytes([iteration]), face)
            for person, face in enumerate(sample_embeddings(identities[:people]))
        ]
        store.galleries.add_faces(GALLERY_NAME, "photo", new_faces)

    def get_index(cache: GalleryCache) -> GalleryIndex:
        state = store.galleries.get_state(GALLERY_NAME)
        assert state
        gallery = cache.get_index(state)
        assert gallery
        return gallery

    def enroll_and_search(iteration: int) -> None:
        """Store a new_faces person, and search for them as the next request would."""
        name, (face, probe) = str(people + iteration), sample_embeddings(identities[[people + iteration] * 2])
        store.galleries.add_faces(GALLERY_NAME, "photo", [NewFace(name, b"", face)])
        assert get_index(cache).search(probe, 5)[0][0].identity == name

    cache, traced_cache = (GalleryCache(store, {"photo": build_photo_config(0.001)}) for _ in range(2))
    load = measure_milliseconds(lambda _: get_index(cache), 1)[0]
    query_identities = RNG.integers(people, size=QUERY_COUNT)
    queries, gallery = sample_embeddings(identities[query_identities]), get_index(cache)
    guesses = [gallery.search(query, 5)[0][0].identity for query in queries]
    accuracy = np.mean(np.array(guesses) == query_identities.astype(str))
    search = measure_milliseconds(
        lambda iteration: get_index(cache).search(queries[iteration], 5), QUERY_COUNT
    )
    enrollment = measure_milliseconds(enroll_and_search, ENROLLMENT_COUNT)
    tracemalloc.start()
    get_index(traced_cache)
    resident_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    cache.close()
    traced_cache.close()
    print(
        f"| {people:,} | {people * faces:,} | {load:.0f} | {np.median(search):.2f} "
        f"| {np.quantile(search, 0.99):.2f} | {np.median(enrollment):.0f} | {enrollment.max():.0f} "
        f"| {resident_bytes / 1e6:.1f} | {accuracy:.1%} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--faces", type=int, default=10, help="for each person")
    arguments = parser.parse_args()
    print(
        "| People | Faces | First load, ms | Search p50, ms | p99 | Enroll p50, ms | Max | Memory, MB | Correct |"
    )
    print("|---" * 9 + "|")
    for people in (arguments.people // 4, arguments.people // 2, arguments.people):
        with tempfile.TemporaryDirectory() as directory, threadpool_limits(1):
            store = Store(Path(directory))
            measure_gallery(store, people, arguments.faces)
            store.close()


if __name__ == "__main__":
    main()
