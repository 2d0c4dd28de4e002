"""Reading the pages of a set of files against one template, one file at a time."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from nearkin.documents.paging import DAMAGE_CODES, SourcePage, open_pages
from nearkin.documents.recognizers import Recognizers
from nearkin.errors import BadInput, TooLarge
from nearkin.forms.layout import create_template_error
from nearkin.forms.pipeline import read_form
from nearkin.forms.reference import Reference, prepare_reference
from nearkin.forms.reference_cache import ReferenceCache
from nearkin.forms.results import FormReading
from nearkin.forms.template import Template
from nearkin.imaging.decoder import Decoder, EncodedFile, ImageInput
from nearkin.imaging.discovery import escape_filename
from nearkin.imaging.png import encode_data_url
from nearkin.imaging.preview import encode_jpeg, render_page_preview
from nearkin.runtime.scheduler import iter_with_checkpoints


@dataclass(frozen=True, slots=True)
class FormOptions:
    """The parameters of `read_forms`."""

    page: int | None = None
    field_pictures: bool = True
    page_pictures: bool = False

    def __post_init__(self) -> None:
        if self.page is not None and self.page < 1:
            raise BadInput(
                "invalid_parameter", f"page must be at least 1, got {self.page}.", parameter="page"
            )


@dataclass(frozen=True, slots=True)
class FormReader:
    decoder: Decoder
    recognizers: Recognizers
    cache: ReferenceCache
    max_pages: int

    def iter_forms(
        self, template: Template, files: Sequence[ImageInput], options: FormOptions
    ) -> Iterator[FormReading]:
        """Prepare the template at once, and read each page when it is requested.

        Uploads are checked together against the page limit. Other files are opened one at a time, so that their number
        is unlimited and costs no memory.
        """
        are_uploads = all(isinstance(file, EncodedFile) for file in files)
        if are_uploads or len(files) == 1:
            pages = open_pages(self.decoder, files, self.max_pages, options.page)
            reference = self.cache.get_reference(template, self._prepare_reference)
            return (
                self._read_page(reference, page, options, is_only_page=len(files) == page.page_count == 1)
                for page in iter_with_checkpoints(pages)
            )
        reference = self.cache.get_reference(template, self._prepare_reference)
        return (form for file in files for form in self._read_file(reference, file, options))

    def _prepare_reference(self, template: Template) -> Reference:
        try:
            source = self.decoder.open_pages(template.image, 1)[0]
            return prepare_reference(template.layout, source, self.recognizers)
        except BadInput as error:
            if error.code == "bad_template" or isinstance(error, TooLarge):
                raise
            raise create_template_error(error.detail.rstrip("."), "image") from error

    def _read_file(
        self, reference: Reference, file: ImageInput, options: FormOptions
    ) -> Iterator[FormReading]:
        try:
            pages = open_pages(self.decoder, [file], self.max_pages, options.page)
        except BadInput as error:
            name = (
                str(file) if isinstance(file, str | os.PathLike) else str(getattr(file, "name", "The image"))
            )
            yield FormReading(escape_filename(name), reason="unread", detail=escape_filename(error.detail))
            return
        for page in iter_with_checkpoints(pages):
            yield self._read_page(reference, page, options, is_only_page=False)

    def _read_page(
        self, reference: Reference, page: SourcePage, options: FormOptions, *, is_only_page: bool
    ) -> FormReading:
        try:
            form = read_form(reference, self.recognizers, page.source, pictures=options.field_pictures)
        except BadInput as error:
            if is_only_page:
                raise
            form = FormReading(
                "",
                reason="damaged_page" if error.code in DAMAGE_CODES else "unread",
                detail=escape_filename(error.detail),
            )
        if options.page_pictures and form.reason in (None, "no_match"):
            form = replace(
                form,
                picture=encode_data_url(encode_jpeg(render_page_preview(page.source, form.rotation)), "jpeg"),
            )
        return replace(form, file=page.file, page=page.number, page_count=page.page_count)
