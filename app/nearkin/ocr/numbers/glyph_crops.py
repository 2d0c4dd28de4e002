"""Extraction of single digits from a line, as tiles for the k-NN classifier."""

from collections.abc import Sequence

import cv2
import numpy as np

from nearkin.core.arrays import Ints, Pixels, as_pixels
from nearkin.core.jit import jit
from nearkin.ocr.digits.normalization import normalize_tile
from nearkin.ocr.numbers.ctc import Glyph

DIGIT_HEIGHT_PX = 36  # working resolution
MARGIN_PX = 4  # absorbs the error of the predicted box
BACKGROUND_KERNEL = np.ones((27, 27), np.uint8)
MIN_RELATIVE_CONTRAST = 0.3  # binarization threshold, as a fraction of the digit's peak contrast
MIN_OVERLAP_FRACTION = (
    0.5  # a component with less of its area in the box is an adjacent glyph or a ruling line
)
MIN_RELATIVE_AREA = 0.08  # of the largest component; smaller ones are noise


def extract_digit_tile(gray: Pixels, background_level: int, glyph: Glyph) -> Pixels:
    """Return the deskewed tile (28, 28) of the foreground in the glyph's sheared box."""
    step = max(glyph.height, 0.7 * (glyph.right - glyph.left)) / DIGIT_HEIGHT_PX
    width, height = (round(side / step) + 2 * MARGIN_PX for side in (glyph.right - glyph.left, glyph.height))
    supersampling = min(max(round(step), 1), 6)
    sample_step, shear_offset = step / supersampling, glyph.slant * step * height / 2
    matrix = np.array(
        [
            [sample_step, -glyph.slant * sample_step, glyph.left - MARGIN_PX * step + shear_offset - 0.5],
            [0, sample_step, glyph.top - MARGIN_PX * step - 0.5],
        ]
    )
    crop = cv2.warpAffine(
        gray,
        matrix,
        (width * supersampling, height * supersampling),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=background_level,
    )
    if supersampling > 1:
        crop = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
    foreground = cv2.morphologyEx(crop, cv2.MORPH_BLACKHAT, BACKGROUND_KERNEL)
    threshold = MIN_RELATIVE_CONTRAST * int(
        foreground[MARGIN_PX - 1 : 1 - MARGIN_PX, MARGIN_PX - 1 : 1 - MARGIN_PX].max()
    )
    count, labels = cv2.connectedComponents((foreground > threshold).view(np.uint8))
    return normalize_tile(
        _isolate_digit(as_pixels(foreground), np.asarray(labels), count, round(threshold / 2))
    )


@jit
def _isolate_digit(foreground: Pixels, labels: Ints, label_count: int, floor: int) -> Pixels:
    """Keep, in place and less `floor`, the components that belong to the box within the margin."""
    height, width = foreground.shape
    areas, overlaps = np.zeros(label_count, np.int64), np.zeros(label_count, np.int64)
    for y in range(height):
        for x in range(width):
            if labels[y, x]:
                areas[labels[y, x]] += 1
                overlaps[labels[y, x]] += min(x, y, width - 1 - x, height - 1 - y) >= MARGIN_PX - 1
    largest = overlaps.argmax()
    for y in range(height):
        for x in range(width):
            label = labels[y, x]
            min_overlap = max(MIN_OVERLAP_FRACTION * areas[label], MIN_RELATIVE_AREA * overlaps[largest])
            is_kept = label > 0 and (label == largest or overlaps[label] > min_overlap)
            foreground[y, x] = foreground[y, x] - floor if is_kept else 0
    return foreground


def compute_bounds(glyphs: Sequence[Glyph]) -> tuple[float, float, float, float]:
    """Return the axis-aligned (left, top, right, bottom) of the glyphs."""
    # Half of the shear offset, since a digit seldom reaches the corners of its box.
    margins = [abs(glyph.slant) * glyph.height / 4 for glyph in glyphs]
    return (
        min(glyph.left - margin for glyph, margin in zip(glyphs, margins, strict=True)),
        min(glyph.top for glyph in glyphs),
        max(glyph.right + margin for glyph, margin in zip(glyphs, margins, strict=True)),
        max(glyph.bottom for glyph in glyphs),
    )
