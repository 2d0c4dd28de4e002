"""Routes that extract tables from pages, export them, and preview an image."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field, TypeAdapter, ValidationError

from nearkin.api.dependencies import Context, FormReader, ManyImagesForm, OneImageForm
from nearkin.api.parameters import DecimalSeparator, QueryModel, document_bounds
from nearkin.api.responses import ResultResponse, describe_file_responses
from nearkin.api.transport.form import MANY_IMAGES, ONE_IMAGE, BodySpec, Form
from nearkin.documents.corrections import CorrectedDocument, apply_corrections
from nearkin.documents.document import Document, OutputFormat
from nearkin.documents.options import ROTATIONS
from nearkin.errors import BadInput
from nearkin.imaging.preview import Preview

MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
DOCUMENT_ADAPTER = TypeAdapter(CorrectedDocument)
DOCUMENT_BODY = BodySpec(json_model=Document)  # documented as the response; parsing needs fewer fields

Stack = Annotated[
    bool, Field(description="Join the tables of one layout into one table, with `file` and `page`")
]

router = APIRouter(tags=["pages"])


class PageQuery(QueryModel):
    format: OutputFormat = "json"
    decimal: DecimalSeparator = None
    page: int | None = Field(
        None,
        description="Read only this page of each file, counting from 1",
        json_schema_extra=document_bounds(1),
    )
    rotation: int | None = Field(
        None,
        description="Turn each page clockwise by this many degrees, instead of estimating it",
        json_schema_extra={"enum": [*ROTATIONS, None]},
    )
    stack: Stack = False
    pictures: bool = Field(
        False, description="Also return an image of each page, and of each cell that needs review"
    )


class ExportQuery(QueryModel):
    format: Literal["csv", "xlsx"] = "csv"
    decimal: DecimalSeparator = None
    stack: Stack = False


@router.post(
    "/predict/page",
    response_model=Document,
    responses=describe_file_responses(*MEDIA_TYPES.values()),
    openapi_extra=MANY_IMAGES.to_openapi(),
)
async def read_pages(
    context: Context, query: Annotated[PageQuery, Query()], form: ManyImagesForm
) -> Response:
    """Read every table on each page of each image, TIFF or PDF."""

    def read_and_export() -> Response:
        document = context.library.read_pages(
            *form.get_images(),
            decimal=query.decimal,
            page=query.page,
            rotation=query.rotation,
            cell_pictures=query.pictures or query.format == "xlsx",
            page_pictures=query.pictures and query.format == "json",
        )
        context.count_rejections(
            cell for page in document.pages for table in page.tables for cell in table.cells
        )
        return _build_response(document, query.format, query.stack)

    return await context.run_compute(read_and_export)


@router.post(
    "/tables",
    operation_id="write_tables",
    response_class=Response,
    responses=describe_file_responses(*MEDIA_TYPES.values()),
    openapi_extra=DOCUMENT_BODY.to_openapi(),
)
async def export_tables(
    context: Context,
    query: Annotated[ExportQuery, Query()],
    form: Annotated[Form, Depends(FormReader(DOCUMENT_BODY))],
) -> Response:
    """Convert a response of /predict/page to a file, after correcting its cells or grids."""

    def parse_and_export() -> Response:
        document = apply_corrections(
            parse_results(DOCUMENT_ADAPTER, form.get_image().data, "/predict/page"), query.decimal
        )
        return _build_response(document, query.format, query.stack)

    return await context.run_compute(parse_and_export)


@router.post("/preview", operation_id="preview", response_model=Preview, openapi_extra=ONE_IMAGE.to_openapi())
async def create_preview(context: Context, form: OneImageForm) -> Response:
    """Return an image as nearkin decodes it, in a format that any browser displays."""
    return ResultResponse(await context.run_compute(context.library.preview, form.get_image()))


def parse_results[T](adapter: TypeAdapter[T], content: bytes, source_route: str) -> T:
    """Parse a corrected response of `source_route`."""
    try:
        return adapter.validate_json(content)
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))
        detail = f"The body is not a response of {source_route}. {location}: {first_error['msg']}."
        raise BadInput("bad_json", detail) from None


def _build_response(document: Document, file_format: OutputFormat, stack: bool) -> Response:
    if file_format == "json":
        return Response(document.to_json(stack=stack), media_type="application/json")
    return build_download(document.export(file_format, stack=stack), "tables", file_format)


def build_download(content: bytes, stem: str, file_format: OutputFormat) -> Response:
    return Response(
        content,
        headers={"Content-Disposition": f'attachment; filename="{stem}.{file_format}"'},
        media_type=MEDIA_TYPES[file_format],
    )
