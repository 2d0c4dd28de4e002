"""Identification accuracy on real photos, with the service's own detectors, galleries and enrollment checks."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from benchmarks.face_trials import (
    CachingRecognizer,
    FacesByName,
    count_outcomes,
    format_rate,
    open_empty_client,
    print_outcome_header,
    print_outcomes,
)
from benchmarks.inputs import run_parts
from nearkin import BadInput, Conflict
from nearkin.core.arrays import Pixels, as_pixels
from nearkin.faces.backend import AlignedFace
from nearkin.faces.galleries.enrollment_checks import (
    FaceTemplate,
    check_not_another_person,
    check_same_person,
)
from nearkin.imaging.discovery import find_labeled_files
from nearkin.store.records import FeatureType

MAX_GALLERY_COUNT = 25  # for each row
MAX_PROBES_PER_PERSON = 10
LFW_FACE_PX = 100


def slice_faces(people: FacesByName, selection: slice) -> FacesByName:
    return {name: faces[selection] for name, faces in people.items()}


def run_gallery_trials(
    recognizer: CachingRecognizer,
    feature_type: FeatureType,
    gallery_size: int,
    enrolled: FacesByName,
    probes: FacesByName,
    strangers: FacesByName,
    max_gallery_count: int = MAX_GALLERY_COUNT,
) -> Counter[str]:
    """Split the people into galleries of `gallery_size`. Those of `strangers` who are not in one are probed too."""
    counts: Counter[str] = Counter()
    names = [name for name in enrolled if any(enrolled[name]) and probes[name]]
    for start in range(0, len(names) - gallery_size + 1, gallery_size)[:max_gallery_count]:
        members = names[start : start + gallery_size]
        gallery = recognizer.build_gallery({name: enrolled[name] for name in members}, feature_type)
        trials: list[tuple[str | None, AlignedFace | None]] = [
            (name, face) for name in members for face in probes[name]
        ]
        trials += [(None, face) for name in strangers if name not in members for face in strangers[name]]
        counts += count_outcomes(
            (name, recognizer.identify_face(face, gallery, k=1, face_count=1).identity)
            for name, face in trials
        )
    return counts


def measure_dataset(
    recognizer: CachingRecognizer,
    feature_type: FeatureType,
    title: str,
    paths_by_name: dict[str, list[Path]],
    gallery_sizes: Iterable[int],
    photo_count: int,
) -> None:
    """Enroll each person's first `photo_count` photos and probe with the next. Everyone else is a stranger."""
    people = recognizer.detect_main_faces(paths_by_name, feature_type)
    enrolled = slice_faces(people, slice(photo_count))
    probes = slice_faces(people, slice(photo_count, photo_count + MAX_PROBES_PER_PERSON))
    strangers = slice_faces(people, slice(-MAX_PROBES_PER_PERSON, None))
    for size in gallery_sizes:
        counts = run_gallery_trials(recognizer, feature_type, size, enrolled, probes, strangers)
        print_outcomes(f"{title}, {size} x {photo_count}", counts)


def measure_photo(data_directory: Path, weights_directory: Path) -> None:
    print_outcome_header("Gallery, people x photos")
    recognizer = CachingRecognizer(weights_directory)
    enrolled, probes, strangers = (
        recognizer.detect_main_faces(find_labeled_files(data_directory / "faces/lfw" / split))
        for split in ("enrol", "probe", "strangers")
    )
    for size, photo_count in ((1, 3), (20, 3), (200, 3), (20, 1), (200, 1)):
        counts = run_gallery_trials(
            recognizer, "photo", size, slice_faces(enrolled, slice(photo_count)), probes, strangers
        )
        print_outcomes(f"LFW, {size} x {photo_count}", counts)
    for title, photo_count in (("Bollywood", 3), ("RMFD", 3), ("London", 1)):
        paths_by_name = find_labeled_files(data_directory / "crowds" / title.lower())
        measure_dataset(recognizer, "photo", title, paths_by_name, (4, 20), photo_count)
    yale: dict[str, list[Path]] = {}
    for path in sorted(
        (data_directory / "faces/yale").iterdir(), key=lambda path: (path.suffix != ".normal", path)
    ):
        yale.setdefault(path.stem, []).append(path)
    measure_dataset(recognizer, "photo", "Yale", yale, (3,), 1)
    measure_dataset(recognizer, "photo", "ORL", find_labeled_files(data_directory / "faces/orl"), (3, 20), 1)
    measure_enrollment_checks(recognizer, enrolled, probes, strangers)


