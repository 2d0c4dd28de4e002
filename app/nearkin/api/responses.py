"""Response classes, and OpenAPI descriptions of the responses that several routes share."""

from typing import Any

import orjson
from fastapi import Response
from pydantic import BaseModel

from nearkin.api.problems import PROBLEM_MEDIA_TYPE

type ResponseDescriptions = dict[int | str, dict[str, Any]]

BINARY_SCHEMA = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
PROBLEM_RESPONSES: ResponseDescriptions = {
    status: {
        "description": "An error",
        "content": {PROBLEM_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for status in ("4XX", 503)
}
ERASURE_RESPONSES: ResponseDescriptions = {
    202: {"description": "Erased; the remaining traces are purged when another program's transaction ends"}
}


class ResultResponse(Response):
    """A library result as JSON. FastAPI would revalidate the dataclasses, which costs more than creating them."""

    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return serialize_result(content)


def serialize_result(result: object) -> bytes:
    """Serialize dataclasses, containers and Problems to JSON."""
    return orjson.dumps(result, default=BaseModel.model_dump)


def build_erasure_response(is_purged: bool) -> Response:
    """Return 204 if the erased data is purged from the database files, or 202 if the purge is pending."""
    return Response(status_code=204 if is_purged else 202)


def describe_file_responses(*media_types: str) -> ResponseDescriptions:
    """Describe a 200 response that is a file of one of `media_types`."""
    return {200: {"content": {media_type: {"schema": BINARY_SCHEMA} for media_type in media_types}}}
