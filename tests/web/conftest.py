import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import run_nearkin
from tests.web.actions import DESKTOP_VIEWPORT, PHONE_VIEWPORT

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    """Launch Chromium with a fake camera, or Firefox if TEST_FIREFOX holds its path."""
    firefox_path = os.environ.get("TEST_FIREFOX")
    if not (path := firefox_path or os.environ.get("TEST_CHROMIUM") or shutil.which("chromium")):
        pytest.skip("needs Chromium on PATH, or its path in TEST_CHROMIUM")
    with sync_playwright() as playwright:
        if firefox_path:
            preferences = {"media.navigator.streams.fake": True, "media.navigator.permission.disabled": True}
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=path, firefox_user_prefs=preferences
            )
        else:
            arguments = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
            yield playwright.chromium.launch(executable_path=path, args=arguments)


@pytest.fixture
def page(browser):
    """Yield a page whose context must raise no error, violate no policy and request no other host."""
    context, errors = browser.new_context(viewport=DESKTOP_VIEWPORT), []

    def check_request(request):
        if request.url.startswith("http") and "://127.0.0.1:" not in request.url:
            errors.append(request.url)

    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    context.on("request", check_request)
    yield context.new_page()
    context.close()
    assert errors == []


@pytest.fixture(params=[DESKTOP_VIEWPORT, PHONE_VIEWPORT], ids=["desktop", "phone"])
def each_viewport(request, page):
    """Run the test at both widths, and check that its last screen does not scroll sideways."""
    page.set_viewport_size(request.param)
    yield
    assert page.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")


def erase_stored_data(server):
    with server.client() as client:
        for example in client.get("/digits/examples?limit=1000").json()["examples"]:
            client.delete(f"/digits/examples/{example['id']}").raise_for_status()
        for name in {gallery["name"] for gallery in client.get("/galleries").json()["galleries"]} - {"demo"}:
            client.delete(f"/galleries/{name}?confirm={name}").raise_for_status()


@pytest.fixture(scope="package")
def _shared_server(tmp_path_factory):
    with run_nearkin(weights_dir=tmp_path_factory.mktemp("no-weights")) as server:
        yield server


@pytest.fixture(scope="package")
def _shared_server_with_weights(weights):
    with run_nearkin(weights_dir=weights) as server:
        yield server


@pytest.fixture
def server(_shared_server):
    """Yield a server with no pretrained networks and no stored data."""
    yield _shared_server
    erase_stored_data(_shared_server)


@pytest.fixture
def server_with_weights(_shared_server_with_weights):
    """Yield a server with the face and text networks, and no stored data."""
    yield _shared_server_with_weights
    erase_stored_data(_shared_server_with_weights)


@pytest.fixture
def api(server):
    with server.client() as client:
        yield client


@pytest.fixture
def hold_requests(page):
    """Return a function that delays the requests to a path, until the function that it returns is called."""

    def start_holding(path):
        held_routes, is_released = [], False

        def release_requests():
            nonlocal is_released
            is_released = True
            for route in held_routes:
                route.continue_()

        page.route(
            f"**/{path}*", lambda route: route.continue_() if is_released else held_routes.append(route)
        )
        return release_requests

    return start_holding
