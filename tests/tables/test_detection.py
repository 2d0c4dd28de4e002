import numpy as np
import pytest

from nearkin.tables.detection import detect_tables
from tests.support.captures import CAPTURES, render_wood
from tests.support.geometry import draw_grid, draw_texts
from tests.support.layouts import count_correct_entries, extract_tables, generate_page
from tests.support.table_styles import STYLES


@pytest.mark.parametrize("capture", ["scan", "photo"])
@pytest.mark.parametrize("style", STYLES)
def test_entries_lie_in_their_cells(style, capture):
    page = generate_page(style, capture, CAPTURES.index(capture))
    tables = extract_tables(page.gray)
    assert len(tables) == 1
    assert count_correct_entries(page.entries, tables) >= 0.97 * len(page.entries)


@pytest.mark.parametrize("capture", ["folded", "dithered"])
@pytest.mark.parametrize("style", ["grid", "unruled"])
def test_folds_and_dithering_do_not_change_grid(style, capture):
    page = generate_page(style, capture, 0)
    assert count_correct_entries(page.entries, extract_tables(page.gray)) >= 0.97 * len(page.entries)


@pytest.mark.parametrize("capture", CAPTURES)
def test_prose_has_no_table(capture):
    assert detect_tables(generate_page(None, capture, CAPTURES.index(capture)).gray).tables == []


@pytest.mark.parametrize("seed", range(3))
def test_wood_grain_has_no_table(seed):
    assert detect_tables(render_wood((900, 1200), np.random.default_rng(seed))).tables == []


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2), (12, 3000), (300, 300)])
def test_noise_and_blank_images_of_any_shape_have_no_table(shape):
    for gray in (np.random.default_rng(0).integers(0, 256, shape, np.uint8), np.zeros(shape, np.uint8)):
        assert detect_tables(gray).tables == []


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_unruled_table_is_found_in_any_orientation(quarter_turns):
    page = generate_page("unruled", "digital", 0)
    (expected,) = extract_tables(page.gray)
    (actual,) = extract_tables(np.ascontiguousarray(np.rot90(page.gray, -quarter_turns)), quarter_turns)
    assert actual.shape == expected.shape
    assert [cell.image is None for cell in actual.cells] == [cell.image is None for cell in expected.cells]


def test_light_on_dark_page_equals_its_negative():
    page = generate_page("grid", "digital", 0)
    assert count_correct_entries(page.entries, extract_tables(~page.gray)) == len(page.entries)


def test_table_count_is_not_limited():
    tile = draw_texts(draw_grid((150, 190), [25, 95, 165], [25, 75, 125]), [("48", 60, 50), ("26", 130, 100)])
    assert [table.grid.shape for table in detect_tables(np.tile(tile, (7, 7))).tables] == [(2, 2)] * 49


def test_dense_table_is_found_whole():
    xs, ys = [*range(40, 2441, 60)], [*range(40, 3641, 30)]
    texts = [("48", x + 30, y + 15) for x in xs[:-1:3] for y in ys[:-1:3]]
    (table,) = detect_tables(draw_texts(draw_grid((3700, 2500), xs, ys), texts, 18)).tables
    assert table.grid.shape == (120, 40)
