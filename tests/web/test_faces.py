from playwright.sync_api import expect

from tests.support.polling import wait_until
from tests.web.actions import PHONE_VIEWPORT, click_tab, get_button, open_view
from tests.web.face_actions import FACE_PATHS, STRANGER_PATH, count_photos, store_face, submit_enrollment

MARKUP_NAME = '<img src=x onerror="alert(1)"> O\'Neil/李'
# Records each camera stream, and delays the first until `grantCamera` is called.
RECORD_STREAMS = """() => {
  const getUserMedia = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  const permission = new Promise((resolve) => (window.grantCamera = resolve));
  window.streams = [];
  navigator.mediaDevices.getUserMedia = async (constraints) => {
    const stream = await permission.then(() => getUserMedia(constraints));
    streams.push(stream);
    return stream;
  };
}"""
FAIL_CAMERA = """name => {
  navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", name));
}"""


def test_enroll_identify_and_erase_a_name_with_markup(page, server):
    open_view(page, server, "faces")
    page.set_input_files("#face-file", STRANGER_PATH)
    expect(page.locator("#face-viewer .box")).to_have_text("unknown")
    submit_enrollment(page, MARKUP_NAME, "classic")
    expect(page.locator("#face-answer .answer")).to_have_text(MARKUP_NAME)
    click_tab(page, "People")
    page.get_by_role("button", name=MARKUP_NAME).click()
    get_button(page, "Erase this person").click()
    get_button(page, "Erase them").click()
    expect(page.locator("#people-title")).to_have_text("0 people in default")
    expect(page.locator("#people-title")).to_be_focused()


def test_sample_does_not_change_the_selected_gallery(page, server, api):
    store_face(api, "Ada", STRANGER_PATH.read_bytes())
    open_view(page, server, "faces")
    get_button(page, "Someone in the demo gallery").click()
    expect(page.locator("#face-answer")).to_contain_text("In demo")
    page.set_input_files("#face-file", STRANGER_PATH)
    expect(page.locator("#face-answer .answer")).to_have_text("Ada")


def test_camera_frame_is_enrolled_and_a_failure_creates_no_gallery(page, server, api):
    open_view(page, server, "faces")
    expect(page.locator("#missing-networks")).to_contain_text("It is set not to download them")
    page.set_input_files("#face-file", FACE_PATHS[0])
    get_button(page, "Use the camera").click()
    expect(get_button(page, "Take the photo")).to_be_visible()
    submit_enrollment(page, "Bob", "classic")
    expect(page.locator("#notice")).to_contain_text("No face was found")
    assert [gallery["name"] for gallery in api.get("/galleries").json()["galleries"]] == ["demo"]


def test_camera_is_released_when_it_is_not_visible(page, server):
    open_view(page, server, "faces")
    page.evaluate(RECORD_STREAMS)
    get_button(page, "Use the camera").click()
    click_tab(page, "Digits")
    page.evaluate("grantCamera()")
    wait_until(lambda: page.evaluate("streams.length"))
    click_tab(page, "Faces")
    answer = page.locator("#face-answer")
    for stop_camera in (get_button(page, "Cancel").click, get_button(page, "Take the photo").dblclick):
        get_button(page, "Use the camera").click()
        expect(answer).to_contain_text("The camera is on")
        stop_camera()
        expect(get_button(page, "Use the camera")).to_be_visible()
        expect(answer).not_to_contain_text("The camera is on")
    assert page.evaluate("streams.map((stream) => stream.active)") == [False] * 3


def test_camera_errors_have_distinct_messages(page, server):
    open_view(page, server, "faces")
    messages = {"NotAllowedError": "blocked", "NotFoundError": "No camera", "NotReadableError": "in use"}
    for error_name, expected_text in messages.items():
        page.evaluate(FAIL_CAMERA, error_name)
        get_button(page, "Use the camera").press("Enter")
        expect(page.locator("#notice")).to_contain_text(expected_text)


def test_known_face_under_a_new_name_asks_with_both_photos(page, server, api):
    store_face(api, "Ada", FACE_PATHS[0].read_bytes())
    open_view(page, server, "faces")
    page.set_input_files("#face-file", FACE_PATHS[0])
    submit_enrollment(page, "Bob")
    expect(page.locator("#question-title")).to_have_text("Is this Ada?")
    expect(page.locator("#question figure:has(img[src])")).to_have_text(["The new photo", "Ada"])
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("Nothing was stored")
    submit_enrollment(page, "Bob")
    get_button(page, "No, they are different people").click()
    expect(page.locator("#face-answer")).to_contain_text("Not sure who")
    assert count_photos(api) == {"Ada": 1, "Bob": 1}


def test_first_visit_shows_the_face_of_a_portrait(page, server_with_weights, data):
    page.goto(f"{server_with_weights.url}/#/faces")
    page.set_input_files("#face-file", data / "faces/lfw/enrol/person001/0.jpg")
    expect(page.locator("#face-answer")).to_contain_text("Not enrolled")
    expect(page.locator("#face-viewer .box")).to_have_count(1)


def test_enroll_one_face_of_a_group(page, server_with_weights, data, each_viewport):
    open_view(page, server_with_weights, "faces")
    page.set_input_files("#face-file", data / "faces/groups/2008_002506.jpg")
    expect(page.locator("#face-answer")).to_contain_text("3 faces")
    submit_enrollment(page, "Ada")
    expect(page.locator("#notice")).to_contain_text("Click the right one")
    get_button(page, "Face 2").click()
    get_button(page, "Enroll").click()
    expect(page.locator("#face-details .selector button")).to_have_text(
        ["1. unknown", "2. Ada", "3. unknown"]
    )
    click_tab(page, "People")
    page.get_by_role("button", name="Ada").click()
    expect(get_button(page, "Remove")).to_have_count(1)
    page.set_input_files("#person-files", data / "faces/lfw/enrol/person001/0.jpg")
    expect(page.locator("#question-title")).to_have_text("Is this really Ada?")
    expect(page.locator("#question figure:has(img[src])")).to_have_text(["The new photo", "Ada"])
    get_button(page, "Yes, add it").click()
    expect(get_button(page, "Remove")).to_have_count(2)


def test_labels_cover_no_face_on_a_phone(page, server_with_weights, data):
    page.set_viewport_size(PHONE_VIEWPORT)
    open_view(page, server_with_weights, "faces")
    page.set_input_files("#face-file", data / "faces/groups/2007_007763.jpg")
    expect(page.locator("#face-answer")).to_contain_text("Click one")
    faces = [locator.bounding_box() for locator in page.locator("#face-viewer .box").all()]
    labels = [locator.bounding_box() for locator in page.locator("#face-viewer .box span:visible").all()]
    assert len(faces) > 5
    for face in faces:
        assert not [label for label in labels if contains_center(label, face)]


def contains_center(outer, inner):
    axes = (("x", "width"), ("y", "height"))
    return all(0 < inner[start] + inner[size] / 2 - outer[start] < outer[size] for start, size in axes)
