"""Training samples for the line network: a rendered scene and its targets."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.ocr.numbers.vocabulary import (
    CROP_HEIGHT_PX,
    FRAME_STRIDE_PX,
    GLYPH_ATTRIBUTE_COUNT,
    LEFT,
    OFFSET_UNIT_PX,
    RIGHT,
    SPAN_TOKENS,
    TOP,
    VOCABULARY,
    normalize_crop,
)
from nearkin.training.synthesis.degradation import SUPERSAMPLING, simulate_capture
from nearkin.training.synthesis.rasterization import rasterize_scene
from nearkin.training.synthesis.scene import Scene

CROP_WIDTHS_PX = (
    32,
    48,
    64,
    80,
    96,
    112,
    128,
    160,
    192,
    224,
    272,
    352,
)  # few, so that a batch needs no padding
IGNORE_INDEX = -100
ALIGNMENT_TOLERANCE_PX = 3.5  # frames this close to a glyph's center may emit its label or a blank
MIN_ATTRIBUTE_RADIUS_PX = 5
# Defocus sigma in digit heights. Short print stays legible through a blur that erases handwriting.
MAX_BLUR, MAX_PRINT_BLUR = 0.075, 0.135


class LineSample(NamedTuple):
    crop: Floats  # (CROP_HEIGHT_PX, w), normalized
    labels: list[int]  # the CTC target
    frame_labels: Ints  # (frames,): the aligned class, or IGNORE_INDEX
    attributes: Floats  # (frames, GLYPH_ATTRIBUTE_COUNT); NaN between glyphs


def render_scene(scene: Scene, rng: Generator) -> tuple[Pixels, Floats]:
    """Return the gray crop (CROP_HEIGHT_PX, w), and the affine map (2, 3) from the scene to it."""
    left, top, right, bottom = scene.viewport
    scale = CROP_HEIGHT_PX / (bottom - top)
    stretched_width = (right - left) * scale * np.exp(rng.normal(0.03, 0.15))
    width = min(
        CROP_WIDTHS_PX, key=lambda candidate: max(candidate / stretched_width, stretched_width / candidate)
    )
    angle = rng.normal(0, 0.07) / max((right - left) / 2.5, 1)
    linear = np.array([[width / (right - left), -angle * scale], [angle * scale, scale]])
    offset = (width / 2, CROP_HEIGHT_PX / 2) - linear @ ((left + right) / 2, (top + bottom) / 2)
    matrix = np.column_stack([linear, offset])
    shape = CROP_HEIGHT_PX * SUPERSAMPLING, width * SUPERSAMPLING
    density = rasterize_scene(scene, matrix * SUPERSAMPLING, shape, rng)
    is_short_print = 0 < len(scene.glyphs) < 3 and all(
        glyph.is_printed and glyph.label.isdecimal() for glyph in scene.glyphs
    )
    gray = simulate_capture(density, scale, MAX_PRINT_BLUR if is_short_print else MAX_BLUR, rng)
    return ~gray if scene.is_inverted else gray, matrix


def build_sample(scene: Scene, rng: Generator) -> LineSample:
    gray, matrix = render_scene(scene, rng)
    frame_count = gray.shape[1] // FRAME_STRIDE_PX
    frame_xs = (np.arange(frame_count) + 0.5) * FRAME_STRIDE_PX
    slant = (scene.slant * matrix[0, 0] - matrix[0, 1]) / matrix[1, 1]
    boxes = []
    for glyph in scene.glyphs:
        if glyph.label:
            xs, ys = matrix[:, :2] @ glyph.points[:: 5 if glyph.is_filled else 1].T + matrix[:, 2:]
            top, bottom = ys.min(), ys.max()
            xs += slant * (ys - (top + bottom) / 2)
            boxes.append((xs.min(), xs.max(), top, bottom, glyph))
    labels: list[int] = []
    frame_labels = np.zeros(frame_count, np.int64)
    attributes = np.full((frame_count, GLYPH_ATTRIBUTE_COUNT), np.nan, np.float32)
    min_distances, first_frame = np.full(frame_count, np.inf), 0
    for left, right, top, bottom, glyph in sorted(boxes, key=lambda box: box[0] + box[1]):
        label, distances = VOCABULARY.index(glyph.label), np.abs(frame_xs - (left + right) / 2)
        is_nearest = distances < np.minimum(min_distances, max((right - left) / 2, MIN_ATTRIBUTE_RADIUS_PX))
        min_distances = np.minimum(min_distances, distances)
        attributes[is_nearest, LEFT] = (left - frame_xs[is_nearest]) / OFFSET_UNIT_PX
        attributes[is_nearest, RIGHT] = (right - frame_xs[is_nearest]) / OFFSET_UNIT_PX
        vertical_offsets = ((y - CROP_HEIGHT_PX / 2) / OFFSET_UNIT_PX for y in (top, bottom))
        attributes[is_nearest, TOP:] = (
            *vertical_offsets,
            slant,
            glyph.is_printed,
            glyph.is_boxed,
            glyph.is_letter,
        )
        is_span = glyph.label in SPAN_TOKENS
        frame_labels[(distances < ALIGNMENT_TOLERANCE_PX * (1 + is_span)) & (frame_labels == 0)] = (
            IGNORE_INDEX
        )
        center_frame = int(distances.argmin())
        if not is_span or labels[-1:] != [label]:
            labels.append(label)
            first_frame = center_frame
        frame_labels[first_frame : center_frame + 1] = label
        span = attributes[
            first_frame : center_frame + 1
        ]  # decoding reads a span's attributes at any of its frames
        span[np.isnan(span[:, 0]), TOP:] = attributes[center_frame, TOP:]
    return LineSample(normalize_crop(gray), labels, frame_labels, attributes)
