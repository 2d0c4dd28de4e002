import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from nearkin.errors import BadInput, TooLarge, UnsupportedFormat
from nearkin.imaging.decoder import Decoder
from nearkin.imaging.formats import FORMATS, is_small_image
from nearkin.imaging.png import encode_png
from nearkin.imaging.types import Box
from tests.support.images import encode_image, render_text

GRADIENT = (np.add.outer(np.arange(48) * 3, np.arange(80)) + 20).astype(np.uint8)
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 80, 3), dtype=np.uint8))


def decode_gray(image, **options):
    return Decoder().open(image).decode(color=False, **options)


def get_error_code(image):
    with pytest.raises(BadInput) as raised:
        decode_gray(image)
    return raised.value.code


def assert_pixels_close(pixels, expected, tolerance=0):
    assert pixels.shape == expected.shape
    assert np.abs(pixels.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize("image_format", FORMATS)
def test_every_format_decodes_to_same_pixels(image_format):
    data = encode_image(Image.fromarray(GRADIENT).convert("RGB"), image_format)
    assert_pixels_close(decode_gray(data).pixels, GRADIENT, tolerance=2)


@pytest.mark.parametrize("mode", ["LAB", "CMYK", "YCbCr", "LA", "P"])
def test_every_color_space_decodes_to_same_gray(mode):
    image = Image.fromarray(GRADIENT).convert("RGB").convert(mode, palette=Image.Palette.ADAPTIVE)
    assert_pixels_close(decode_gray(encode_image(image, "TIFF")).pixels, GRADIENT, tolerance=1)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(image_format, orientation):
    stored = Image.fromarray(GRADIENT).convert("RGB")
    stored.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(stored).convert("L"))
    data = encode_image(stored, image_format, exif=stored.getexif().tobytes())
    assert_pixels_close(decode_gray(data).pixels, expected, tolerance=2)
    assert_pixels_close(decode_gray(Image.open(io.BytesIO(data))).pixels, expected, tolerance=2)
    reduced = decode_gray(data, side=20)
    assert (reduced.height, reduced.width) == expected.shape
    assert reduced.map_box(0, 0, *reduced.pixels.shape[::-1]) == Box(0, 0, *expected.shape[::-1])
    assert max(reduced.pixels.shape) == 20


@pytest.mark.parametrize(
    ("image_format", "white"), [("PNG", 65535), ("TIFF", 65535), ("PPM", 65535), ("TIFF", 4095)]
)
def test_16_bit_gray_is_scaled_not_clipped(image_format, white):
    image = Image.fromarray((GRADIENT * (white / 255)).round().astype(np.uint16))
    assert_pixels_close(decode_gray(encode_image(image, image_format)).pixels, GRADIENT)


def test_cmyk_jpeg_is_not_inverted():
    data = encode_image(Image.fromarray(GRADIENT).convert("CMYK"), "JPEG")
    assert_pixels_close(decode_gray(data).pixels, GRADIENT, tolerance=2)


def test_alpha_is_kept_only_if_image_has_transparency():
    image = Image.fromarray(GRADIENT).convert("RGBA")
    assert decode_gray(encode_image(image)).alpha is None
    image.putalpha(Image.fromarray(GRADIENT))
    assert_pixels_close(decode_gray(encode_image(image)).alpha, GRADIENT)
    color_keyed = decode_gray(encode_image(Image.fromarray(GRADIENT), transparency=20))
    assert (color_keyed.alpha == 0).sum() == 1
    assert color_keyed.composite_alpha()[0, 0] == 255


@pytest.mark.parametrize("image_format", FORMATS)
def test_truncated_file_is_rejected(image_format):
    data = encode_image(NOISE, image_format)
    assert get_error_code(data[: len(data) * 2 // 3]) == "damaged_image"


@pytest.mark.parametrize("image_format", ["ICO", "EPS", "TGA", "PCX"])
def test_unsupported_format_is_rejected(image_format):
    with pytest.raises(UnsupportedFormat):
        decode_gray(encode_image(Image.fromarray(GRADIENT), image_format))


def test_pixel_limit_is_checked_from_header():
    with pytest.raises(TooLarge) as raised:
        Decoder().open(b"P5 20000 20000 255 ")
    assert raised.value.code == "too_many_pixels"


def test_reduction_keeps_at_least_one_row():
    assert decode_gray(encode_png(np.zeros((1, 60_000), np.uint8)), side=600).pixels.shape == (1, 600)


def test_every_shared_format_file_is_accepted(data):
    for path in (data / "formats").glob("*/*"):
        image = (source := Decoder().open_pages(path, 1)[0]).decode()
        assert image.pixels.shape[:2] == (image.height, image.width)
        assert source.decode(side=8, color=False).pixels.ndim == 2


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_jpeg_without_end_marker_is_accepted_unless_pixel_data_is_missing(options):
    data = encode_image(NOISE, "JPEG", **options)
    assert_pixels_close(decode_gray(data[:-2]).pixels, decode_gray(data).pixels)
    assert [get_error_code(data[:-byte_count]) for byte_count in (40, 300)] == ["damaged_image"] * 2


def test_multipage_tiff_is_not_a_single_image():
    first_page, *other_pages = (render_text(digit) for digit in "123")
    data = encode_image(first_page, "TIFF", save_all=True, append_images=other_pages)
    assert get_error_code(data) == get_error_code(Image.open(io.BytesIO(data))) == "several_pages"
    assert_pixels_close(Decoder().open_pages(data, 9)[2].decode().pixels, np.asarray(other_pages[1]))


def test_tiff_thumbnail_is_not_a_page():
    page = render_text("1")
    (thumbnail := page.resize((20, 20))).encoderinfo = {"tiffinfo": {254: 1}}
    assert decode_gray(encode_image(page, "TIFF", save_all=True, append_images=[thumbnail])).width == 200


@pytest.mark.parametrize("image_format", ["PNG", "JPEG"])
def test_is_small_image_reads_size_from_header(image_format):
    small, large = (encode_image(Image.new("L", (256, height)), image_format) for height in (256, 257))
    assert [is_small_image(data) for data in (small, large, small[:20], b"")] == [True, False, False, False]


def test_array_with_single_channel_axis_is_gray():
    assert_pixels_close(decode_gray(GRADIENT[..., None]).pixels, GRADIENT)


@pytest.mark.parametrize("array", [GRADIENT[0], GRADIENT[:0], np.zeros((3, 9, 9)), GRADIENT.astype(complex)])
def test_array_of_invalid_shape_or_dtype_is_rejected(array):
    assert get_error_code(array) == "bad_array"
