"""A small sheet, and user actions on the Sheets tab."""

from functools import cache

from playwright.sync_api import expect

from tests.support import sheets
from tests.support.images import encode_image
from tests.web.actions import open_view, upload_files

CELLS = [["Name", "Mark", "Age"], ["Ada", "41", "72"], ["Alan", "", "36"], ["Grace", "58", "90"]]
# Which cells the recognizer rejects depends on its model, so the tests choose them.
REJECT_41_AND_90 = """
Response.prototype.json = async function () {
  const rejectCell = (_, cell) =>
    ["41", "90"].includes(cell?.number) ? { ...cell, number: null, reason: "ambiguous", needs_review: true } : cell;
  return JSON.parse(await this.text(), rejectCell);
};
"""


@cache
def render_sheet():
    return sheets.render_sheet([sheets.SheetTable(CELLS)], (800, 600))


def encode_pdf(page_count):
    other_pages = [render_sheet()] * (page_count - 1)
    return encode_image(render_sheet(), "PDF", save_all=True, append_images=other_pages, resolution=150)


def open_sheets(page, server):
    page.context.add_init_script(REJECT_41_AND_90)
    open_view(page, server, "sheets")


def add_sheets(page, *names):
    """Add one sheet for each name to an empty batch, and wait until all are read."""
    upload_files(page, "#sheet-file", dict.fromkeys(names, encode_image(render_sheet())))
    expect(get_title(page)).to_have_text(f"{2 * len(names)} cells to check")


def get_title(page):
    return page.locator(".review-title:visible")


def get_input(page):
    return page.get_by_role("textbox", name="What is written")


def get_cell(page, row, column):
    return page.locator("#sheets tr").nth(row).locator("td").nth(column)


def get_page_options(page):
    return page.locator("#sheets .page-select option")


def select_numeric_rows(rows):
    """Drop the comments, the headers and the first column of a CSV file of such sheets."""
    table_rows = [row for row in rows if row and not row[0].startswith("#")]
    return [row[1:] for row in table_rows if any(character.isdigit() for character in "".join(row[1:]))]
