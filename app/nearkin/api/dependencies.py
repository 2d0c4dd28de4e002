"""FastAPI dependencies that give a handler the library, the worker pools and the parsed request body."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import Depends, Request
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope

from nearkin.api.parameters import MAX_QUOTED_NAME_LENGTH, build_unknown_name_error, get_query_names
from nearkin.api.transport.form import MANY_IMAGES, NO_BODY, ONE_IMAGE, BodySpec, Form
from nearkin.api.transport.form_parser import parse_form
from nearkin.api.transport.request_body import get_header
from nearkin.api.worker_state import WorkerState
from nearkin.errors import BadInput, Unavailable, suggest_name
from nearkin.library.client import Nearkin

MAX_INLINE_BODY_BYTES = 2**20  # parses in a few milliseconds at most; a larger body is parsed in a thread


async def get_worker(request: Request) -> WorkerState:
    """Return this process's WorkerState, or raise `not_ready` outside the application's lifespan."""
    worker: WorkerState | None = request.app.state.worker
    if worker is None:
        raise Unavailable("not_ready", "The models are not loaded yet. Retry shortly.")
    return worker


Worker = Annotated[WorkerState, Depends(get_worker)]


@dataclass(frozen=True, slots=True)
class RequestContext:
    """Runs blocking library calls for one request. A call is cancelled if the client disconnects."""

    request: Request
    worker: WorkerState

    @property
    def library(self) -> Nearkin:
        return self.worker.library

    async def run_compute[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a CPU-bound call in the compute pool."""
        return await self.worker.compute_pool.run_job(
            partial(function, *args, **kwargs), self.request.receive
        )

    async def run_storage[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a database call in the storage pool."""
        return await self.worker.storage_pool.run_job(
            partial(function, *args, **kwargs), self.request.receive
        )

    def count_rejections(self, results: Iterable[object]) -> None:
        """Count the `reason` of each result in the metrics. A batch's errors have none."""
        for result in results:
            self.worker.metrics.count_rejection(getattr(result, "reason", None))


async def get_context(request: Request) -> RequestContext:
    return RequestContext(request, await get_worker(request))


Context = Annotated[RequestContext, Depends(get_context)]


@dataclass(frozen=True, eq=False)
class FormReader:
    """A dependency that receives and parses a body, and counts it as buffered until the response is sent."""

    spec: BodySpec

    async def __call__(self, request: Request) -> AsyncIterator[Form]:
        worker = await get_worker(request)
        body = await self.receive_body(worker, request.scope, request.receive)
        try:
            yield await self.parse_body(worker, request.scope, body)
        finally:
            worker.body_reader.release_body(body)

    async def receive_body(self, worker: WorkerState, scope: Scope, receive: Receive) -> bytes:
        """Receive the body unless the compute pool is full. The caller must call `release_body`."""
        if self.spec.takes_files and worker.compute_pool.is_full:
            await worker.compute_pool.reject_request()
        return await worker.body_reader.receive_body(scope, receive)

    async def parse_body(self, worker: WorkerState, scope: Scope, body: bytes) -> Form:
        """Parse `body`, and reject the fields and files that the route does not take."""
        content_type = get_header(scope, b"content-type").decode("latin-1")
        arguments = body, content_type, self.spec, worker.library.settings.max_files
        if len(body) <= MAX_INLINE_BODY_BYTES:
            form = parse_form(*arguments)
        else:
            form = await asyncio.to_thread(parse_form, *arguments)
        if not self.spec.ignore_unknown_fields:
            for name in form.fields:
                if name not in self.spec.fields:
                    raise self._build_unknown_field_error(name, scope["route"])
            if form.files and not self.spec.takes_files:
                raise BadInput(
                    "unknown_field", "This route takes no file, and the body is neither a form nor JSON."
                )
        return form

    def _build_unknown_field_error(self, name: str, route: APIRoute) -> BadInput:
        known_names = self.spec.list_part_names()
        query_names = set(get_query_names(route)) - set(known_names)
        name = name[:MAX_QUOTED_NAME_LENGTH]
        if parameter := suggest_name(name, query_names):
            detail = f"This route has no field `{name}`. `{parameter}` goes in the URL, as ?{parameter}=..."
            return BadInput("unknown_field", detail, field=name, parameter=parameter)
        return build_unknown_name_error("field", name, known_names)


OneImageForm = Annotated[Form, Depends(FormReader(ONE_IMAGE))]
ManyImagesForm = Annotated[Form, Depends(FormReader(MANY_IMAGES))]
REJECT_BODY = Depends(FormReader(NO_BODY))  # list it after the route's authorization
