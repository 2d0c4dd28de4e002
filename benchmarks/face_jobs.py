"""Identification over the frames of an event, and clustering."""

import resource
import time
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import batched
from pathlib import Path

import cv2
import numpy as np

from benchmarks.face_trials import CachingRecognizer, count_outcomes, print_outcome_header, print_outcomes
from benchmarks.gallery_scale import sample_embeddings, sample_unit_vectors
from benchmarks.inputs import run_parts
from nearkin.core.arrays import Pixels
from nearkin.faces.clustering import cluster_embeddings
from nearkin.faces.sequences import identify_sequence
from nearkin.imaging.decoder import Decoder, EncodedFile
from nearkin.imaging.discovery import find_labeled_files
from nearkin.imaging.types import ImageSource

FRAME_COUNT, ENROLLED_PHOTO_COUNT, GALLERY_SIZE = 5, 3, 10
type Event = tuple[str, list[ImageSource]]


def simulate_frames(path: Path, rng: np.random.Generator) -> list[ImageSource]:
    """Return correlated frames of one photo: a dim, noisy face of about 22 pixels that moves and blurs."""
    photo, frames = np.asarray(cv2.imread(str(path)), np.float32), []
    for index in range(FRAME_COUNT):
        matrix = cv2.getRotationMatrix2D((photo.shape[1] / 2, photo.shape[0] / 2), rng.normal(0, 5), 1)
        matrix[:, 2] = matrix[:, 2] + rng.normal(0, 6, 2)
        frame = cv2.warpAffine(photo, matrix, photo.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        frame = cv2.GaussianBlur(frame, (0, 0), rng.uniform(0.5, 3))
        frame = cv2.resize(frame, None, fx=0.22, fy=0.22, interpolation=cv2.INTER_AREA)
        noisy: Pixels = (0.6 * frame + rng.normal(0, 6, frame.shape)).clip(0, 255).astype(np.uint8)
        encoded = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
        frames.append(Decoder().open(EncodedFile(f"{path}, frame {index}", encoded)))
    return frames


def compare_with_single_frames(
    recognizer: CachingRecognizer, title: str, enrolled_paths: dict[str, list[Path]], events: list[Event]
) -> None:
    """Try every event against each gallery of ten people. An event of anyone else is a stranger's."""
    answers: dict[str, list[tuple[str | None, str | None]]] = {
        "pooled": [],
        "best frame": [],
        "any frame": [],
    }
    for members in batched(recognizer.detect_main_faces(enrolled_paths).items(), GALLERY_SIZE, strict=False):
        gallery = recognizer.build_gallery(dict(members))
        for name, frames in events:
            people = identify_sequence(recognizer, gallery, enumerate(frames)).people
            readings = [recognizer.identify_all_faces(frame, gallery, 1).faces for frame in frames]
            best_frame = max(people, key=lambda person: person.frame_count).best_frame if people else 0
            for method, identities in (
                ("pooled", {person.identity for person in people}),
                ("best frame", {face.identity for face in readings[best_frame]}),
                ("any frame", {face.identity for faces in readings for face in faces}),
            ):
                actual = name if name in identities else next(filter(None, identities), None)
                answers[method].append((name if name in dict(members) else None, actual))
    for method, method_answers in answers.items():
        print_outcomes(f"{title}, {method}", count_outcomes(method_answers))


def measure_sequences(data_directory: Path, weights_directory: Path) -> None:
    print_outcome_header("Five-frame events")
    recognizer, decoder = CachingRecognizer(weights_directory), Decoder()
    for title in ("RMFD", "Bollywood"):
        people = find_labeled_files(data_directory / "crowds" / title.lower())
        enrolled_paths = {
            name: paths[FRAME_COUNT:][:ENROLLED_PHOTO_COUNT]
            for name, paths in people.items()
            if len(paths) > FRAME_COUNT + 1
        }
        events = [
            (name, [decoder.open(path) for path in paths[:FRAME_COUNT]])
            for name, paths in people.items()
            if len(paths) >= FRAME_COUNT
        ]
        compare_with_single_frames(recognizer, f"{title}, five photos", enrolled_paths, events)
    enrolled, probes = (
        find_labeled_files(data_directory / "faces/lfw" / split) for split in ("enrol", "probe")
    )
    names, rng = list(enrolled)[:60], np.random.default_rng(0)
    events = [(name, simulate_frames(probes[name][0], rng)) for name in names]
    compare_with_single_frames(
        recognizer, "LFW, one degraded photo", {name: enrolled[name] for name in names}, events
    )


def count_pairs(labels: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def print_pair_scores(title: str, names: list[str], clusters: list[int | None]) -> None:
    clustered = [(name, cluster) for name, cluster in zip(names, clusters, strict=True) if cluster]
    correct_count, predicted_count = count_pairs(clustered), count_pairs(cluster for _, cluster in clustered)
    precision, recall = correct_count / predicted_count, correct_count / count_pairs(names)
    print(f"| {title} | {len(names):,} | {len(set(names)):,} | {precision:.3f} | {recall:.3f} |", flush=True)


def measure_clustering(data_directory: Path, weights_directory: Path) -> None:
    """Cluster the main face of each photo. An undetected face lowers recall."""
    print("\n| Photos | Count | People | Pair precision | Pair recall |\n|---|---|---|---|---|")
    recognizer = CachingRecognizer(weights_directory)
    for directory in ("faces/lfw", "crowds/bollywood", "crowds/rmfd", "crowds/london"):
        paths = sorted(path for path in (data_directory / directory).rglob("*") if path.is_file())
        faces = [
            face for (face,) in recognizer.detect_main_faces({str(path): [path] for path in paths}).values()
        ]
        templates = [recognizer.embed_face(face, "photo") if face else None for face in faces]
        usable = {
            row: template[0]
            for row, template in enumerate(templates)
            if template and not template[1].is_unusable
        }
        clusters = dict(zip(usable, cluster_embeddings(list(usable.values())), strict=True))
        print_pair_scores(
            directory, [path.parent.name for path in paths], [clusters.get(row) for row in range(len(paths))]
        )


def measure_clustering_scale(data_directory: Path, weights_directory: Path) -> None:
    """Cluster 10,000 synthetic embeddings. The peak is that of the whole process, with the networks loaded."""
    recognizer = CachingRecognizer(weights_directory)
    recognizer.warm_up()
    for person_count in (1, 100, 1000, 5000, 10_000):
        identities = 0.1**0.5 * sample_unit_vectors() + 0.55**0.5 * sample_unit_vectors(person_count)
        people = np.arange(10_000) % person_count
        embeddings, start = sample_embeddings(identities[people]), time.process_time()
        cluster_count = len(set(cluster_embeddings(embeddings)) - {None})
        elapsed, peak_mb = (
            time.process_time() - start,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000,
        )
        print(
            f"{person_count:,} people: {cluster_count:,} clusters, {elapsed:.1f} s, peak {peak_mb:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    run_parts(__doc__, measure_clustering_scale, measure_sequences, measure_clustering)
