"""The EXIF orientation, which says how to rotate or mirror the stored pixels for display."""

import re
import struct
from contextlib import suppress

from PIL import ExifTags, Image

UPRIGHT = 1
TRANSPOSITIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
XMP_ORIENTATION = re.compile(rb'tiff:Orientation(?:="|>)([0-9])')
# Viewers display a file with malformed metadata as it is stored.
METADATA_ERRORS = SyntaxError, ValueError, TypeError, struct.error


def get_image_orientation(image: Image.Image) -> int:
    """Return the orientation of a Pillow image."""
    with suppress(*METADATA_ERRORS):
        return int(image.getexif().get(ExifTags.Base.Orientation, UPRIGHT))
    return UPRIGHT


def parse_orientation(exif: bytes, xmp: bytes) -> int:
    """Return the orientation in a file's EXIF block, or else in its XMP packet. Either may be empty."""
    if exif:
        with suppress(*METADATA_ERRORS):
            (tags := Image.Exif()).load(exif)
            if ExifTags.Base.Orientation in tags:
                return int(tags[ExifTags.Base.Orientation])
    return int(match[1]) if xmp and (match := XMP_ORIENTATION.search(xmp)) else UPRIGHT
