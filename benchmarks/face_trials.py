"""Shared by the face benchmarks: a recognizer that caches its networks' results, galleries and outcome counts."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

import nearkin
from nearkin import Nearkin
from nearkin.core.arrays import Floats, Pixels
from nearkin.faces.backend import AlignedFace, FaceBackend, FaceDetector
from nearkin.faces.galleries.index import Gallery, GalleryIndex
from nearkin.faces.networks.augmentation import average_views
from nearkin.faces.recognizer import FaceRecognizer
from nearkin.imaging.decoder import Decoder
from nearkin.imaging.types import ImageSource
from nearkin.runtime.process import configure_process
from nearkin.settings import Settings
from nearkin.store.records import FaceRows, FeatureType

type FacesByName = dict[str, list[AlignedFace | None]]


@dataclass
class CachingDetector:
    """Detects all faces once for each source name."""

    detector: FaceDetector
    no_face_hint: str = ""
    faces_by_name: dict[str, list[AlignedFace]] = field(default_factory=dict)

    def detect_main_face(self, source: ImageSource) -> tuple[AlignedFace | None, int]:
        return self.detector.detect_main_face(source)

    def detect_all_faces(self, source: ImageSource) -> list[AlignedFace]:
        if source.name not in self.faces_by_name:
            self.faces_by_name[source.name] = self.detector.detect_all_faces(source)
        return self.faces_by_name[source.name]


class CachingRecognizer(FaceRecognizer):
    """Embeds each crop of a photo once, however many galleries it is tried in."""

    def __init__(self, weights_directory: Path) -> None:
        configure_process(1)
        super().__init__(Settings(weights_dir=weights_directory))
        backend, embeddings = self.networks.get_model(), dict[int, Floats]()

        def extract_embedding(crop: Pixels) -> Floats:
            if (key := hash(crop.tobytes())) not in embeddings:
                embeddings[key] = backend.extract_embedding(crop)
            return embeddings[key]

        self._photo_backend = replace(
            backend,
            detector=CachingDetector(backend.detector),
            extract_embedding=extract_embedding,
            augment_embedding=partial(average_views, extract_embedding),
        )

    def get_backend(self, feature_type: FeatureType) -> FaceBackend:
        return self._photo_backend if feature_type == "photo" else super().get_backend(feature_type)

    def detect_main_faces(
        self, paths_by_name: dict[str, list[Path]], feature_type: FeatureType = "photo"
    ) -> FacesByName:
        """Return each person's main faces, with None where none was detected."""
        detector, decoder = self.get_backend(feature_type).detector, Decoder()
        return {
            name: [detector.detect_main_face(decoder.open(path))[0] for path in paths]
            for name, paths in paths_by_name.items()
        }

    def build_gallery(self, people: FacesByName, feature_type: FeatureType = "photo") -> Gallery:
        """Build a gallery in memory from the usable faces."""
        templates = [
            (name, *self.embed_face(face, feature_type))
            for name, faces in people.items()
            for face in faces
            if face
        ]
        usable = [(name, embedding) for name, embedding, quality in templates if not quality.is_unusable]
        names, embeddings = zip(*usable, strict=True)
        rows = FaceRows(list(range(len(names))), list(names), np.array(embeddings))
        return Gallery("trial", feature_type, GalleryIndex.fit(self.configs[feature_type], rows))


@contextmanager
def open_empty_client(weights_directory: Path) -> Iterator[Nearkin]:
    configure_process(1)
    with (
        tempfile.TemporaryDirectory() as directory,
        nearkin.open(directory, weights_dir=weights_directory) as client,
    ):
        yield client


def count_outcomes(answers: Iterable[tuple[str | None, str | None]]) -> Counter[str]:
    """Count pairs of the true name (None for a stranger) and the returned name."""
    counts: Counter[str] = Counter()
    for expected, actual in answers:
        if expected is None:
            counts.update(strangers=1, strangers_named=actual is not None)
        else:
            counts.update(probes=1, correct=actual == expected, wrong=actual not in (expected, None))
    return counts


def format_rate(count: int, total: int) -> str:
    return f"{100 * count / total:.2f}% of {total:,}" if total else "-"


def print_outcome_header(title: str) -> None:
    print(f"\n| {title} | Named correctly | Named wrongly | Strangers named |\n|---|---|---|---|")


def print_outcomes(title: str, counts: Counter[str]) -> None:
    ratios = ("correct", "probes"), ("wrong", "probes"), ("strangers_named", "strangers")
    cells = [title, *(format_rate(counts[count], counts[total]) for count, total in ratios)]
    print("|", " | ".join(cells), "|", flush=True)
