import subprocess

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.support.images import encode_image, render_text
from tests.support.servers import ROOT
from tests.web.actions import download_file, drag_pointer, get_button, open_view, upload_files

SEVEN_STROKE = [(0.35, 0.22), (0.68, 0.22), (0.48, 0.85)]


@pytest.fixture
def page(page, server):
    open_view(page, server)
    return page


def get_answer(page):
    return page.locator("#digit-answer .answer")


def upload_text(page, text, size=(200, 200)):
    upload_files(page, "#digit-file", {"image.png": encode_image(render_text(text, size))})


def draw_stroke(page, points, on_move=lambda: None):
    drag_pointer(page, page.locator("#pad"), points, on_move)


def teach_label(page, label):
    page.get_by_role("group", name="What is it?").get_by_label(label).check()
    get_button(page, "Teach").click()


def list_taught_labels(api):
    return [example["label"] for example in api.get("/digits/examples?limit=1000").json()["examples"]]


def test_draw_teach_and_undo(page, api):
    draw_stroke(page, SEVEN_STROKE)
    expect(get_answer(page)).to_have_text("7")
    expect(page.locator("#digit-details .tiles img[src]")).to_have_count(10)
    get_button(page, "That's wrong").click()
    teach_label(page, "1")
    get_button(page, "Yes, it is 1").click()
    expect(get_answer(page)).to_have_text("1")
    expect(page.locator("#digit-answer")).to_be_focused()
    assert list_taught_labels(api) == [1]
    get_button(page, "Undo").click()
    expect(get_answer(page)).to_have_text("7")
    assert list_taught_labels(api) == []


def test_stale_response_is_discarded(page, hold_requests):
    draw_stroke(page, SEVEN_STROKE)
    expect(get_answer(page)).to_have_text("7")
    release_requests = hold_requests("predict/digit")
    upload_text(page, "4")
    expect(page.locator("#digit-answer")).to_have_text("Reading…")
    expect(get_button(page, "That's wrong")).to_have_count(0)
    upload_text(page, "5")
    release_requests()
    expect(get_answer(page)).to_have_text("5")
    page.get_by_label("k: neighbors that vote").fill("200")
    expect(page.locator("#digit-answer")).to_have_text("Choose from 1 to 100 neighbors.")
    expect(get_button(page, "That's wrong")).to_have_count(0)


def test_double_click_and_repeated_enter_do_not_teach(page, api):
    upload_text(page, "4")
    get_button(page, "That's wrong").dblclick()
    get_button(page, "Cancel").click()
    expect(get_button(page, "That's wrong")).to_be_focused()
    for _ in range(3):
        page.keyboard.press("Enter")
    expect(page.locator("#digit-details input:checked")).to_have_count(0)
    assert list_taught_labels(api) == []


def test_double_click_deletes_one_example_and_undo_restores_it(page, api):
    for label in "45":
        api.post("/digits/examples", data={"label": label}, files={"file": encode_image(render_text(label))})
    page.reload()
    get_button(page, "Forget").first.dblclick()
    expect(get_button(page, "Undo")).to_be_focused()
    assert list_taught_labels(api) == [4]
    get_button(page, "Undo").click()
    expect(get_button(page, "Forget")).to_have_count(2)
    assert list_taught_labels(api) == [4, 5]


def test_example_list_paginates(page, api):
    images = [render_text("4").rotate(step / 2, fillcolor="white") for step in range(-35, 35)]
    files = [("file", encode_image(image)) for image in images]
    added_count = api.post("/digits/examples", data={"label": "4"}, files=files).json()["added"]
    page.reload()
    get_button(page, "Show older ones").click()
    expect(get_button(page, "Forget")).to_have_count(added_count)
    assert added_count > 60


def test_teaching_from_a_number_requires_a_digit_selection(page, api):
    page.get_by_text("A number", exact=True).click()
    upload_text(page, "-12.5", (600, 200))
    expect(get_answer(page)).to_have_text("-12.5")
    expect(page.locator("#digit-viewer .box")).to_have_text(list("125"))
    get_button(page, "That's wrong").click()
    teach_label(page, "5")
    assert list_taught_labels(api) == []
    page.get_by_role("radio", name="Digit 3").check()
    get_button(page, "Teach").click()
    expect(page.locator("#notice")).to_contain_text("Learned as 5")


