"""Candidate generation: running YuNet over an image pyramid, in tiles and at quarter turns."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.faces.networks.yunet import Detection, YuNet, apply_nms
from nearkin.runtime.scheduler import iter_with_checkpoints

# The size of a pyramid level is the side of a square of the same area, since its cost is proportional to the area.
COARSE_LEVEL_PX, MEDIUM_LEVEL_PX, FINE_LEVEL_PX = 288, 576, 1152
# Between consecutive levels, so that a face that a tile cuts is clear in the coarser level.
MAX_LEVEL_RATIO = 3
MAX_COARSE_SCALE = 0.64  # a face that is large enough to identify is still detected at this scale
# In a level; beside such a face, those that only a finer level shows are background.
MIN_FOREGROUND_FACE_PX = 48
PADDED_LEVEL_PX, PADDING_PX = 96, 32  # a face that fills the image is detected only when small and padded
BORDER_GRAY = 128  # a black border resembles hair, and pulls the landmarks outward
MAX_TILE_PX = 1408  # bounds the network's activation memory
TILE_OVERLAP_PX = 96  # a larger face is detected in a coarser level

MIN_CANDIDATE_SCORE = 0.6
MIN_FACE_SCORE = 0.85
MIN_UPRIGHT_SCORE = 0.905  # an inverted face is often detected too, but rarely with this score


def scan_pyramid(
    network: YuNet, pixels: Pixels, finest_level_px: int, *, stop_early: bool
) -> list[Detection]:
    """Detect roughly upright candidates in RGB `pixels` (h, w, 3), from coarse to fine.

    With `stop_early`, the scan ends at the first level that shows a foreground face.
    """
    coarse_scale = min(get_level_scale(pixels, COARSE_LEVEL_PX), MAX_COARSE_SCALE)
    scales = {
        coarse_scale,
        get_level_scale(pixels, MEDIUM_LEVEL_PX),
        *get_fine_scales(pixels, finest_level_px),
    }
    candidates: list[Detection] = []
    for scale in sorted(scales):
        candidates = apply_nms(candidates + detect_at_scale(network, pixels, scale))
        if scale == coarse_scale and not _select_faces(candidates):
            candidates = apply_nms(candidates + _detect_padded(network, pixels, 0))
        if stop_early and any(
            face.size * scale >= MIN_FOREGROUND_FACE_PX for face in _select_faces(candidates)
        ):
            break
    return candidates


def scan_quarter_turns(network: YuNet, pixels: Pixels) -> dict[int, list[Detection]]:
    """Detect candidates after 1, 2 and 3 quarter turns. Each pass covers rolls within about 45° of its own."""
    scale = get_level_scale(pixels, MEDIUM_LEVEL_PX)
    return {
        quarter_turns: detect_at_scale(network, pixels, scale, quarter_turns)
        + _detect_padded(network, pixels, quarter_turns)
        for quarter_turns in (1, 2, 3)
    }


def _select_faces(candidates: Sequence[Detection]) -> list[Detection]:
    """Return the candidates whose score already shows that they are faces."""
    return [candidate for candidate in candidates if candidate.score >= MIN_FACE_SCORE]


def merge_candidates(primary: list[Detection], secondary: list[Detection]) -> list[Detection]:
    """Apply non-maximum suppression to both lists, never suppressing a face of `primary`."""
    priorities = [candidate.score + (candidate.score >= MIN_FACE_SCORE) for candidate in primary]
    return apply_nms(primary + secondary, priorities + [candidate.score for candidate in secondary])


def get_fine_scales(pixels: Pixels, finest_level_px: int) -> list[float]:
    """Return the scales of the levels above the medium one, in ascending order."""
    side = min(_get_side(pixels), finest_level_px)
    levels = [FINE_LEVEL_PX, side] if side > MAX_LEVEL_RATIO * MEDIUM_LEVEL_PX else [side]
    return [get_level_scale(pixels, level) for level in levels if level > MEDIUM_LEVEL_PX]


def get_level_scale(pixels: Pixels, level_px: float) -> float:
    """Return the scale that reduces `pixels` to the area `level_px` squared, or 1 if they are smaller."""
    return min(level_px / _get_side(pixels), 1)


def detect_at_scale(
    network: YuNet, pixels: Pixels, scale: float, quarter_turns: int = 0, padding: int = 0
) -> list[Detection]:
    """Scale, pad and rotate `pixels`, and return the candidates in the coordinates of `pixels`."""
    size = np.array(pixels.shape[1::-1])
    width, height = np.maximum(np.rint(size * scale), 1).astype(int).tolist()
    level = pixels
    while (
        level.shape[1] > 2 * width and level.shape[0] > 2 * height
    ):  # bilinear interpolation alone would alias
        level = as_pixels(cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    if level.shape[:2] != (height, width):
        level = as_pixels(cv2.resize(level, (width, height)))
    if padding:
        level = np.pad(level, ((padding, padding), (padding, padding), (0, 0)), constant_values=BORDER_GRAY)
    candidates = list(_detect_in_tiles(network, np.rot90(level, quarter_turns)))
    for remaining_turns in range(quarter_turns, 0, -1):
        rotated_height = level.shape[remaining_turns % 2]
        candidates = [candidate.undo_quarter_turn(rotated_height) for candidate in candidates]
    inverse_scale = size / [width, height]
    return [candidate.scale_and_shift(inverse_scale, -padding * inverse_scale) for candidate in candidates]


def _detect_padded(network: YuNet, pixels: Pixels, quarter_turns: int) -> list[Detection]:
    return detect_at_scale(network, pixels, PADDED_LEVEL_PX / _get_side(pixels), quarter_turns, PADDING_PX)


def _detect_in_tiles(network: YuNet, level: Pixels) -> Iterator[Detection]:
    """Detect in overlapping tiles. A face near a seam is reported by both tiles, unless one of them cuts it."""
    height, width = level.shape[:2]
    for (top, bottom), (left, right) in iter_with_checkpoints(
        product(_split_axis(height), _split_axis(width))
    ):
        for candidate in network.detect_faces(
            np.ascontiguousarray(level[top:bottom, left:right]), MIN_CANDIDATE_SCORE
        ):
            candidate = candidate.scale_and_shift(1, np.array([left, top], candidate.corners.dtype))
            (x_min, y_min), (x_max, y_max) = candidate.corners.tolist()
            is_cut = (
                0 < left >= x_min or 0 < top >= y_min or width > right <= x_max or height > bottom <= y_max
            )
            if not is_cut:
                yield candidate


def _split_axis(length: int) -> list[tuple[int, int]]:
    """Return the start and end of each of the fewest equal, overlapping tiles that cover `length` pixels."""
    count = math.ceil(length / MAX_TILE_PX)
    starts = [index * (length - TILE_OVERLAP_PX) // count for index in range(count + 1)]
    return [(starts[index], starts[index + 1] + TILE_OVERLAP_PX) for index in range(count)]


def _get_side(pixels: Pixels) -> float:
    return math.sqrt(pixels.shape[0] * pixels.shape[1])
