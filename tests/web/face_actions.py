"""User actions on the Faces and People tabs, and requests that prepare or check a gallery."""

from tests.support.servers import ROOT
from tests.web.actions import get_button

FACE_PATHS = [ROOT / f"samples/face-s{number}.png" for number in (1, 5, 10)]
STRANGER_PATH = ROOT / "samples/stranger.png"


def submit_enrollment(page, name, features=None):
    page.locator("#enroll-name").fill(name)
    if features:
        page.get_by_label("Which holds").select_option(features)
    get_button(page, "Enroll").click()


def store_face(api, name, content, features="classic"):
    path = f"/galleries/default/faces?create={features}&force=true&pick=main"
    api.post(path, data={"name": name}, files={"file": content}).raise_for_status()


def count_photos(api):
    return {
        person["name"]: len(person["faces"])
        for person in api.get("/galleries/default/people").json()["people"]
    }
