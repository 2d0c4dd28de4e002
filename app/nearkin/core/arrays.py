"""Array type aliases. Docstrings give the shapes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Pixels = NDArray[np.uint8]


def as_pixels(array: ArrayLike) -> Pixels:
    """Return `array` as uint8, without a copy if it has that dtype. OpenCV's annotations omit the dtype."""
    return np.asarray(array, np.uint8)
