"""The pages of a PDF, each rendered on demand at the resolution that its content needs."""

import math
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from nearkin.core.arrays import Pixels
from nearkin.errors import BadInput, TooLarge
from nearkin.imaging.formats import open_file_pages
from nearkin.imaging.memory_limiter import MemoryLimiter
from nearkin.imaging.pdf_text import TextLayer, extract_words, select_visible_words
from nearkin.imaging.types import MAX_SIDE_PX, DecodedImage

VECTOR_PIXELS_PER_UNIT = 300 / 72  # 300 dpi, where the page's UserUnit is 1
MIN_VECTOR_SIDE_PX = 2400  # about A5 at 300 dpi; a smaller page may have a large UserUnit
MIN_FONT_SIZE_PX = 28  # of the median text; 7 points at 300 dpi
MIN_PAGE_SIDE_PX, MAX_PAGE_SIDE_PX = 1000, 6000  # of a rendered page's longer side
MIN_SCAN_COVERAGE = 0.2  # of the page's area, for an image to set the resolution
BYTES_PER_PIXEL = 4

_pdfium_lock = threading.Lock()  # PDFium is not thread-safe, even across documents


@dataclass(frozen=True, slots=True)
class PdfSource:
    """One page. Each rendering reopens the document, since PDFium keeps every image that it has decoded."""

    name: str
    data: bytes
    memory_limiter: MemoryLimiter
    index: int
    max_pixels: int

    @property
    def area(self) -> int:
        """An upper bound, since the size is only known once the page is parsed."""
        return min(MAX_PAGE_SIDE_PX**2, self.max_pixels)

    def decode(self, *, side: int = MAX_SIDE_PX, color: bool = True) -> DecodedImage:
        with self._open_page(side) as (page, scale, size):
            return DecodedImage(_render(page, scale * min(side / max(size), 1), color), None, *size)

    def decode_with_text(self) -> tuple[DecodedImage, TextLayer | None]:
        """Render in gray at full size, and return the visible text, if there is any."""
        with self._open_page(MAX_SIDE_PX) as (page, scale, size):
            image = DecodedImage(_render(page, scale, color=False), None, *size)
            if not (text_objects := _get_painted_text_objects(page)):
                return image, None
            words = extract_words(page, size)
            for text_object in text_objects:
                pdfium_c.FPDFPageObj_SetIsActive(text_object, False)
            background = _render(page, scale, color=False)
        words = select_visible_words(words, image.pixels, background)
        return image, TextLayer(words, background) if words else None

    @contextmanager
    def _open_page(self, side: int) -> Iterator[tuple[pdfium.PdfPage, float, tuple[int, int]]]:
        """Yield the page, its pixels per unit at full size, and that width and height."""
        with _open_document(self.data, self.name) as document:
            try:
                _enable_form_widgets(document)
                page = document[self.index]
                images = list(page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE]))
                image_pixel_count = sum(math.prod(image.get_px_size()) for image in images)
                if image_pixel_count > self.max_pixels:
                    raise TooLarge(
                        "too_many_pixels",
                        f"Page {self.index + 1} of {self.name} has images of {image_pixel_count:,} pixels; the "
                        f"limit is {self.max_pixels:,} (NEARKIN_MAX_PIXELS). Scan it at a lower resolution.",
                    )
                if any(self._is_truncated(image) for image in images):
                    raise self._build_damage_error("has a truncated or corrupt image")
                width, height = page.get_size()
                scale = min(_select_scale(page, images), math.sqrt(self.max_pixels / (width * height)))
                size = math.ceil(width * scale), math.ceil(height * scale)
                rendered_pixel_count = min(side * side, math.prod(size))
                with self.memory_limiter.reserve_bytes(
                    BYTES_PER_PIXEL * (image_pixel_count + rendered_pixel_count)
                ):
                    yield page, scale, size
            except pdfium.PdfiumError as error:
                raise self._build_damage_error("cannot be parsed") from error

    def _is_truncated(self, image: pdfium.PdfImage) -> bool:
        """PDFium draws the readable part of an image and reports no error."""
        filters = image.get_filters()
        if filters == ["FlateDecode"]:
            return not _is_complete_zlib_stream(bytes(image.get_data()), math.prod(image.get_px_size()))
        if filters[-1:] != ["DCTDecode"]:
            return False
        jpeg = bytes(image.get_data(decode_simple=True))
        if jpeg.rfind(b"\xff\xd9") > jpeg.rfind(b"\xff\xda") >= 0:  # the end marker follows the last scan
            return False
        try:
            source = open_file_pages(jpeg, self.name, self.memory_limiter, 1)[0]
            return source.area > self.max_pixels or not source.decode(color=False).pixels.size
        except BadInput:
            return True

    def _build_damage_error(self, cause: str) -> BadInput:
        return BadInput("damaged_pdf", f"Page {self.index + 1} of {self.name} {cause}.")


