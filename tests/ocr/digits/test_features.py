from pathlib import Path

import cv2
import numpy as np
import pytest

from nearkin.core.jit import jit
from nearkin.ocr.digits.features import compute_classic_hog, compute_tuned_hog, normalize_by_moments
from nearkin.ocr.digits.normalization import measure_strokes, normalize_tile


def test_classic_hog_matches_opencv_4():
    """The file holds the output of OpenCV 4.14's HOGDescriptor for four MNIST tiles and one of noise."""
    with np.load(Path(__file__).with_name("opencv4_hog.npz")) as stored:
        np.testing.assert_allclose(compute_classic_hog(stored["tiles"]), stored["features"], atol=1e-3)


def test_moment_normalization_centers_and_deskews():
    tile = cv2.line(np.zeros((28, 28), np.uint8), (4, 22), (14, 3), 255, 2)
    moments = cv2.moments(normalize_by_moments(tile[None])[0])
    np.testing.assert_allclose([moments["m10"], moments["m01"]], 13.5 * moments["m00"], rtol=0.01)
    assert abs(moments["mu11"] / moments["mu02"]) < 0.02


def test_empty_patch_gives_empty_tile_and_zero_features():
    assert not compute_tuned_hog(normalize_tile(np.zeros((5, 9), np.uint8))[None]).any()


@pytest.mark.parametrize(("diameter", "thickness"), [(12, 1), (50, 1), (50, 6), (300, 2), (300, 30)])
def test_tile_has_mnist_size_position_and_stroke_width(diameter, thickness):
    patch = cv2.circle(np.zeros((400, 500), np.uint8), (220, 190), diameter // 2, 90, thickness)
    tile = normalize_tile(patch)
    moments = cv2.moments(tile)
    assert 19 <= max(cv2.boundingRect(tile)[2:]) <= 20
    np.testing.assert_allclose(
        [moments["m10"], moments["m01"]], 14 * moments["m00"], atol=0.51 * moments["m00"]
    )
    assert tile.max() > 2 * patch.max()
    assert 1.4 < jit(measure_strokes)(tile)[1] < 3
