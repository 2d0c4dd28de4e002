"""Grouping, attendance and camera bursts, which need the face networks."""

import base64
import io

import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.images import encode_image
from tests.web.actions import download_file, download_rows, get_button, open_view, upload_files
from tests.web.face_actions import count_photos, store_face, submit_enrollment

# Replaces the camera by a canvas that shows a photo.
USE_PHOTO_AS_CAMERA = """async (dataUrl) => {
  const image = Object.assign(new Image(), { src: dataUrl });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  setInterval(() => canvas.getContext("2d").drawImage(image, 0, 0), 100);
  navigator.mediaDevices.getUserMedia = async () => canvas.captureStream();
}"""


@pytest.fixture
def server(server_with_weights):
    return server_with_weights


@pytest.fixture
def read_portrait(data):
    return lambda person, index: (data / f"faces/lfw/enrol/person{person:03}/{index}.jpg").read_bytes()


def compose_group_photo(portraits):
    """Return a JPEG of the central parts of LFW portraits, side by side."""
    photo = Image.new("RGB", (150 * len(portraits), 250))
    for index, portrait in enumerate(portraits):
        photo.paste(Image.open(io.BytesIO(portrait)).crop((50, 0, 200, 250)), (150 * index, 0))
    return encode_image(photo, "JPEG", quality=95)


def test_photos_are_grouped_and_a_group_is_enrolled(page, server, api, read_portrait, each_viewport):
    photos = {f"{index}.jpg": compose_group_photo([read_portrait(1, index)]) for index in range(2)}
    photos["pair.jpg"] = compose_group_photo([read_portrait(2, 0), read_portrait(1, 2)])
    photos["other.jpg"] = compose_group_photo([read_portrait(2, 1)])
    photos["wall.png"] = encode_image(Image.new("L", (200, 200), "gray"))
    open_view(page, server, "faces")
    upload_files(page, "#face-file", photos)
    groups = page.locator("#groups form")
    expect(groups.locator("h3")).to_have_text(["3 faces", "2 faces"])
    expect(page.locator("#grouping-problems")).to_contain_text("wall.png: No face was found.")
    get_button(groups.first, "0.jpg").click()
    for group, name in zip(groups.all(), ("Ada", "Bob"), strict=True):
        group.get_by_label("Name").fill(name)
        get_button(group, "Enroll").click()
        expect(group).to_contain_text("Added 2 photos.")
    assert count_photos(api) == {"Ada": 2, "Bob": 2}
    response = api.post("/predict/face", files={"file": photos["0.jpg"]})
    assert response.json()["identity"] == "Ada"


def test_group_photo_gives_the_attendance_list(page, server, api, read_portrait, each_viewport):
    for person, name in enumerate(("Ada", "=Bob", "Cy"), 1):
        store_face(api, name, read_portrait(person, 0), "photo")
    open_view(page, server, "attendance")
    photo = compose_group_photo([read_portrait(person, 1) for person in (3, 4, 1)])
    upload_files(page, "#attendance-files", {"class.jpg": photo})
    expect(page.locator("#attendance-list h2")).to_have_text("2 present, 1 absent, 1 unidentified face")
    expect(page.locator("#attendance .box")).to_have_count(3)
    expected_rows = [["=Bob", "absent"], ["Ada", "present"], ["Cy", "present"], [None, "unidentified"]]
    worksheet = openpyxl.load_workbook(io.BytesIO(download_file(page, "Download workbook"))).worksheets[0]
    assert [list(row[:2]) for row in worksheet.values][1:] == expected_rows
    assert [row[1] for row in download_rows(page)[1:]] == [status for _, status in expected_rows]


def test_camera_identifies_from_a_burst_and_enrolls_the_chosen_person(page, server, api, read_portrait):
    store_face(api, "Ada", read_portrait(1, 0), "photo")
    open_view(page, server, "faces")
    photo = compose_group_photo([read_portrait(1, 1), read_portrait(2, 0)])
    page.evaluate(USE_PHOTO_AS_CAMERA, "data:image/jpeg;base64," + base64.b64encode(photo).decode())
    get_button(page, "Use the camera").click()
    get_button(page, "Take the photo").press("Enter")
    get_button(page, "1. Ada").click()
    expect(page.locator("#face-answer")).to_contain_text("from 5 frames")
    get_button(page, "2. unknown").click()
    submit_enrollment(page, "Bob")
    expect(page.locator("#face-details .selector button")).to_have_text(["1. Ada", "2. Bob"])
