import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.servers import build_environment
from tests.web.actions import click_tab, get_button, open_view
from tests.web.face_actions import STRANGER_PATH, store_face, submit_enrollment


@pytest.fixture
def predict_key(server, tmp_path):
    environment = build_environment(api_key=server.api_key, data_dir=tmp_path)
    command = [sys.executable, "-m", "nearkin", "key", "--predict-only"]
    return subprocess.run(command, env=environment, capture_output=True, check=True, text=True).stdout.strip()


def submit_key(page, key):
    page.get_by_label("Key", exact=True).fill(key)
    page.keyboard.press("Enter")


def get_stored_key(page):
    return page.evaluate("sessionStorage.getItem('key')")


def test_link_key_leaves_the_url_and_a_wrong_one_does_not_replace_it(page, server):
    page.goto(f"{server.url}/#key={server.api_key}")
    assert server.api_key not in page.evaluate("location.href")
    page.goto(f"{server.url}/#key=wrong")
    expect(page.locator("#notice")).to_contain_text("not this server's key")
    assert get_stored_key(page) == server.api_key


def test_dialog_distinguishes_wrong_and_predict_only_keys(page, server, api, predict_key):
    store_face(api, "Ada", STRANGER_PATH.read_bytes())
    page.goto(f"{server.url}/#/faces")
    page.set_input_files("#face-file", STRANGER_PATH)
    error = page.locator("#key-error")
    submit_key(page, "wrong")
    expect(error).to_have_text("That is not this server's key.")
    submit_key(page, predict_key)
    expect(page.locator("#face-answer .answer")).to_have_text("Ada")
    submit_enrollment(page, "Ada")
    expect(error).to_contain_text("can only identify")
    submit_key(page, "wrong")
    expect(error).to_have_text("That is not this server's key.")
    assert get_stored_key(page) == predict_key
    submit_key(page, server.api_key)
    expect(page.locator("#notice")).to_contain_text("Ada already has this photo")


def test_back_returns_to_the_previous_view(page, server):
    open_view(page, server)
    click_tab(page, "Sheets")
    page.get_by_role("tab", name="Sheets").press("ArrowRight")
    expect(get_button(page, "Choose a reference image")).to_be_visible()
    page.go_back()
    expect(page.locator("#sheets")).to_be_visible()
    page.go_back()
    expect(page.locator("#digits")).to_be_visible()
