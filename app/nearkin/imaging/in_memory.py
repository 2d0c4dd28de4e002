"""Image sources for NumPy arrays and Pillow images."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearkin.core.arrays import Pixels
from nearkin.errors import BadInput
from nearkin.imaging.conversion import convert_pixels, decode_pillow_image
from nearkin.imaging.formats import translate_decode_errors
from nearkin.imaging.orientation import get_image_orientation
from nearkin.imaging.types import MAX_SIDE_PX, DecodedImage
from nearkin.imaging.value_range import scale_to_uint8

ARRAY_MODES = ("L", "RGB", "RGBA")  # the modes that Pillow gives to uint8 arrays
SAMPLE_SIZE = (8, 8)


@dataclass(frozen=True, slots=True)
class InMemorySource:
    """An array from `validate_array`, or a Pillow image. Decoding modifies neither."""

    name: str
    image: Pixels | Image.Image

    @property
    def size(self) -> tuple[int, int]:
        return (
            self.image.size if isinstance(self.image, Image.Image) else (self.image.shape[1], len(self.image))
        )

    @property
    def area(self) -> int:
        return self.size[0] * self.size[1]

    def decode(self, *, side: int = MAX_SIDE_PX, color: bool = True) -> DecodedImage:
        if not isinstance(self.image, Image.Image):
            return convert_pixels(self.image, self.size, side, color)
        with translate_decode_errors(self.name):
            self.image.load()  # prevents a draft, which would leave the caller's JPEG at a reduced size
            if not _may_be_binary_mask(self.image):
                return decode_pillow_image(self.image, self.name, side, color)
            pixels = scale_to_uint8(np.asarray(self.image), self.name)
            return convert_pixels(pixels, self.size, side, color, get_image_orientation(self.image))


def validate_array(array: NDArray[Any], source_name: str) -> Pixels:
    """Check the shape and dtype of `array`, and return it as 8-bit gray (h, w), RGB or RGBA pixels."""
    pixels = array[..., 0] if array.shape[2:] == (1,) else array
    if (
        pixels.ndim < 2
        or pixels.shape[2:] not in ((), (3,), (4,))
        or not pixels.size
        or pixels.dtype.kind not in "buif"
    ):
        raise BadInput(
            "bad_array",
            f"{source_name} has shape {array.shape} and dtype {array.dtype}. "
            "Pass a numeric array of shape (height, width), (height, width, 3) or (height, width, 4).",
            source=source_name,
        )
    return np.ascontiguousarray(scale_to_uint8(pixels, source_name))


def _may_be_binary_mask(image: Image.Image) -> bool:
    """Return whether a sample of an 8-bit image has only 0 and 1. No other 8-bit image needs `scale_to_uint8`."""
    if image.mode not in ARRAY_MODES or "transparency" in image.info:
        return False
    return max(image.resize(SAMPLE_SIZE, Image.Resampling.NEAREST).tobytes()) <= 1
