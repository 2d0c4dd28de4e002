"""The dedicated PNG and JPEG decoders, against Pillow."""

import io
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from nearkin.errors import BadInput, catch_bad_input
from nearkin.imaging.decoder import Decoder
from nearkin.imaging.formats import is_small_image
from nearkin.imaging.png_decoder import CHANNEL_COUNTS, INDEXED
from tests.support.images import encode_image

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (67, 90, 3), dtype=np.uint8))
XMP = '<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
PIXEL_FORMATS = [(0, 1), (0, 2), (0, 4), (0, 8), (2, 8), (3, 1), (3, 2), (3, 4), (3, 8), (4, 8), (6, 8)]


def encode_chunk(chunk_type, content):
    return len(content).to_bytes(4) + chunk_type + content + zlib.crc32(chunk_type + content).to_bytes(4)


def build_random_png(seed, width, height, color_type, bit_depth, *, max_filter_type=4, missing_row_count=0):
    """Return a PNG file of random bytes with a random filter on each scanline, in two IDAT chunks."""
    rng = np.random.default_rng(seed)
    row_bytes = (width * CHANNEL_COUNTS[color_type] * bit_depth + 7) // 8
    scanlines = rng.integers(256, size=(height - missing_row_count, 1 + row_bytes), dtype=np.uint8)
    scanlines[:, 0] = rng.integers(max_filter_type + 1, size=len(scanlines))
    chunks = [(b"IHDR", struct.pack(">IIBB3x", width, height, bit_depth, color_type))]
    if color_type == INDEXED:
        chunks += [(b"PLTE", rng.bytes(3 * 2**bit_depth)), (b"tRNS", rng.bytes(2))][: 1 + seed % 2]
    compressed = zlib.compress(scanlines.tobytes())
    chunks += [(b"IDAT", compressed[:5]), (b"IDAT", compressed[5:]), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(encode_chunk(*chunk) for chunk in chunks)


def assert_matches_pillow(source, **options):
    """Gray levels can differ by 1, since OpenCV and Pillow round the luma differently."""
    assert source.parsed.decode_pixels(1, True) is not None
    for color in (True, False):
        actual, expected = (
            variant.decode(color=color, **options) for variant in (source, replace(source, parsed=None))
        )
        assert (actual.width, actual.height) == (expected.width, expected.height)
        assert np.array_equal(actual.alpha, expected.alpha)
        assert actual.pixels.shape[:2] == expected.pixels.shape[:2]
        difference = np.atleast_3d(actual.pixels).astype(int) - np.atleast_3d(expected.pixels)
        opacity = 1 if actual.alpha is None else actual.alpha[..., None] / 255
        # Premultiplying the luma instead of each channel adds two rounding steps.
        assert np.abs(difference * opacity).max() <= (0 if color else 1 if actual.alpha is None else 3)


@pytest.mark.parametrize(("color_type", "bit_depth"), PIXEL_FORMATS)
@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    width=st.integers(1, 70),
    height=st.integers(1, 30),
    side=st.sampled_from([9, 99]),
)
def test_png_matches_pillow(color_type, bit_depth, seed, width, height, side):
    assert_matches_pillow(
        Decoder().open(build_random_png(seed, width, height, color_type, bit_depth)), side=side
    )


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 0}, {"keep_rgb": True}])
@pytest.mark.parametrize("side", [5, 11, 20, 30, 90])
def test_jpeg_matches_pillow(mode, options, side):
    assert_matches_pillow(Decoder().open(encode_image(NOISE.convert(mode), "JPEG", **options)), side=side)


def test_shared_format_files_match_pillow(data):
    sources = [Decoder().open_pages(path, 1)[0] for path in (data / "formats").glob("*/*")]
    parsed_sources = [source for source in sources if source.parsed]
    assert len(parsed_sources) > 50
    for source in parsed_sources:
        assert_matches_pillow(source)


@pytest.mark.parametrize("container", ["jpeg", "png", "compressed png"])
def test_xmp_orientation_is_applied(container):
    (info := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", XMP, zip=container == "compressed png")
    data = (
        encode_image(NOISE, "JPEG", xmp=XMP.encode())
        if container == "jpeg"
        else encode_image(NOISE, pnginfo=info)
    )
    assert Decoder().open(data).decode().pixels.shape == (90, 67, 3)


@pytest.mark.parametrize("defect", [{"max_filter_type": 9}, {"missing_row_count": 3}])
def test_png_with_invalid_scanlines_is_rejected(defect):
    with pytest.raises(BadInput) as raised:
        Decoder().open(build_random_png(0, 20, 20, 2, 8, **defect)).decode()
    assert raised.value.code == "damaged_image"


@pytest.mark.filterwarnings("ignore:::PIL.*")
@pytest.mark.parametrize(("image_format", "mode"), [("PNG", "P"), ("PNG", "RGBA"), ("JPEG", "RGB")])
def test_corrupt_file_decodes_at_declared_size_or_is_rejected(image_format, mode):
    data = encode_image(NOISE.resize((16, 16)).convert(mode), image_format)
    decoder, rng = Decoder(max_pixels=10_000), np.random.default_rng(0)
    for index in range(len(data)):
        (corrupt := bytearray(data))[index] ^= rng.integers(1, 256)
        for candidate in (corrupt, data[:index]):
            source = catch_bad_input(decoder.open, io.BytesIO(candidate))
            if not isinstance(source, BadInput) and not isinstance(
                image := catch_bad_input(source.decode), BadInput
            ):
                assert image.pixels.shape[:2] == source.size[::-1]


def test_png_with_excess_scanlines_is_accepted():
    source = Decoder().open(build_random_png(0, 20, 20, 2, 8, missing_row_count=-2))
    assert_matches_pillow(source)


def test_progressive_jpeg_with_too_many_scans_is_rejected():
    data = encode_image(NOISE, "JPEG", progressive=True)
    last_scan = data[data.rindex(b"\xff\xda") : -2]
    assert is_small_image(data)
    assert not is_small_image(data[:-2] + 10 * last_scan + data[-2:])
    with pytest.raises(BadInput) as raised:
        Decoder().open(data[:-2] + 500 * last_scan + data[-2:])
    assert raised.value.code == "too_many_scans"
