import io

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.images import encode_image
from tests.support.sheets import SheetTable, render_sheet
from tests.web.actions import click_menu_item, download_file, download_rows, get_button, upload_files
from tests.web.sheet_actions import (
    add_sheets,
    get_cell,
    get_input,
    get_title,
    open_sheets,
    select_numeric_rows,
)

# Applies random edits, and returns those after which a table is not covered exactly once in reading order.
FIND_INVALID_EDITS = """async () => {
  const { applyEdit } = await import("./web/batch/table_edits.js");
  let seed = 1;
  const pickIndex = (count) => (seed = (seed * 16807) % 2147483647) % count;
  const createCell = ([row, column, row_span, column_span]) =>
    ({ row, column, row_span, column_span, corners: [[0, 0], [9, 0], [9, 9], [0, 9]], text: "1 2", reason: null });
  const spans = [[0, 0, 1, 3], [1, 0, 2, 2], [1, 2, 1, 1], [2, 2, 1, 1]];
  const invalidEdits = [];
  for (let trial = 0; trial < 300; trial++) {
    let tables = [{ rows: 3, columns: 3, cells: spans.map(createCell) }];
    for (let step = 0; step < 8 && tables.length; step++) {
      const type = ["insertBefore", "insertAfter", "split", "delete"][pickIndex(4)];
      const address = { tableIndex: 0, row: pickIndex(tables[0].rows), column: pickIndex(tables[0].columns) };
      const edit = { ...address, type, axis: ["row", "column"][pickIndex(2)] };
      tables = applyEdit(tables, edit);
      for (const { rows, columns, cells } of tables) {
        const starts = cells.map(({ row, column }) => row * columns + column);
        const covered = cells.flatMap((cell, index) => Array.from({ length: cell.row_span * cell.column_span },
          (_, offset) => starts[index] + Math.floor(offset / cell.column_span) * columns + offset % cell.column_span));
        const isSorted = starts.every((start, index) => index === 0 || start > starts[index - 1]);
        const isCovered = String(covered.sort((a, b) => a - b)) === String([...Array(rows * columns).keys()]);
        if (!isSorted || !isCovered) invalidEdits.push(edit);
      }
    }
  }
  return invalidEdits;
}"""


@pytest.fixture
def page(page, server):
    open_sheets(page, server)
    return page


def test_review_by_keyboard_across_a_reload(page, each_viewport):
    add_sheets(page, "marks.png")
    expect(page.locator("#sheets .page-image polygon")).to_have_count(12)
    expect(get_input(page)).to_be_focused()
    expect(get_input(page)).to_have_value("41")
    page.keyboard.type("=1+1\n")
    expect(get_input(page)).to_have_value("90")
    page.reload()
    expect(get_title(page)).to_have_text("1 cell to check")
    assert select_numeric_rows(download_rows(page)) == [["'=1+1", "72"], ["", "36"], ["58", "?90"]]
    get_input(page).press("Enter")
    expect(get_title(page)).to_have_text("Nothing left to check")
    worksheet = openpyxl.load_workbook(io.BytesIO(download_file(page, "Download workbook"))).worksheets[0]
    assert [(worksheet[name].value, worksheet[name].data_type) for name in ("B2", "C4")] == [
        ("=1+1", "s"),
        (90, "n"),
    ]
    get_button(page, "Start again").click()
    get_button(page, "Remove them").click()
    expect(get_button(page, "Choose files")).to_be_focused()
    assert page.evaluate("Object.keys(localStorage)") == []
    page.reload()
    expect(get_button(page, "Choose files")).to_be_visible()


def test_typed_value_is_saved_without_enter(page):
    add_sheets(page, "marks.png")
    page.keyboard.type("47")
    get_cell(page, 1, 2).click()
    page.keyboard.type("73")
    page.reload()
    expect(get_input(page)).to_be_focused()
    page.keyboard.type("91")
    assert select_numeric_rows(download_rows(page)) == [["47", "73"], ["", "36"], ["58", "91"]]


def test_enter_moves_down_after_a_click(page):
    add_sheets(page, "first.png", "second.png")
    get_cell(page, 1, 2).click()
    page.keyboard.type("11\n12\n")
    assert select_numeric_rows(download_rows(page)) == [
        *[["?41", "11"], ["", "12"], ["58", "?90"]],
        *[["?41", "72"], ["", "36"], ["58", "?90"]],
    ]


