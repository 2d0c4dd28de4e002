"""Log lines as text or JSON, each with the id of its request."""

import asyncio
import logging
import sys
import time
import traceback
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Literal

import orjson

from nearkin.errors import NearkinError

FLUSH_INTERVAL_SECONDS = 0.05

current_request_id: ContextVar[str] = ContextVar("request_id", default="-")


@lru_cache(maxsize=1)
def _format_timestamp(unix_seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(unix_seconds))


def _write_stderr(text: str) -> None:
    with suppress(OSError):  # a full log disk must not fail requests
        sys.stderr.write(text)


class LogHandler(logging.Handler):
    """Writes log records and the request log to standard error."""

    def __init__(self, log_format: Literal["text", "json"]) -> None:
        super().__init__()
        self._is_json = log_format == "json"
        self._pending_lines: list[str] = []

    def attach_to_loggers(self) -> None:
        """Become the only handler of the `nearkin` and `uvicorn` loggers."""
        for name in ("nearkin", "uvicorn"):
            logger = logging.getLogger(name)
            logger.handlers, logger.propagate = [self], False
            logger.setLevel(logging.INFO)
        logging.getLogger("uvicorn.access").disabled = True  # it logs paths, which can contain people's names

    def log_request(
        self, method: str, route: str, status: int, duration: float, error_code: str | None
    ) -> None:
        """Log a request from the event loop, without the cost of a LogRecord. `duration` is in seconds.

        Lines are buffered for FLUSH_INTERVAL_SECONDS, and written in one system call.
        """
        if not self._pending_lines:
            asyncio.get_running_loop().call_later(FLUSH_INTERVAL_SECONDS, self.write_pending_lines)
        fields: dict[str, object] = {"status": status, "ms": round(duration * 1000, 1)}
        if error_code:
            fields["code"] = error_code
        self._pending_lines.append(self._format_line("INFO", f"{method} {route}", fields))

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, NearkinError):
            message += f" {error.detail}"
        elif error:
            # Omit the exception's message, which can quote a client's data.
            message += f"\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}"
        _write_stderr(self._format_line(record.levelname, message, {}))

    def write_pending_lines(self) -> None:
        lines, self._pending_lines = self._pending_lines, []
        _write_stderr("".join(lines))

    def _format_line(self, level: str, message: str, fields: dict[str, object]) -> str:
        timestamp, request_id = _format_timestamp(int(time.time())), current_request_id.get()
        if self._is_json:
            entry = {"time": timestamp, "level": level, "request_id": request_id, "message": message} | fields
            return orjson.dumps(entry).decode() + "\n"
        line = f"{timestamp} {level} [{request_id}] {message}"
        for name, value in fields.items():
            line += f" {name}={value}"
        return line + "\n"
