"""POST /predict/digit without FastAPI's router and dependency solver.

They take about 270 µs of CPU time per request on an AMD EPYC, twice as much as all other HTTP handling and more
than reading a small digit. This middleware calls the same functions as the route in routes/digits.py, which
still provides the OpenAPI description and reports invalid query strings.
"""

from functools import lru_cache

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from nearkin.api.dependencies import FormReader
from nearkin.api.parameters import parse_query_string
from nearkin.api.problems import handle_error
from nearkin.api.responses import serialize_result
from nearkin.api.routes import digits
from nearkin.api.transport.form import ONE_IMAGE
from nearkin.api.worker_state import WorkerState
from nearkin.errors import BadInput, NearkinError
from nearkin.ocr.digits.recognizer import DigitOptions

DIGIT_ROUTE = next(
    route
    for route in digits.router.routes
    if isinstance(route, APIRoute) and route.endpoint is digits.read_digit
)
FORM_READER = FormReader(ONE_IMAGE)
CONTENT_TYPE_HEADER = (b"content-type", b"application/json")


class DigitFastPathMiddleware:
    """Serves valid requests to DIGIT_ROUTE. It runs no dependencies, so an app that has any must not use it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (
            scope.get("method") == "POST"
            and scope["path"] == scope.get("root_path", "") + DIGIT_ROUTE.path
            and (worker := scope["app"].state.worker)
            and (options := _parse_options(scope["query_string"]))
        ):
            await self._app(scope, receive, send)
            return
        scope["route"] = DIGIT_ROUTE
        try:
            content = await _read_digit(worker, options, scope, receive)
        except NearkinError as error:
            response = await handle_error(Request(scope), error)
            await response(scope, receive, send)
            return
        headers = [CONTENT_TYPE_HEADER, (b"content-length", b"%d" % len(content))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": content})


@lru_cache(maxsize=32)
def _parse_options(query_string: bytes) -> DigitOptions | None:
    """Return the options in a valid query string, or None so that the route reports the error."""
    try:
        values = parse_query_string(query_string, list(digits.DigitQuery.model_fields))
        return digits.DigitQuery.model_validate(values).to_options()
    except BadInput, ValidationError:
        return None


async def _read_digit(worker: WorkerState, options: DigitOptions, scope: Scope, receive: Receive) -> bytes:
    body = await FORM_READER.receive_body(worker, scope, receive)
    try:
        form = await FORM_READER.parse_body(worker, scope, body)
        return serialize_result(await worker.read_digit(options, form.get_image(), receive))
    finally:
        worker.body_reader.release_body(body)
