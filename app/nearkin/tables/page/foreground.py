"""The darkness of strokes relative to the paper, and its connected components."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels, as_pixels
from nearkin.ocr.preprocessing.background import divide_by_background
from nearkin.tables.arrays import (
    Mask,
    blur_image,
    close_image,
    compute_weighted_quantile,
    dilate_image,
)
from nearkin.tables.page.desk import estimate_desk_levels

STRIDE_PX = 4  # between the samples of the local noise level
CAPITAL_TO_LOWERCASE_RATIO = 1.4


@dataclass(frozen=True, slots=True)
class ForegroundConfig:
    """Lengths are in pixels of the working image, and levels are out of 255."""

    # A thicker dark region is shading.
    max_stroke_px: int = 13
    # Ink is this much darker than the paper, plus this multiple of the local median, which measures texture.
    min_contrast: float = 10
    noise_factor: float = 3.0
    # The median is taken over a window in which even dense writing is the minority.
    noise_window_px: int = 84
    # A stroke's edge is where it has this fraction of its darkness.
    edge_fraction: float = 0.45
    # A component with less of the typical ink's darkness is bleed-through or a stain.
    min_relative_contrast: float = 0.25
    # A component that is at most this thick, and fills this fraction of its box, is a dot or a dash.
    max_dot_thickness_px: int = 7
    min_dot_fill_fraction: float = 0.55
    # A longer component is a word or a line, not one glyph.
    max_glyph_aspect: float = 2.2
    # The quantile of the glyph sizes that represents the largest writing, such as handwriting on a printed form.
    large_glyph_quantile: float = 0.9


CONFIG = ForegroundConfig()


def estimate_background(gray: Pixels, max_stroke_width: int) -> Pixels:
    """Return `gray` without its dark strokes.

    The closing of a blurred image is not biased by noise, and the plain closing does not shift the edges of shading.
    """
    blurred, plain = (
        close_image(image, max_stroke_width, max_stroke_width) for image in (blur_image(gray, 3, 3), gray)
    )
    return np.minimum(blurred, plain)


@dataclass(frozen=True, slots=True)
class Foreground:
    """The `darkness` of each pixel relative to its background, and the `floor` above which it is ink."""

    darkness: Pixels
    floor: Pixels

    @classmethod
    def from_gray(cls, gray: Pixels) -> Self:
        background = estimate_background(gray, CONFIG.max_stroke_px)
        darkness = divide_by_background(gray, background)
        samples, levels = (
            np.ascontiguousarray(image[::STRIDE_PX, ::STRIDE_PX]) for image in (darkness, background)
        )
        window = CONFIG.noise_window_px // STRIDE_PX | 1
        floor = as_pixels(
            cv2.convertScaleAbs(
                cv2.medianBlur(samples, window), alpha=CONFIG.noise_factor, beta=CONFIG.min_contrast
            )
        )
        off_paper_floor, texture = estimate_desk_levels(samples, levels, floor, window)
        floor, texture = (
            as_pixels(cv2.resize(image, gray.shape[::-1], interpolation=cv2.INTER_NEAREST))
            for image in (np.maximum(floor, off_paper_floor), texture)
        )
        return cls(as_pixels(cv2.subtract(darkness, texture)), floor)


@dataclass(frozen=True, slots=True)
class Components:
    """The connected components of ink.

    Attributes:
        labels: (h, w), 0 for the background and 1 + the index of each component.
        boxes: (n, 4), the left, top, right and bottom of each.
        areas: (n,), their pixel counts.
        is_distinct: (n,), whether each is dark enough to be writing.
    """

    labels: Ints
    boxes: Floats
    areas: Floats
    is_distinct: Mask

    @classmethod
    def from_darkness(cls, darkness: Pixels, floor: Pixels) -> Self:
        edge_levels = cv2.convertScaleAbs(dilate_image(darkness, 5, 5), alpha=CONFIG.edge_fraction)
        is_ink = darkness > np.maximum(floor, edge_levels)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(is_ink.view(np.uint8))
        indices = np.flatnonzero(is_ink)
        levels = darkness.ravel()[indices]
        typical = np.quantile(levels[::7], 0.9) if len(levels) else 0
        is_strong = levels > np.maximum(CONFIG.min_relative_contrast * typical, 1.5 * floor.ravel()[indices])
        is_distinct = np.bincount(labels.ravel()[indices[is_strong]], minlength=count)[1:] > 0
        boxes = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]]).astype(float)
        return cls(np.asarray(labels, np.int32), boxes, stats[1:, 4].astype(float), is_distinct)

    @property
    def sizes(self) -> Floats:
        """The width and height (n, 2) of each component."""
        return self.boxes[:, 2:] - self.boxes[:, :2]

    @property
    def is_solid(self) -> Mask:
        """Whether each component has the shape of a dot or a dash."""
        is_filled: Mask = self.areas >= CONFIG.min_dot_fill_fraction * self.sizes.prod(1)
        return is_filled & (self.sizes.min(1) <= CONFIG.max_dot_thickness_px)

    def count_pixels(self, mask: Mask) -> Ints:
        """Return how many pixels of each component lie in `mask`."""
        return np.bincount(self.labels[mask], minlength=len(self.areas) + 1)[1:]

    def render_mask(self, is_selected: Mask) -> Pixels:
        """Return an image that is 1 on the selected components."""
        return as_pixels(np.take(np.concatenate([[0], is_selected]).astype(np.uint8), self.labels))

    def estimate_glyph_sizes(self) -> tuple[float, float] | None:
        """Return the typical and the large glyph height, in any orientation, or None if there are no glyphs."""
        short, long = np.sort(self.sizes).T
        heights = np.where(long < CONFIG.max_glyph_aspect * short, long, short)
        # Lines are thin, and grids and frames are sparse.
        is_glyph = self.is_distinct & (short >= 3) & (self.areas > 0.15 * short * long) & (long < 15 * short)
        is_glyph &= heights < max(self.labels.shape) / 4
        # Where nearly everything looks like dots, it is writing that is too small for this scale.
        if self.areas[is_glyph & ~self.is_solid].sum() > 0.1 * self.areas[is_glyph].sum():
            is_glyph &= ~self.is_solid
        if not is_glyph.any():
            return None
        heights = heights[is_glyph]
        # Higher glyphs count more, up to a limit that keeps one small grid or figure from counting as many.
        weights = np.minimum(heights, 3 * np.median(heights))
        lowercase, typical, large = (
            compute_weighted_quantile(heights, weights, quantile)
            for quantile in (0.2, 0.6, CONFIG.large_glyph_quantile)
        )
        # Where small print and large handwriting mix, the height is that of the print's capitals.
        return min(typical, CAPITAL_TO_LOWERCASE_RATIO * lowercase), large
