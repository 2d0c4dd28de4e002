import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from nearkin import BadInput, read_pages
from nearkin.settings import BUNDLED_DIRECTORY
from tests.support.images import encode_image, render_text
from tests.support.sheets import (
    MERGE_LEFT,
    MERGE_UP,
    SAMPLE,
    SheetTable,
    generate_numbers,
    photograph_sheet,
    render_sheet,
)

CELLS = generate_numbers(8, 7)
CELLS[2][3] = CELLS[5][0] = ""
PLAIN = SheetTable(CELLS)


def assert_table_matches(table, expected_rows):
    """Require the exact grid, no wrong answer, and few rejections."""
    assert (table.rows, table.columns) == np.shape(expected_rows)
    assert len(table.cells) == sum(
        text not in (MERGE_LEFT, MERGE_UP) for row in expected_rows for text in row
    )
    for cell in table.cells:
        expected = expected_rows[cell.row][cell.column]
        if not cell.needs_review:
            actual = cell.number or {"blank": "", "not_a_number": "word"}[cell.reason]
            assert actual == ("word" if expected[:1].isalpha() else expected)
    assert sum(cell.needs_review for cell in table.cells) <= 1 + 0.05 * len(table.cells)


PAGES = {
    "scan": lambda: render_sheet([PLAIN]),
    "photo": lambda: photograph_sheet(render_sheet([PLAIN])),
    "steep angle": lambda: photograph_sheet(render_sheet([PLAIN]), perspective=0.16, degrees=-4),
    "curled": lambda: photograph_sheet(render_sheet([PLAIN]), curl=0.045),
    "askew": lambda: render_sheet([PLAIN]).rotate(
        25, Image.Resampling.BICUBIC, expand=True, fillcolor="white"
    ),
    "deep shadow": lambda: photograph_sheet(render_sheet([PLAIN]), shadow=0.7),
    "small": lambda: photograph_sheet(render_sheet([PLAIN]), scale=0.4),
    "faint rules": lambda: photograph_sheet(render_sheet([replace(PLAIN, line_level=215)])),
    "broken rules": lambda: photograph_sheet(render_sheet([replace(PLAIN, is_dashed=True)])),
    "no border": lambda: photograph_sheet(render_sheet([replace(PLAIN, has_border=False)])),
    "writing over the rules": lambda: photograph_sheet(render_sheet([replace(PLAIN, writing_offset=22)])),
    "rules only between groups of rows": lambda: photograph_sheet(
        render_sheet([replace(PLAIN, rows_per_line=4)])
    ),
    "cropped to the table": lambda: render_sheet([PLAIN]).crop((122, 202, 1099, 775)),
}


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_table_is_read_under_each_distortion(page):
    (reading,) = read_pages(page()).pages
    assert (len(reading.tables), reading.rotation) == (1, 0)
    assert_table_matches(reading.tables[0], CELLS)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_rotated_page_is_read_upright(rotation):
    (page,) = read_pages(render_sheet([PLAIN]).rotate(rotation, expand=True)).pages
    assert (page.rotation, page.width, page.height) == (rotation, 1500, 1100)
    assert_table_matches(page.tables[0], CELLS)
    np.testing.assert_allclose(
        page.tables[0].cells[8].corners, [(260, 272), (400, 272), (400, 344), (260, 344)], atol=4
    )


def test_merged_cells_have_spans():
    cells = [
        ["Name", "Spring term", MERGE_LEFT, MERGE_LEFT],
        [MERGE_UP, "Test 1", "Test 2", "Sum"],
        *(["Ash", *row] for row in generate_numbers(5, 3)),
    ]
    (table,) = read_pages(photograph_sheet(render_sheet([SheetTable(cells)]))).pages[0].tables
    assert_table_matches(table, cells)
    assert [(cell.row_span, cell.column_span) for cell in table.cells[:3]] == [(2, 1), (1, 3), (1, 1)]


def test_implicit_row_separator_does_not_split_merged_total():
    cells = generate_numbers(4, 6)
    rows, totals = (
        SheetTable(cells, rows_per_line=2),
        SheetTable([["57"], ["83"]], origin=(960, 200), row_height=144, column_widths=[280]),
    )
    (table,) = read_pages(render_sheet([rows, totals])).pages[0].tables
    assert_table_matches(
        table, [[*row, last] for row, last in zip(cells, ("57", MERGE_UP, "83", MERGE_UP), strict=True)]
    )


def test_tables_are_listed_in_reading_order():
    grids = [
        generate_numbers(4, 3, 1),
        generate_numbers(3, 4, 2),
        generate_numbers(1, 8, 3),
        generate_numbers(3, 1, 4),
    ]
    corners = [(100, 150), (750, 160), (100, 560), (100, 760)]
    tables = (
        read_pages(photograph_sheet(render_sheet(map(SheetTable, grids, corners, strict=False))))
        .pages[0]
        .tables
    )
    for table, cells in zip(tables, grids, strict=True):
        assert_table_matches(table, cells)


def test_faint_cell_is_not_blank():
    page = np.array(render_sheet([PLAIN]))
    cell = page[278:340, 266:395]
    cell[:] = 255 - (255 - cell) * 0.17
    assert read_pages(page).pages[0].tables[0].cells[8].reason != "blank"


def test_sample_sheet_is_read():
    assert_table_matches(read_pages(BUNDLED_DIRECTORY / "samples/sheet.jpg").pages[0].tables[0], SAMPLE.cells)


def test_page_without_table_has_no_table_reason():
    ruled = render_text("Dear reader\nno table here\n42", (1200, 900), 90)
    for y in range(100, 900, 90):
        ImageDraw.Draw(ruled).line((0, y, 1200, y), "gray", 2)
    noise = np.random.default_rng(0).integers(0, 256, (600, 600), np.uint8)
    for page in read_pages(ruled, render_text(""), noise, noise[:1], noise[:, :2]).pages:
        assert (page.reason, page.tables) == ("no_table", [])


@pytest.mark.parametrize("file_format", ["PDF", "TIFF"])
def test_multipage_file_is_read_within_page_limit(file_format, open_client):
    grids = [generate_numbers(3, 4, seed) for seed in range(3)]
    first, *rest = (render_sheet([SheetTable(cells)]) for cells in grids)
    file = encode_image(first, file_format, save_all=True, append_images=rest, resolution=200)
    pages = read_pages(io.BytesIO(file)).pages
    assert [(page.page, page.page_count) for page in pages] == [(1, 3), (2, 3), (3, 3)]
    for page, cells in zip(pages, grids, strict=True):
        assert_table_matches(page.tables[0], cells)
    assert read_pages(file, page=2).pages[0].tables == pages[1].tables
    for limit, files in ((2, [file]), (5, [file, file])):
        with pytest.raises(BadInput) as raised:
            open_client(max_pages=limit).read_pages(*files)
        assert raised.value.code == "too_many_pages"
