"""Labeled 28 x 28 digits from the standard MNIST files or from a CSV file in Kaggle's layout."""

import csv
import gzip
import math
import struct
import zlib
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Literal

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.errors import BadInput

Split = Literal["train", "test"]
FILE_PREFIXES = {"train": "train", "test": "t10k"}
CSV_COLUMNS = ["label", *(f"pixel{index}" for index in range(784))]
CSV_FORMAT_HINT = (
    "Each row needs a label from 0 to 9, then 784 integers from 0 to 255, as in Kaggle's train.csv."
)


@dataclass(frozen=True, slots=True)
class DigitDataset:
    """Light-on-dark `tiles` (n, 28, 28) and their `labels` (n,)."""

    tiles: Pixels
    labels: Pixels

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | np.ndarray) -> DigitDataset:
        return DigitDataset(self.tiles[rows], self.labels[rows])

    @staticmethod
    def concatenate(*parts: DigitDataset) -> DigitDataset:
        """Return the rows of all `parts`, in order."""
        return DigitDataset(
            np.concatenate([part.tiles for part in parts]), np.concatenate([part.labels for part in parts])
        )


def load_digits(path: Path, split: Split = "train") -> DigitDataset:
    """Read a CSV file, or a directory that contains the MNIST files (gzipped or not) or train.csv."""
    try:
        if path.is_file():
            return _read_csv(path)
        prefix = FILE_PREFIXES[split]
        images_path, labels_path = (
            _find_file(path, f"{prefix}-{name}*") for name in ("images?idx3", "labels?idx1")
        )
        if images_path and labels_path:
            return _read_mnist(images_path, labels_path)
        if split == "train" and (path / "train.csv").is_file():
            return _read_csv(path / "train.csv")
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise BadInput("bad_dataset", f"{path} cannot be read: {error}.") from error
    raise BadInput(
        "no_dataset",
        f"Found no digit dataset at {path}. Pass a directory with {prefix}-images-idx3-ubyte and "
        f"{prefix}-labels-idx1-ubyte (gzipped or not), or Kaggle's train.csv.",
    )


def _find_file(directory: Path, pattern: str) -> Path | None:
    return min((path for path in directory.glob(pattern) if path.is_file()), default=None)


def _read_idx(path: Path, *shape: int) -> Pixels:
    data = path.read_bytes()
    data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    row_count = int.from_bytes(data[4:8])
    header = struct.pack(f">{len(shape) + 2}I", 0x801 + len(shape), row_count, *shape)
    if (
        not row_count
        or not data.startswith(header)
        or len(data) != len(header) + row_count * math.prod(shape)
    ):
        raise BadInput("bad_dataset", f"{path} is truncated, or is not an MNIST file. Download it again.")
    return np.frombuffer(data, np.uint8, offset=len(header)).reshape(row_count, *shape)


def _read_mnist(images_path: Path, labels_path: Path) -> DigitDataset:
    digits = DigitDataset(_read_idx(images_path, 28, 28), _read_idx(labels_path))
    if len(digits.tiles) != len(digits) or digits.labels.max() > 9:
        raise BadInput(
            "bad_dataset",
            f"{labels_path} must contain one label from 0 to 9 for each image in {images_path}.",
        )
    return digits


def _read_csv(path: Path) -> DigitDataset:
    rows: list[Pixels] = []
    header: list[str] = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        delimiter = max(",;\t", key=file.read(20_000).count)
        file.seek(0)
        for line_number, cells in enumerate(csv.reader(file, delimiter=delimiter), 1):
            while cells and not cells[-1].strip():
                cells.pop()
            if not cells:
                continue
            if not rows and "label" in (names := [cell.strip().lower() for cell in cells]):
                if names != CSV_COLUMNS and set(CSV_COLUMNS) <= set(names):  # reordered, or with more columns
                    header = names
                elif names[0] != "label":
                    raise BadInput("bad_dataset", f"{path}: put the label first. {CSV_FORMAT_HINT}")
                continue
            if len(cells) == len(header):
                cells = list(itemgetter(*CSV_COLUMNS)(dict(zip(header, cells, strict=True))))
            elif header:
                raise BadInput(
                    "bad_dataset", f"{path}, line {line_number} has {len(cells)} columns, not {len(header)}."
                )
            rows.append(_parse_row(cells, f"{path}, line {line_number}"))
    if not rows:
        raise BadInput("bad_dataset", f"{path} has no rows. {CSV_FORMAT_HINT}")
    table = np.stack(rows)
    return DigitDataset(table[:, 1:].reshape(-1, 28, 28), table[:, 0])


def _parse_row(cells: list[str], location: str) -> Pixels:
    if len(cells) != len(CSV_COLUMNS):
        raise BadInput(
            "bad_dataset", f"{location} has {len(cells)} columns, not {len(CSV_COLUMNS)}. {CSV_FORMAT_HINT}"
        )
    try:
        values = np.array(cells, np.float32)
    except ValueError as error:
        raise BadInput("bad_dataset", f"{location}: {error}. {CSV_FORMAT_HINT}") from error
    is_invalid = values != values.round().clip(0, 255)
    is_invalid[0] |= values[0] > 9
    if is_invalid.any():
        column = is_invalid.argmax()
        raise BadInput(
            "bad_dataset", f"{location}: {CSV_COLUMNS[column]} is {cells[column].strip()}. {CSV_FORMAT_HINT}"
        )
    return values.astype(np.uint8)
