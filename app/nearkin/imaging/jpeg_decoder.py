"""Decoding of 8-bit gray and three-component JPEG files with libjpeg-turbo, reduced in the DCT domain."""

import struct
from dataclasses import dataclass

import simplejpeg

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.imaging.orientation import parse_orientation

START_OF_IMAGE, START_OF_SCAN = b"\xff\xd8", b"\xff\xda"
SEGMENT_HEADER = struct.Struct(">BBH")  # 0xFF, marker, length
FRAME_HEADER = struct.Struct(">BHHB")  # precision, height, width, component count
BASELINE_FRAME, PROGRESSIVE_FRAME, SCAN_MARKER, APP1_MARKER = 0xC0, 0xC2, 0xDA, 0xE1
SKIPPED_MARKERS = {0xC4, 0xDB, 0xDD, 0xFE, *range(0xE0, 0xF0)}  # tables, restart interval, comments, APPn
EXIF_PREFIX, XMP_PREFIX = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"
MAX_DCT_REDUCTION = 8
MAX_SCAN_COUNT = 500  # each scan of a progressive file is a pass over all pixels; encoders write about 10


@dataclass(slots=True)
class JpegImage:
    """A JPEG file whose header has been parsed."""

    size: tuple[int, int]
    orientation: int
    is_gray: bool
    data: bytes

    def decode_pixels(self, side: int, color: bool) -> Pixels | None:
        """Return gray or RGB pixels, or None if the data is corrupt or truncated.

        They are reduced by 1, 2, 4 or 8: the largest factor that leaves the longer side at least `side` pixels.
        """
        width, height = self.size
        max_reduction = min(max(max(width, height) // side, 1), MAX_DCT_REDUCTION, width, height)
        reduction = 1 << (max_reduction.bit_length() - 1)
        min_size = (-(-height // reduction), -(-width // reduction)) if reduction > 1 else (0, 0)
        is_gray = self.is_gray or not color
        try:
            pixels = simplejpeg.decode_jpeg(
                self.data, "GRAY" if is_gray else "RGB", min_height=min_size[0], min_width=min_size[1]
            )
        except ValueError:
            return None
        return as_pixels(pixels[..., 0] if is_gray else pixels)


def parse_jpeg(data: bytes, max_scan_count: int = MAX_SCAN_COUNT) -> JpegImage | None:
    """Parse the segments before the first scan. Return None unless this module can decode `data`."""
    if not data.startswith(START_OF_IMAGE):
        return None
    frame_header, exif, xmp, end = None, b"", b"", len(START_OF_IMAGE)
    while (start := end + SEGMENT_HEADER.size) + FRAME_HEADER.size <= len(data):
        prefix, marker, length = SEGMENT_HEADER.unpack_from(data, end)
        end += 2 + length
        if prefix != 0xFF or end < start:
            break
        if BASELINE_FRAME <= marker <= PROGRESSIVE_FRAME:
            if frame_header or (marker == PROGRESSIVE_FRAME and data.count(START_OF_SCAN) > max_scan_count):
                break
            frame_header = FRAME_HEADER.unpack_from(data, start)
        elif marker == APP1_MARKER:
            exif = exif or (data[start:end] if data.startswith(EXIF_PREFIX, start) else b"")
            xmp = xmp or (data[start:end] if data.startswith(XMP_PREFIX, start) else b"")
        elif marker == SCAN_MARKER and frame_header:
            precision, height, width, component_count = frame_header
            if precision != 8 or component_count not in (1, 3):
                break
            return JpegImage((width, height), parse_orientation(exif, xmp), component_count == 1, data)
        elif marker not in SKIPPED_MARKERS:
            break  # libjpeg could find other segment boundaries, and so another size
    return None
