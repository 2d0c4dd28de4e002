"""User actions and checks that the browser tests share."""

import csv
import io
import json

DESKTOP_VIEWPORT = {"width": 1280, "height": 720}
PHONE_VIEWPORT = {"width": 360, "height": 640}


def open_view(page, server, view="digits"):
    """Open a view in a browser tab that has the server's key."""
    page.add_init_script(f"sessionStorage.setItem('key', {json.dumps(server.api_key)})")
    page.goto(f"{server.url}/#/{view}")


def get_button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def click_tab(page, name):
    page.get_by_role("tab", name=name).click()


def click_menu_item(page, menu, item):
    get_button(page, menu).click()
    get_button(page, item).click()


def upload_files(page, selector, contents_by_name):
    files = [
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        for name, content in contents_by_name.items()
    ]
    page.set_input_files(selector, files)


def drag_pointer(page, locator, points, on_move=lambda: None):
    """Drag through `points`, which are fractions of the locator's width and height."""
    box = locator.bounding_box()
    start, *rest = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
    page.mouse.move(*start)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=6)
        on_move()
    page.mouse.up()


def download_file(page, button_name):
    """Click a button, and return the bytes of the file that it downloads."""
    with page.expect_download() as download:
        get_button(page, button_name).click()
    return download.value.path().read_bytes()


def download_rows(page, button_name="Download CSV"):
    return list(csv.reader(io.StringIO(download_file(page, button_name).decode("utf-8-sig"))))
