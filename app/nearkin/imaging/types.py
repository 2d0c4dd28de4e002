"""Decoded pixels, bounding boxes, and the interface of an image source."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nearkin.core.arrays import Pixels

MAX_SIDE_PX = 65_535  # JPEG's limit. Pillow spends memory and time on each row, however narrow.


@dataclass(frozen=True)  # orjson serializes slots more slowly
class Box:
    """A rectangle in pixels of the upright, full-size image."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class DecodedImage:
    """Upright 8-bit pixels, possibly at a reduced size.

    `pixels` is gray (h, w) or RGB (h, w, 3). `alpha` is (h, w), or None if the image is opaque.
    `width` and `height` are those of the upright, full-size image.
    """

    pixels: Pixels
    alpha: Pixels | None
    width: int
    height: int

    def composite_alpha(self, background: int = 255) -> Pixels:
        """Return the pixels composited over the uniform gray level `background`."""
        if self.alpha is None:
            return self.pixels
        alpha = (self.alpha if self.pixels.ndim == 2 else self.alpha[..., None]).astype(np.uint16)
        return np.asarray((self.pixels * alpha + background * (255 - alpha) + 127) // 255, np.uint8)

    def map_box(self, left: float, top: float, right: float, bottom: float) -> Box:
        """Map bounds in `pixels` to a nonempty box inside the full-size image."""
        shape = self.pixels.shape
        scale_x, scale_y = self.width / shape[1], self.height / shape[0]
        x = min(max(math.floor(left * scale_x), 0), self.width - 1)
        y = min(max(math.floor(top * scale_y), 0), self.height - 1)
        x_end = max(min(math.ceil(right * scale_x), self.width), x + 1)
        y_end = max(min(math.ceil(bottom * scale_y), self.height), y + 1)
        return Box(x, y, x_end - x, y_end - y)


class ImageSource(Protocol):
    """An image within the size limits, which each consumer decodes at the resolution that it needs."""

    @property
    def name(self) -> str:
        """The image's name in error messages."""

    @property
    def area(self) -> int:
        """The number of pixels at full size."""

    def decode(self, *, side: int = MAX_SIDE_PX, color: bool = True) -> DecodedImage:
        """Decode, reduced by the largest integer factor that leaves the longer side at least `side` pixels.

        The pixels are gray if the image is gray or `color` is false, which is faster for JPEG.
        """
