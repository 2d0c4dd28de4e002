"""Grouping the faces of a set of photos by person."""

import os
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from nearkin.core.arrays import Floats
from nearkin.documents.document import OutputFormat, get_output_format
from nearkin.errors import BadInput, catch_bad_input
from nearkin.faces.clustering import cluster_embeddings
from nearkin.faces.recognizer import FaceRecognizer
from nearkin.imaging.decoder import Decoder, ImageInput
from nearkin.imaging.discovery import escape_filename
from nearkin.imaging.types import Box
from nearkin.library.face_reports import export_report, get_input_name
from nearkin.runtime.atomic_file import write_atomically
from nearkin.runtime.parallel import map_parallel

COLUMNS = ("file", "cluster", "x", "y", "width", "height")


@dataclass(frozen=True, slots=True)
class ClusteredFace:
    """A face in the photo at the 0-based `file_index`.

    Clusters are numbered from 1, largest first. `cluster` is None if the face matches no other, or is unclear.
    """

    file: str
    file_index: int
    cluster: int | None
    box: Box


@dataclass(frozen=True, slots=True)
class FaceClusters:
    """Every face, by photo and from left to right; the files without one; and the errors of unreadable files."""

    faces: list[ClusteredFace]
    files_without_faces: list[str]
    errors: list[str]

    def export(self, output_format: OutputFormat) -> bytes:
        rows = [(face.file, face.cluster, *astuple(face.box)) for face in self.faces]
        return export_report(self, output_format, "Faces", COLUMNS, rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv, .xlsx or .json file."""
        write_atomically(path, self.export(get_output_format(Path(path))))


def cluster_photos(
    recognizer: FaceRecognizer, decoder: Decoder, images: Sequence[ImageInput], thread_count: int
) -> FaceClusters:
    def embed_photo(image: ImageInput) -> list[tuple[Box, Floats | None]] | BadInput:
        """Keep only what clustering needs, since a crop takes 70 times the memory of an embedding."""
        faces = catch_bad_input(lambda: recognizer.embed_all_faces(decoder.open(image)))
        if isinstance(faces, BadInput):
            return faces
        return [(face.box, None if face.reason else face.embedding) for face in faces]

    results = list(map_parallel(embed_photo, images, thread_count, unit="photo"))
    photos = {index: faces for index, faces in enumerate(results) if not isinstance(faces, BadInput)}
    embeddings = [embedding for faces in photos.values() for _, embedding in faces if embedding is not None]
    clusters = iter(cluster_embeddings(embeddings))
    return FaceClusters(
        faces=[
            ClusteredFace(
                get_input_name(images[index], index),
                index,
                None if embedding is None else next(clusters),
                box,
            )
            for index, faces in photos.items()
            for box, embedding in faces
        ],
        files_without_faces=[
            get_input_name(images[index], index) for index, faces in photos.items() if not faces
        ],
        errors=[escape_filename(result.detail) for result in results if isinstance(result, BadInput)],
    )
