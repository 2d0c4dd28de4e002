"""Routes that read one digit from each image."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from nearkin.api.dependencies import Context, ManyImagesForm, OneImageForm
from nearkin.api.parameters import IncludeTile, NeighborCount, QueryModel
from nearkin.api.responses import ResultResponse
from nearkin.api.schemas import DigitBatch, wrap_failures
from nearkin.api.transport.form import MANY_IMAGES, ONE_IMAGE
from nearkin.ocr.digits.recognizer import DEFAULT_K, DigitOptions
from nearkin.ocr.digits.results import DigitReading, ModelName

router = APIRouter(tags=["digits"])


class DigitQuery(QueryModel):
    k: NeighborCount = DEFAULT_K
    model: ModelName = "tuned"
    tile: IncludeTile = False

    def to_options(self) -> DigitOptions:
        return DigitOptions(self.k, self.model, self.tile)


@router.post("/predict/digit", response_model=DigitReading, openapi_extra=ONE_IMAGE.to_openapi())
async def read_digit(context: Context, query: Annotated[DigitQuery, Query()], form: OneImageForm) -> Response:
    """Read one digit. If the `guess` is rejected, `digit` is null and `reason` says why."""
    reading = await context.worker.read_digit(query.to_options(), form.get_image(), context.request.receive)
    return ResultResponse(reading)


@router.post("/predict/digit/batch", response_model=DigitBatch, openapi_extra=MANY_IMAGES.to_openapi())
async def read_digits(
    context: Context, query: Annotated[DigitQuery, Query()], form: ManyImagesForm
) -> Response:
    """Read one digit from each file. An invalid file fails only its own entry."""
    results = await context.run_compute(context.library.read_digits, form.get_images(), **query.model_dump())
    context.count_rejections(results)
    return ResultResponse(DigitBatch(wrap_failures(results)))
