import numpy as np
import pytest

from nearkin.tables.alignment.boxes import get_centers, group_boxes
from nearkin.tables.alignment.columns import find_channels
from nearkin.tables.alignment.profiles import compute_profile, find_valleys
from nearkin.tables.alignment.rows import TextLines, find_row_breaks
from nearkin.tables.unruled.flattening import fit_text_dewarp_map
from nearkin.tables.unruled.grid_estimation import build_grid, find_column_separators
from nearkin.tables.unruled.paragraphs import find_paragraph_glyphs
from nearkin.tables.unruled.regions import find_line_runs, split_phrases
from nearkin.tables.unruled.validation import is_table
from tests.support.geometry import GLYPH_HEIGHT, build_glyph_boxes

WIDTH = 900
NO_LINES = np.zeros((700, WIDTH), np.uint8)
TABLE = [(x, y, 4) for x in (50, 200, 350) for y in range(100, 340, 30)]


def build_lines(words):
    return TextLines.from_boxes(build_glyph_boxes(words), GLYPH_HEIGHT)


def build_phrases(lines):
    return [split_phrases(row, 20) for row in lines.compute_word_occupancy(WIDTH, GLYPH_HEIGHT)]


def test_profile_equals_direct_count():
    intervals = np.sort(np.random.default_rng(0).integers(-5, 60, (40, 2)))
    expected = [((intervals[:, 0] <= x) & (x < intervals[:, 1])).sum() for x in range(50)]
    assert compute_profile(intervals, 50).tolist() == expected


def test_valleys_expose_low_peak_and_ignore_shallow_dip():
    assert find_valleys(np.array([0, 9, 7, 9, 0, 1, 0, 8, 1, 8, 0]), 0.25) == [4, 6, 8]


def test_glyphs_group_into_words_on_their_line():
    words, indices = group_boxes(build_glyph_boxes([(0, 10, 3), (60, 10, 2), (0, 26, 1)]), GLYPH_HEIGHT, 0.6)
    assert words.tolist() == [[0, 4, 25, 16], [60, 4, 76, 16], [0, 20, 7, 32]]
    assert indices.tolist() == [0, 0, 0, 1, 1, 2]


def test_text_lines_keep_punctuation_and_drop_specks():
    boxes = np.vstack(
        [build_glyph_boxes([(0, 10, 2), (100, 13, 2), (0, 40, 2)]), (18, 44, 20, 46), (200, 40, 202, 42)]
    )
    lines = TextLines.from_boxes(boxes, GLYPH_HEIGHT)
    assert lines.centers.tolist() == [11.5, 40]
    assert lines.indices.tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_wrapped_label_continues_its_row():
    lines = build_lines([*TABLE, (50, 325, 6)])
    is_break = find_row_breaks(lines, lines.find_filled_cells(np.array([0, 150, 300, 450])), GLYPH_HEIGHT)
    assert is_break.tolist() == [True] * 7 + [False]


@pytest.mark.parametrize(("row_count", "channel_count"), [(2, 0), (20, 1)])
def test_narrow_channel_needs_many_rows(row_count, channel_count):
    lines = build_lines([(x, 20 + 20 * row, 4) for x in (0, 47) for row in range(row_count)])
    assert (
        len(find_channels(lines.compute_word_occupancy(WIDTH, GLYPH_HEIGHT), GLYPH_HEIGHT, 0.75))
        == channel_count
    )


def test_flattening_aligns_converging_rows():
    boxes = build_glyph_boxes(
        [(x, y + (x - 400) * (y - 100) / 5000, 3) for x in range(50, 800, 100) for y in range(100, 500, 30)]
    )
    flat = fit_text_dewarp_map(boxes, GLYPH_HEIGHT).map_boxes_to_frame(boxes)
    assert np.ptp(get_centers(flat)[:, 1].reshape(8, 14, 3), axis=(0, 2)).max() < GLYPH_HEIGHT / 2


def test_paragraph_beside_table_is_found_but_descriptions_are_kept():
    prose = build_glyph_boxes([(500, y, 40) for y in range(93, 340, 19)])
    is_paragraph = find_paragraph_glyphs(np.vstack([build_glyph_boxes(TABLE), prose]), GLYPH_HEIGHT)
    assert is_paragraph.tolist() == [False] * 96 + [True] * len(prose)
    descriptions = [(500, y, 40) for y in range(100, 340, 30)]
    assert not find_paragraph_glyphs(build_glyph_boxes(TABLE + descriptions), GLYPH_HEIGHT).any()


def test_line_runs_end_at_table_with_other_columns():
    lines = build_lines(TABLE + [(x, y, 12) for x in (70, 260) for y in range(400, 500, 30)])
    assert find_line_runs(lines, build_phrases(lines)) == [range(8), range(8, 12)]


def test_spanning_header_merges_its_cells():
    lines = build_lines([(50, 70, 4), (210, 70, 18), *TABLE])
    grid = build_grid(lines, find_column_separators(lines, NO_LINES, GLYPH_HEIGHT), NO_LINES, GLYPH_HEIGHT)
    assert grid.shape == (9, 3)
    assert np.argwhere(~grid.vertical_edges).tolist() == [[2, 0]]


def test_column_line_divides_numbers_that_nearly_touch():
    lines, mask = build_lines([(x, y, 4) for x in (50, 91) for y in range(100, 340, 30)]), NO_LINES.copy()
    mask[85:325, 87] = 1
    assert [len(find_column_separators(lines, image, GLYPH_HEIGHT)) for image in (NO_LINES, mask)] == [2, 3]


@pytest.mark.parametrize(("glyph_counts", "expected"), [((30, 4), True), ((1, 40), False), ((30, 40), False)])
def test_list_and_prose_columns_are_not_tables(glyph_counts, expected):
    lines = build_lines(
        [(x, y, count) for x, count in zip((20, 400), glyph_counts, strict=True) for y in range(20, 200, 20)]
    )
    xs = find_column_separators(lines, NO_LINES, GLYPH_HEIGHT)
    assert is_table(lines, build_phrases(lines), xs, GLYPH_HEIGHT) is expected
