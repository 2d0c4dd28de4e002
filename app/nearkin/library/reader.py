"""Reading digits, numbers and pages."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Unpack

from nearkin.documents.document import Document
from nearkin.documents.options import PageOptions
from nearkin.documents.reader import DocumentReader
from nearkin.documents.recognizers import Recognizers
from nearkin.documents.results import PageReading
from nearkin.errors import BadInput, catch_bad_input
from nearkin.forms.batch import FormBatch
from nearkin.forms.proposal import TemplateProposal, propose_template
from nearkin.forms.reader import FormOptions, FormReader
from nearkin.forms.reference_cache import ReferenceCache
from nearkin.forms.results import FormReading
from nearkin.forms.template import TemplateInput, load_template
from nearkin.imaging.decoder import Decoder, ImageInput
from nearkin.imaging.preview import Preview, create_preview
from nearkin.ocr.characters.pipeline import read_digits
from nearkin.ocr.digits.recognizer import DEFAULT_K, DigitOptions, DigitRecognizer
from nearkin.ocr.digits.results import DigitReading, ModelName
from nearkin.ocr.numbers.constraints import ConstraintOptions, DecimalMark, FieldConstraints
from nearkin.ocr.numbers.model import LineNetwork
from nearkin.ocr.numbers.pipeline import read_number
from nearkin.ocr.numbers.recognizer import LineRecognizer
from nearkin.ocr.numbers.results import NumberReading
from nearkin.ocr.text.loader import create_text_model
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.settings import Settings

DIGIT_BATCH_SIZE = 64  # images per call of the compiled pipeline; bounds the memory of decoded images


class Reader:
    """An image is a path, bytes, a binary file, a Pillow image, or an array of gray, RGB or RGBA.

    A refusal is a reading with a `reason`. An image that cannot be used raises BadInput; among many, that error
    takes the place of its reading. Models load on first use. Any number of threads may call it.
    """

    def __init__(self, settings: Settings, *, download_timeout: float | None = None) -> None:
        self.settings = settings
        self._form_references = ReferenceCache()
        self.text_model = create_text_model(settings, download_timeout)
        self.decoder = Decoder(max_pixels=settings.max_pixels, max_decode_bytes=settings.max_decode_bytes)

    def read_digit(
        self, image: ImageInput, *, k: int = DEFAULT_K, model: ModelName = "tuned", tile: bool = False
    ) -> DigitReading:
        """Recognize the digit in an image by the vote of `k` neighbors. `tile` adds the normalized tile."""
        (reading,) = self.read_digits([image], k=k, model=model, tile=tile)
        if isinstance(reading, BadInput):
            raise reading
        return reading

    def read_digits(
        self,
        images: Iterable[ImageInput],
        *,
        k: int = DEFAULT_K,
        model: ModelName = "tuned",
        tile: bool = False,
    ) -> list[DigitReading | BadInput]:
        """Recognize the digit in each image. This is faster than calling `read_digit` for each."""
        return self.read_digits_with(self.get_digit_recognizer(), DigitOptions(k, model, tile), images)

    def read_digits_with(
        self, recognizer: DigitRecognizer, options: DigitOptions, images: Iterable[ImageInput]
    ) -> list[DigitReading | BadInput]:
        """Read digits with a given recognizer, and therefore without a database query."""
        images, readings = iter(images), []
        while sources := [
            catch_bad_input(self.decoder.open, image) for image in islice(images, DIGIT_BATCH_SIZE)
        ]:
            readings += read_digits(recognizer, sources, options)
        return readings

    def read_number(
        self, image: ImageInput, *, k: int = DEFAULT_K, tile: bool = False, **field: Unpack[ConstraintOptions]
    ) -> NumberReading:
        """The line of digits and marks in a picture.

        `decimal` ("." or ",") settles the value of a number such as 6,700. `expect` ("integer", "decimal", "date"
        or "time"), `min`, `max` and `length` (in digits) say what the field holds.
        """
        source, limit = self.decoder.open(image), self.settings.max_digits
        return read_number(
            self.get_line_recognizer(),
            source,
            FieldConstraints(**field),
            DigitOptions(k, tile=tile),
            max_digits=limit,
        )

    def read_numbers(
        self,
        images: Iterable[ImageInput],
        *,
        k: int = DEFAULT_K,
        tile: bool = False,
        **field: Unpack[ConstraintOptions],
    ) -> list[NumberReading | BadInput]:
        """`read_number` of each image."""
        _ = DigitOptions(k), FieldConstraints(**field)  # a bad option is no fault of any one image
        return [
            catch_bad_input(self.read_number, image, k=k, tile=tile, **field)
            for image in iter_with_checkpoints(images)
        ]

    def read_pages(
        self,
        *files: ImageInput,
        decimal: DecimalMark | None = None,
        page: int | None = None,
        rotation: int | None = None,
        cell_pictures: bool = True,
        page_pictures: bool = False,
    ) -> Document:
        """Read the tables on every page of these images, TIFFs and PDFs, or on page `page` of each.

        `rotation` (0, 90, 180 or 270 degrees clockwise) overrides the estimated orientation. A workbook shows the
        `cell_pictures` of the cells that need review.
        """
        options = PageOptions(
            decimal=decimal,
            page=page,
            rotation=rotation,
            cell_pictures=cell_pictures,
            page_pictures=page_pictures,
        )
        return Document(list(self._create_document_reader().iter_pages(files, options)))

    def each_page(
        self,
        file: ImageInput,
        *,
        decimal: DecimalMark | None = None,
        rotation: int | None = None,
        cell_pictures: bool = True,
    ) -> Iterator[PageReading]:
        """Yield the pages of one file, each as soon as it is read."""
        options = PageOptions(decimal=decimal, rotation=rotation, cell_pictures=cell_pictures)
        return self._create_document_reader().iter_pages([file], options)

    def read_forms(
        self,
        template: TemplateInput,
        *files: ImageInput,
        page: int | None = None,
        field_pictures: bool = True,
        page_pictures: bool = False,
    ) -> FormBatch:
        """Read the fields of `template` on every page of these images, TIFFs and PDFs, or on page `page` of each.

        `template` is the path of a JSON file, its bytes, or a dict. A workbook shows the `field_pictures` of the
        fields that need review.
        """
        options, loaded = FormOptions(page, field_pictures, page_pictures), load_template(template)
        return FormBatch(list(self._create_form_reader().iter_forms(loaded, files, options)), loaded.layout)

    def each_form(
        self, template: TemplateInput, *files: ImageInput, field_pictures: bool = True
    ) -> Iterator[FormReading]:
        """Yield the entries of `read_forms`, each as soon as it is read."""
        options = FormOptions(field_pictures=field_pictures)
        return self._create_form_reader().iter_forms(load_template(template), files, options)

    def propose_template(self, reference: ImageInput) -> TemplateProposal:
        """Propose fields from the boxes, combs and underlines of a blank or filled copy of a form."""
        return propose_template(self.decoder.open_pages(reference, 1)[0], self._create_recognizers())

    def preview(self, image: ImageInput) -> Preview:
        """An image as nearkin sees it, in a form that any browser shows."""
        return create_preview(self.decoder.open(image))

    def get_line_recognizer(self) -> LineRecognizer:
        """What turns regions of pixels into lines."""
        return LineRecognizer(self._line_network, self.get_digit_recognizer())

    def get_digit_recognizer(self) -> DigitRecognizer:
        """Return the classifier of digit tiles."""
        return self._base_digit_recognizer

    def _create_document_reader(self) -> DocumentReader:
        return DocumentReader(self.decoder, self._create_recognizers(), self.settings.max_pages)

    def _create_form_reader(self) -> FormReader:
        return FormReader(
            self.decoder, self._create_recognizers(), self._form_references, self.settings.max_pages
        )

    def _create_recognizers(self) -> Recognizers:
        return Recognizers(self.get_line_recognizer(), self.text_model.get_model)

    @cached_property
    def _base_digit_recognizer(self) -> DigitRecognizer:
        return DigitRecognizer.load(self.settings.models_dir)

    @cached_property
    def _line_network(self) -> LineNetwork:
        return LineNetwork(self.settings.models_dir)
