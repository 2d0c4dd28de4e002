"""`nearkin face`."""

from collections.abc import Iterator
from pathlib import Path

from nearkin.cli.batch import Entry, convert_to_entry, predict_files, print_entries
from nearkin.cli.context import open_client
from nearkin.cli.output import print_json, print_notice, print_table
from nearkin.errors import catch_bad_input
from nearkin.faces.parameters import validate_k


def identify_faces(paths: list[Path], k: int, as_json: bool, gallery: str | None, sequence: bool) -> int:
    """Print each file's main face with the list of all `faces` as JSON, or a table with one row per face."""
    validate_k(k)  # an invalid option is one error, not one per file
    if sequence:
        return _identify_sequence(paths, as_json, gallery)
    with open_client() as client:

        def identify_file(path: Path) -> Entry:
            faces = client.identify_all(path, gallery=gallery, k=k).faces
            main_face = faces[0] if len(faces) == 1 else client.identify(path, gallery=gallery, k=k)
            return convert_to_entry(main_face) | {"faces": faces}

        entries = predict_files(
            paths,
            lambda files: [catch_bad_input(identify_file, path) for path in files],
            client.settings.threads,
        )
    return print_entries(entries, list(_iter_face_rows(entries)), ["face", "identity"], as_json)


def _identify_sequence(paths: list[Path], as_json: bool, gallery: str | None) -> int:
    with open_client() as client:
        reading = client.identify_sequence(paths, gallery=gallery)
    if as_json:
        print_json(reading)
    elif reading.people:
        columns = ["identity", "guess", "confidence", "reason", "frame_count", "best_frame"]
        print_table(columns, [[getattr(person, column) for column in columns] for person in reading.people])
    else:
        print_notice(f"No face was found in {reading.frame_count} frames.")
    return 0


def _iter_face_rows(entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        faces = enumerate(entry.get("faces", []), 1)
        yield from [entry | convert_to_entry(face) | {"face": position} for position, face in faces] or [
            entry
        ]
