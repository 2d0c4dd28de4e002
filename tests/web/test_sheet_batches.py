import base64
import io
import random
import shutil
import subprocess

import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.images import encode_image
from tests.web.actions import (
    click_menu_item,
    download_file,
    download_rows,
    get_button,
    open_view,
    upload_files,
)
from tests.web.sheet_actions import (
    CELLS,
    add_sheets,
    encode_pdf,
    get_cell,
    get_input,
    get_page_options,
    get_title,
    open_sheets,
    render_sheet,
    select_numeric_rows,
)

# Writes pages and corrections as release 0.2.0 did.
STORE_LEGACY_PAGES = """async ({ pageCount, cropUrl, correctedIndices }) => {
  const request = indexedDB.open("nearkin");
  request.onupgradeneeded = () => request.result.createObjectStore("pages", { autoIncrement: true, keyPath: "id" });
  await new Promise((resolve) => (request.onsuccess = resolve));
  const transaction = request.result.transaction("pages", "readwrite");
  const box = { x: 0, y: 0, width: 9, height: 9 };
  const cells = [0, 1, 2, 3].map((index) => ({
    row: index >> 1, column: index & 1, row_span: 1, column_span: 1, box, corners: [[0, 0], [9, 0], [9, 9], [0, 9]],
    number: null, value: null, text: String(index), reason: "ambiguous", confidence: 0.5, picture: cropUrl,
  }));
  for (let page = 1; page <= pageCount; page++) {
    transaction.objectStore("pages").add({
      file: "old.pdf", page, page_count: pageCount, width: 9, height: 9, rotation: 0, reason: null,
      tables: [{ rows: 2, columns: 2, box, cells }], picture: cropUrl,
    });
    const corrections = Object.fromEntries(correctedIndices.map((index) => [index, String(page)]));
    localStorage.setItem(`corrections ${page}`, JSON.stringify(corrections));
  }
  await new Promise((resolve) => (transaction.oncomplete = resolve));
  request.result.close();
}"""
ADD_WARNING = """() => {
  const parseJson = Response.prototype.json;
  const box = { x: 9, y: 9, width: 60, height: 30 };
  Response.prototype.json = async function () {
    const body = await parseJson.call(this);
    body.pages?.[0].warnings.push({ code: "numbers_outside_tables", detail: "626 lies in no table", box });
    return body;
  };
}"""
FILL_STORAGE = """
Storage.prototype.setItem = IDBObjectStore.prototype.put = function () {
  if (this !== sessionStorage) throw new DOMException("", "QuotaExceededError");
};
"""


def get_problems(page):
    return page.locator("#sheets .batch-problems li")


def store_legacy_pages(page, server, *, page_count, crop_side_px, corrected_indices):
    noise = Image.frombytes("L", (crop_side_px, crop_side_px), random.Random(0).randbytes(crop_side_px**2))
    crop_url = "data:image/png;base64," + base64.b64encode(encode_image(noise)).decode()
    page.goto(f"{server.url}/status")
    arguments = {"pageCount": page_count, "cropUrl": crop_url, "correctedIndices": corrected_indices}
    page.evaluate(STORE_LEGACY_PAGES, arguments)
    open_view(page, server, "sheets")


def test_work_stored_by_0_2_0_opens_and_stays_editable(page, server):
    store_legacy_pages(page, server, page_count=2, crop_side_px=9, corrected_indices=[0, 3])
    expect(get_title(page)).to_have_text("4 cells to check")
    page.keyboard.type("77\n")
    upload_files(page, "#sheet-file", {"new.png": encode_image(render_sheet())})
    expect(get_page_options(page)).to_contain_text(["old.pdf, page 1", "old.pdf, page 2", "new.png"])
    rows = [row for row in download_rows(page) if len(row) == 2 and not row[0].startswith("#")]
    assert rows == [["1", "77"], ["?2", "1"], ["2", "?1"], ["?2", "2"]]


