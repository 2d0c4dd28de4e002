"""The bundled examples: MNIST's training set, followed by digits rendered from fonts and stroke templates."""

import zlib
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nearkin.core.arrays import Ints, Pixels
from nearkin.core.jit import as_readonly_array
from nearkin.ocr.digits.datasets import DigitDataset
from nearkin.ocr.digits.normalization import TILE_SIDE_PX
from nearkin.ocr.digits.results import Origin

RAW_DEFLATE_WBITS = -15  # no header or checksum


@dataclass(frozen=True, slots=True)
class ReferenceSet:
    """Labels, and tiles that are compressed individually for random access.

    Tile i is `compressed[offsets[i]:offsets[i + 1]]`. The ids of `origins[i]` end at `origin_ends[i]`.
    """

    labels: Pixels
    compressed: Pixels
    offsets: Ints
    origins: list[Origin]
    origin_ends: list[int]

    @classmethod
    def from_datasets(cls, datasets: dict[Origin, DigitDataset]) -> Self:
        """Assign consecutive ids to the rows of each dataset in order."""
        rows = DigitDataset.concatenate(*datasets.values())
        streams = [zlib.compress(tile.tobytes(), 9, RAW_DEFLATE_WBITS) for tile in rows.tiles]
        offsets, ends = (
            np.cumsum([0, *map(len, streams)]),
            np.cumsum([len(part) for part in datasets.values()]),
        )
        return cls(
            rows.labels, np.frombuffer(b"".join(streams), np.uint8), offsets, list(datasets), ends.tolist()
        )

    def to_state_dict(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "packs": self.compressed,
            "sizes": np.diff(self.offsets).astype(np.uint16),
            "names": self.origins,
            "ends": self.origin_ends,
        }

    @classmethod
    def from_state_dict(cls, state: dict[str, Any]) -> Self:
        labels, compressed = (as_readonly_array(state[name], np.uint8) for name in ("labels", "packs"))
        return cls(
            labels,
            compressed,
            np.append(0, state["sizes"].cumsum(dtype=np.int64)),
            state["names"],
            state["ends"],
        )

    def get_origins(self, ids: list[int]) -> list[Origin]:
        """Return the origin of each id. Ids past the last row are user examples."""
        origins: list[Origin] = [*self.origins, "taught"]
        return [origins[bisect_right(self.origin_ends, example_id)] for example_id in ids]

    def get_tiles(self, ids: Ints) -> Pixels:
        """Return the tiles (n, 28, 28) with these `ids`."""
        compressed, spans = (
            self.compressed.data,
            zip(self.offsets[ids].tolist(), self.offsets[ids + 1].tolist(), strict=True),
        )
        data = b"".join(
            [
                zlib.decompress(compressed[start:end], RAW_DEFLATE_WBITS, TILE_SIDE_PX**2)
                for start, end in spans
            ]
        )
        return np.frombuffer(data, np.uint8).reshape(-1, TILE_SIDE_PX, TILE_SIDE_PX)
