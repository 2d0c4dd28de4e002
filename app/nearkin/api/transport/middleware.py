"""The outermost middleware: request ids, security headers, the request log, metrics and unhandled errors."""

import logging
import random
import re
import time

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nearkin.api.problems import ERROR_CODE_SCOPE_KEY, handle_error
from nearkin.api.transport.log import LogHandler, current_request_id
from nearkin.api.transport.metrics import Metrics
from nearkin.api.transport.request_body import discard_body, get_header, will_close_with_unread_body

logger = logging.getLogger(__name__)

REQUEST_ID_PATTERN = re.compile(rb"[\w.-]{8,64}")
KNOWN_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
SECURITY_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
UNLOGGED_ROUTES = {"/status", "/metrics"}
STATUS_CLIENT_CLOSED_REQUEST = 499  # nginx's convention


class ObservabilityMiddleware:
    """Logs and counts requests by route template, never by path or query, which can contain a person's name."""

    def __init__(self, app: ASGIApp, *, metrics: Metrics, request_log: LogHandler | None) -> None:
        self._app = app
        self._metrics = metrics
        self._request_log = request_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time, status = time.perf_counter(), STATUS_CLIENT_CLOSED_REQUEST
        request_id = _get_request_id(scope)
        current_request_id.set(request_id.decode())

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *SECURITY_HEADERS, (b"x-request-id", request_id)]
            elif status >= 400 and not message.get("more_body") and will_close_with_unread_body(scope):
                await send({**message, "more_body": True})
                await discard_body(receive)
                message = {"type": "http.response.body"}
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            logger.exception("unhandled exception")
            if status == STATUS_CLIENT_CLOSED_REQUEST:  # no response has started
                response = await handle_error(Request(scope), error)
                await response(scope, receive, send_with_headers)
        duration = time.perf_counter() - start_time
        method = scope["method"] if scope["method"] in KNOWN_METHODS else "OTHER"
        route = getattr(scope.get("route"), "path_format", "other")
        error_code = scope.get(ERROR_CODE_SCOPE_KEY)
        self._metrics.count_request(method, route, status, duration, error_code)
        if self._request_log and route not in UNLOGGED_ROUTES:
            self._request_log.log_request(method, route, status, duration, error_code)


def _get_request_id(scope: Scope) -> bytes:
    """Return the client's X-Request-ID if it is safe to log, or else a random id."""
    client_id = get_header(scope, b"x-request-id")
    return (
        client_id
        if client_id and REQUEST_ID_PATTERN.fullmatch(client_id)
        else b"%016x" % random.getrandbits(64)
    )
