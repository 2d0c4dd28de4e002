import io
import json

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.servers import ROOT
from tests.web.actions import (
    PHONE_VIEWPORT,
    download_file,
    download_rows,
    drag_pointer,
    get_button,
    open_view,
    upload_files,
)
from tests.web.sheet_actions import get_input, get_title

SAMPLE_DIRECTORY = ROOT / "samples/form"
REFERENCE_PATH, TEMPLATE_PATH = SAMPLE_DIRECTORY / "blank.png", SAMPLE_DIRECTORY / "template.json"
COPY_PATH = SAMPLE_DIRECTORY / "copies/copy-1.jpg"
SAMPLE_TEMPLATE = json.loads(TEMPLATE_PATH.read_text())
SAMPLE_BOXES = {field["name"]: field["box"] for field in SAMPLE_TEMPLATE["fields"]}
MARK_NAMES = ["q1", "q2", "q3", "total"]


@pytest.fixture
def page(page, server):
    open_view(page, server, "forms")
    return page


def to_image_fraction(page, x, y):
    width, height = page.locator("#template-surface img").evaluate(
        "img => [img.naturalWidth, img.naturalHeight]"
    )
    return x / width, y / height


def drag_on_reference(page, start, end):
    """Drag between two points, which are in pixels of the reference."""
    points = [to_image_fraction(page, *point) for point in (start, end)]
    page.locator("#template-viewport").evaluate(
        "(viewport, y) => (viewport.scrollTop = y * viewport.scrollHeight - viewport.clientHeight / 2)",
        points[0][1],
    )
    page.locator("#template-viewport").scroll_into_view_if_needed()
    drag_pointer(page, page.locator("#template-surface"), points)


def upload_template(page, **changes):
    """Load the sample template, reduced to its marks and with `changes` applied."""
    fields = [field for field in SAMPLE_TEMPLATE["fields"] if field["name"] in MARK_NAMES]
    template = json.dumps(SAMPLE_TEMPLATE | {"fields": fields} | changes)
    files = {"template.json": template.encode("utf-8-sig"), "blank.png": REFERENCE_PATH.read_bytes()}
    upload_files(page, "#template-file", files)
    expect(page.locator("#template-editor")).to_be_visible()


def read_copies(page, *paths):
    get_button(page, "Use this template").click()
    expect(get_button(page, "Choose files")).to_be_visible()
    page.set_input_files("#form-file", paths)
    expect(page.locator("#forms .page-select option")).to_have_count(len(paths))


def type_into_field(page, name, text):
    page.get_by_role("rowheader", name=name, exact=True).click()
    page.keyboard.type(text)


def download_records(page):
    header, *rows = download_rows(page)
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_template_is_drawn_saved_and_used(page, each_viewport):
    page.set_input_files("#template-file", REFERENCE_PATH)
    expect(page.locator(".field-box").nth(3)).to_be_attached()
    get_button(page, "Dismiss").click()
    get_button(page, "Delete all fields").click()
    for name in MARK_NAMES:
        x, y, width, height = SAMPLE_BOXES[name].values()
        get_button(page, "Draw a field").click()
        drag_on_reference(page, (x + width, y + height), (x, y))
        page.keyboard.type(name)
    page.get_by_label("Boxes in its comb").fill("3")
    page.get_by_label("Maximum").fill("150")
    get_button(page, "Add a sum").click()
    for name in MARK_NAMES[:3]:
        page.get_by_role("checkbox", name=name).check()
    get_button(page, "Add it").click()
    page.get_by_role("textbox", name="Name").fill("sum")
    expect(page.locator("#check-list span")).to_have_text("q1 + q2 + q3 = sum")
    template = json.loads(download_file(page, "Save"))
    for field, name in zip(template["fields"], MARK_NAMES, strict=True):
        assert field.pop("box") == pytest.approx(SAMPLE_BOXES[name], abs=4)
    assert template["fields"][-1] == {"name": "sum", "type": "integer", "cells": 3, "max": 150}
    page.reload()
    read_copies(page, COPY_PATH)
    assert download_rows(page)[1] == ["copy-1.jpg", "1", "28", "35", "41", "104", "TRUE"]


def test_box_is_moved_and_resized_by_pointer_and_keys(page):
    upload_template(page)
    drag_on_reference(page, (300, 560), (500, 570))
    drag_on_reference(page, (622, 608), (662, 628))
    page.get_by_role("button", name="Box of q1").focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Shift+ArrowUp")
    moved_box = json.loads(download_file(page, "Save"))["fields"][0]["box"]
    assert moved_box == pytest.approx({"x": 448, "y": 540, "width": 208, "height": 82}, abs=1.5)
    get_button(page, "Undo").click(click_count=3)
    assert json.loads(download_file(page, "Save"))["fields"][0]["box"] == SAMPLE_BOXES["q1"]


