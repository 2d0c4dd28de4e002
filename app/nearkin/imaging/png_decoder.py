"""Decoding of non-interlaced PNG files of up to 8 bits per sample: libdeflate, then a compiled unfilter pass.

Inflation dominates PNG decoding, and libdeflate is up to 20 times as fast as the zlib in OpenCV.
"""

import struct
import zlib
from dataclasses import dataclass

import cv2
import deflate
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.core.jit import jit, jitable
from nearkin.imaging.orientation import parse_orientation

PREFIX = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"  # the signature, then the length and type of the first chunk
IMAGE_HEADER = struct.Struct(">IIBB3s")  # width, height, bit depth, color type, and the three methods
CHUNK_HEADER = struct.Struct(">I4s")
GRAY, RGB, INDEXED, GRAY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNEL_COUNTS = {GRAY: 1, RGB: 3, INDEXED: 1, GRAY_ALPHA: 2, RGBA: 4}
SUB_FILTER, UP_FILTER, AVERAGE_FILTER, PAETH_FILTER = 1, 2, 3, 4
DECODED_CHUNK_TYPES = {b"IHDR", b"PLTE", b"tRNS", b"eXIf"}
TEXT_CHUNK_TYPES = {b"tEXt", b"zTXt", b"iTXt"}
UNCOMPRESSED_XMP = b"XML:com.adobe.xmp\0\0"
METADATA_KEYWORDS = (
    b"XML:com.adobe.xmp\0",
    b"Raw profile type exif\0",
    b"exif\0",
)  # these can hold an orientation


