import io
import zlib

import numpy as np
import pytest
from PIL import Image

from nearkin import BadInput, read_pages
from nearkin.imaging.decoder import Decoder
from tests.support.documents import build_pdf, build_pdf_stream, draw_pdf_table, draw_pdf_text
from tests.support.images import encode_image, render_text

ROWS = [
    ["Name", "Price", "Code"],
    ["Zoë O'Neil", "1,250.75", "Il1O0"],
    ["=A1", "-3", ""],
    ["Café", "6,700", "57"],
]
DIGIT_ROWS = [["47", "352", "25"], ["73", "54", "237"], ["42", "75", "34"]]
WHITE_OUT = "1 g 165 735 90 20 re f 0 g\n"  # covers the cell in row 0, column 1
LOCKED_PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[]/Count 0>>endobj\n"
    b"3 0 obj<</Filter/Standard/V 1/R 2/P -4/O(" + b"o" * 32 + b")/U(" + b"u" * 32 + b")>>endobj\n"
    b"trailer<</Root 1 0 R/Encrypt 3 0 R/ID[(a)(a)]>>"
)


def get_texts(page):
    (table,) = page.tables
    return np.reshape([cell.text or "" for cell in table.cells], (table.rows, table.columns)).tolist()


def read_texts(file):
    return get_texts(read_pages(file).pages[0])


def build_image_object(pixels, image_filter, keep_fraction=1.0):
    data = (
        zlib.compress(pixels)
        if image_filter == "FlateDecode"
        else encode_image(Image.fromarray(pixels), "JPEG")
    )
    entries = f"/Subtype/Image/Width {pixels.shape[1]}/Height {len(pixels)}/ColorSpace/DeviceGray/BitsPerComponent 8"
    return build_pdf_stream(data[: round(len(data) * keep_fraction)], f"{entries}/Filter/{image_filter}")


@pytest.fixture(scope="module")
def scan():
    return (
        Decoder()
        .open_pages(build_pdf(draw_pdf_table(DIGIT_ROWS)), 1)[0]
        .decode(side=1600, color=False)
        .pixels
    )


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_text_layer_is_exact_without_text_network(rotate):
    (page,) = read_pages(
        build_pdf(draw_pdf_table(ROWS), page_entries=f"/Rotate {rotate}/CropBox[20 30 580 820]")
    ).pages
    assert (get_texts(page), page.rotation, page.warnings) == (ROWS, -rotate % 360, [])
    assert [cell.value for cell in page.tables[0].cells if cell.number] == [1250.75, -3, 6700, 57]


def test_user_unit_does_not_lower_resolution():
    file = build_pdf(
        "0.02 0 0 0.02 0 0 cm\n" + draw_pdf_table(ROWS), size=(11.9, 16.84), page_entries="/UserUnit 50"
    )
    assert read_texts(file) == ROWS


@pytest.mark.parametrize(
    "layout", ["3 Tr {text} {image}", "{text} {image}"], ids=["invisible", "under the image"]
)
def test_ocr_layer_of_scan_is_ignored(scan, layout):
    text = "".join(draw_pdf_text(row, column, "999") for row, column in np.ndindex(3, 3))
    content = layout.format(text=text, image="595 0 0 842 0 0 cm /X Do")
    assert read_texts(build_pdf(content, objects=[build_image_object(scan, "FlateDecode")])) == DIGIT_ROWS


def test_covered_text_is_ignored():
    texts = read_texts(build_pdf(draw_pdf_table(DIGIT_ROWS) + WHITE_OUT + draw_pdf_text(0, 1, "724")))
    assert texts[0] == ["47", "724", "25"]


def test_text_with_wrong_unicode_mapping_is_recognized_instead():
    pairs = "".join(f"<3{digit}> <003{(digit + 1) % 10}>\n" for digit in range(10))
    cmap = f"1 begincodespacerange <00> <FF> endcodespacerange 10 beginbfchar\n{pairs}endbfchar"
    file = build_pdf(
        draw_pdf_table(DIGIT_ROWS), font_entries="/ToUnicode 4 0 R", objects=[build_pdf_stream(cmap.encode())]
    )
    assert read_texts(file) == DIGIT_ROWS


def test_widget_without_acroform_and_drawn_value_are_read():
    rows = [["Ada", "", "25"], ["Bo", "", "37"], ["Cy", "8", "9"]]
    value = np.asarray(render_text("54", (120, 80), 70).convert("L"))
    appearance = build_pdf_stream(
        b"BT /F1 14 Tf 8 6 Td (372) Tj ET", "/Subtype/Form/BBox[0 0 90 22]/Resources<</Font<</F1 3 0 R>>>>"
    )
    widget = b"<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(372)/F 4/Rect[165 734 255 756]/AP<</N 5 0 R>>>>"
    file = build_pdf(
        draw_pdf_table(rows) + "36 0 0 24 180 703 cm /X Do",
        page_entries="/Annots[6 0 R]",
        objects=[build_image_object(value, "FlateDecode"), appearance, widget],
    )
    assert read_texts(file) == [["Ada", "372", "25"], ["Bo", "54", "37"], rows[2]]


@pytest.mark.parametrize("resolution", [1, 72, 200, 2400])
def test_scan_is_rendered_at_its_own_size(scan, resolution):
    (page,) = read_pages(encode_image(Image.fromarray(scan), "PDF", resolution=resolution)).pages
    assert ((page.height, page.width), get_texts(page)) == (scan.shape, DIGIT_ROWS)


@pytest.mark.parametrize("image_filter", ["DCTDecode", "FlateDecode"])
def test_page_with_truncated_image_is_listed_as_damaged(scan, image_filter):
    table = draw_pdf_table(DIGIT_ROWS)
    objects = [build_image_object(scan, image_filter, keep_fraction=0.4)]
    pages = read_pages(build_pdf("595 0 0 842 0 0 cm /X Do", table, objects=objects)).pages
    assert [(page.reason, [warning.code for warning in page.warnings]) for page in pages] == [
        ("damaged_page", ["damaged_page"]),
        (None, []),
    ]


def test_unparsable_page_is_listed_as_damaged():
    table = draw_pdf_table(DIGIT_ROWS)
    file = build_pdf(table, table).replace(b"Kids[4 0 R", b"Kids[99 0 R")
    assert [page.reason for page in read_pages(file).pages] == ["damaged_page", None]


@pytest.mark.parametrize(
    ("file", "code"),
    [(encode_image(render_text("1"), "PDF")[:300], "damaged_pdf"), (LOCKED_PDF, "locked_pdf")],
    ids=["truncated", "locked"],
)
def test_unreadable_pdf_is_rejected(file, code):
    with pytest.raises(BadInput) as raised:
        read_pages(io.BytesIO(file))
    assert raised.value.code == code


def test_embedded_image_over_pixel_limit_is_rejected(scan, open_client):
    with pytest.raises(BadInput) as raised:
        open_client(max_pixels=1_000_000).read_pages(encode_image(Image.fromarray(scan), "PDF"))
    assert raised.value.code == "too_many_pixels"
