"""The direction of the lines of a page."""

import cv2
import numpy as np

from nearkin.core.arrays import Floats
from nearkin.tables.arrays import Mask, dilate_image
from nearkin.tables.page.foreground import CONFIG

SAMPLE_COUNT = 4000  # ink pixels
BIN_WIDTH_PX = 3
MIN_VOTE_PER_GLYPH = 0.1  # most pages are upright, so square glyphs leave a page as it is
TREND_BIN_COUNT = 15  # the profile's moving average over this many bins describes the margins, not the lines


def estimate_skew_angle(is_ink: Mask) -> float:
    """Return the angle in radians, within an eighth of a turn, at which the ink's projection profiles are sharpest.

    This is Postl's method. It works on ruling lines and on text lines, and ignores the slant of handwriting.
    """
    indices = np.flatnonzero(is_ink[::2, ::2])
    if not len(indices):
        return 0.0
    indices = indices[np.random.default_rng(0).integers(len(indices), size=SAMPLE_COUNT)]
    ys, xs = np.divmod(indices, (is_ink.shape[1] + 1) // 2)
    # Jitter keeps the pixel lattice from aliasing with the bins at 0 and 45 degrees.
    points = (2 * (np.stack([xs, ys]) + np.random.default_rng(1).random((2, SAMPLE_COUNT)))).astype(
        np.float32
    )
    angles = np.radians(np.arange(-45, 135))
    offsets = (np.column_stack([-np.sin(angles), np.cos(angles)]) / BIN_WIDTH_PX).astype(np.float32) @ points
    bins = (offsets - offsets.min(1, keepdims=True)).astype(np.int32)
    bin_count = int(bins.max()) + 1
    bins += np.arange(len(angles), dtype=np.int32)[:, None] * bin_count
    profiles = (
        np.bincount(bins.ravel(), minlength=len(angles) * bin_count).reshape(-1, bin_count).astype(np.float32)
    )
    scores = ((profiles - cv2.blur(profiles, (TREND_BIN_COUNT, 1))) ** 2).sum(1).reshape(2, -1).sum(0)
    return float(angles[(2 * scores + np.roll(scores, 1) + np.roll(scores, -1)).argmax()])


def is_text_vertical(glyph_boxes: Floats, glyph_mask: np.ndarray, glyph_height: float) -> bool:
    """Return whether the text of a deskewed page runs vertically.

    Glyphs are higher than wide, and words are wider than high.
    """
    gap = max(round(0.3 * glyph_height), 2)
    stats = cv2.connectedComponentsWithStats(
        np.ascontiguousarray(dilate_image(glyph_mask, gap, gap)[::2, ::2])
    )[2][1:]
    word_sizes = 2 * stats[:, 2:4] - gap + 1.0
    word_sizes = word_sizes[word_sizes.min(1) > 0.6 * glyph_height]
    glyph_sizes = glyph_boxes[:, 2:] - glyph_boxes[:, :2]
    glyph_sizes = glyph_sizes[glyph_sizes.max(1) > 0.6 * glyph_height]
    word_aspects, glyph_aspects = (np.log(sizes[:, 0] / sizes[:, 1]) for sizes in (word_sizes, glyph_sizes))
    limit = np.log(CONFIG.max_glyph_aspect)
    word_votes = 2 * word_aspects[abs(word_aspects) > limit].clip(-2, 2).sum()
    return bool(
        word_votes - glyph_aspects[abs(glyph_aspects) < limit].sum()
        < -MIN_VOTE_PER_GLYPH * len(glyph_aspects)
    )
