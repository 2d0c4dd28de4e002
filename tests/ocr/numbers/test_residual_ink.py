import numpy as np
import pytest

from nearkin.ocr.numbers.ctc import Glyph
from nearkin.ocr.numbers.residual_ink import measure_residual_ink

ONE, POINT, SECOND_ONE = (400, 100, 408, 400), (450, 395, 453, 398), (500, 100, 508, 400)
MINUS, CLOSE_ONE, BORDER = (260, 250, 360, 258), (420, 100, 428, 400), (600, 0, 604, 500)


def measure_boxes(drawn, recognized):
    gray = np.full((500, 900), 230, np.uint8)
    for left, top, right, bottom in drawn:
        gray[top:bottom, left:right] = 30
    residual = measure_residual_ink(gray, [Glyph(label, *box, 0, False, False) for label, box in recognized])
    return residual.point > 0.5, residual.stroke > 0.5


@pytest.mark.parametrize(
    ("drawn", "recognized", "expected"),
    [
        ([ONE, SECOND_ONE, BORDER], [("1", ONE), ("1", SECOND_ONE)], (False, False)),
        ([ONE, POINT, SECOND_ONE], [("1", ONE), (".", POINT), ("1", SECOND_ONE)], (False, False)),
        ([ONE, POINT, SECOND_ONE], [("1", ONE), ("1", SECOND_ONE)], (True, False)),
        ([MINUS, ONE], [("1", ONE)], (False, True)),
        ([ONE, CLOSE_ONE], [("1", (400, 100, 428, 400))], (False, True)),
    ],
    ids=["border", "recognized point", "lost 3-pixel point", "lost sign", "merged ones"],
)
def test_components_without_glyph_are_reported(drawn, recognized, expected):
    assert measure_boxes(drawn, recognized) == expected