def open_pdf_pages(
    data: bytes, name: str, memory_limiter: MemoryLimiter, max_count: int, max_pixels: int
) -> list[PdfSource]:
    """Return up to `max_count` pages, without parsing any."""
    with _open_document(data, name) as document:
        page_count = min(len(document), max_count)
    if not page_count:
        raise BadInput("damaged_pdf", f"{name} is a PDF with no pages.")
    return [PdfSource(name, data, memory_limiter, index, max_pixels) for index in range(page_count)]


@contextmanager
def _open_document(data: bytes, name: str) -> Iterator[pdfium.PdfDocument]:
    try:
        with _pdfium_lock, closing(pdfium.PdfDocument(data)) as document:
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY):
            raise BadInput("locked_pdf", f"{name} needs a password. Save a copy without one.") from error
        raise BadInput(
            "damaged_pdf", f"{name} is a truncated or corrupt PDF. Send the whole file again."
        ) from error


def _enable_form_widgets(document: pdfium.PdfDocument) -> None:
    """`init_forms` skips a document without /AcroForm, such as merged forms, whose widgets then stay undrawn."""
    config = pdfium_c.FPDF_FORMFILLINFO(version=2)
    document.formenv = pdfium.PdfFormEnv(pdfium_c.FPDFDOC_InitFormFillEnvironment(document, config), config)


def _get_painted_text_objects(page: pdfium.PdfPage) -> list[pdfium.PdfObject]:
    return [
        text_object
        for text_object in page.get_objects([pdfium_c.FPDF_PAGEOBJ_TEXT])
        if pdfium_c.FPDFTextObj_GetTextRenderMode(text_object) != pdfium_c.FPDF_TEXTRENDERMODE_INVISIBLE
    ]


def _select_scale(page: pdfium.PdfPage, images: list[pdfium.PdfImage]) -> float:
    """Return the pixels per unit: those of a scanned image, or enough for the text and drawings, clamped.

    PDFium ignores UserUnit. Each bound here is in pixels, so a page is legible whatever its unit.
    """
    width, height = page.get_size()
    longer_side = max(width, height)
    image_areas = [_get_matrix_determinant(image) for image in images]
    scales = [MIN_PAGE_SIDE_PX / longer_side]
    is_scan = sum(image_areas) >= MIN_SCAN_COVERAGE * width * height
    if is_scan:
        scales += [
            math.sqrt(math.prod(image.get_px_size()) / area)
            for image, area in zip(images, image_areas, strict=True)
            if area >= max(image_areas) / 2
        ]
    text_objects = _get_painted_text_objects(page)
    has_paths = any(True for _ in page.get_objects([pdfium_c.FPDF_PAGEOBJ_PATH]))
    if not is_scan or text_objects or has_paths or pdfium_c.FPDFPage_GetAnnotCount(page):
        scales += [VECTOR_PIXELS_PER_UNIT, MIN_VECTOR_SIDE_PX / longer_side]
    font_sizes = [text.get_font_size() * math.sqrt(_get_matrix_determinant(text)) for text in text_objects]
    if font_sizes and (font_size := float(np.median(font_sizes))) > 0:
        scales.append(MIN_FONT_SIZE_PX / font_size)
    # Slightly less, so that rounding up gives a scan exactly its own size.
    return float(min(max(scales), MAX_PAGE_SIDE_PX / longer_side)) * (1 - 1e-6)


def _get_matrix_determinant(page_object: pdfium.PdfObject | None) -> float:
    """Return the factor by which an object's areas grow on the page, through all enclosing form XObjects."""
    if page_object is None:
        return 1.0
    matrix = page_object.get_matrix()
    return float(abs(matrix.a * matrix.d - matrix.b * matrix.c)) * _get_matrix_determinant(
        page_object.container
    )


def _is_complete_zlib_stream(data: bytes, pixel_count: int) -> bool:
    """Inflate in chunks, and no further than the image can use. The checksum is optional, as in viewers."""
    chunk_size, max_bytes_per_pixel = 2**20, 9  # four 16-bit channels and a predictor byte
    inflater, remaining = zlib.decompressobj(-zlib.MAX_WBITS), data[2:]
    try:
        for _ in range(max_bytes_per_pixel * pixel_count // chunk_size + 2):
            if inflater.eof or not inflater.decompress(remaining, chunk_size):
                return inflater.eof
            remaining = inflater.unconsumed_tail
    except zlib.error:
        return False
    return True


def _render(page: pdfium.PdfPage, scale: float, color: bool) -> Pixels:
    with closing(page.render(scale, grayscale=not color, rev_byteorder=True)) as bitmap:
        pixels: Pixels = np.array(bitmap.to_numpy())
    return pixels[..., :3] if color else pixels.reshape(pixels.shape[:2])
