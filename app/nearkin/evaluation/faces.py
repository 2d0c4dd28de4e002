"""Accuracy of open-set face identification on labeled images."""

import tempfile
from functools import partial
from pathlib import Path

from nearkin.errors import BadInput, Conflict
from nearkin.evaluation.metrics import REJECT_LABEL, Evaluation, EvaluationRecord, Neighbor
from nearkin.evaluation.runner import LabeledFiles, evaluate_files
from nearkin.faces.galleries.enrollment import MAX_SAME_PHOTO_DISTANCE
from nearkin.imaging.discovery import find_labeled_files
from nearkin.library.client import Nearkin
from nearkin.runtime.parallel import map_parallel
from nearkin.store.records import FeatureType

STRANGER_INTERVAL = 5  # every fifth person is left out of a temporary gallery, to measure false accepts
TEMPORARY_GALLERY = "trial"


def evaluate_faces(
    client: Nearkin, directory: Path, gallery: str | None, feature_type: FeatureType | None
) -> Evaluation:
    """Score against `gallery`, or against the default gallery if it has half of the directory's people.

    Otherwise a temporary gallery is built from a part of the directory. No stored data changes.
    """
    files_by_name = find_labeled_files(directory)
    if gallery is not None or feature_type is None:
        gallery_name = client.gallery_service.open_gallery(gallery).name
        enrolled_names = {person.name for person in client.people(gallery=gallery_name)}
        labeled_names = set(files_by_name) - {REJECT_LABEL}
        if gallery is not None or 2 * len(enrolled_names & labeled_names) >= len(labeled_names):
            method = f"Against the gallery {gallery_name}. People who are not in it count as strangers."
            return _identify_probes(Evaluation("faces", method), client, gallery_name, files_by_name)
    with tempfile.TemporaryDirectory() as data_directory:
        settings = client.settings.model_copy(update={"data_dir": Path(data_directory), "database_url": None})
        with Nearkin(settings) as temporary_client:
            return _evaluate_on_split(temporary_client, files_by_name, feature_type or "photo")


def _evaluate_on_split(
    client: Nearkin, files_by_name: dict[str, list[Path]], feature_type: FeatureType
) -> Evaluation:
    names = [name for name, paths in files_by_name.items() if name != REJECT_LABEL and len(paths) > 1]
    del names[STRANGER_INTERVAL - 1 :: STRANGER_INTERVAL]
    if not names:
        raise BadInput(
            "too_few_images",
            "No person has two photos, one to enroll and one to test. Add some, or use --gallery.",
        )
    evaluation = Evaluation(
        "faces",
        f"Against a temporary {feature_type} gallery with the first half of the photos of {len(names)} people. "
        f"Every {STRANGER_INTERVAL}th person, and anyone with one photo, is left out as a stranger.",
    )
    client.create_gallery(TEMPORARY_GALLERY, features=feature_type)
    enrolled_counts = {name: len(files_by_name[name]) // 2 for name in names}

    def enroll_photo(photo: tuple[str, Path]) -> None:
        try:
            client.enroll(*photo, gallery=TEMPORARY_GALLERY, pick="main")
        except (BadInput, Conflict) as error:
            evaluation.skipped.append((str(photo[1]), error.detail))

    photos = [(name, path) for name, count in enrolled_counts.items() for path in files_by_name[name][:count]]
    list(
        map_parallel(enroll_photo, photos, 1, unit="photo")
    )  # one thread, since the checks depend on the order
    probes = {name: paths[enrolled_counts.get(name, 0) :] for name, paths in files_by_name.items()}
    return _identify_probes(evaluation, client, TEMPORARY_GALLERY, probes)


def _identify_probes(
    evaluation: Evaluation, client: Nearkin, gallery: str, files_by_name: dict[str, list[Path]]
) -> Evaluation:
    def predict_file(ground_truth: str | None, path: Path) -> EvaluationRecord:
        reading = client.identify(path, gallery=gallery)
        neighbors = [
            Neighbor(neighbor.id, neighbor.identity, neighbor.distance) for neighbor in reading.neighbors
        ]
        if (
            neighbors
            and neighbors[0].distance < MAX_SAME_PHOTO_DISTANCE
            and neighbors[0].label == ground_truth
            and client.enrollment_service.is_enrolled_photo(gallery, path)
        ):
            raise BadInput("enrolled", "This image is enrolled in the gallery, so it would bias the result.")
        return EvaluationRecord(
            path, ground_truth, reading.identity, reading.guess, reading.reason, reading.confidence, neighbors
        )

    enrolled_names = {person.name for person in client.people(gallery=gallery)}
    labeled_files: LabeledFiles = [
        (name if name in enrolled_names else None, path)
        for name, paths in files_by_name.items()
        for path in paths
    ]
    load_crop = partial(client.face_image, gallery=gallery)
    return evaluate_files(evaluation, labeled_files, predict_file, load_crop, client.settings.threads)