def measure_classic(data_directory: Path, weights_directory: Path) -> None:
    print_outcome_header("Gallery, people x photos")
    with open_empty_client(weights_directory) as client:
        answers = [
            (name if split == "probe" else None, client.identify(path).identity)
            for split in ("probe", "strangers")
            for name, paths in find_labeled_files(data_directory / "faces/demo" / split).items()
            for path in paths
        ]
    print_outcomes("demo", count_outcomes(answers))
    recognizer = CachingRecognizer(weights_directory)
    for title, directory in (("Unseen ORL", "demo/strangers"), ("Yale crops", "yale-80x100")):
        paths_by_name = find_labeled_files(data_directory / "faces" / directory)
        for photo_count in (5, 1):
            measure_dataset(recognizer, "classic", title, paths_by_name, (1, 5), photo_count)


def measure_enrollment_checks(
    recognizer: CachingRecognizer, enrolled: FacesByName, probes: FacesByName, strangers: FacesByName
) -> None:
    """Print the fraction of correct and of mislabeled photos that enrollment rejects."""
    index, names = recognizer.build_gallery(enrolled).index, list(enrolled)
    assert index

    def is_rejected(name: str, face: AlignedFace | None) -> bool:
        if (
            face is None
            or (template := FaceTemplate("", b"", *recognizer.embed_face(face, "photo"))).quality.is_unusable
        ):
            return True
        stored = [
            recognizer.embed_face(stored_face, "photo")[0]
            for stored_face in enrolled.get(name, [])
            if stored_face
        ]
        with suppress(Conflict):
            check_not_another_person(index, name, [template])
            check_same_person(index.config, np.array(stored), [template])
            return False
        return True

    known = [(name, face) for name, faces in probes.items() for face in faces]
    unknown = [face for faces in strangers.values() for face in faces]
    for title, trials in {
        "Good photos of enrolled people": known,
        "Good photos of new people": [("new", face) for face in unknown],
        "An enrolled person under a new name": [("new", face) for _, face in known],
        "An enrolled person under another's name": [
            (names[names.index(name) - 1], face) for name, face in known
        ],
        "A stranger under an enrolled name": [
            (names[row % len(names)], face) for row, face in enumerate(unknown)
        ],
    }.items():
        print(
            f"{title}: {format_rate(sum(is_rejected(*trial) for trial in trials), len(trials))} rejected",
            flush=True,
        )


def blur_photo(photo: Pixels, sigma: float) -> Pixels:
    return as_pixels(cv2.GaussianBlur(photo, (0, 0), sigma))


def shrink_photo(photo: Pixels, face_px: int) -> Pixels:
    scale = face_px / LFW_FACE_PX
    return as_pixels(cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def measure_degraded(data_directory: Path, weights_directory: Path) -> None:
    """Probe 20 people with degraded photos, after offering degraded photos of others for enrollment."""
    degradations: dict[str, Callable[[Pixels], Pixels]] = {
        **{f"Blurred by {sigma} pixels": partial(blur_photo, sigma=sigma) for sigma in (3, 6)},
        **{f"A face of {size} pixels": partial(shrink_photo, face_px=size) for size in (16, 24)},
        "Upside down": lambda photo: photo[::-1, ::-1],
        "Dark": lambda photo: photo // 8,
    }
    enrolled, probes, strangers = (
        find_labeled_files(data_directory / "faces/lfw" / split) for split in ("enrol", "probe", "strangers")
    )
    with open_empty_client(weights_directory) as client:
        trials: list[tuple[str | None, Pixels]] = []
        for name in list(enrolled)[:20]:
            client.enroll_album(name, enrolled[name], pick="main")
            trials += [(name, client.decoder.open(path).decode().pixels) for path in probes[name]]
        stranger_photos = [
            client.decoder.open(paths[0]).decode().pixels for paths in list(strangers.values())[:112]
        ]
        for index, degrade in enumerate([*degradations.values()] * 2):
            with suppress(BadInput, Conflict):
                client.enroll(f"degraded {index}", degrade(stranger_photos.pop()), pick="main")
        trials += [(None, photo) for photo in stranger_photos]
        print_outcome_header("Photos")
        for title, degrade in degradations.items():
            print_outcomes(
                title,
                count_outcomes((name, client.identify(degrade(photo)).identity) for name, photo in trials),
            )
    recognizer = CachingRecognizer(weights_directory)
    for sigma in (3, 6):
        sources = [client.decoder.open(blur_photo(photo, sigma)) for photo in stranger_photos[:20]]
        faces = [recognizer.get_backend("photo").detector.detect_main_face(source)[0] for source in sources]
        matches = [recognizer.verify_faces(*pair, "photo").same for pair in combinations(faces, 2)]
        print(
            f"Pairs of different people, blurred by {sigma}, verified: {format_rate(sum(matches), len(matches))}"
        )


if __name__ == "__main__":
    run_parts(__doc__, measure_photo, measure_classic, measure_degraded)
