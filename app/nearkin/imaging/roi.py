"""A region of a decoded image, and its mapping to the source's coordinates."""

from dataclasses import dataclass, replace
from typing import Self

from nearkin.imaging.types import Box, DecodedImage, ImageSource

MAX_DECODE_SIDE_PX = 3000  # bounds the time and memory of decoding at a higher resolution


@dataclass(frozen=True, slots=True)
class RegionOfInterest:
    """`crop` is the part of the decoded `image` whose top left corner is at `x`, `y`."""

    image: DecodedImage
    crop: DecodedImage
    x: int = 0
    y: int = 0

    @classmethod
    def from_image(cls, image: DecodedImage) -> Self:
        """Return the region that covers all of `image`."""
        return cls(image, image)

    @classmethod
    def from_box(cls, image: DecodedImage, box: Box, margin: float) -> Self:
        """Return the region of `box` plus `margin` on each side, both in pixels of the source."""
        scale = image.pixels.shape[1] / image.width
        rows, columns = (
            slice(max(int((start - margin) * scale), 0), int((start + length + margin) * scale) + 2)
            for start, length in ((box.y, box.height), (box.x, box.width))
        )
        alpha = None if image.alpha is None else image.alpha[rows, columns]
        crop = replace(image, pixels=image.pixels[rows, columns], alpha=alpha)
        return cls(image, crop, columns.start, rows.start)

    def decode_at_scale(self, source: ImageSource, box: Box, *, scale: float, margin: float = 0) -> Self:
        """Return the region of `box` plus `margin`, with `source` decoded at `scale` or more."""
        side = min(int(scale * max(self.image.width, self.image.height)), MAX_DECODE_SIDE_PX)
        gains_detail = side > max(self.image.pixels.shape[:2]) and self.reduction > 1
        return self.from_box(source.decode(side=side) if gains_detail else self.image, box, margin)

    @property
    def reduction(self) -> float:
        """The number of source pixels per decoded pixel, along one axis."""
        return self.image.width / int(self.image.pixels.shape[1])

    def map_box(self, left: float, top: float, right: float, bottom: float) -> Box:
        """Map bounds in `crop` to a box in the source."""
        return self.image.map_box(left + self.x, top + self.y, right + self.x, bottom + self.y)
