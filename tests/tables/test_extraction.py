import cv2
import numpy as np

from nearkin.tables.cells.line_removal import remove_horizontal_lines
from nearkin.tables.detection import detect_tables
from nearkin.tables.extraction import extract_table
from nearkin.tables.unassigned import find_unassigned_writing
from tests.support.geometry import draw_grid, draw_texts

XS, YS = [50, 200, 350, 500], [50, 98, 146, 194]


def draw_table(texts):
    return draw_texts(draw_grid((400, 600), XS, YS), [("482", x + 75, 74) for x in XS[:-1]] + texts, 30)


def extract_page(gray, quarter_turns=0):
    layout = detect_tables(gray)
    (table,) = (extract_table(table, layout.page, quarter_turns) for table in layout.tables)
    return table, find_unassigned_writing([table], layout.page, quarter_turns)


def count_components(image, max_level=200):
    return cv2.connectedComponents((image < max_level).view(np.uint8))[0] - 1


def test_line_removal_restores_crossing_stroke():
    foreground = np.zeros((60, 200), np.uint8)
    foreground[29:32] = foreground[10:50, 100:104] = 200
    result = remove_horizontal_lines(foreground, np.array([30]))
    assert not result[:, :95].any()
    assert result[10:50, 101].all()


def test_crops_hold_only_their_writing_and_empty_cells_are_blank():
    table, regions = extract_page(draw_table([]))
    assert [cell.image is None or count_components(cell.image) for cell in table.cells] == [3] * 3 + [
        True
    ] * 6
    assert (table.uncertain_spans, regions) == ([], [])


def test_faint_leading_point_stays_in_crop():
    page = draw_table([("75", 285, 122)])
    page[128:132, 258:262] = 205
    assert count_components(extract_page(page)[0].cells[4].image, 230) == 3


def test_stroke_across_line_belongs_to_one_cell():
    page = draw_table([])
    cv2.line(page, (280, 108), (270, 156), 0, 3)
    cells = extract_page(page)[0].cells
    assert cells[7].image is None
    assert np.ptp(np.nonzero(cells[4].image < 100)[0]) >= 47


def test_bleed_through_is_marked_faint():
    cells = extract_page(draw_texts(draw_table([]), [("75", 275, 122)], 30, 220))[0].cells
    assert (cells[0].is_faint, cells[4].is_faint, cells[4].image is None) == (False, True, False)


def test_writing_outside_table_is_returned_upright_with_its_corners():
    page = draw_table([("626", 300, 320)])
    (region,) = extract_page(page)[1]
    np.testing.assert_allclose(region.corners.mean(0), (300, 320), atol=3)
    (rotated,) = extract_page(np.ascontiguousarray(np.rot90(page, -1)), 1)[1]
    np.testing.assert_allclose(rotated.corners.mean(0), (80, 300), atol=3)
    resized = cv2.resize(rotated.image, region.image.shape[::-1])
    assert np.corrcoef(resized.ravel(), region.image.ravel())[0, 1] > 0.8
