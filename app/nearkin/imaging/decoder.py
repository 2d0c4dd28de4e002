"""The entry point for images: opens a path, bytes, a file, a Pillow image or an array, and enforces the limits."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nearkin.errors import BadInput, TooLarge, UnsupportedFormat
from nearkin.imaging.formats import SIGNATURES, FileSource, open_file_pages, seek_pages
from nearkin.imaging.in_memory import InMemorySource, validate_array
from nearkin.imaging.memory_limiter import MemoryLimiter
from nearkin.imaging.types import MAX_SIDE_PX, ImageSource

MULTIPAGE_HINT = "Send it to /predict/page, `nearkin page` or `read_pages`, or send each page as an image."


class EncodedFile(NamedTuple):
    """A file's name in error messages, and its content."""

    name: str
    data: bytes


ImageInput = (
    str
    | os.PathLike[str]
    | bytes
    | bytearray
    | memoryview
    | BinaryIO
    | EncodedFile
    | Image.Image
    | NDArray[Any]
)


class Decoder:
    """Opens images within the size limits, and bounds the total memory of decoding them."""

    def __init__(self, *, max_pixels: int = 120_000_000, max_decode_bytes: int = 640 * 2**20) -> None:
        self._max_pixels = max_pixels
        self._memory_limiter = MemoryLimiter(max_decode_bytes)

    def open(self, image: ImageInput) -> ImageSource:
        """Open a single-page image without decoding its pixels."""
        content = _load_input(image)
        if isinstance(content, EncodedFile) and _is_pdf(content.data):
            raise UnsupportedFormat(
                "not_an_image",
                f"{content.name} is a PDF, not an image. {MULTIPAGE_HINT}",
                source=content.name,
            )
        pages = self._validate_sizes(self._open_image_pages(content, 2))
        if len(pages) > 1:
            raise BadInput(
                "several_pages",
                f"{content.name} has several pages, but a single image is expected. {MULTIPAGE_HINT}",
                source=content.name,
            )
        return pages[0]

    def open_pages(self, image: ImageInput, max_count: int) -> Sequence[ImageSource]:
        """Open up to `max_count` pages of a PDF or a TIFF. Any other image has one page."""
        content = _load_input(image)
        if isinstance(content, EncodedFile) and _is_pdf(content.data):
            from nearkin.imaging.pdf import open_pdf_pages  # deferred, since few requests need PDFium

            return open_pdf_pages(
                content.data, content.name, self._memory_limiter, max_count, self._max_pixels
            )
        return self._validate_sizes(self._open_image_pages(content, max_count))

    def _open_image_pages(
        self, content: EncodedFile | InMemorySource, max_count: int
    ) -> Sequence[FileSource | InMemorySource]:
        if isinstance(content, EncodedFile):
            return open_file_pages(content.data, content.name, self._memory_limiter, max_count)
        # A multi-frame Pillow image stands for all its pages, unless the caller has selected a later frame.
        image = content.image
        if isinstance(image, Image.Image) and getattr(image, "is_animated", False) and not image.tell():
            return [InMemorySource(content.name, image.copy()) for _ in seek_pages(image, max_count)]
        return [content]

    def _validate_sizes(self, pages: Sequence[FileSource | InMemorySource]) -> Sequence[ImageSource]:
        for page in pages:
            width, height = page.size
            if width * height > self._max_pixels or max(width, height) > MAX_SIDE_PX:
                raise TooLarge(
                    "too_many_pixels",
                    f"{page.name} is {width} x {height} pixels; the limit is {self._max_pixels:,} pixels "
                    f"(NEARKIN_MAX_PIXELS) and {MAX_SIDE_PX:,} per side. Scale it down.",
                    source=page.name,
                )
            if not width * height:
                raise BadInput("empty_image", f"{page.name} has no pixels.", source=page.name)
        return pages


def _load_input(image: ImageInput) -> EncodedFile | InMemorySource:
    """Read a path or a file object, or wrap an in-memory image. The service passes only EncodedFile."""
    if isinstance(image, EncodedFile):
        return image
    if isinstance(image, bytes | bytearray | memoryview):
        return EncodedFile("The image", bytes(image))
    if isinstance(image, np.ndarray):
        return InMemorySource("The array", validate_array(image, "The array"))
    if isinstance(image, Image.Image):
        return InMemorySource("The image", image)
    if isinstance(image, str | os.PathLike):
        name = os.fspath(image)
        try:
            return EncodedFile(name, Path(name).read_bytes())
        except OSError as error:
            raise BadInput(
                "unreadable_file", f"{name} cannot be read: {error.strerror}.", source=name
            ) from error
    if not hasattr(image, "read"):
        raise TypeError(
            f"image must be a path, bytes, a file, a Pillow image or an array, got {type(image).__name__}."
        )
    return EncodedFile(str(getattr(image, "name", "The file")), image.read())


def _is_pdf(data: bytes) -> bool:
    return data.find(b"%PDF-", 0, 1024) >= 0 and not SIGNATURES.match(data)
