"""Reading the pages of a set of files, one at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nearkin.documents.options import PageOptions
from nearkin.documents.paging import SourcePage, open_pages
from nearkin.documents.pipeline import read_page
from nearkin.documents.recognizers import Recognizers
from nearkin.documents.results import PageReading, PageWarning
from nearkin.errors import BadInput
from nearkin.imaging.decoder import Decoder, ImageInput
from nearkin.imaging.discovery import escape_filename
from nearkin.imaging.png import encode_data_url
from nearkin.imaging.preview import encode_jpeg, render_page_preview
from nearkin.runtime.scheduler import iter_with_checkpoints


@dataclass(frozen=True, slots=True)
class DocumentReader:
    decoder: Decoder
    recognizers: Recognizers
    max_pages: int

    def iter_pages(self, files: Sequence[ImageInput], options: PageOptions) -> Iterator[PageReading]:
        """Check all `files` against the limits at once, and read each page when it is requested."""
        pages = open_pages(self.decoder, files, self.max_pages, options.page)
        return (self._read_page(page, options) for page in iter_with_checkpoints(pages))

    def _read_page(self, page: SourcePage, options: PageOptions) -> PageReading:
        origin = page.file, page.number, page.page_count
        try:
            content = read_page(self.recognizers, page.source, options)
        except BadInput as error:
            if not page.is_damaged_page(error):
                raise
            warning = PageWarning("damaged_page", escape_filename(error.detail))
            return PageReading(*origin, 0, 0, 0, "damaged_page", [], None, [warning])
        frame, picture = content.frame, None
        if options.page_pictures:
            picture = encode_data_url(encode_jpeg(render_page_preview(page.source, frame.rotation)), "jpeg")
        return PageReading(
            *origin,
            frame.width,
            frame.height,
            frame.rotation,
            None if content.tables else "no_table",
            content.tables,
            picture,
            content.warnings,
        )
