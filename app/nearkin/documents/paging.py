"""The pages of a set of files, within the page limit."""

from collections.abc import Sequence
from typing import NamedTuple

from nearkin.errors import BadInput, TooLarge
from nearkin.imaging.decoder import Decoder, ImageInput
from nearkin.imaging.discovery import escape_filename
from nearkin.imaging.types import ImageSource

DAMAGE_CODES = ("damaged_pdf", "damaged_image")


class SourcePage(NamedTuple):
    """Page `number`, from 1, of a file that has `page_count` pages. Nothing is decoded yet."""

    source: ImageSource
    number: int
    page_count: int

    @property
    def file(self) -> str:
        return escape_filename(self.source.name)

    def is_damaged_page(self, error: BadInput) -> bool:
        """Return whether `error`, raised while decoding this page, leaves other pages of its file to be read."""
        return error.code in DAMAGE_CODES and self.page_count > 1


def open_pages(
    decoder: Decoder, files: Sequence[ImageInput], max_pages: int, page_number: int | None = None
) -> list[SourcePage]:
    """Return every page of `files`, or the page `page_number` of each."""
    pages = []
    for file in files:
        if len(sources := decoder.open_pages(file, max_pages + 1)) > max_pages:
            raise _build_limit_error(f"{sources[0].name} has", max_pages)
        if page_number is not None and page_number > len(sources):
            raise BadInput(
                "no_such_page", f"{sources[0].name} has pages 1 to {len(sources)}, not {page_number}."
            )
        pages += [
            SourcePage(source, number, len(sources))
            for number, source in enumerate(sources, 1)
            if page_number in (None, number)
        ]
        if page_number is None and len(pages) > max_pages:
            raise _build_limit_error("These files have", max_pages)
    return pages


def _build_limit_error(subject: str, max_pages: int) -> TooLarge:
    return TooLarge(
        "too_many_pages",
        f"{subject} more than {max_pages} pages, the limit (NEARKIN_MAX_PAGES). Send fewer at a time.",
    )
