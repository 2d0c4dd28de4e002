"""Monitoring routes. Neither waits for a worker pool or the database."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from nearkin import __version__
from nearkin.api.dependencies import Worker
from nearkin.api.responses import ResultResponse
from nearkin.api.schemas import Status

router = APIRouter(tags=["operations"])


@router.get("/status", operation_id="status", response_model=Status)
async def get_status(worker: Worker) -> Response:
    """Return 200 once the models are loaded and warmed up."""
    status = Status(
        "ok",
        __version__,
        worker.model_files,
        photo_galleries=worker.library.faces.networks.is_available,
        downloads_weights=worker.library.settings.weights_dir is None,
    )
    return ResultResponse(status)


@router.get(
    "/metrics",
    operation_id="metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}},
)
async def get_metrics(worker: Worker) -> Response:
    """Return Prometheus metrics, summed over the workers."""
    return Response(worker.metrics.render_text(), media_type=CONTENT_TYPE_LATEST)
