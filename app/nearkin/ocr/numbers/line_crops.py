"""Geometry of a text line: cropping it for the network, and mapping glyph boxes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.ocr.numbers.ctc import Glyph
from nearkin.ocr.numbers.transcription import estimate_digit_height
from nearkin.ocr.numbers.vocabulary import CROP_HEIGHT_PX

WIDTH_MULTIPLE_PX = 8  # crops of equal width are batched
HORIZONTAL_MARGIN = 0.65  # digit heights on each side of the glyphs


@dataclass(frozen=True, slots=True)
class LineGeometry:
    """A parallelogram from x = `left` to `right`, `height` pixels high, centered on y = `center_y` + `slope` * x."""

    left: float
    right: float
    center_y: float
    height: float
    slope: float = 0.0

    @classmethod
    def from_image(cls, gray: Pixels) -> Self:
        """Cover the whole image."""
        return cls(0, gray.shape[1], len(gray) / 2, len(gray))

    @classmethod
    def from_glyphs(cls, glyphs: Sequence[Glyph], height_ratio: float) -> Self:
        """Fit a line through the glyphs, `height_ratio` times as high as their digits."""
        digit_height = estimate_digit_height(glyphs)
        tall_glyphs = [glyph for glyph in glyphs if glyph.height > 0.55 * digit_height] or glyphs
        xs = [(glyph.left + glyph.right) / 2 for glyph in tall_glyphs]
        mean_x = sum(xs) / len(xs)
        covariance = sum(
            (x - mean_x) * (glyph.top + glyph.bottom) / 2 for glyph, x in zip(tall_glyphs, xs, strict=True)
        )
        # Ridge regression: the slope of a short line shrinks toward 0.
        slope = covariance / (sum((x - mean_x) ** 2 for x in xs) + 8 * digit_height**2)
        top = min(glyph.top - slope * x for glyph, x in zip(tall_glyphs, xs, strict=True))
        bottom = max(glyph.bottom - slope * x for glyph, x in zip(tall_glyphs, xs, strict=True))
        left, right = min(glyph.left for glyph in glyphs), max(glyph.right for glyph in glyphs)
        height = max(height_ratio * digit_height, bottom - top + 0.2 * digit_height, 8)
        margin = HORIZONTAL_MARGIN * digit_height
        return cls(left - margin, right + margin, (top + bottom) / 2, height, slope)

    def compute_crop_width(self, stretch: float) -> int:
        width = (self.right - self.left) * CROP_HEIGHT_PX / self.height * stretch
        return max(round(width / WIDTH_MULTIPLE_PX), 3) * WIDTH_MULTIPLE_PX

    def extract_crop(
        self, gray: Pixels, background_level: int, stretch: float, *, is_bold: bool = False
    ) -> Pixels:
        """Return the crop (CROP_HEIGHT_PX, w), widened by `stretch` and padded with `background_level`.

        `is_bold` thickens strokes by almost one crop pixel before downscaling, which preserves a hairline point.
        """
        width = self.compute_crop_width(stretch)
        # warpAffine aliases when it downscales, so warp near the source resolution and then average.
        supersampling = min(max(round(self.height / CROP_HEIGHT_PX), 1), 8)
        scale_x = (self.right - self.left) / (width * supersampling)
        scale_y = self.height / (CROP_HEIGHT_PX * supersampling)
        x = self.left + scale_x / 2
        y = self.center_y - self.height / 2 + self.slope * x + scale_y / 2
        crop = cv2.warpAffine(
            gray,
            np.array([[scale_x, 0, x - 0.5], [self.slope * scale_x, scale_y, y - 0.5]]),
            (width * supersampling, CROP_HEIGHT_PX * supersampling),
            flags=(cv2.INTER_CUBIC if scale_y < 0.9 else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP,
            borderValue=background_level,
        )
        if supersampling > 1:
            if is_bold:
                crop = cv2.erode(crop, np.ones((supersampling, supersampling), np.uint8))
            crop = cv2.resize(crop, (width, CROP_HEIGHT_PX), interpolation=cv2.INTER_AREA)
        return np.asarray(crop, np.uint8)

    def map_to_region(self, glyph: Glyph, crop_width: int) -> Glyph:
        """Convert a glyph from crop pixels to region pixels."""
        scale_x, scale_y = (self.right - self.left) / crop_width, self.height / CROP_HEIGHT_PX
        left, right = self.left + glyph.left * scale_x, self.left + glyph.right * scale_x
        origin_y = self.center_y - self.height / 2 + self.slope * (left + right) / 2
        top, bottom = origin_y + glyph.top * scale_y, origin_y + glyph.bottom * scale_y
        slant = glyph.slant * scale_x / scale_y
        return Glyph(glyph.label, left, top, right, bottom, slant, *glyph[6:])
