"""Inference with the CTC line network: line crops to n-best glyph sequences."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.ocr.numbers.ctc import (
    Glyph,
    compute_softmax,
    decode_ctc_beam,
    decode_glyph,
    merge_separator_classes,
)
from nearkin.ocr.numbers.line_crops import LineGeometry
from nearkin.ocr.numbers.vocabulary import GLYPH_ATTRIBUTE_COUNT, MODEL_FILE, MODEL_VERSION, normalize_crop
from nearkin.runtime.model_registry import get_model_path
from nearkin.runtime.scheduler import iter_with_checkpoints

BATCH_SIZE = 16

type NBestList = list[tuple[float, list[Glyph]]]  # (probability, glyphs), most probable first


class CropVariant(NamedTuple):
    """One test-time augmentation of a line: `geometry` in the dark-on-light `gray`, widened by `stretch`."""

    gray: Pixels
    background_level: int
    geometry: LineGeometry
    stretch: float
    is_bold: bool = False


class LineNetwork:
    """The ONNX line network. Thread-safe."""

    def __init__(self, models_dir: Path) -> None:
        from nearkin.runtime.onnx_session import (
            OnnxSession,
        )  # deferred: single digits never need ONNX Runtime

        self._session = OnnxSession(
            get_model_path(models_dir, MODEL_FILE, version=MODEL_VERSION).read_bytes()
        )

    def recognize_crops(self, variants: Sequence[CropVariant]) -> list[NBestList]:
        """Return each variant's n-best list, with glyph boxes in pixels of its `gray`."""
        indices_by_width: dict[int, list[int]] = defaultdict(list)
        for index, variant in enumerate(variants):
            indices_by_width[variant.geometry.compute_crop_width(variant.stretch)].append(index)
        results: list[NBestList] = [[] for _ in variants]
        for width, indices in indices_by_width.items():
            for batch in iter_with_checkpoints(batched(indices, BATCH_SIZE, strict=False)):
                crops = [
                    normalize_crop(geometry.extract_crop(gray, background_level, stretch, is_bold=is_bold))
                    for gray, background_level, geometry, stretch, is_bold in (
                        variants[index] for index in batch
                    )
                ]
                (output,) = self._session(np.array(crops)[:, None])
                logits, attributes = (
                    output[..., :-GLYPH_ATTRIBUTE_COUNT],
                    output[..., -GLYPH_ATTRIBUTE_COUNT:],
                )
                for row, (index, probabilities) in enumerate(
                    zip(batch, compute_softmax(logits), strict=True)
                ):
                    results[index] = _decode_n_best(
                        probabilities, attributes[row], variants[index].geometry, width
                    )
        return results


def _decode_n_best(
    probabilities: Floats, attributes: Floats, geometry: LineGeometry, crop_width: int
) -> NBestList:
    sequences = [
        (hypothesis.probability, list(zip(hypothesis.labels, hypothesis.frames, strict=True)))
        for hypothesis in decode_ctc_beam(merge_separator_classes(probabilities))
    ]
    # The hypotheses share most (label, frame) peaks, so each glyph is decoded once.
    glyphs = {
        peak: geometry.map_to_region(decode_glyph(*peak, probabilities, attributes), crop_width)
        for peak in {peak for _, peaks in sequences for peak in peaks}
    }
    return [(probability, [glyphs[peak] for peak in peaks]) for probability, peaks in sequences]
