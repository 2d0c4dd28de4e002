"""Routes for the digit examples that users add, and for the tile of any neighbor."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from nearkin.api.auth import REQUIRE_KEY, REQUIRE_KEY_UNLESS_BUNDLED_EXAMPLE
from nearkin.api.dependencies import REJECT_BODY, Context, FormReader
from nearkin.api.parameters import PaginationQuery, QueryModel, ResourceId
from nearkin.api.responses import (
    ERASURE_RESPONSES,
    ResultResponse,
    build_erasure_response,
    describe_file_responses,
)
from nearkin.api.schemas import ExamplePage, Teaching
from nearkin.api.transport.form import BodySpec, Form

EXAMPLES_BODY = BodySpec("many", {"label": {"type": "integer", "minimum": 0, "maximum": 9}})
LABELS_BY_TEXT = {str(digit): digit for digit in range(10)}
INVALID_LABEL = -1  # the library rejects it as `bad_label`

router = APIRouter(tags=["taught digits"])


class TeachQuery(QueryModel):
    force: bool = Field(False, description="Add an example even if it is confidently read as another digit")


@router.post(
    "/digits/examples",
    operation_id="teach",
    status_code=201,
    response_model=Teaching,
    dependencies=[REQUIRE_KEY],
    openapi_extra=EXAMPLES_BODY.to_openapi(),
)
async def add_digit_examples(
    context: Context,
    query: Annotated[TeachQuery, Query()],
    form: Annotated[Form, Depends(FormReader(EXAMPLES_BODY))],
) -> Response:
    """Add examples of one digit atomically. Adding an image again corrects its label."""
    label = LABELS_BY_TEXT.get(form.get_field("label").strip(), INVALID_LABEL)
    added = await context.run_compute(context.library.teach, label, *form.get_images(), force=query.force)
    return ResultResponse(Teaching(label, added.ids, added.new), 201)


@router.get(
    "/digits/examples",
    operation_id="list_lessons",
    response_model=ExamplePage,
    dependencies=[REQUIRE_KEY, REJECT_BODY],
)
async def list_digit_examples(context: Context, query: Annotated[PaginationQuery, Query()]) -> Response:
    """List the users' digit examples, oldest first."""
    examples = await context.run_storage(context.library.lessons)
    return ResultResponse(ExamplePage(query.select_page(examples), len(examples)))


@router.get(
    "/digits/examples/{id}/image",
    operation_id="example_image",
    response_class=Response,
    responses=describe_file_responses("image/png"),
    dependencies=[REQUIRE_KEY_UNLESS_BUNDLED_EXAMPLE, REJECT_BODY],
)
async def get_digit_example_image(context: Context, id: ResourceId) -> Response:
    """Return a neighbor's tile. Only the examples that users added need the key."""
    return Response(await context.run_storage(context.library.example_image, id), media_type="image/png")


@router.delete(
    "/digits/examples/{id}",
    operation_id="forget",
    status_code=204,
    responses=ERASURE_RESPONSES,
    dependencies=[REQUIRE_KEY, REJECT_BODY],
)
async def delete_digit_example(context: Context, id: ResourceId) -> Response:
    """Erase a user's digit example."""
    return build_erasure_response(await context.run_storage(context.library.forget, id))
