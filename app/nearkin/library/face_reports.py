"""The inputs and the file formats that attendance lists and face clusters have in common."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import orjson

from nearkin.documents.document import OutputFormat
from nearkin.documents.export_csv import export_csv
from nearkin.documents.export_xlsx import export_xlsx
from nearkin.documents.sheet import CellValue, Sheet, SheetCell
from nearkin.errors import BadInput
from nearkin.faces.galleries.names import get_natural_sort_key
from nearkin.imaging.decoder import EncodedFile, ImageInput
from nearkin.imaging.discovery import escape_filename, find_image_files

type ImageInputs = ImageInput | Iterable[ImageInput]


def iter_images(inputs: Iterable[ImageInputs]) -> Iterator[ImageInput]:
    """Flatten images, iterables of images and directories. Raises BadInput at the end if there was no image."""
    is_empty = True
    for item in inputs:
        for image in _expand_input(item):
            is_empty = False
            yield image
    if is_empty:
        raise BadInput("no_image", "At least one image is required, got none.")


def get_input_name(image: ImageInput, index: int) -> str:
    """Return a file's name, or a label for the in-memory image at the 0-based `index`."""
    if isinstance(image, str | os.PathLike):
        return escape_filename(os.fspath(image))
    return image.name if isinstance(image, EncodedFile) else f"Image {index + 1}"


def export_report(
    report: object,
    output_format: OutputFormat,
    title: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[CellValue]],
    warnings: Sequence[str] = (),
) -> bytes:
    """Serialize the dataclass `report` as JSON, or its `rows` as a spreadsheet in which text stays text."""
    if output_format == "json":
        return orjson.dumps(report)
    sheet = Sheet(title, [list(map(_build_cell, row)) for row in (columns, *rows)], has_header=True)
    return (export_csv if output_format == "csv" else export_xlsx)([sheet], warnings)


def _expand_input(item: ImageInputs) -> Iterable[ImageInput]:
    if isinstance(item, str | os.PathLike):
        return sorted(find_image_files([Path(item)]), key=_get_sort_key) if Path(item).is_dir() else [item]
    if isinstance(item, np.ndarray):
        return list(item) if item.ndim == 4 else [item]  # (frames, height, width, channels)
    if isinstance(item, bytes | bytearray | memoryview | EncodedFile) or hasattr(item, "read"):
        return [cast(ImageInput, item)]
    return (
        (image for element in item for image in _expand_input(element))
        if isinstance(item, Iterable)
        else [item]
    )


def _get_sort_key(path: Path) -> tuple[object, ...]:
    return get_natural_sort_key(str(path))  # frame2.jpg comes before frame10.jpg


def _build_cell(value: CellValue) -> SheetCell:
    return (
        SheetCell(str(value), "number", value) if isinstance(value, int | float) else SheetCell(value or "")
    )
