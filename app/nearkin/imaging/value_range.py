"""The rule that infers the value range of an array or a Pillow image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.errors import BadInput

# Scanners store 12 bits in 16-bit files, and floats may span 0 to 1 or 0 to 255, so the dtype does not give the range.
WHITE_LEVELS = (1, 255, 4095, 65535)
MAX_OVERSHOOT = 0.25  # fraction of the range; resampling, sharpening and added noise overshoot at both ends
MAX_UNIT_RANGE_FLOAT = 4  # floats up to this value would be indistinguishable from black on a scale of 255


def scale_to_uint8(values: NDArray[Any], source_name: str) -> Pixels:
    """Scale `values` to 0 to 255. White is the lowest of WHITE_LEVELS that fits them, and overshoot is clipped."""
    max_value = float(values.max())
    if values.dtype == np.uint8 and max_value > 1:
        return values
    min_value = float(values.min())
    if values.dtype.kind == "f" and max_value <= MAX_UNIT_RANGE_FLOAT:
        white = 1.0
    else:
        white = next((level for level in WHITE_LEVELS if max_value <= level * (1 + MAX_OVERSHOOT)), max_value)
    if not -MAX_OVERSHOOT * white <= min_value <= max_value < np.inf:
        raise BadInput(
            "bad_array",
            f"{source_name} has pixel values from {min_value:g} to {max_value:g}. Scale them to 0 to 1, or 0 to 255.",
            source=source_name,
        )
    scaled = np.multiply(values, 255 / white, dtype=np.float32)
    return as_pixels(np.rint(scaled, out=scaled).clip(0, 255, out=scaled))
