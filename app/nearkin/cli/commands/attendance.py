"""`nearkin attendance`."""

import sys
from collections import Counter
from pathlib import Path

from nearkin.cli.batch import find_input_files
from nearkin.cli.context import open_client
from nearkin.cli.drawings import exclude_drawings, save_drawing
from nearkin.cli.output import print_notice
from nearkin.cli.output_paths import validate_output_path
from nearkin.faces.drawing import draw_faces
from nearkin.imaging.preview import MAX_PREVIEW_SIDE_PX


def take_attendance(
    paths: list[Path], gallery: str, output_path: Path | None, drawing_directory: Path | None
) -> int:
    """Return the exit status: 1 if a photo was unreadable. The list is written from the others."""
    validate_output_path(output_path)
    files = exclude_drawings(find_input_files(paths), paths, output_path)
    with open_client() as client:
        attendance = client.take_attendance(files, gallery=gallery)
        if output_path:
            attendance.save(output_path)
        else:
            sys.stdout.buffer.write(attendance.export("csv"))
        for position, (path, photo) in enumerate(zip(files, attendance.photos, strict=True), 1):
            if drawing_directory and photo.error is None:
                image = client.decoder.open(path).decode(side=MAX_PREVIEW_SIDE_PX)
                save_drawing(drawing_directory, position, path, draw_faces(image, photo.faces))
    for warning in attendance.describe_warnings():
        print_notice(f"warning: {warning}")
    counts = Counter(row.status for row in attendance.rows)
    print_notice(
        f"Present: {counts['present']}. Absent: {counts['absent']}. Unidentified faces: {counts['unidentified']}."
    )
    return int(any(photo.error for photo in attendance.photos))