@dataclass(slots=True)
class PngImage:
    """A parsed PNG file. `chunks` has the content of the chunks that affect decoding, by type."""

    size: tuple[int, int]
    orientation: int
    bit_depth: int
    color_type: int
    chunks: dict[bytes, bytes]
    compressed_parts: list[memoryview]

    def decode_pixels(self, side: int, color: bool) -> Pixels:
        """Return gray, RGB or RGBA pixels at full size, whatever `side` is. Corrupt data raises zlib.error."""
        (width, height), channel_count = self.size, CHANNEL_COUNTS[self.color_type]
        byte_count = height * (1 + (width * channel_count * self.bit_depth + 7) // 8)
        compressed = b"".join(self.compressed_parts)
        try:
            inflated = deflate.zlib_decompress(compressed, byte_count)
        except deflate.DeflateError:  # unlike libdeflate, viewers tolerate excess data and a missing checksum
            inflated = bytearray(zlib.decompressobj().decompress(compressed, byte_count))
        if len(inflated) < byte_count:
            raise zlib.error(f"The PNG stream has {len(inflated)} bytes, expected {byte_count}.")
        scanlines = np.ndarray((height, byte_count // height), np.uint8, inflated)
        if not _unfilter_scanlines(scanlines, channel_count):
            raise zlib.error("A PNG scanline has an invalid filter type.")
        samples = scanlines[:, 1:]
        if self.bit_depth < 8:
            samples = _unpack_samples(samples, self.bit_depth)[:, :width]
        if self.color_type == INDEXED:
            palette = self._build_palette(color)
            return as_pixels(cv2.LUT(cv2.merge([samples] * palette.shape[2]), palette))
        if self.color_type == GRAY:
            return (
                samples.copy() if self.bit_depth == 8 else samples * np.uint8(255 // (2**self.bit_depth - 1))
            )
        pixels = samples.reshape(height, width, channel_count)
        return pixels.take((0, 0, 0, 1), axis=2) if self.color_type == GRAY_ALPHA else pixels

    def _build_palette(self, color: bool) -> Pixels:
        """Return the palette (256, 1, channels): RGBA if the file has transparency, else RGB, or gray."""
        palette = np.ndarray((256, 1, 3), np.uint8, self.chunks[b"PLTE"].ljust(3 * 256, b"\0"))
        if alphas := self.chunks.get(b"tRNS"):
            return np.dstack([palette, np.ndarray((256, 1), np.uint8, alphas.ljust(256, b"\xff"))])
        return palette if color else as_pixels(cv2.cvtColor(palette, cv2.COLOR_RGB2GRAY))[..., None]


def parse_png(data: bytes) -> PngImage | None:
    """Parse the chunks of `data`. Return None unless it is a complete PNG file that this module can decode."""
    if not data.startswith(PREFIX) or (parsed := _parse_chunks(data)) is None:
        return None
    chunks, compressed_parts = parsed
    width, height, bit_depth, color_type, methods = IMAGE_HEADER.unpack_from(data, len(PREFIX))
    is_packed = bit_depth in (1, 2, 4) and color_type in (GRAY, INDEXED)
    if methods != b"\0\0\0" or not (is_packed or (bit_depth == 8 and color_type in CHANNEL_COUNTS)):
        return None
    # An indexed image needs its palette. In any other, tRNS is a color key, which Pillow applies.
    if b"PLTE" not in chunks if color_type == INDEXED else b"tRNS" in chunks:
        return None
    orientation = parse_orientation(chunks.get(b"eXIf", b""), chunks.get(UNCOMPRESSED_XMP, b""))
    return PngImage((width, height), orientation, bit_depth, color_type, chunks, compressed_parts)


def _parse_chunks(data: bytes) -> tuple[dict[bytes, bytes], list[memoryview]] | None:
    """Return the metadata by chunk type and the IDAT chunks, or None for corrupt data or unsupported metadata."""
    chunks: dict[bytes, bytes] = {}
    compressed_parts, view, end = [], memoryview(data), 4
    while (start := end + 4 + CHUNK_HEADER.size) <= len(data):
        length, chunk_type = CHUNK_HEADER.unpack_from(data, end + 4)
        end = start + length
        if chunk_type == b"IDAT":  # the zlib stream has its own checksum
            compressed_parts.append(view[start:end])
        elif chunk_type == b"IEND":
            return chunks, compressed_parts
        elif chunk_type in DECODED_CHUNK_TYPES:
            if zlib.crc32(view[start - 4 : end]).to_bytes(4) != data[end : end + 4]:
                break
            chunks[chunk_type] = data[start:end]
        elif chunk_type == b"iTXt" and data.startswith(UNCOMPRESSED_XMP, start):
            chunks[UNCOMPRESSED_XMP] = data[start:end]
        elif chunk_type in TEXT_CHUNK_TYPES and data.startswith(METADATA_KEYWORDS, start):
            break
    return None


def _unpack_samples(packed: Pixels, bit_depth: int) -> Pixels:
    """Split each byte of `packed` (h, n) into samples of `bit_depth` bits, most significant first."""
    shifts = np.arange(8 - bit_depth, -1, -bit_depth, dtype=np.uint8)
    samples_by_byte = (np.arange(256, dtype=np.uint8)[:, None] >> shifts) & np.uint8(2**bit_depth - 1)
    return as_pixels(samples_by_byte.take(packed, axis=0)).reshape(len(packed), -1)


@jit
def _unfilter_scanlines(scanlines: Pixels, pixel_bytes: int) -> bool:
    """Reverse the filters in place. Each scanline starts with its filter type; return False for an invalid one."""
    above = np.zeros(scanlines.shape[1] - 1, np.uint8)
    for y in range(len(scanlines)):
        filter_type, row = scanlines[y, 0], scanlines[y, 1:]
        shifted_row, shifted_above = (
            row[pixel_bytes:],
            above[pixel_bytes:],
        )  # index i is one pixel to the right
        if filter_type == SUB_FILTER:
            for index in range(len(shifted_row)):
                shifted_row[index] += row[index]
        elif filter_type == UP_FILTER:
            for index in range(len(row)):
                row[index] += above[index]
        elif filter_type == AVERAGE_FILTER:
            for index in range(pixel_bytes):
                row[index] += above[index] >> 1
            for index in range(len(shifted_row)):
                shifted_row[index] += (row[index] + shifted_above[index]) >> 1
        elif filter_type == PAETH_FILTER:
            for index in range(pixel_bytes):
                row[index] += above[index]
            for index in range(len(shifted_row)):
                shifted_row[index] += _predict_paeth(row[index], shifted_above[index], above[index])
        elif filter_type:
            return False
        above = row
    return True


@jitable
def _predict_paeth(left: np.uint8, above: np.uint8, above_left: np.uint8) -> np.int64:
    """Return the neighbor nearest to left + above - above_left, in a form that compiles without branches."""
    low, high, corner = np.int64(min(left, above)), np.int64(max(left, above)), np.int64(above_left)
    threshold = 3 * corner - low - high
    prediction = low + ((corner - low) & ((threshold - high) >> 63))  # low if high <= threshold else corner
    return high + (
        (prediction - high) & ((low - threshold) >> 63)
    )  # high if threshold <= low else prediction
