"""Detection of rolled, small and sideways faces in scenes composed from LFW, and of the faces in group photos."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

from benchmarks.face_trials import open_empty_client
from benchmarks.inputs import run_parts
from nearkin import Nearkin
from nearkin.imaging.discovery import find_labeled_files

PERSON_COUNT = 20
LFW_FACE_PX = 100
BACKGROUND = (120, 130, 125)


@contextmanager
def open_enrolled_client(
    data_directory: Path, weights_directory: Path
) -> Iterator[tuple[Nearkin, dict[str, Image.Image]]]:
    """Yield a client with 20 people enrolled, and one other photo of each."""
    enrolled, probes = (
        find_labeled_files(data_directory / "faces/lfw" / split) for split in ("enrol", "probe")
    )
    names = list(enrolled)[:: len(enrolled) // PERSON_COUNT]
    with open_empty_client(weights_directory) as client:
        for name in names:
            client.enroll_album(name, enrolled[name], pick="main")
        yield client, {name: Image.open(probes[name][0]).convert("RGB") for name in names}


def resize_face(photo: Image.Image, face_px: int) -> Image.Image:
    return photo.resize([side * face_px // LFW_FACE_PX for side in photo.size], Image.Resampling.LANCZOS)


def encode_jpeg(scene: Image.Image) -> bytes:
    scene.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def find_names(client: Nearkin, scene: Image.Image) -> set[str | None]:
    return {face.identity for face in client.identify_all(encode_jpeg(scene)).faces}


def measure_rolls(data_directory: Path, weights_directory: Path) -> None:
    print("\n| Roll | Named as the main face | Named among all faces |\n|---|---|---|")
    with open_enrolled_client(data_directory, weights_directory) as (client, photos):
        for degrees in (0, 20, 35, -50, 70, -90, 115, -135, 160, 180):
            scenes = {
                name: photo.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=BACKGROUND)
                for name, photo in photos.items()
            }
            main_count = sum(client.identify(scene).identity == name for name, scene in scenes.items())
            all_count = sum(name in find_names(client, scene) for name, scene in scenes.items())
            print(f"| {degrees}° | {main_count} of {len(scenes)} | {all_count} |", flush=True)
        for size, face_px in (((640, 360), 100), ((1920, 1080), 60), ((4000, 3000), 150)):
            found_count = 0
            for index, (upright_name, sideways_name) in enumerate(batched(photos, 2, strict=True)):
                scene = Image.new("RGB", size, BACKGROUND)
                scene.paste(resize_face(photos[upright_name], face_px), (40, 50))
                sideways = resize_face(photos[sideways_name], face_px).rotate(90 if index % 2 else -90)
                scene.paste(sideways, (size[0] // 2, 50))
                found_count += {upright_name, sideways_name} <= find_names(client, scene)
            print(
                f"Sideways beside upright, {face_px} pixels in {size}: both named in {found_count} of 10",
                flush=True,
            )


def measure_small_faces(data_directory: Path, weights_directory: Path) -> None:
    print("\n| Face width in 12 megapixels | Named | Named beside a large face |\n|---|---|---|")
    with open_enrolled_client(data_directory, weights_directory) as (client, photos):
        for face_px in (16, 20, 26, 31, 37):
            scene = Image.new("RGB", (4000, 3000), BACKGROUND)
            for index, photo in enumerate(photos.values()):
                scene.paste(resize_face(photo, face_px), (103 + 643 * (index % 5), 117 + 611 * (index // 5)))
            counts = [len(find_names(client, scene) & set(photos))]
            with Image.open(next((data_directory / "faces/lfw/strangers").glob("*/*"))) as stranger:
                scene.paste(resize_face(stranger, 350), (3000, 2100))
            counts.append(len(find_names(client, scene) & set(photos)))
            print(f"| {face_px} pixels | {counts[0]} of {len(photos)} | {counts[1]} |", flush=True)


def measure_groups(data_directory: Path, weights_directory: Path) -> None:
    """An annotated face counts as found if the center of a detection lies in its box."""
    directory = data_directory / "faces/groups"
    boxes_by_filename = {
        image.attrib["file"]: [
            [int(box.attrib[key]) for key in ("left", "top", "width", "height")] for box in image
        ]
        for annotation_path in directory.glob("*.xml")
        for image in ElementTree.parse(annotation_path).iter("image")
    }
    found_count = detection_count = 0
    with open_empty_client(weights_directory) as client:
        for filename, annotated_boxes in boxes_by_filename.items():
            boxes = [face.box for face in client.detect(directory / filename)]
            centers = [(box.x + box.width / 2, box.y + box.height / 2) for box in boxes]
            detection_count += len(boxes)
            for left, top, width, height in annotated_boxes:
                found_count += any(left <= x <= left + width and top <= y <= top + height for x, y in centers)
    annotated_count = sum(map(len, boxes_by_filename.values()))
    print(
        f"\nGroups: {found_count} of {annotated_count} faces found; {detection_count - found_count} other boxes"
    )


if __name__ == "__main__":
    run_parts(__doc__, measure_rolls, measure_small_faces, measure_groups)
