"""Image sources for encoded files. The content determines the format, never the file name."""

import hashlib
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin

from nearkin.errors import BadInput, NearkinError, TooLarge, UnsupportedFormat
from nearkin.imaging.conversion import convert_pixels, decode_pillow_image
from nearkin.imaging.jpeg_decoder import (
    MAX_SCAN_COUNT,
    START_OF_IMAGE,
    START_OF_SCAN,
    JpegImage,
    parse_jpeg,
)
from nearkin.imaging.memory_limiter import MemoryLimiter
from nearkin.imaging.png_decoder import PngImage, parse_png
from nearkin.imaging.types import MAX_SIDE_PX, DecodedImage


class ImageFormat(NamedTuple):
    """A regular expression for a format's first bytes, its Pillow class, and its peak memory during decoding."""

    signature: bytes
    pillow_class: str
    peak_bytes_per_pixel: int


# The classes are instantiated directly: `Image.open` would need process-wide changes for HEIC and the pixel limit.
FORMATS = {
    "JPEG": ImageFormat(rb"\xff\xd8\xff", "PIL.JpegImagePlugin:JpegImageFile", 9),
    "PNG": ImageFormat(rb"\x89PNG", "PIL.PngImagePlugin:PngImageFile", 13),
    "WEBP": ImageFormat(rb"RIFF....WEBP", "PIL.WebPImagePlugin:WebPImageFile", 17),
    "AVIF": ImageFormat(
        rb"....ftyp(avi[fs]|m[is]f1(....){1,6}avi[fs])", "PIL.AvifImagePlugin:AvifImageFile", 14
    ),
    "HEIF": ImageFormat(rb"....ftyp(he[iv].|m[is]f1)", "pillow_heif:HeifImageFile", 14),
    "TIFF": ImageFormat(rb"II[*+]\0|MM\0[*+]", "PIL.TiffImagePlugin:TiffImageFile", 12),
    "GIF": ImageFormat(rb"GIF8[79]a", "PIL.GifImagePlugin:GifImageFile", 9),
    "BMP": ImageFormat(rb"BM.{12}[\x0c-\x7c]\0\0\0", "PIL.BmpImagePlugin:BmpImageFile", 9),
    "PPM": ImageFormat(rb"P[1-6f]\s", "PIL.PpmImagePlugin:PpmImageFile", 9),
}
SIGNATURES = re.compile(
    b"|".join(b"(?P<%s>%s)" % (name.encode(), entry.signature) for name, entry in FORMATS.items()), re.DOTALL
)
FORMAT_NAMES = "JPEG, PNG, WebP, AVIF, HEIC, TIFF, GIF, BMP or PGM"
MAX_SMALL_IMAGE_PIXELS = 256 * 256  # decoding takes under a millisecond and negligible memory
MAX_SMALL_IMAGE_BYTES = 2**17  # bounds the time to parse a file of many tiny chunks or EXIF tags
MAX_SMALL_SCAN_COUNT = 16  # in a progressive JPEG
# TIFF, AVIF and HEIC are left out, because their tiles or streams can be far larger than the declared size.
SIMPLE_FORMATS = {"WEBP", "GIF", "BMP", "PPM"}
MAX_SIMPLE_FILE_BYTES = 32 * 1024  # bounds the time of Pillow's header parsers, which are written in Python
JPEG_END_MARKER = b"\xff\xd9"
JPEG_RANDOM_PADDING = hashlib.sha512().digest().replace(b"\xff", b"")
THUMBNAIL_OR_MASK_BITS = 0b101  # in a TIFF directory's NewSubfileType


@dataclass(slots=True)
class FileSource:
    """One page of an image file.

    `parsed` is set for the common kinds of PNG and JPEG, which have faster decoders. Pillow decodes all other files,
    and JPEG files with irregular scan data.
    """

    name: str
    data: bytes
    size: tuple[int, int]
    memory_limiter: MemoryLimiter
    parsed: PngImage | JpegImage | None = None
    frame_index: int | None = None

    @property
    def area(self) -> int:
        return self.size[0] * self.size[1]

    def decode(self, *, side: int = MAX_SIDE_PX, color: bool = True) -> DecodedImage:
        if self.area <= MAX_SMALL_IMAGE_PIXELS:
            return self._decode(side, color)
        peak_bytes = self.area * _detect_format(self.data, self.name).peak_bytes_per_pixel
        with self.memory_limiter.reserve_bytes(peak_bytes):
            return self._decode(side, color)

    def _decode(self, side: int, color: bool) -> DecodedImage:
        try:
            if self.parsed and (pixels := self.parsed.decode_pixels(side, color)) is not None:
                return convert_pixels(pixels, self.size, side, color, self.parsed.orientation)
        except zlib.error as error:
            raise _build_damaged_error(self.name) from error
        try:
            return self._decode_with_pillow(self.data, side, color)
        except BadInput:
            if not self.data.startswith(START_OF_IMAGE):
                raise
        # Some cameras omit only the JPEG end marker. If no pixel data is missing, padding changes no pixel.
        terminated, padded = (
            self._decode_with_pillow(self.data + padding + JPEG_END_MARKER, side, color)
            for padding in (b"", JPEG_RANDOM_PADDING)
        )
        if not np.array_equal(terminated.pixels, padded.pixels):
            raise _build_damaged_error(self.name)
        return terminated

    def _decode_with_pillow(self, data: bytes, side: int, color: bool) -> DecodedImage:
        with translate_decode_errors(self.name), open_with_pillow(data, self.name) as image:
            if image.size != self.size and not self.frame_index:  # only `size` was checked against the limits
                raise _build_damaged_error(self.name)
            if self.frame_index:
                image.seek(self.frame_index)
            return decode_pillow_image(image, self.name, side, color)


