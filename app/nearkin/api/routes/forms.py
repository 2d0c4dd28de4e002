"""Routes that read copies of a fixed form, propose its template, and export corrected results."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field, TypeAdapter

from nearkin.api.dependencies import Context, FormReader, OneImageForm
from nearkin.api.parameters import QueryModel, document_bounds
from nearkin.api.responses import ResultResponse, describe_file_responses
from nearkin.api.routes.documents import MEDIA_TYPES, build_download, parse_results
from nearkin.api.transport.form import ONE_IMAGE, BodySpec, Form
from nearkin.documents.document import OutputFormat
from nearkin.errors import BadInput
from nearkin.forms.batch import FormBatch, apply_corrections
from nearkin.forms.template import TemplateInput, find_template_file

FORM_BODY = BodySpec(
    "many",
    attachments={
        "template": {"type": "string", "description": "The template's JSON, with `image` as a data URL"}
    },
)
BATCH_BODY = BodySpec(json_model=FormBatch)
BATCH_ADAPTER = TypeAdapter(FormBatch)
FILE_RESPONSES = describe_file_responses(*MEDIA_TYPES.values())

router = APIRouter(tags=["forms"])


class FormQuery(QueryModel):
    format: OutputFormat = "json"
    template: str | None = Field(None, description="Use NAME.json in NEARKIN_TEMPLATES_DIR instead of a part")
    page: int | None = Field(
        None,
        description="Read only this page of each file, counting from 1",
        json_schema_extra=document_bounds(1),
    )
    pictures: bool = Field(
        False, description="Also return an image of each page, and of each field that needs review"
    )


class FormExportQuery(QueryModel):
    format: OutputFormat = "csv"


@router.post(
    "/predict/form", response_model=FormBatch, responses=FILE_RESPONSES, openapi_extra=FORM_BODY.to_openapi()
)
async def read_forms(
    context: Context,
    query: Annotated[FormQuery, Query()],
    form: Annotated[Form, Depends(FormReader(FORM_BODY))],
) -> Response:
    """Read the fields of a template on each page of each image, TIFF or PDF."""

    def read_and_export() -> Response:
        batch = context.library.read_forms(
            _select_template(context, query, form),
            *form.get_images(),
            page=query.page,
            field_pictures=query.pictures or query.format == "xlsx",
            page_pictures=query.pictures and query.format == "json",
        )
        context.count_rejections(
            result for entry in batch.forms for result in (entry.fields.values() or [entry])
        )
        return _build_response(batch, query.format)

    return await context.run_compute(read_and_export)


@router.post("/forms/template", response_model=dict[str, object], openapi_extra=ONE_IMAGE.to_openapi())
async def propose_template(context: Context, form: OneImageForm) -> Response:
    """Propose a template from a reference image, or from the first page of a PDF."""
    return ResultResponse(
        await context.run_compute(lambda: context.library.propose_template(form.get_image()).to_dict())
    )


@router.post(
    "/forms", response_model=FormBatch, responses=FILE_RESPONSES, openapi_extra=BATCH_BODY.to_openapi()
)
async def export_forms(
    context: Context,
    query: Annotated[FormExportQuery, Query()],
    form: Annotated[Form, Depends(FormReader(BATCH_BODY))],
) -> Response:
    """Evaluate the checks of a corrected response of /predict/form, and convert it to a file.

    To correct or confirm a field, set its `text`, and set its `reason` to null.
    """

    def correct_and_export() -> Response:
        batch = parse_results(BATCH_ADAPTER, form.get_image().data, "/predict/form")
        return _build_response(apply_corrections(batch), query.format)

    return await context.run_compute(correct_and_export)


def _select_template(context: Context, query: FormQuery, form: Form) -> TemplateInput:
    """A part is passed on as bytes, in which the library accepts no path."""
    part = form.attachments.get("template")
    if part and query.template is None:
        return part.data
    if query.template is not None and not part:
        return find_template_file(context.library.settings.templates_dir, query.template)
    code = "invalid_parameter" if part else "missing_field"
    raise BadInput(code, "Send either the part `template` or the parameter ?template=NAME.", field="template")


def _build_response(batch: FormBatch, output_format: OutputFormat) -> Response:
    if output_format == "json":
        return ResultResponse(batch)
    return build_download(batch.export(output_format), "forms", output_format)
