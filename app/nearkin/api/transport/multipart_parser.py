"""Splitting a buffered multipart/form-data body (RFC 7578) into its parts.

The `multipart` package's streaming parser costs about as much per part as the rest of a request's HTTP handling.
With the whole body in memory, finding the delimiters suffices. The package still parses the header values.
"""

import re
from collections.abc import Iterator

from multipart import parse_content_disposition, parse_options_header

MAX_PART_HEADER_BYTES = 32 * 1024
CONTENT_DISPOSITION_PATTERN = re.compile(
    rb"\r\ncontent-disposition[ \t]*:[ \t]*([^\r]*(?:\r\n[ \t][^\r]*)*)", re.I
)


class MalformedMultipart(ValueError):
    """The body is truncated, or does not match its boundary."""


def iter_parts(body: bytes, content_type: str) -> Iterator[tuple[str, str | None, bytes]]:
    """Yield each part's (name, filename, content). Header values are decoded as Latin-1, which accepts any bytes."""
    boundary = parse_options_header(content_type)[1].get("boundary")
    if not boundary:
        raise MalformedMultipart
    delimiter = b"\r\n--" + boundary.encode("latin-1")
    # Without a preamble, the first delimiter has no leading CRLF.
    delimiter_start = -2 if body.startswith(delimiter[2:]) else _find(body, delimiter, 0, len(body))
    while not body.startswith(b"--", header_start := delimiter_start + len(delimiter)):
        header_end = _find(body, b"\r\n\r\n", header_start, header_start + MAX_PART_HEADER_BYTES)
        header_values = CONTENT_DISPOSITION_PATTERN.findall(body, header_start, header_end)
        if len(header_values) != 1 or not body.startswith(b"\r\n", header_start):
            raise MalformedMultipart
        disposition, name, filename = parse_content_disposition(
            header_values[0].replace(b"\r\n", b"").decode("latin-1")
        )
        if disposition != "form-data":
            raise MalformedMultipart
        content_start = header_end + 4
        delimiter_start = _find(body, delimiter, header_start, len(body))
        if delimiter_start < content_start:
            raise MalformedMultipart
        yield name or "", filename, body[content_start:delimiter_start]


def _find(body: bytes, marker: bytes, start: int, end: int) -> int:
    if (index := body.find(marker, start, end)) < 0:
        raise MalformedMultipart
    return index
