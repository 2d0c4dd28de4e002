"""Receiving request bodies within the limits on size, time and memory."""

import asyncio
from contextlib import suppress

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope

from nearkin.errors import TimedOut, TooLarge, Unavailable
from nearkin.settings import Settings

MIN_UPLOAD_BYTES_PER_SECOND = 8192
MAX_UNMETERED_BODY_BYTES = (
    64 * 1024
)  # exempt from the buffer limit, so that large uploads cannot starve small ones
LINGER_TIMEOUT_SECONDS = 10
BODY_RECEIVED_SCOPE_KEY = "nearkin.body_received"


class RequestBodyReader:
    """Buffers request bodies and counts their bytes. A slow client holds memory, but never a thread."""

    def __init__(self, settings: Settings) -> None:
        self._max_body_bytes = settings.max_upload_bytes
        self._timeout = settings.upload_timeout
        self._available_bytes = max(settings.max_buffered_bytes, settings.max_upload_bytes)
        self._loop = asyncio.get_running_loop()

    async def receive_body(self, scope: Scope, receive: Receive) -> bytes:
        """Return the whole body. The caller must pass it to `release_body`."""
        if int(get_header(scope, b"content-length") or 0) > self._max_body_bytes:
            raise self._build_too_large_error()
        chunks, size, start_time = [], 0, self._loop.time()
        try:
            while True:
                deadline = (
                    min(self._loop.time(), start_time + size / MIN_UPLOAD_BYTES_PER_SECOND) + self._timeout
                )
                async with asyncio.timeout_at(deadline):
                    message = await receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunks.append(chunk := message.get("body", b""))
                size += len(chunk)
                self._available_bytes -= len(chunk)
                if size > self._max_body_bytes:
                    raise self._build_too_large_error()
                if self._available_bytes < 0 and size > MAX_UNMETERED_BODY_BYTES:
                    raise Unavailable("overloaded", "Too many large uploads are in progress. Retry shortly.")
                if not message.get("more_body"):
                    scope[BODY_RECEIVED_SCOPE_KEY] = True
                    return b"".join(chunks)
        except TimeoutError:
            self._available_bytes += size
            raise TimedOut(
                "upload_stalled", "The upload timed out (NEARKIN_UPLOAD_TIMEOUT). Retry it."
            ) from None
        except BaseException:
            self._available_bytes += size
            raise
        finally:
            chunks.clear()  # a traceback would keep them in memory

    def release_body(self, body: bytes) -> None:
        self._available_bytes += len(body)

    def _build_too_large_error(self) -> TooLarge:
        return TooLarge(
            "upload_too_large",
            f"The request exceeds {self._max_body_bytes:,} bytes (NEARKIN_MAX_UPLOAD_BYTES). "
            "Send fewer or smaller files.",
            limit=self._max_body_bytes,
        )


def get_header(scope: Scope, name: bytes) -> bytes:
    """Return the first value of the header with this lowercase `name`, or b"" if it is absent."""
    headers: list[tuple[bytes, bytes]] = scope["headers"]
    for header_name, header_value in headers:
        if header_name == name:
            return header_value
    return b""


def will_close_with_unread_body(scope: Scope) -> bool:
    """Return whether the server closes the connection after the response while a body may still be arriving."""
    will_close = scope["http_version"] == "1.0" or b"close" in get_header(scope, b"connection").lower()
    return will_close and BODY_RECEIVED_SCOPE_KEY not in scope


async def discard_body(receive: Receive) -> None:
    """Drain the body (lingering close). Closing on unread data resets the connection and loses the response."""
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_TIMEOUT_SECONDS):
            while (await receive()).get("more_body"):
                pass
