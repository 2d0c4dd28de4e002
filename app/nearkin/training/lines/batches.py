"""The training data stream: synthesis in worker processes, and batching by crop width."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from nearkin.training.synthesis.glyph_library import GlyphLibrary
from nearkin.training.synthesis.line_layout import compose_scene
from nearkin.training.synthesis.line_samples import LineSample, build_sample

CHUNK_SIZE = 1000  # lines per task of a synthesis process


class Batch(NamedTuple):
    """Lines of one width: the stacked fields of LineSample."""

    crops: Tensor  # (n, 1, CROP_HEIGHT_PX, w)
    labels: Tensor  # the concatenated CTC targets
    label_counts: Tensor
    frame_labels: Tensor
    attributes: Tensor


class SyntheticChunks(Dataset[list[LineSample]]):
    """Chunks of lines. Each has its own seed, so the data is independent of the process count."""

    def __init__(self, library: GlyphLibrary, line_count: int, seed: int) -> None:
        self._library, self._line_count, self._seed = library, line_count, seed

    def __len__(self) -> int:
        return math.ceil(self._line_count / CHUNK_SIZE)

    def __getitem__(self, index: int) -> list[LineSample]:
        rng, count = (
            np.random.default_rng([self._seed, index]),
            min(CHUNK_SIZE, self._line_count - index * CHUNK_SIZE),
        )
        return [build_sample(compose_scene(self._library, rng), rng) for _ in range(count)]


def stream_batches(chunks: SyntheticChunks, batch_size: int, process_count: int) -> Iterator[Batch]:
    """Yield each line once, except those that never fill a batch of their width."""
    pending: dict[int, list[LineSample]] = defaultdict(list)
    loader = DataLoader(
        chunks, batch_size=None, num_workers=process_count, collate_fn=list, worker_init_fn=_limit_threads
    )
    for chunk in loader:
        for sample in chunk:
            pending[width := sample.crop.shape[1]].append(sample)
            if len(pending[width]) == batch_size:
                yield stack_samples(pending.pop(width))


def stack_samples(samples: Sequence[LineSample]) -> Batch:
    crops, labels, frame_labels, attributes = zip(*samples, strict=True)
    return Batch(
        torch.from_numpy(np.array(crops))[:, None],
        torch.tensor([label for row in labels for label in row], dtype=torch.long),
        torch.tensor([len(row) for row in labels]),
        torch.from_numpy(np.array(frame_labels)),
        torch.from_numpy(np.array(attributes)),
    )


def _limit_threads(_worker_index: int) -> None:
    cv2.setNumThreads(0)
    threadpool_limits(1)