def test_200_pages_with_more_crops_than_the_upload_limit_download(page, server):
    # The 600 unchecked cells have 35 MB of crops.
    store_legacy_pages(page, server, page_count=200, crop_side_px=210, corrected_indices=[0])
    expect(get_title(page)).to_have_text("600 cells to check")
    workbook = openpyxl.load_workbook(io.BytesIO(download_file(page, "Download workbook")), read_only=True)
    assert [worksheet["A1"].value for worksheet in workbook] == list(range(1, 201))
    expect(page.locator("#notice")).to_contain_text("crops did not fit")


def test_reload_resumes_a_pdf_and_stop_names_the_unread_pages(page, server, hold_requests):
    open_sheets(page, server)
    release_requests = hold_requests("predict/page?page=2")
    upload_files(page, "#sheet-file", {"book.pdf": encode_pdf(4)})
    progress = page.locator("#sheets .batch-progress")
    expect(progress).to_contain_text("Reading book.pdf, page 2 of 4")
    page.keyboard.type("\n\n")
    page.reload()
    expect(progress).to_contain_text("Reading book.pdf, page 2 of 4")
    get_button(page, "Stop").click()
    page.reload()
    expect(get_title(page)).to_have_text("Nothing to check so far; 3 pages not read")
    expect(get_problems(page).filter(has_text="was stopped")).to_contain_text("book.pdf, pages 2\N{EN DASH}4")
    get_button(page, "Download CSV").click()
    unread_lines = [row[0] for row in download_rows(page, "Download anyway") if row and "read" in row[0]]
    assert [line for line in unread_lines if "page 4" in line]
    release_requests()
    get_button(page, "Resume").click()
    expect(get_title(page)).to_have_text("6 cells to check")
    assert len(select_numeric_rows(download_rows(page))) == 12


def test_retried_page_keeps_its_position(page, server):
    open_sheets(page, server)
    page.route("**/predict/page?page=2*", lambda route: route.abort(), times=1)
    upload_files(page, "#sheet-file", {"book.pdf": encode_pdf(3)})
    expect(get_title(page)).to_have_text("4 cells to check; 1 page not read")
    get_button(page, "Try again").click()
    expect(get_title(page)).to_have_text("6 cells to check")
    page.reload()
    expect(get_page_options(page)).to_contain_text(["page 1", "page 2", "page 3"])


def test_arriving_page_leaves_the_focus_and_the_typed_text(page, server, hold_requests):
    open_sheets(page, server)
    release_second = hold_requests("predict/page?page=2")
    release_third = hold_requests("predict/page?page=3")
    upload_files(page, "#sheet-file", {"book.pdf": encode_pdf(3)})
    expect(get_input(page)).to_be_focused()
    page.keyboard.type("4")
    release_second()
    expect(get_page_options(page)).to_have_count(2)
    page.keyboard.type("7")
    expect(get_cell(page, 1, 1)).to_have_text("47")
    page.keyboard.type("\n\n\n\n")
    get_button(page, "Download CSV").focus()
    release_third()
    expect(get_title(page)).to_have_text("2 cells to check")
    expect(get_button(page, "Download CSV")).to_be_focused()


def test_bad_files_and_pages_without_a_table_are_listed_and_dismissed(page, server):
    open_sheets(page, server)
    add_sheets(page, "marks.png")
    blank_page = encode_image(Image.new("L", (600, 600), "white"))
    upload_files(page, "#sheet-file", {"notes.txt": b"words", "blank.png": blank_page})
    for text in ("blank.png: No table was found.", "notes.txt: This is not an image"):
        problem = get_problems(page).filter(has_text=text)
        expect(problem).to_be_visible()
        expect(get_button(page, "Try again")).to_have_count(0)
        get_button(problem, "Dismiss").click()
        expect(problem).to_have_count(0)
    expect(get_title(page)).to_have_text("2 cells to check")


def test_page_is_rotated_read_again_and_removed(page, server):
    open_sheets(page, server)
    add_sheets(page, "first.png", "second.png")
    page.keyboard.type("47")
    click_menu_item(page, "Page", "Rotate right")
    get_button(page, "Discard and read").click()
    image = page.locator("#sheets .page-image svg")
    expect(image).to_have_attribute("viewBox", "0 0 600 800")
    click_menu_item(page, "Page", "Rotate left")
    expect(image).to_have_attribute("viewBox", "0 0 800 600")
    expect(get_cell(page, 1, 1)).to_have_text("41?")
    click_menu_item(page, "Page", "Remove the page")
    get_button(page, "Remove it").click()
    expect(get_page_options(page)).to_have_text(["second.png: 2 to check"])
    page.reload()
    expect(get_page_options(page)).to_have_text(["second.png: 2 to check"])