def test_double_click_acts_once_and_keeps_the_focus(page):
    add_sheets(page, "marks.png")
    get_button(page, "Next").dblclick()
    expect(get_input(page)).to_have_value("90")
    expect(get_input(page)).to_be_focused()
    expect(get_title(page)).to_have_text("1 cell to check")
    page.keyboard.press("Enter")
    # The editor opens after the first click, and moves the table.
    get_cell(page, 3, 1).dblclick()
    page.keyboard.type("59")
    expect(get_cell(page, 3, 1)).to_have_text("59")


def test_keys_reach_every_cell_without_changing_it(page):
    add_sheets(page, "first.png", "second.png")
    location = page.locator("#sheets .review-reason")
    moves = [("ArrowUp", 1, 2), ("ArrowLeft", 1, 1), ("ArrowLeft", 1, 1)]
    moves += [("Tab", 1 + index // 3, 1 + index % 3) for index in range(1, 12)]
    moves += [("Shift+Tab", 4, 2), ("Shift+Enter", 3, 2), ("ArrowRight", 3, 3), ("ArrowDown", 4, 3)]
    for key, row, column in [*moves, ("PageDown", 4, 3)]:
        page.keyboard.press(key)
        expect(location).to_contain_text(f"Row {row}, column {column}.")
    expect(page.locator("#sheets .page-select")).to_have_value("second.png: 2 to check")
    page.keyboard.type("123")
    page.keyboard.press("Escape")
    expect(get_input(page)).to_have_value("90")
    expect(get_title(page)).to_have_text("4 cells to check")
    page.keyboard.press("Escape")
    expect(get_button(page, "Next")).to_be_focused()


def test_word_cell_can_be_emptied_and_a_typo_is_flagged(page):
    add_sheets(page, "marks.png")
    get_cell(page, 1, 0).click()
    page.keyboard.press("Delete")
    get_cell(page, 1, 2).click()
    page.keyboard.type("3o\n")
    expect(page.locator("#notice")).to_contain_text("“3o” in row 2, column 3 is not a number")
    assert download_rows(page)[1][0] == ""
    expect(page.locator("#notice")).to_contain_text("1 typed value")


def test_rows_and_columns_are_split_inserted_and_deleted_with_undo(page, each_viewport):
    add_sheets(page, "marks.png")
    page.keyboard.type("4 1")
    click_menu_item(page, "Column", "Split the column")
    expect(page.locator("#sheets tr").nth(1).locator("td")).to_have_text(["", "4?", "1?", "72"])
    page.keyboard.press("Control+z")
    click_menu_item(page, "Row", "Insert a row below")
    page.keyboard.type("41\n")
    get_cell(page, 2, 2).click()
    page.keyboard.type("7")
    get_cell(page, 3, 2).click()
    click_menu_item(page, "Row", "Delete the row")
    click_menu_item(page, "Column", "Insert a column to the left")
    page.reload()
    expect(get_input(page)).to_be_focused()
    assert select_numeric_rows(download_rows(page)) == [["41", "", "72"], ["", "", "7"], ["58", "", "?90"]]
    get_button(page, "Undo").click(click_count=3)
    get_button(page, "Redo").click()
    assert select_numeric_rows(download_rows(page)) == [["41", "72"], ["", "7"], ["", "36"], ["58", "?90"]]


def test_random_edits_keep_merged_tables_valid(page):
    assert page.evaluate(FIND_INVALID_EDITS) == []


def test_two_tabs_keep_each_others_edits_and_options(page, server):
    add_sheets(page, "first.png")
    other_page = page.context.new_page()
    other_page.goto(f"{server.url}/#/sheets")
    get_input(other_page).fill("6,700")
    other_page.locator("#sheet-decimal").select_option(",")
    expect(get_cell(page, 1, 1)).to_have_text("6,700")
    get_cell(page, 3, 2).click()
    page.keyboard.type("91")
    expected_rows = [["6.700", "72"], ["", "36"], ["58", "91"]]
    expect(get_cell(other_page, 3, 2)).to_have_text("91")
    assert select_numeric_rows(download_rows(other_page)) == expected_rows
    page.reload()
    assert select_numeric_rows(download_rows(page)) == expected_rows


def test_first_uncertain_cell_is_in_view(page, each_viewport):
    cells = [["12", "35", "72"]] * 19 + [["58", "36", "90"]]
    upload_files(
        page, "#sheet-file", {"long.png": encode_image(render_sheet([SheetTable(cells)], (800, 1800)))}
    )
    expect(get_input(page)).to_have_value("90")
    expect(get_input(page)).to_be_in_viewport(ratio=1)
    expect(page.locator("#sheets td.current")).to_be_in_viewport(ratio=0.9)
