"""The attendance list: who of a gallery appears in a set of photos."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nearkin.documents.document import OutputFormat, get_output_format
from nearkin.errors import BadInput, catch_bad_input
from nearkin.faces.results import FaceReading, FacesReading, Reason
from nearkin.imaging.decoder import ImageInput
from nearkin.imaging.discovery import escape_filename
from nearkin.imaging.types import Box
from nearkin.library.face_reports import export_report, get_input_name
from nearkin.runtime.atomic_file import write_atomically
from nearkin.runtime.scheduler import iter_with_checkpoints

COLUMNS = ("name", "status", "reason", "guess", "confidence", "file", "face")


@dataclass(frozen=True, slots=True)
class AttendancePhoto:
    """Every face of one file, from left to right. `error` says why the file could not be read."""

    file: str
    faces: list[FaceReading]
    error: str | None = None


@dataclass(frozen=True, slots=True)
class AttendanceRow:
    """An enrolled person, or an unidentified face with its `reason`, and its `guess` if that is `ambiguous`.

    The face is the one at the 1-based position `face` from the left, in the photo at the 0-based `file_index`.
    """

    name: str | None
    status: Literal["present", "absent", "unidentified"]
    reason: Reason | None = None
    guess: str | None = None
    confidence: float | None = None
    file: str | None = None
    file_index: int | None = None
    face: int | None = None
    box: Box | None = None


@dataclass(frozen=True, slots=True)
class Attendance:
    """One row for each enrolled person, with their best face, and then one for each unidentified face."""

    gallery: str
    rows: list[AttendanceRow]
    photos: list[AttendancePhoto]

    def describe_warnings(self) -> list[str]:
        """Describe each photo that contributed nobody, since the people in it are listed as absent."""
        return [photo.error or f"{photo.file} shows no face." for photo in self.photos if not photo.faces]

    def export(self, output_format: OutputFormat) -> bytes:
        rows = [[getattr(row, column) for column in COLUMNS] for row in self.rows]
        return export_report(self, output_format, "Attendance", COLUMNS, rows, self.describe_warnings())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv, .xlsx or .json file."""
        write_atomically(path, self.export(get_output_format(Path(path))))


def identify_photos(
    identify_all: Callable[[ImageInput], FacesReading], images: Iterable[ImageInput]
) -> list[AttendancePhoto]:
    """Identify the faces of each image. Raises the first error only if no image is readable."""
    photos, errors = [], []
    for index, image in enumerate(iter_with_checkpoints(images)):
        name, result = get_input_name(image, index), catch_bad_input(identify_all, image)
        if isinstance(result, BadInput):
            errors.append(result)
            photos.append(AttendancePhoto(name, [], escape_filename(result.detail)))
        else:
            photos.append(AttendancePhoto(name, result.faces))
    if len(errors) == len(photos):
        raise errors[0]
    return photos


def build_attendance(gallery: str, names: Sequence[str], photos: list[AttendancePhoto]) -> Attendance:
    """Build the list of the enrolled `names` from the identified `photos`."""
    rows_by_name = {name: AttendanceRow(name, "absent") for name in names}
    unidentified_rows = []
    for file_index, photo in enumerate(photos):
        for position, face in enumerate(photo.faces, 1):
            location = face.confidence, photo.file, file_index, position, face.box
            if face.identity is None:
                guess = face.guess if face.reason == "ambiguous" else None
                unidentified_rows.append(AttendanceRow(None, "unidentified", face.reason, guess, *location))
            elif (row := rows_by_name.get(face.identity)) is None or face.confidence > (row.confidence or 0):
                rows_by_name[face.identity] = AttendanceRow(face.identity, "present", None, None, *location)
    return Attendance(gallery, [*rows_by_name.values(), *unidentified_rows], photos)
