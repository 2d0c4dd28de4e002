import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import measure

from nearkin.imaging.types import DecodedImage
from nearkin.ocr.preprocessing.background import divide_by_background, subtract_background
from nearkin.ocr.preprocessing.components import MAX_COMPONENT_COUNT, ForegroundLevels, find_components
from nearkin.ocr.preprocessing.line_removal import remove_ruling_lines
from nearkin.ocr.preprocessing.polarity import convert_to_gray, normalize_polarity
from tests.support.images import add_ruling_lines, render_text, simulate_photo

DIGIT = render_text("2")
DIGIT_MASK = np.asarray(DIGIT.convert("L")) < 128


def compute_digit_iou(foreground):
    mask = foreground > foreground.max() / 2
    return (mask & DIGIT_MASK).sum() / (mask | DIGIT_MASK).sum()


def test_background_division_matches_opencv_for_every_pair_of_levels():
    gray, background = np.indices((256, 256), np.uint8)
    expected = cv2.divide(
        cv2.subtract(background, gray), cv2.addWeighted(background, 0.85, background, 0, 38), scale=255
    )
    assert np.array_equal(divide_by_background(gray, background), expected)


@pytest.mark.parametrize("is_inverted", [False, True])
@pytest.mark.parametrize("image", [DIGIT, simulate_photo(DIGIT, shadow=0.5)], ids=["scan", "shadow"])
def test_foreground_is_independent_of_polarity_and_illumination(image, is_inverted):
    gray = np.asarray(image.convert("L"))
    estimate = normalize_polarity(~gray if is_inverted else gray)
    assert np.array_equal(estimate.gray, gray)
    assert compute_digit_iou(subtract_background(estimate)) > 0.9


def test_gray_conversion_separates_colors_of_equal_luma():
    pixels = np.asarray(render_text("2", color=(255, 0, 0), background=(0, 130, 0)))
    gray = convert_to_gray(DecodedImage(pixels, None, 200, 200))
    assert compute_digit_iou(subtract_background(normalize_polarity(gray))) > 0.95


def test_line_removal_keeps_strokes_that_cross_lines():
    foreground = ~np.asarray(
        add_ruling_lines(DIGIT, rows=(30, 95, 170), columns=(20, 100), color="black").convert("L")
    )
    assert compute_digit_iou(foreground) < 0.6
    assert compute_digit_iou(remove_ruling_lines(foreground)) > 0.85


@given(seed=st.integers(0, 999), height=st.integers(1, 40), width=st.integers(1, 40))
def test_components_match_hysteresis_threshold(seed, height, width):
    foreground = (np.random.default_rng(seed).random((height, width)) ** 4 * 201).astype(np.uint8)
    component_map = find_components(foreground, ForegroundLevels(0, 0, 200), 0.3, 150.0)
    labels = measure.label(foreground > 60, connectivity=2)
    expected = [
        (*region.bbox, region.area, region.image_intensity.sum())
        for region in measure.regionprops(labels, foreground)
        if region.intensity_max > 150
    ]
    actual = [
        (part.top, part.left, part.bottom, part.right, part.area, part.mass)
        for part in component_map.components
    ]
    assert sorted(actual) == sorted(expected)
    assert (component_map.labels > 0).sum() == sum(part.area for part in component_map.components)


def test_only_heaviest_components_are_kept():
    foreground = np.zeros((60, 60), np.uint8)
    foreground[::2, ::2] = masses = np.random.default_rng(0).integers(100, 256, (30, 30))
    components = find_components(foreground, ForegroundLevels(0, 0, 200), 0.3, 0.0).components
    assert sorted(component.mass for component in components) == sorted(masses.flat)[-MAX_COMPONENT_COUNT:]
