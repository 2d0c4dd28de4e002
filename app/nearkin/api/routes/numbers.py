"""Routes that read one handwritten number from each image."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from nearkin.api.dependencies import Context, ManyImagesForm, OneImageForm
from nearkin.api.parameters import DecimalSeparator, IncludeTile, NeighborCount, QueryModel, document_bounds
from nearkin.api.responses import ResultResponse
from nearkin.api.schemas import NumberBatch, wrap_failures
from nearkin.api.transport.form import MANY_IMAGES, ONE_IMAGE
from nearkin.ocr.digits.recognizer import DEFAULT_K
from nearkin.ocr.numbers.constraints import Expect
from nearkin.ocr.numbers.results import NumberReading

router = APIRouter(tags=["numbers"])


class NumberQuery(QueryModel):
    k: NeighborCount = DEFAULT_K
    tile: IncludeTile = False
    decimal: DecimalSeparator = None
    expect: Expect | None = Field(None, description="The type of the field's content")
    min: float | None = Field(None, description="The minimum value")
    max: float | None = Field(None, description="The maximum value")
    length: int | None = Field(None, description="The number of digits", json_schema_extra=document_bounds(1))


@router.post("/predict/number", response_model=NumberReading, openapi_extra=ONE_IMAGE.to_openapi())
async def read_number(
    context: Context, query: Annotated[NumberQuery, Query()], form: OneImageForm
) -> Response:
    """Read one line as it is written. If the `guess` is rejected, `number` is null and `reason` says why."""
    reading = await context.run_compute(context.library.read_number, form.get_image(), **query.model_dump())
    context.count_rejections([reading])
    return ResultResponse(reading)


@router.post("/predict/number/batch", response_model=NumberBatch, openapi_extra=MANY_IMAGES.to_openapi())
async def read_numbers(
    context: Context, query: Annotated[NumberQuery, Query()], form: ManyImagesForm
) -> Response:
    """Read one line from each file. An invalid file fails only its own entry."""
    results = await context.run_compute(context.library.read_numbers, form.get_images(), **query.model_dump())
    context.count_rejections(results)
    return ResultResponse(NumberBatch(wrap_failures(results)))
