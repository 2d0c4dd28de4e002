import io
import itertools

from PIL import Image
from playwright.sync_api import expect

from tests.support.images import encode_image
from tests.web.actions import PHONE_VIEWPORT, get_button, open_view
from tests.web.face_actions import FACE_PATHS, STRANGER_PATH, count_photos, store_face


def rotate_face(path, degrees):
    return encode_image(Image.open(io.BytesIO(path.read_bytes())).rotate(degrees, fillcolor=60))


def test_search_merge_move_remove_and_delete_the_gallery(page, server, api, each_viewport):
    long_name = "W" * 100
    for name, path in zip(["Yusuf", "anna", "Álvaro", long_name], itertools.cycle(FACE_PATHS), strict=False):
        store_face(api, name, path.read_bytes())
    open_view(page, server, "people")
    names = page.locator("#people-list bdi")
    expect(names).to_have_text(["Álvaro", "anna", long_name, "Yusuf"])
    page.get_by_label("Search by name").fill("ALV")
    expect(names).to_have_text(["Álvaro"])
    names.click()
    expect(page.locator("#person-name")).to_have_text("Álvaro")
    page.get_by_label("Rename, or merge").fill("anna")
    get_button(page, "Rename").click()
    get_button(page, "Merge as anna").click()
    expect(page.locator("#person-photos img[src]")).to_have_count(2)
    page.set_input_files("#person-files", STRANGER_PATH)
    expect(get_button(page, "Remove")).to_have_count(3)
    page.set_input_files("#person-files", STRANGER_PATH)
    expect(page.locator("#notice")).to_contain_text(
        "Added 0 photos. stranger.png: anna already has this photo."
    )
    get_button(page, "Remove").first.click()
    get_button(page, "Remove it").click()
    expect(get_button(page, "Remove")).to_have_count(2)
    get_button(page, "Move").first.click()
    page.get_by_label("To the person named").fill("Yusuf")
    get_button(page, "Move it").click()
    expect(get_button(page, "Remove")).to_have_count(1)
    assert count_photos(api) == {"anna": 1, long_name: 1, "Yusuf": 2}
    get_button(page, "Close").click()
    get_button(page, "Delete gallery").click()
    get_button(page, "Delete it").click()
    expect(page.locator("#people-title")).to_contain_text("in demo")


def test_audit_merge_shows_both_faces_and_offers_both_names(page, server, api):
    store_face(api, "Ada", FACE_PATHS[0].read_bytes())
    store_face(api, "Bob", rotate_face(FACE_PATHS[0], 1))
    open_view(page, server, "people")
    get_button(page, "Check for mistakes").click()
    get_button(page, "Merge them").click()
    expect(page.locator("#question figure:has(img[src])")).to_have_text(["Ada", "Bob"])
    expect(get_button(page, "Merge as Ada")).to_be_visible()
    get_button(page, "Merge as Bob").click()
    expect(page.locator("#findings")).to_contain_text("No duplicates")
    assert count_photos(api) == {"Bob": 2}


def test_buttons_are_in_view_with_40_photos(page, server, api, each_viewport):
    files = [("file", rotate_face(FACE_PATHS[0], step / 4)) for step in range(-20, 20)]
    api.post("/galleries/default/faces?create=classic&force=true", data={"name": "Ada"}, files=files)
    open_view(page, server, "people")
    page.get_by_role("button", name="Ada").click()
    assert count_photos(api)["Ada"] > 35
    for name in ("Rename", "Add photos", "Erase this person", "Close"):
        expect(get_button(page, name)).to_be_in_viewport(ratio=1)
    get_button(page, "Remove").last.click()
    expect(get_button(page, "Remove it")).to_be_visible()


def test_closing_a_person_on_a_phone_keeps_the_scroll_position(page, server):
    page.set_viewport_size(PHONE_VIEWPORT)
    open_view(page, server, "people")
    row = page.locator("#people-list button").nth(24)
    row.scroll_into_view_if_needed()
    expected_box = row.bounding_box()
    for close_person in (get_button(page, "Close").click, page.go_back):
        row.click()
        expect(page.locator("#person-name")).to_be_in_viewport()
        close_person()
        expect(row).to_be_focused()
        assert row.bounding_box() == expected_box
