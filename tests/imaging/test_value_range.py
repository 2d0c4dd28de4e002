import cv2
import numpy as np
import pytest
from PIL import Image

from nearkin import BadInput, read_digit
from nearkin.imaging.decoder import Decoder
from tests.support.images import render_text

GRAY = np.asarray(render_text("5", (60, 60), 40, mode="L"))
CONTAINERS = {"array": lambda array: array, "pillow": Image.fromarray}
pytestmark = pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)


def decode_pixels(image):
    return Decoder().open(image).decode(color=False).pixels


@pytest.mark.parametrize(
    ("white", "dtype"),
    [
        (1, np.float32),
        (1, np.float64),
        (255, np.float32),
        (255, np.int32),
        (4095, np.uint16),
        (65535, np.uint16),
    ],
)
def test_every_value_range_decodes_to_same_pixels(wrap, white, dtype):
    values = GRAY * (white / 255)
    assert np.array_equal(decode_pixels(wrap((values if white == 1 else values.round()).astype(dtype))), GRAY)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, np.float32])
def test_binary_mask_spans_full_range(wrap, dtype):
    assert np.array_equal(decode_pixels(wrap((GRAY > 127).astype(dtype))), 255 * (GRAY > 127))


@pytest.mark.parametrize(("white", "max_value"), [(1, 1.02), (1, 1.9), (255, 260), (4095, 4200)])
def test_overshoot_is_clipped(wrap, white, max_value):
    values = (GRAY * (white / 255)).astype(np.float32)
    values[0, 0] = max_value
    assert np.array_equal(decode_pixels(wrap(values)), GRAY)


def test_lanczos_ringing_does_not_change_digit(wrap):
    values = cv2.resize(GRAY / np.float32(255), None, fx=3, fy=3, interpolation=cv2.INTER_LANCZOS4)
    assert values.min() < 0 < 1 < values.max()
    assert read_digit(wrap(values)).digit == 5


@pytest.mark.parametrize("values", [GRAY - 128.0, GRAY / 127.5 - 1, GRAY * np.nan, GRAY + np.inf])
def test_signed_or_nonfinite_values_are_rejected(wrap, values):
    with pytest.raises(BadInput) as raised:
        decode_pixels(wrap(values))
    assert raised.value.code == "bad_array"