def test_finger_draws_a_field_only_after_the_button(page, browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("needs Chromium's touch emulation")
    page.set_viewport_size(PHONE_VIEWPORT)
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    upload_template(page)

    def swipe_on_reference():
        box = page.locator("#template-surface").bounding_box()
        for event, offset in [("touchStart", 0), ("touchMove", 30), ("touchMove", 60), ("touchEnd", None)]:
            points = (
                [] if offset is None else [{"x": box["x"] + 30 + offset, "y": box["y"] + 30 + offset / 2}]
            )
            session.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": points})

    swipe_on_reference()
    get_button(page, "Draw a field").click()
    swipe_on_reference()
    expect(page.get_by_role("textbox", name="Name")).to_be_focused()
    expect(page.locator(".field-box")).to_have_count(5)


def test_failed_sum_follows_the_corrections(page):
    upload_template(page)
    read_copies(page, COPY_PATH, ROOT / "samples/sheet.jpg")
    expect(page.locator("#forms .batch-problems")).to_contain_text("sheet.jpg: This is not the form")
    type_into_field(page, "q1", "29")
    expect(page.locator("#forms .page-warnings")).to_have_text("q1 + q2 + q3 is 105, but total is 104.")
    expect(get_title(page)).to_have_text("3 fields to check")
    expect(page.locator("#forms .field-crop .crop")).to_have_count(4)
    type_into_field(page, "total", "105\n")
    expect(get_title(page)).to_have_text("Nothing left to check")
    page.reload()
    worksheet = openpyxl.load_workbook(io.BytesIO(download_file(page, "Download workbook"))).worksheets[0]
    assert [cell.value for cell in worksheet[2]] == ["copy-1.jpg", 1, 29, 35, 41, 105, True]
    assert worksheet["A3"].value == "sheet.jpg"


def test_confirmed_terms_of_a_false_sum_are_exported_as_numbers(page):
    upload_template(page)
    read_copies(page, COPY_PATH)
    type_into_field(page, "q1", "2o\n")
    expect(page.locator("#notice")).to_contain_text("“2o” in q1 is not a number")
    type_into_field(page, "q1", "20\n\n\n\n")
    expect(get_title(page)).to_have_text("Nothing left to check")
    assert download_rows(page)[1] == ["copy-1.jpg", "1", "20", "35", "41", "104", "FALSE"]


def test_changed_template_keeps_corrections_by_field_name(page):
    upload_template(page, checks=[])
    read_copies(page, COPY_PATH)
    type_into_field(page, "q3", "77")
    get_button(page, "Edit it").click()
    get_button(page, "Delete this field").click()
    get_button(page, "Use this template").click()
    get_button(page, "Read them again").click()
    expect(page.get_by_role("rowheader")).to_have_text(MARK_NAMES[1:])
    assert download_records(page) == [
        {"file": "copy-1.jpg", "page": "1", "q2": "35", "q3": "77", "total": "104"}
    ]


def test_bad_templates_are_explained(page):
    upload_files(page, "#template-file", {"broken.json": b"{"})
    expect(page.locator("#notice")).to_contain_text("broken.json is not valid JSON")
    upload_files(page, "#template-file", {"other.json": b"[]"})
    expect(page.locator("#notice")).to_contain_text("other.json is not a template")
    page.set_input_files("#template-file", TEMPLATE_PATH)
    expect(page.locator("#template-hint")).to_contain_text("needs its image, blank.png")
    page.set_input_files("#template-file", REFERENCE_PATH)
    page.get_by_label("Selected field").select_option(label="q2")
    page.get_by_role("textbox", name="Name").fill("q1")
    expect(page.locator("#field-error")).to_have_text("Another field is named q1.")
    page.get_by_label("Minimum").fill("9")
    page.get_by_label("Maximum").fill("1")
    page.get_by_label("Selected field").select_option(label="date")
    get_button(page, "Use this template").click()
    expect(page.locator("#notice.error")).to_contain_text("q2")
    expect(page.get_by_role("textbox", name="Name")).to_have_value("q2")


def test_sample_batch_offers_choices_for_names_and_checkboxes(page):
    get_button(page, "Try a sample form").click()
    expect(page.locator("#forms .page-select option")).to_have_count(3)
    for name, choice in (("name", "Ben Carter"), ("resit", "true")):
        page.get_by_role("rowheader", name=name).click()
        page.get_by_role("combobox", name="Allowed values").select_option(choice)
        expect(get_input(page)).to_have_value(choice)
    record = download_records(page)[0]
    assert (record["name"], record["resit"], record["candidate"]) == ("Ben Carter", "TRUE", "4172")
