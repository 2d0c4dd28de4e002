"""The ASGI application: `uvicorn nearkin.api.app:app`."""

import gc
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, params
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from nearkin import __version__
from nearkin.api.fast_path import DigitFastPathMiddleware
from nearkin.api.parameters import check_query_string
from nearkin.api.problems import HANDLED_ERROR_TYPES, handle_error
from nearkin.api.responses import PROBLEM_RESPONSES
from nearkin.api.routes import (
    deepstack,
    digit_examples,
    digits,
    documents,
    face_clusters,
    faces,
    forms,
    galleries,
    health,
    numbers,
    static,
)
from nearkin.api.transport.log import LogHandler
from nearkin.api.transport.metrics import Metrics
from nearkin.api.transport.middleware import ObservabilityMiddleware
from nearkin.api.worker_state import WorkerState
from nearkin.settings import Settings, load_settings

STRICT_ROUTERS = (
    digits.router,
    numbers.router,
    documents.router,
    forms.router,
    faces.router,
    face_clusters.router,
    digit_examples.router,
    galleries.router,
)
# Monitoring tools and DeepStack clients add query parameters of their own.
LENIENT_ROUTERS = (health.router, deepstack.router)
SCHEMA_EXAMPLES_PATH = Path(__file__).with_name("examples.json")
GC_THRESHOLD_OBJECTS = 20_000  # a batch allocates thousands of objects and no reference cycles


def create_app(settings: Settings | None = None, *, dependencies: Sequence[params.Depends] = ()) -> FastAPI:
    """Create an application that loads its models at startup. `dependencies` run first on every route."""
    settings = settings or load_settings()
    metrics, log_handler = Metrics(), LogHandler(settings.log_format)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        log_handler.attach_to_loggers()
        app.state.worker = worker = WorkerState(settings, metrics)
        gc.freeze()  # otherwise each full collection traverses every imported module and stalls all requests
        gc.set_threshold(GC_THRESHOLD_OBJECTS)
        try:
            yield
        finally:
            app.state.worker = None
            log_handler.write_pending_lines()
            await worker.close()

    app = FastAPIOffline(  # serves Swagger UI's files itself instead of linking to a CDN
        title="nearkin",
        version=__version__,
        summary="Reads handwritten digits, numbers, tables and forms, identifies faces, and returns the nearest "
        "neighbors behind its answers.",
        servers=[{"url": "."}],  # relative, so that it is correct under a proxy's sub-path
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        dependencies=dependencies,
        responses=PROBLEM_RESPONSES,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(HANDLED_ERROR_TYPES, handle_error),
        telemetry={"tracing": False, "metrics": False, "logs": False},  # spans would contain names from paths
    )
    app.state.worker = None
    for router in STRICT_ROUTERS:
        app.include_router(router, dependencies=[Depends(check_query_string)])
    for router in (*LENIENT_ROUTERS, static.router):
        app.include_router(router)
    static.mount_static_files(app)
    _add_schema_examples(app)

    # The middleware that is added last is the outermost.
    if not dependencies:
        app.add_middleware(DigitFastPathMiddleware)
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )
    request_log = log_handler if settings.log_requests else None
    app.add_middleware(ObservabilityMiddleware, metrics=metrics, request_log=request_log)
    return app


def _add_schema_examples(app: FastAPI) -> None:
    """Attach examples.json to the library's result schemas, which have no pydantic configuration to hold them."""
    generate_openapi = app.openapi

    def generate_openapi_with_examples() -> dict[str, Any]:
        document = generate_openapi()
        for schema_name, example in json.loads(SCHEMA_EXAMPLES_PATH.read_bytes()).items():
            document["components"]["schemas"][schema_name]["examples"] = [example]
        return document

    app.openapi = generate_openapi_with_examples  # type: ignore[method-assign]


app = create_app()
