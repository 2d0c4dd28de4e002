"""Labeled inputs for the benchmarks, from a directory laid out as docs/contributing.md describes."""

import argparse
import io
import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from nearkin.imaging.png import encode_png
from nearkin.ocr.digits.datasets import load_digits

type LabeledFiles = list[tuple[str, bytes]]


def load_mnist_pngs(data_directory: Path, count: int) -> LabeledFiles:
    """Return the first `count` MNIST test digits as PNG files."""
    dataset = load_digits(data_directory / "mnist", "test")[:count]
    return [(str(label), encode_png(tile)) for tile, label in zip(dataset.tiles, dataset.labels, strict=True)]


def load_files(
    data_directory: Path, *dataset_names: str, count: int | None = None, label: str | None = None
) -> LabeledFiles:
    """Return a seeded random sample of the files at DATASET/LABEL/FILE. `label` overrides the directory's name."""
    paths = [path for name in dataset_names for path in sorted((data_directory / name).glob("*/*"))]
    random.Random(0).shuffle(paths)
    return [(label or path.parent.name, path.read_bytes()) for path in paths[:count]]


def filter_by_mode(files: LabeledFiles, mode: str) -> LabeledFiles:
    """Keep the files that Pillow opens in `mode`."""
    return [(label, content) for label, content in files if Image.open(io.BytesIO(content)).mode == mode]


def convert_to_rgb(files: LabeledFiles, image_format: str) -> LabeledFiles:
    """Re-encode `files` as RGB images in `image_format`."""
    return [
        (label, _encode_image(Image.open(io.BytesIO(content)).convert("RGB"), image_format))
        for label, content in files
    ]


def upscale_photo(photo: bytes, width: int, height: int, image_format: str = "JPEG") -> bytes:
    """Crop and resize `photo` to a camera's size. A JPEG gets noise, to be as slow to decode as a camera's."""
    image = Image.open(io.BytesIO(photo)).convert("RGB")
    scale = min(image.width / width, image.height / height)
    left, top = (image.width - scale * width) / 2, (image.height - scale * height) / 2
    image = image.resize((width, height), box=(left, top, image.width - left, image.height - top))
    if image_format == "JPEG":
        noise = np.random.default_rng(0).integers(-5, 6, (height, width, 1), dtype=np.int16)
        image = Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))
    return _encode_image(image, image_format)


def _encode_image(image: Image.Image, image_format: str) -> bytes:
    image.save(buffer := io.BytesIO(), image_format, quality=90)
    return buffer.getvalue()


def run_parts(description: str, *parts: Callable[[Path, Path], None]) -> None:
    """Run a benchmark's command line. Each of `parts` takes the data directory and the weights directory."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--only", choices=[part.__name__ for part in parts])
    arguments = parser.parse_args()
    for part in parts:
        if arguments.only in (None, part.__name__):
            part(arguments.data.resolve(), arguments.weights.resolve())
