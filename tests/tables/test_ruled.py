import numpy as np

from nearkin.tables.dewarping import DewarpMap, LinePoints
from nearkin.tables.grid import Span
from nearkin.tables.ruled.extension import extend_grid
from nearkin.tables.ruled.folds import erase_folds
from nearkin.tables.ruled.grid_estimation import find_grids
from nearkin.tables.ruled.line_detection import find_line_groups
from nearkin.tables.ruled.pruning import is_squared_paper, prune_grid
from nearkin.tables.ruled.ridge_map import RidgeMap
from nearkin.tables.ruled.splitting import split_columns, split_rows
from tests.support.geometry import GLYPH_HEIGHT, build_glyph_boxes, build_ruled_grid, draw_grid

SHAPE, XS, YS = (400, 500), [100, 200, 300, 400], [100, 150, 200, 250, 300]


def test_line_groups_separate_disconnected_grids():
    image = np.minimum(draw_grid(SHAPE, XS, YS), draw_grid(SHAPE, [20, 80, 140], [20, 70]))
    counts = [
        (len(set(group.horizontal[:, 2])), len(set(group.vertical[:, 2])))
        for group in find_line_groups(image)
    ]
    assert counts == [(5, 4), (2, 3)]


def test_dewarp_map_straightens_curved_lines_and_inverts():
    xs, ys = np.meshgrid(np.linspace(0, 400, 21), np.linspace(0, 300, 16))
    points = np.stack([xs * (1 + ys / 3000), ys + 15 * np.sin(xs / 150)], -1)
    lines = (np.dstack([points, labels]).reshape(-1, 3) for labels in (ys, xs))
    dewarp_map = DewarpMap.fit_lines(LinePoints(*lines), 20)
    flat = dewarp_map.map_boxes_to_frame(np.tile(points.reshape(-1, 2), 2))[:, :2].reshape(points.shape)
    assert np.ptp(flat[..., 1], axis=1).max() < 1
    assert np.ptp(flat[..., 0], axis=0).max() < 1
    np.testing.assert_allclose(dewarp_map.map_to_page(flat), points, atol=0.1)


def test_dewarped_rectangle_equals_crop_up_to_its_edges():
    image = np.random.default_rng(0).integers(0, 256, (100, 100), np.uint8)
    frame = DewarpMap.from_rectangle(np.array([10.0, 20.0]), np.array([50.0, 30.0]))
    np.testing.assert_allclose(frame.dewarp_image(image), image[20:50, 10:60], atol=1)


def test_segment_that_stops_short_of_its_ends_is_not_solid():
    image = draw_grid(SHAPE, XS, YS)
    image[125, 115:185] = 0
    strengths = RidgeMap.compute_pair(image)[0].score_segments(np.array([100, 125]), np.array(XS))[1]
    assert (strengths > 0).tolist() == [[True] * 3, [False] * 3]


def test_grid_has_merged_cell_where_line_is_missing():
    image = draw_grid(SHAPE, XS, YS)
    image[102:149, 197:204] = 255
    (grid,) = find_grids(image)
    np.testing.assert_allclose(grid.xs, XS, atol=1.5)
    np.testing.assert_allclose(grid.ys, YS, atol=1.5)
    spans = grid.compute_spans(np.zeros((3, 3), bool), np.zeros((4, 2), bool))
    assert (spans[0], len(spans)) == (Span(0, 0, 1, 2), 11)


def test_missing_borders_are_added_at_line_ends():
    image = draw_grid(SHAPE, XS, YS)
    image[:, :103] = image[:, 398:] = 255
    (grid,) = find_grids(image)
    np.testing.assert_allclose(grid.xs, XS, atol=6)


def test_fold_is_erased_and_crossing_lines_stay():
    image = draw_grid(SHAPE, XS, YS)
    image[174:177] = np.minimum(image[174:177], 200)
    erased = erase_folds(image, find_line_groups(image), build_glyph_boxes([(120, 125, 3), (320, 275, 3)]))
    assert erased[175, 110:190].min() == 255
    assert erased[175, 200] < 150


def test_line_through_words_and_gap_between_boxes_are_pruned():
    grid = build_ruled_grid([0, 100, 150, 200, 300], [0, 30, 38, 68, 98])
    words = np.array([(x, y - 6, x + 50, y + 6) for x in (25, 125, 225) for y in (15, 53, 83)], float)
    pruned = prune_grid(grid, words, GLYPH_HEIGHT)
    assert (pruned.xs.tolist(), pruned.ys.tolist()) == ([0, 100, 200, 300], [0, 30, 68, 98])


def test_squared_paper_is_told_from_grid_of_single_digits():
    grid = build_ruled_grid([*range(0, 301, 20)], [*range(0, 301, 20)])
    digits = build_glyph_boxes([(x + 6, 50, 1) for x in range(0, 200, 40)])
    assert not is_squared_paper(grid, digits, GLYPH_HEIGHT)
    assert is_squared_paper(grid, digits + [0, 0, 25, 0], GLYPH_HEIGHT)


def test_stacked_numbers_are_split_but_wrapped_header_is_not():
    grid = build_ruled_grid([0, 100, 200, 300], [0, 40, 130])
    boxes = build_glyph_boxes([(x, y, 4) for x in (20, 120, 220) for y in (12, 28, 55, 85, 115)])
    split, uncertain_points = split_rows(grid, boxes, GLYPH_HEIGHT)
    np.testing.assert_allclose(split.ys, [0, 40, 70, 100, 130], atol=1)
    assert uncertain_points == []


def test_tightly_stacked_body_row_is_reported_as_uncertain():
    grid = build_ruled_grid([0, 100, 200, 300], [*range(0, 241, 40)])
    boxes = build_glyph_boxes([(x, y, 4) for x in (20, 120, 220) for y in (20, 60, 100, 132, 148, 180, 220)])
    split, uncertain_points = split_rows(grid, boxes, GLYPH_HEIGHT)
    assert split.shape == grid.shape
    assert uncertain_points == [(50, 140), (150, 140), (250, 140)]


def test_channel_splits_column_only_if_most_rows_have_both_sides():
    grid = build_ruled_grid([0, 200], [*range(0, 241, 30)])
    left = [(20, y, 4) for y in range(15, 240, 30)]
    right = [(120, y, 4) for y in range(15, 240, 30)]
    assert split_columns(grid, build_glyph_boxes(left + right), GLYPH_HEIGHT)[0].shape == (8, 2)
    split, uncertain_points = split_columns(grid, build_glyph_boxes(left + right[:2]), GLYPH_HEIGHT)
    assert (split.shape, len(uncertain_points)) == ((8, 1), 2)


def test_grid_is_extended_by_labels_and_header_but_not_by_title():
    grid = build_ruled_grid(XS, YS)
    inner = build_glyph_boxes([(x + 30, y + 25, 3) for x in XS[:-1] for y in YS[:-1]])
    labels = [(20, y + 19, 80, y + 31) for y in YS[:-1]]
    header = [(x + 30, 80, x + 70, 92) for x in XS[:-1]]
    extended = extend_grid(grid, inner, np.array([*labels, *header, (120, 50, 380, 62)], float), GLYPH_HEIGHT)
    assert extended.shape == (5, 4)
    assert 62 < extended.ys[0] < 80
