"""Merging a backup into the stored data."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from nearkin.errors import BadInput
from nearkin.store.backups.index import INDEX_FILENAME, BackupIndex, Counts, FaceEntry, GalleryEntry
from nearkin.store.digit_examples import wait_for_lease_expiry
from nearkin.store.merging import merge_digit_examples, merge_faces
from nearkin.store.people import FEATURE_DTYPE
from nearkin.store.records import FeatureType, NewFace
from nearkin.store.store import Store


def restore_backup(
    store: Store, path: Path, *, validate_gallery: Callable[[str, FeatureType, list[NewFace]], None]
) -> Counts:
    """Add what the store lacks, in one transaction. Stored names and corrected labels are kept.

    `validate_gallery` first receives each gallery's name, feature type and faces without crops, and raises to reject.
    """
    with path.open("rb") as file:
        with _translate_archive_errors(path):
            archive = zipfile.ZipFile(file)
            index = BackupIndex.model_validate_json(archive.read(INDEX_FILENAME))
            face_lists = [[_convert_face(face, b"") for face in gallery.faces] for gallery in index.galleries]
        for gallery, gallery_faces in zip(index.galleries, face_lists, strict=True):
            validate_gallery(gallery.name, gallery.features, gallery_faces)

        def iter_faces(gallery: GalleryEntry) -> Iterator[NewFace]:
            for face in tqdm(
                gallery.faces, desc="Importing", unit="face", disable=None, delay=1, leave=False
            ):
                with _translate_archive_errors(path):
                    crop = archive.read(face.crop)
                yield _convert_face(face, crop)

        with store.database.begin_write() as connection:
            face_count = sum(
                merge_faces(connection, gallery.name, gallery.features, partial(iter_faces, gallery))
                for gallery in index.galleries
            )
            examples = ((example.label, example.tile) for example in index.examples)
            example_count = merge_digit_examples(connection, examples, update_labels=False).new
    wait_for_lease_expiry()
    return Counts(len(index.galleries), face_count, example_count)


def _convert_face(face: FaceEntry, crop: bytes) -> NewFace:
    return NewFace(face.name, crop, np.frombuffer(face.features, FEATURE_DTYPE))


@contextmanager
def _translate_archive_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, ValueError, RuntimeError, OSError) as error:
        raise BadInput(
            "damaged_archive",
            f"{path} is corrupt, or is not an export that this release reads. Nothing was changed. "
            "Export it again, or upgrade nearkin.",
        ) from error
