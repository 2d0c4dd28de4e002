import cv2
import numpy as np
import pytest

from nearkin.tables.page.analysis import analyze_page
from nearkin.tables.page.descreening import remove_dithering
from nearkin.tables.page.foreground import Foreground
from nearkin.tables.page.panels import find_dark_panels, invert_panels
from nearkin.tables.page.path_opening import compute_path_opening
from nearkin.tables.page.segmentation import segment_page
from nearkin.tables.page.skew import estimate_skew_angle
from tests.support.captures import dither_image
from tests.support.geometry import draw_grid, draw_texts

WHITE = np.full((400, 600), 255, np.uint8)
TEXTS = [("4 8 2", x, y) for x in (120, 300, 480) for y in (100, 200, 300)]


def test_descreening_restores_gray_levels_of_dithered_image_only():
    gray = np.full((200, 200), 180, np.uint8)
    assert abs(remove_dithering(dither_image(gray)).astype(int) - 180).mean() < 8
    text = draw_texts(WHITE, TEXTS)
    assert remove_dithering(text) is text


def test_darkness_is_independent_of_lighting():
    page = (draw_grid((400, 600), [100, 500], [50, 350], 100) * np.linspace(1, 0.6, 600)).astype(np.uint8)
    darkness = Foreground.from_gray(page).darkness
    assert darkness[200, 500] == pytest.approx(darkness[200, 100], rel=0.15)
    assert darkness[100:300, 120:480].max() <= 3


def test_dark_panel_is_inverted():
    page = WHITE.copy()
    page[80:130, 50:550] = 40
    page = draw_texts(page, [("Total 482", 300, 105)], level=255)
    (outline,) = find_dark_panels(page)
    np.testing.assert_allclose([outline.min(0), outline.max(0)], [(50, 80), (550, 130)], atol=2)
    inverted = invert_panels(page, [outline], 1)
    assert inverted[90:120, 60:200].min() > 240
    assert inverted[page == 255].min() < 40


def test_shading_with_dark_text_and_bold_digits_are_not_panels():
    page = WHITE.copy()
    page[20:70, 50:550] = 150
    cv2.putText(page, "808", (100, 300), cv2.FONT_HERSHEY_SIMPLEX, 4, 0, 22)
    assert find_dark_panels(draw_texts(page, [("Total 482", 300, 45)])) == []


@pytest.mark.parametrize("degrees", [-30, -4, 0, 17])
def test_skew_angle_follows_text_lines(degrees):
    page = draw_texts(
        np.full((600, 600), 255, np.uint8), [("1234 5678 90 123 456", 300, y) for y in range(200, 400, 40)]
    )
    rotated = cv2.warpAffine(~page, cv2.getRotationMatrix2D((300, 300), -degrees, 1), (600, 600))
    assert np.degrees(estimate_skew_angle(rotated > 100)) == pytest.approx(degrees, abs=1)


def test_path_opening_keeps_sloping_line_and_drops_short_and_thick_strokes():
    darkness = np.zeros((200, 300), np.uint8)
    cv2.line(darkness, (10, 20), (290, 60), 120, 2)
    line = darkness > 0
    darkness[100:102, 50:70] = darkness[150:170, 50:250] = 200
    opened = compute_path_opening(darkness, 40, 6)
    assert (opened[line] == 120).all()
    assert not opened[80:].any()


def test_segmentation_separates_glyphs_from_lines():
    page = draw_texts(draw_grid((400, 600), [30, 210, 390, 570], [50, 150, 250, 350]), TEXTS)
    segmentation = segment_page(Foreground.from_gray(page), 17, 17)
    assert len(segmentation.glyph_boxes) == 27
    assert segmentation.horizontal_mask[150, 35:565].all()
    assert segmentation.vertical_mask[55:345, 210].all()
    assert segmentation.line_image[70:130, 50:190].min() > 240


def test_dotted_line_becomes_solid_but_decimal_points_stay_glyphs():
    page = draw_texts(WHITE, [("4.8", 300, y) for y in range(100, 380, 26)])
    for x in range(50, 550, 8):
        page[50:53, x : x + 3] = 0
    segmentation = segment_page(Foreground.from_gray(page), 17, 17)
    assert segmentation.line_image[51, 60:540].max() < 100
    assert not segmentation.vertical_mask.any()
    assert len(segmentation.glyph_boxes) == 33


@pytest.mark.parametrize("quarter_turns", range(4))
def test_text_direction_is_detected(quarter_turns):
    page = draw_texts(WHITE, [("48250", x, y) for _, x, y in TEXTS])
    assert (
        analyze_page(np.ascontiguousarray(np.rot90(page, quarter_turns))).quarter_turns == quarter_turns % 2
    )
