"""CTC decoding: per-frame probabilities to label sequences and glyph boxes."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.core.jit import as_readonly_array
from nearkin.ocr.numbers.beam_search import search_prefixes
from nearkin.ocr.numbers.vocabulary import (
    CROP_HEIGHT_PX,
    FRAME_STRIDE_PX,
    LEFT,
    OFFSET_UNIT_PX,
    RIGHT,
    SPAN_TOKENS,
    VOCABULARY,
)

PRUNING_THRESHOLD = 0.004
MIN_SPAN_PROBABILITY = 0.3  # a span token's box extends over the adjacent frames above this probability
DOT_INDEX, COMMA_INDEX = VOCABULARY.index("."), VOCABULARY.index(",")


class Glyph(NamedTuple):
    """A label and its sheared box. `left` and `right` are at mid-height; `slant` is dx per pixel upward."""

    label: str
    left: float
    top: float
    right: float
    bottom: float
    slant: float
    is_printed: bool
    is_boxed: bool
    is_letter: bool = False
    comma_log_odds: float = 0.0  # against a dot, where `label` is either

    @property
    def height(self) -> float:
        return self.bottom - self.top


class BeamHypothesis(NamedTuple):
    """A label sequence, its probability, and the peak frame of each label."""

    labels: str
    probability: float
    frames: tuple[int, ...]


def compute_softmax(logits: Floats) -> Floats:
    probabilities: Floats = np.exp(logits - logits.max(-1, keepdims=True))
    probabilities /= probabilities.sum(-1, keepdims=True)
    return probabilities


def decode_ctc_beam(
    probabilities: Floats, pruning_threshold: float = PRUNING_THRESHOLD
) -> list[BeamHypothesis]:
    """Run a CTC prefix beam search over `probabilities` (frames, classes); the best hypothesis comes first.

    Classes below `pruning_threshold`, and prefixes below that fraction of the best prefix, are pruned.
    """
    totals, last_nodes, tree = search_prefixes(as_readonly_array(probabilities), float(pruning_threshold))
    nodes, hypotheses = tree.tolist(), []
    for total, node in zip(totals.tolist(), last_nodes.tolist(), strict=True):
        labels, frames = "", tuple[int, ...]()
        while node:
            node, label_index, frame = nodes[node]
            labels, frames = VOCABULARY[label_index] + labels, (frame, *frames)
        hypotheses.append(BeamHypothesis(labels, total, frames))
    return hypotheses


def merge_separator_classes(probabilities: Floats) -> Floats:
    """Return a copy in which commas count as dots, so that the beam holds only hypotheses that differ otherwise."""
    merged = probabilities.copy()
    merged[..., DOT_INDEX] += merged[..., COMMA_INDEX]
    merged[..., COMMA_INDEX] = 0
    return merged


def decode_glyph(label: str, frame: int, probabilities: Floats, attributes: Floats) -> Glyph:
    """Build the glyph that peaks at `frame`, in crop pixels, from `attributes` (frames, GLYPH_ATTRIBUTE_COUNT)."""
    first = last = frame
    comma_log_odds = 0.0
    if label in ".,":
        comma, dot = (probabilities.item(frame, index) + 1e-6 for index in (COMMA_INDEX, DOT_INDEX))
        label, comma_log_odds = "," if comma > dot else ".", math.log(comma / dot)
    if label in SPAN_TOKENS:
        in_span = probabilities[:, VOCABULARY.index(label)] > MIN_SPAN_PROBABILITY
        while first and in_span[first - 1]:
            first -= 1
        while last + 1 < len(in_span) and in_span[last + 1]:
            last += 1
    _, _, top, bottom, slant, printed, boxed, letter = attributes[(first + last) // 2].tolist()
    left = (first + 0.5) * FRAME_STRIDE_PX + attributes.item(first, LEFT) * OFFSET_UNIT_PX
    right = (last + 0.5) * FRAME_STRIDE_PX + attributes.item(last, RIGHT) * OFFSET_UNIT_PX
    top, bottom = CROP_HEIGHT_PX / 2 + top * OFFSET_UNIT_PX, CROP_HEIGHT_PX / 2 + bottom * OFFSET_UNIT_PX
    return Glyph(
        label,
        left,
        top,
        max(right, left + 1),
        max(bottom, top + 1),
        slant,
        printed > 0,
        boxed > 0,
        letter > 0,
        comma_log_odds,
    )
