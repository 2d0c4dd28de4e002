"""Evidence for ruling lines in a dewarped table."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels, as_pixels
from nearkin.tables.arrays import Mask, dilate_image, open_image, transpose_image
from nearkin.tables.ruled import line_detection
from nearkin.tables.ruled.line_detection import compute_ridge_response, crop_center

PART_COUNT = 8  # a segment is scored in this many parts


@dataclass(frozen=True, slots=True)
class RidgeMapConfig:
    """Strengths are multiples of the least significant ridge response."""

    # Two lines that are closer are one double line, in pixels or as a fraction of the median spacing.
    min_spacing_px: int = 9
    min_spacing_fraction: float = 0.3
    # How far a dewarped line may deviate across its direction within one segment.
    max_deviation_px: int = 5
    # A ridge with less than this fraction of the typical line's response is paper grain or bleed-through.
    min_relative_contrast: float = 0.14
    # The quantile of the responses along a row that measures a line there despite its breaks.
    line_quantile: float = 0.7
    # Weaker pixels are not part of a line.
    min_pixel_strength: float = 0.7
    # A solid segment has this median strength, and its weakest part has this fraction of the median.
    min_solid_strength: float = 0.9
    min_evenness: float = 0.3
    # A segment that is longer than any stroke of writing is also solid if this fraction of it is ruled.
    min_broken_length_px: int = 150
    min_broken_fraction: float = 0.55
    # The length of a segment's first and last part. Writing, unlike a line, stops short of a cell's sides.
    end_part_px: int = 5
    # A candidate has at least this fraction of the ruled length of the best candidate.
    min_candidate_fraction: float = 0.1
    # Segments weaker than this fraction of the typical line count in proportion to their strength.
    full_support_fraction: float = 0.6
    # A short line is kept if this many consecutive segments have full support, as in a form with merged cells.
    min_consecutive_count: int = 3
    # A faint line is kept if it is this complete relative to the best line. A fold or bleed-through seldom is.
    min_faint_line_coverage: float = 0.85


CONFIG = RidgeMapConfig()


@dataclass(frozen=True, slots=True)
class RidgeMap:
    """The horizontal ridges of a dewarped table, or its vertical ridges transposed.

    Attributes:
        strengths: (h, w), the strength of a ridge peak at or near each pixel.
        is_occluded: (w,), the columns in which a crossing line hides the ridges.
    """

    strengths: Floats
    is_occluded: Mask

    @classmethod
    def compute_pair(cls, dewarped: Pixels) -> tuple[Self, Self]:
        """Return the maps of the horizontal and of the vertical ridges."""
        horizontal, vertical = (
            compute_ridge_response(image, 3) for image in (dewarped, transpose_image(dewarped))
        )
        return cls._from_response(*horizontal, vertical[0]), cls._from_response(*vertical, horizontal[0])

    @classmethod
    def _from_response(cls, response: Pixels, threshold: float, crossing_response: Pixels) -> Self:
        smoothed = as_pixels(cv2.GaussianBlur(response, (1, 3), 0))
        peaks = dilate_image(
            smoothed * (smoothed >= dilate_image(smoothed, 5, 1)), CONFIG.max_deviation_px, 1
        )
        typical_line = np.quantile(np.quantile(peaks[:, ::8], CONFIG.line_quantile, axis=1), 0.95)
        noise_limit = line_detection.CONFIG.noise_factor * np.median(crop_center(peaks)[::3, ::4])
        strengths = peaks * np.float32(
            1 / max(threshold, noise_limit, CONFIG.min_relative_contrast * typical_line)
        )
        # A crossing line occludes the columns in which it has a quarter of its peak response.
        profile = np.quantile(crossing_response[:, ::8], 0.4, axis=1)[:, None]
        local_maximum = cv2.dilate(profile, np.ones((line_detection.CONFIG.max_thickness_px, 1), np.uint8))
        is_crossing = profile > np.maximum(local_maximum / 4, threshold / 2)
        return cls(
            strengths * (strengths > CONFIG.min_pixel_strength),
            dilate_image(is_crossing.view(np.uint8), 3, 1)[:, 0] > 0,
        )

    def find_line_candidates(self, start: int, stop: int) -> Ints:
        """Return the rows that have long ridges between the columns `start` and `stop`."""
        strengths, min_length = self.strengths[:, start:stop], line_detection.CONFIG.min_length_px
        runs = open_image((strengths > 0).view(np.uint8), 1, min_length // 2)
        window = np.hanning(CONFIG.max_deviation_px + 2)
        lengths = np.convolve((runs * np.minimum(strengths, 3)).sum(1), window / window.sum(), "same")
        local_maxima = cv2.dilate(lengths[:, None], np.ones((CONFIG.min_spacing_px, 1), np.uint8))[:, 0]
        threshold = max(min_length, CONFIG.min_candidate_fraction * lengths.max())
        rows = np.flatnonzero((lengths >= local_maxima) & (lengths > threshold))
        return rows[np.diff(rows, prepend=-CONFIG.min_spacing_px) > CONFIG.min_spacing_px // 2]

    def score_segments(self, lines: Ints, crossing_lines: Ints) -> tuple[Floats, Floats]:
        """Score the segment of each line between each two crossing lines.

        Returns:
            The ruled fraction of each segment, and its strength if it is solid, else 0. Both have the shape
            (len(lines), len(crossing_lines) - 1).
        """
        is_visible = ~self.is_occluded
        is_visible[(crossing_lines[:, None] + np.arange(-2, 3)).clip(0, len(is_visible) - 1)] = False
        ends = np.concatenate([[0], is_visible.cumsum()])[crossing_lines]
        if ends[-1] - ends[0] < 2:
            zeros = np.zeros((len(lines), len(crossing_lines) - 1))
            return zeros, zeros
        offsets = np.array([0, -1, 1]) * (CONFIG.max_deviation_px // 2 + 1)
        rows = self.strengths[(offsets[:, None] + lines).clip(0, len(self.strengths) - 1)][..., is_visible]
        # Beyond its ends, a line's row crosses paper grain that is far weaker than the line.
        line_strengths = np.quantile(rows[..., ends[0] : ends[-1] : 4], CONFIG.line_quantile, axis=2).max(0)
        rows = rows * (rows > CONFIG.min_relative_contrast * line_strengths[:, None])
        strength_sums, ruled_counts = (
            np.pad(values.cumsum(2, dtype=np.float32), ((0, 0), (0, 0), (1, 0)))
            for values in (rows, rows > 0)
        )
        bounds = _split_segments(ends)
        widths = np.diff(bounds)
        parts = np.diff(strength_sums[..., bounds]) / np.maximum(widths, 1)
        parts = np.sort(np.where(widths > 0, parts, parts.max(-1, keepdims=True)))
        medians = parts[..., PART_COUNT // 2]
        is_solid = (parts[..., 0] >= CONFIG.min_evenness * medians) & (medians >= CONFIG.min_solid_strength)
        fractions = np.diff(ruled_counts[..., ends]) / np.maximum(np.diff(ends), 1)
        is_long = np.diff(ends) >= CONFIG.min_broken_length_px
        is_solid |= (
            is_long & (fractions >= CONFIG.min_broken_fraction) & (medians >= CONFIG.min_solid_strength)
        )
        return fractions.max(0), np.where(is_solid, medians, 0).max(0)

    def filter_lines(self, lines: Ints, crossing_lines: Ints, min_support: float) -> Ints:
        """Keep the lines whose solid length is at least the fraction `min_support` of the best line's."""
        if not len(lines) or not (strengths := self.score_segments(lines, crossing_lines)[1]).any():
            return lines[:0]
        weights = np.diff(crossing_lines) / (crossing_lines[-1] - crossing_lines[0])
        coverage = (strengths > 0) @ weights
        best = strengths[coverage >= CONFIG.line_quantile * coverage.max()]
        segment_support = np.minimum(
            strengths / (CONFIG.full_support_fraction * np.median(best[best > 0])), 1
        )
        support = segment_support @ weights
        is_kept = (support >= min_support * support.max()) | (
            coverage >= CONFIG.min_faint_line_coverage * coverage.max()
        )
        is_full = np.pad(segment_support == 1, ((0, 0), (1, 1))).view(np.uint8)
        is_kept |= open_image(is_full, 1, CONFIG.min_consecutive_count).any(1)
        return _suppress_close_lines(lines[is_kept], (np.minimum(strengths, 12) @ weights)[is_kept])


def _split_segments(ends: Ints) -> Ints:
    """Return the bounds (segments, PART_COUNT + 1) of the parts of the segments between consecutive `ends`."""
    bounds: Ints = np.linspace(ends[:-1], ends[1:], PART_COUNT + 1, axis=1).round().astype(int)
    bounds[:, 1:-1] = np.clip(bounds[:, 1:-1], bounds[:, :1] + 1, None).clip(None, bounds[:, -1:])
    bounds[:, 1] = np.minimum(bounds[:, 1], bounds[:, 0] + CONFIG.end_part_px)
    bounds[:, -2] = np.maximum(bounds[:, -2], bounds[:, -1] - CONFIG.end_part_px)
    return bounds


def _suppress_close_lines(lines: Ints, scores: Floats) -> Ints:
    """Apply non-maximum suppression: drop the weaker of two lines with no room for writing between them."""
    while len(lines) > 2:
        gaps = np.diff(lines)
        if gaps.min() >= max(CONFIG.min_spacing_px, CONFIG.min_spacing_fraction * np.median(gaps)):
            break
        first = gaps.argmin()
        weaker = first + (scores[first + 1] < scores[first])
        lines, scores = np.delete(lines, weaker), np.delete(scores, weaker)
    return lines