def test_words_are_shown_and_tables_are_stacked(page, server_with_weights, each_viewport):
    open_sheets(page, server_with_weights)
    add_sheets(page, "first.png", "second.png")
    expect(page.locator("#sheets td.word")).to_have_text(["Name", "Mark", "Age", "Ada", "Alan", "Grace"])
    page.keyboard.type("\n" * 4)
    page.get_by_label("Layout of the file").select_option("stacked")
    header, *body = CELLS
    expected_rows = [[name, "1", *row] for name in ("first.png", "second.png") for row in body]
    assert download_rows(page) == [["file", "page", *header], *expected_rows]


def test_warnings_are_listed_outlined_and_exported(page, server):
    open_sheets(page, server)
    page.evaluate(ADD_WARNING)
    add_sheets(page, "marks.png")
    expect(get_problems(page)).to_contain_text(
        ["Words were not read", "Some numbers lie outside the tables."]
    )
    expect(get_button(get_problems(page).first, "Read again")).to_be_visible()
    expect(page.locator("#sheets .page-warnings")).to_contain_text("626 lies in no table")
    expect(page.locator("#sheets polygon.warning")).to_have_count(1)
    assert b"626 lies in no table" in download_file(page, "Download CSV")


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice Calc")
def test_libreoffice_opens_both_downloads_with_the_typed_values(page, server, tmp_path):
    open_sheets(page, server)
    add_sheets(page, "marks.png")
    get_cell(page, 1, 1).click()
    page.keyboard.type("=1+1\n3/4\n82.5")
    get_cell(page, 1, 0).click()
    page.keyboard.type("Søren 李")
    paths = [tmp_path / "from-csv.csv", tmp_path / "from-xlsx.xlsx"]
    paths[0].write_bytes(download_file(page, "Download CSV"))
    paths[1].write_bytes(download_file(page, "Download workbook"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "converted"]
    # Without its import dialog, Calc has to be told that a CSV file is comma-separated UTF-8.
    for path, options in zip(paths, (["--infilter=CSV:44,34,76"], []), strict=True):
        subprocess.run([*command, *options, path], check=True, capture_output=True, timeout=180)
        worksheet = openpyxl.load_workbook(tmp_path / f"converted/{path.stem}.xlsx").worksheets[0]
        # Calc may keep the apostrophe that marks text in a CSV file.
        texts = [worksheet[name].value.removeprefix("'") for name in ("A2", "B2", "B3")]
        assert (texts, worksheet["B2"].data_type) == (["Søren 李", "=1+1", "3/4"], "s")
        assert [worksheet[name].value for name in ("B4", "C2")] == [82.5, 72]


def test_dropped_directory_is_read_in_natural_order(page, server, browser, tmp_path):
    if browser.browser_type.name != "chromium":
        pytest.skip("needs Chromium's drag emulation")
    (directory := tmp_path / "scans").mkdir()
    for name in ("10.png", "9.png", ".hidden.png"):
        render_sheet().save(directory / name)
    open_sheets(page, server)
    session = page.context.new_cdp_session(page)
    drag_data = {"items": [], "files": [str(directory)], "dragOperationsMask": 1}
    for event in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": event, "x": 300, "y": 300, "data": drag_data})
    expect(get_page_options(page)).to_have_text(["9.png: 2 to check", "10.png: 2 to check"])


def test_work_can_be_downloaded_when_browser_storage_is_full(page, server):
    page.add_init_script(FILL_STORAGE)
    open_sheets(page, server)
    add_sheets(page, "marks.png")
    page.keyboard.type("47\n")
    expect(page.locator("#notice")).to_contain_text("cannot store your work")
    assert select_numeric_rows(download_rows(page))[0] == ["47", "72"]
