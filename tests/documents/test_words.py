import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from nearkin import BadInput, read_pages
from nearkin.documents.overlay import WARNING_COLOR, draw_overlay

CELL_WIDTH_PX, CELL_HEIGHT_PX, ORIGIN_PX = 260, 90, 200
FONT = ImageFont.load_default(32)
MARKS = [
    ["Name", "Q1", "Total\nmarks"],
    ["J. Smith", "47", "352"],
    ["Ada Byron", "73", "absent"],
    ["Lee-Park", "25", "274"],
]


def draw_page(rows, notes=()):
    """Draw a printed, ruled table, and each of `notes`, a text with its position."""
    page = Image.new("L", (1400, 1300), 255)
    draw = ImageDraw.Draw(page)
    for row, column in np.ndindex(np.shape(rows)):
        left, top = ORIGIN_PX + column * CELL_WIDTH_PX, ORIGIN_PX + row * CELL_HEIGHT_PX
        draw.rectangle((left, top, left + CELL_WIDTH_PX, top + CELL_HEIGHT_PX), outline=0, width=2)
        draw.text((left + 20, top + CELL_HEIGHT_PX / 2), rows[row][column], 0, FONT, "lm", spacing=0)
    for text, position in notes:
        draw.text(position, text, 0, FONT)
    return page


def get_cells(page):
    return [cell for table in page.tables for cell in table.cells]


@pytest.fixture
def client(open_client, weights):
    return open_client(weights_dir=weights)


def test_words_keep_their_reason_and_gain_text(client):
    (page,) = client.read_pages(draw_page(MARKS)).pages
    expected = [" ".join(text.split()) for row in MARKS for text in row]
    assert [cell.text for cell in get_cells(page)] == expected
    assert [cell.reason for cell in get_cells(page)] == [
        None if text.isdigit() else "not_a_number" for text in expected
    ]
    assert page.warnings == []


def test_numbers_are_read_without_text_network_with_one_warning(open_client):
    document = open_client().read_pages(draw_page(MARKS), draw_page(MARKS))
    assert [cell.number for cell in get_cells(document.pages[0])[3:] if cell.number] == [
        "47",
        "352",
        "73",
        "25",
        "274",
    ]
    assert [warning.code for warning in document.pages[0].warnings] == ["text_model_unavailable"]
    assert document.to_csv().count(b"nearkin weights pull") == 1


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_table_of_words_is_turned_upright(client, rotation):
    rows = [
        ["Item", "Origin"],
        ["Apples", "Kent"],
        ["Butter", "Devon"],
        ["Coffee", "Kenya"],
        ["Sugar", "Brazil"],
    ]
    (page,) = client.read_pages(draw_page(rows).rotate(rotation, expand=True)).pages
    assert (page.rotation, page.tables[0].to_rows()) == (rotation, rows)


def test_rotation_overrides_estimate():
    (page,) = read_pages(draw_page(MARKS), rotation=90).pages
    assert (page.rotation, page.width, page.height) == (90, 1300, 1400)


@pytest.mark.parametrize("options", [{"rotation": 45}, {"rotation": "90"}, {"page": 0}])
def test_invalid_option_is_rejected(options):
    with pytest.raises(BadInput) as raised:
        read_pages(draw_page(MARKS), **options)
    assert (raised.value.code, raised.value.fields["parameter"]) == ("invalid_parameter", *options)


def test_labels_and_unknown_symbols_are_not_read_as_digits(client):
    rows = [["No.", "1a", "3b", "4b"], *([f"~{number}", "52", "37", "64"] for number in (23, 86, 78, 19))]
    (page,) = client.read_pages(draw_page(rows)).pages
    assert [cell.number for cell in get_cells(page) if cell.number] == ["52", "37", "64"] * 4


def test_number_outside_table_gives_warning_with_its_box(client):
    (page,) = client.read_pages(draw_page(MARKS, [("626", (740, 760))])).pages
    (warning,) = page.warnings
    box = warning.box
    assert warning.code == "numbers_outside_tables"
    assert box.x < 765 < box.x + box.width < 850
    assert 720 < box.y < 780 < box.y + box.height
    assert (
        tuple(draw_overlay(page, np.zeros((1300, 1400, 3), np.uint8))[box.y + box.height, 765])
        == WARNING_COLOR
    )


def test_title_and_page_number_give_no_warning(client):
    notes = [("Marks for week 9", (200, 90)), ("Printed on recycled paper", (200, 900)), ("2", (690, 1230))]
    assert client.read_pages(draw_page(MARKS, notes)).pages[0].warnings == []


def test_cells_with_two_numbers_give_grid_warning(client):
    rows = [["Name", "Marks"], ["Ada", "47\n35"], ["Bo", "73"], ["Cy", "25\n52"], ["Di", "64"]]
    (page,) = client.read_pages(draw_page(rows)).pages
    assert [warning.code for warning in page.warnings] == ["grid_uncertain"]
    assert [cell.number for cell in get_cells(page) if cell.number] == ["73", "64"]