def is_small_image(data: bytes) -> bool:
    """Return whether `data` is a small image, which takes a few milliseconds at most unless it is crafted."""
    if len(data) > MAX_SMALL_IMAGE_BYTES:
        return False
    parsed = parse_png(data) or parse_jpeg(data, MAX_SMALL_SCAN_COUNT)
    size = parsed.size if parsed else _read_size_with_pillow(data)
    return size is not None and size[0] * size[1] <= MAX_SMALL_IMAGE_PIXELS


def _read_size_with_pillow(data: bytes) -> tuple[int, int] | None:
    """Return the size of a short file in one of SIMPLE_FORMATS, or None for any other or invalid file."""
    match = SIGNATURES.match(data)
    if not match or match.lastgroup not in SIMPLE_FORMATS or len(data) > MAX_SIMPLE_FILE_BYTES:
        return None
    try:
        with translate_decode_errors(""), open_with_pillow(data, "") as image:
            return image.size
    except BadInput:
        return None


def open_file_pages(
    data: bytes, name: str, memory_limiter: MemoryLimiter, max_count: int
) -> list[FileSource]:
    """Return up to `max_count` pages of a TIFF, or the primary image of any other format. No pixels are decoded."""
    if parsed := parse_png(data) or parse_jpeg(data):
        return [FileSource(name, data, parsed.size, memory_limiter, parsed)]
    if not data:
        raise BadInput(
            "empty_image", f"{name} is empty. Send an image in {FORMAT_NAMES} format.", source=name
        )
    with translate_decode_errors(name):
        image = open_with_pillow(data, name)
        if image.info.get("progressive") and data.count(START_OF_SCAN) > MAX_SCAN_COUNT:
            raise TooLarge(
                "too_many_scans",
                f"{name} has more than {MAX_SCAN_COUNT} JPEG scans. Encode it again.",
                source=name,
            )
        return [
            FileSource(name, data, image.size, memory_limiter, frame_index=frame_index)
            for frame_index in seek_pages(image, max_count)
        ]


def seek_pages(image: Image.Image, max_count: int) -> Iterator[int | None]:
    """Seek to each page of a TIFF and yield its frame index, skipping thumbnails. Any other image yields one None."""
    page_count = 0
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        for frame_index in range(4 * max_count):
            try:
                image.seek(frame_index)
            except EOFError:
                break
            is_page = not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & THUMBNAIL_OR_MASK_BITS
            if is_page and page_count < max_count:
                page_count += 1
                yield frame_index
        image.seek(0)
    if not page_count:
        yield None


@contextmanager
def translate_decode_errors(name: str) -> Iterator[None]:
    """Convert the exceptions that each codec raises for an invalid file to BadInput."""
    try:
        yield
    except NearkinError, MemoryError:
        raise
    except Image.DecompressionBombError as error:
        raise TooLarge(
            "too_many_pixels", f"{name} exceeds Pillow's pixel limit. Scale it down.", source=name
        ) from error
    except Exception as error:
        raise _build_damaged_error(name) from error


def _detect_format(data: bytes, name: str) -> ImageFormat:
    if (match := SIGNATURES.match(data)) is None:
        raise UnsupportedFormat(
            "not_an_image", f"{name} is not an image in an accepted format. Send {FORMAT_NAMES}.", source=name
        )
    return FORMATS[str(match.lastgroup)]


def open_with_pillow(data: bytes, name: str) -> Image.Image:
    module_name, class_name = _detect_format(data, name).pillow_class.split(":")
    image: Image.Image = getattr(import_module(module_name), class_name)(io.BytesIO(data))
    return image


def _build_damaged_error(name: str) -> BadInput:
    return BadInput(
        "damaged_image", f"{name} is truncated or corrupt. Send the complete file again.", source=name
    )
