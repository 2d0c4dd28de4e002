"""`nearkin cluster`."""

import sys
from itertools import accumulate, groupby
from pathlib import Path

from nearkin.cli.batch import find_input_files
from nearkin.cli.context import open_client
from nearkin.cli.drawings import exclude_drawings, save_drawing
from nearkin.cli.output import print_notice
from nearkin.cli.output_paths import validate_output_path
from nearkin.errors import BadInput
from nearkin.faces.drawing import crop_single_face
from nearkin.faces.networks.photo_detector import MAX_DECODE_PX
from nearkin.imaging.decoder import Decoder
from nearkin.library.face_clusters import ClusteredFace
from nearkin.runtime.parallel import map_parallel


def cluster_faces(paths: list[Path], output_path: Path | None, crop_directory: Path | None) -> int:
    """Return the exit status: 1 if a file was unreadable or there was no face. The rest is written."""
    validate_output_path(output_path)
    if crop_directory and crop_directory.exists() and any(crop_directory.iterdir()):
        # Cluster numbers differ between runs, so adding to earlier crops would mix people.
        raise BadInput("folder_not_empty", f"--crops must be a new or empty directory, got {crop_directory}.")
    files = exclude_drawings(find_input_files(paths), paths, output_path)
    with open_client() as client:
        result = client.cluster_faces(files)
        if output_path:
            result.save(output_path)
        else:
            sys.stdout.buffer.write(result.export("csv"))
        if crop_directory:
            photos = [list(faces) for _, faces in groupby(result.faces, lambda face: face.file_index)]
            first_positions = list(accumulate(map(len, photos), initial=1))

            def save_photo_crops(index: int) -> None:
                path = files[photos[index][0].file_index]
                _save_crops(client.decoder, path, photos[index], first_positions[index], crop_directory)

            list(map_parallel(save_photo_crops, range(len(photos)), client.settings.threads, unit="photo"))
    for name in result.files_without_faces:
        print_notice(f"no face: {name}")
    for error in result.errors:
        print_notice(f"skipped: {error}")
    clusters = [face.cluster for face in result.faces]
    print_notice(
        f"Files: {len(files)}. Faces: {len(clusters)}. Clusters: {len(set(clusters) - {None})}. "
        f"Faces in no cluster: {clusters.count(None)}."
    )
    return int(bool(result.errors) or not result.faces)


def _save_crops(
    decoder: Decoder, path: Path, faces: list[ClusteredFace], first_position: int, crop_directory: Path
) -> None:
    """Write each clustered face of one photo into its cluster's subdirectory, numbered by its row in the output."""
    if not any(face.cluster for face in faces):
        return
    image = decoder.open(path).decode(side=MAX_DECODE_PX)
    for position, face in enumerate(faces, first_position):
        if face.cluster:
            crop = crop_single_face(image, face.box, [other.box for other in faces if other is not face])
            save_drawing(crop_directory / f"person-{face.cluster:03}", position, path, crop)
