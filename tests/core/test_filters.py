"""The compiled image filters, against OpenCV."""

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nearkin.core import filters
from nearkin.core.jit import jit

images = st.builds(
    lambda seed, height, width: np.random.default_rng(seed).integers(
        256, size=(height, width), dtype=np.uint8
    ),
    st.integers(0, 999),
    st.integers(1, 70),
    st.integers(1, 150),
)
radii = st.integers(0, 40)
close_rectangle, blur_box, blur_binomial, extract_window = map(
    jit,
    (
        filters.close_rectangle,
        filters.blur_box,
        filters.blur_binomial,
        filters.extract_window,
    ),
)


def get_max_difference(actual, expected):
    assert actual.shape == expected.shape
    return np.abs(actual.astype(int) - expected).max()


@given(images, radii, radii)
def test_close_rectangle_matches_opencv(image, radius_y, radius_x):
    expected = cv2.morphologyEx(
        image, cv2.MORPH_CLOSE, np.ones((2 * radius_y + 1, 2 * radius_x + 1), np.uint8)
    )
    assert np.array_equal(close_rectangle(image, radius_y, radius_x), expected)


@given(images, radii)
def test_blur_box_matches_opencv(image, radius):
    assert get_max_difference(blur_box(image, radius), cv2.blur(image, (2 * radius + 1,) * 2)) <= 1


@given(images)
def test_blur_binomial_matches_opencv(image):
    assert np.array_equal(blur_binomial(image), cv2.GaussianBlur(image, (3, 3), 0))


@given(images, st.floats(0.05, 3), st.booleans())
def test_resize_image_matches_opencv(image, scale, keeps_width):
    height, width = (max(round(length * scale), 1) for length in image.shape)
    width = image.shape[1] if keeps_width else width
    expected = cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    assert get_max_difference(filters.resize_image(image, height, width), expected) <= 1


@given(images, st.integers(-20, 20), st.integers(-20, 20))
def test_extract_window_crops_and_pads_with_zeros(image, top, left):
    expected = np.pad(image, 60)[60 + top : 90 + top, 60 + left : 100 + left]
    assert np.array_equal(extract_window(image, top, left, 30, 40), expected)


def test_histogram_ranks_match_sorted_pixels():
    image = np.random.default_rng(0).integers(256, size=(9, 13), dtype=np.uint8)
    cumulative = filters.compute_cumulative_histogram(image)
    assert [filters.find_level_at_rank(cumulative, rank) for rank in range(image.size)] == sorted(image.flat)