def test_tap_draws_a_decimal_point(page):
    page.get_by_text("A number", exact=True).click()
    draw_stroke(page, [(0.2, 0.3), (0.4, 0.3), (0.27, 0.7)])
    draw_stroke(page, [(0.46, 0.69)])
    draw_stroke(page, [(0.56, 0.3), (0.76, 0.3), (0.63, 0.7)])
    expect(get_answer(page)).to_have_text("7.7")


@pytest.mark.parametrize("scroll_offset", [0, 120])
def test_pad_does_not_move_during_a_stroke(page, each_viewport, scroll_offset):
    pad, positions = page.locator("#pad"), []
    if scroll_offset:
        draw_stroke(page, SEVEN_STROKE)
        expect(get_answer(page)).to_have_text("7")
    page.evaluate("offset => scrollTo(0, offset)", scroll_offset)
    expected_box = pad.bounding_box()
    draw_stroke(page, [(0.8, 0.5), (0.8, 0.7), (0.8, 0.9)], lambda: positions.append(pad.bounding_box()))
    expect(get_answer(page)).to_be_visible()
    assert [*positions, pad.bounding_box()] == [expected_box] * 3


@pytest.mark.parametrize("image_format", ["HEIF", "TIFF", "WEBP"])
def test_image_is_shown_upright_with_its_box_on_the_ink(page, image_format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright = render_text("4", (400, 200), center=(320, 100))
    if image_format == "HEIF":
        content = encode_image(upright, image_format)
    else:
        content = encode_image(upright.rotate(90, expand=True), image_format, exif=exif)
    upload_files(page, "#digit-file", {"image": content})
    expect(get_answer(page)).to_have_text("4")
    box, image = (page.locator(f"#digit-viewer {part}").bounding_box() for part in (".box", "img"))
    assert image["width"] / image["height"] == pytest.approx(2, abs=0.02)
    assert (box["x"] + box["width"] / 2 - image["x"]) / image["width"] == pytest.approx(0.8, abs=0.03)


def test_curl_command_works_on_the_saved_drawing(page, tmp_path):
    draw_stroke(page, SEVEN_STROKE)
    (tmp_path / "drawing.png").write_bytes(download_file(page, "Save drawing.png"))
    command = page.locator("#digit-details pre").first.inner_text()
    process = subprocess.run(
        f"{command} --noproxy '*'", shell=True, cwd=tmp_path, capture_output=True, check=True
    )
    assert b'"digit":7' in process.stdout


def test_rejections_and_errors_are_explained(page):
    upload_text(page, "42", (300, 200))
    expect(page.locator("#digit-answer")).to_contain_text("more here than one digit")
    page.set_input_files("#digit-file", ROOT / "LICENSE")
    expect(page.locator("#digit-answer")).to_contain_text("This is not an image that can be read here.")
    page.route("**/predict/digit*", lambda route: route.abort())
    upload_text(page, "4")
    expect(page.locator("#digit-answer")).to_contain_text("The server did not answer.")


def test_failed_action_is_reported_in_the_viewport(page):
    upload_text(page, "4")
    get_button(page, "That's wrong").click()
    page.route("**/digits/examples", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"))
    teach_label(page, "4")
    expect(page.locator("#notice")).to_contain_text("error 502")
    expect(page.locator("#notice")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(("width", "height"), [(375, 553), (667, 331)])
def test_pad_and_answer_fit_on_a_phone(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    draw_stroke(page, SEVEN_STROKE)
    expect(get_answer(page)).to_have_text("7")
    for locator in (get_answer(page), page.locator("#pad")):
        expect(locator).to_be_in_viewport(ratio=0.99)
    assert page.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")


def test_second_pointer_does_not_end_a_stroke(page):
    def tap_with_second_pointer():
        for event in ("pointerdown", "pointerup"):
            page.dispatch_event("#pad", event, {"pointerId": 77})

    draw_stroke(page, SEVEN_STROKE, tap_with_second_pointer)
    expect(get_answer(page)).to_have_text("7")
    row = page.locator("#pad").evaluate("pad => [...pad.getContext('2d').getImageData(0, 280, 480, 1).data]")
    assert np.min(row) < 50


def test_api_docs_have_a_working_file_picker(page, server):
    page.goto(f"{server.url}/docs")
    page.locator('[data-path="/predict/digit"]').click()
    get_button(page, "Try it out").click()
    page.set_input_files("input[type=file]", ROOT / "samples/digit.png")
    get_button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"digit": 7')
