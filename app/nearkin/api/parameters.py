"""The base class of query models, the parameters that several routes share, and query string checks.

Models only convert types. The library validates values, so a bound here is documentation: see `document_bounds`.
"""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Path, Query, Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field
from pydantic.config import JsonDict

from nearkin.errors import BadInput, suggest_name
from nearkin.ocr.digits.recognizer import MAX_NEIGHBORS
from nearkin.ocr.numbers.constraints import DecimalMark

MAX_QUOTED_NAME_LENGTH = 80  # characters of a client's parameter or field name that an error repeats


def document_bounds(minimum: int, maximum: int | None = None) -> JsonDict:
    """Return a `json_schema_extra` that shows the library's bounds in OpenAPI without enforcing them."""
    return {"minimum": minimum} if maximum is None else {"minimum": minimum, "maximum": maximum}


ResourceId = Annotated[int, Path(ge=0, le=2**53)]
GalleryName = Annotated[
    str | None, Query(description="Defaults to `default` if that gallery exists, otherwise to `demo`")
]
NeighborCount = Annotated[
    int,
    Field(
        description="The number of neighbors that vote", json_schema_extra=document_bounds(1, MAX_NEIGHBORS)
    ),
]
DecimalSeparator = Annotated[
    DecimalMark | None, Field(description="The decimal separator, which disambiguates 6,700")
]
IncludeTile = Annotated[bool, Field(description="Also return the 28 x 28 tile that was compared")]


class QueryModel(BaseModel, extra="forbid"):
    """The query parameters of a route."""


class PaginationQuery(QueryModel):
    offset: int = Field(0, ge=0, le=2**31, description="The number of items to skip")
    limit: int = Field(100, ge=1, le=1000, description="The maximum number of items to return")

    def select_page[T](self, items: list[T]) -> list[T]:
        return items[self.offset : self.offset + self.limit]


def get_query_names(route: APIRoute) -> list[str]:
    """Return the names of the query parameters that `route` and its dependencies declare."""
    fields = get_flat_params(route.dependant)
    non_query_types = (params.Path, params.Header, params.Cookie)
    return list(
        dict.fromkeys(field.alias for field in fields if not isinstance(field.field_info, non_query_types))
    )


def parse_query_string(query_string: bytes, known_names: Sequence[str]) -> dict[str, str]:
    """Parse a query string, rejecting invalid UTF-8, unknown names and conflicting repeated values."""
    try:
        pairs = parse_qsl(query_string.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise BadInput("invalid_parameter", "The query string is not valid UTF-8.") from None
    values: dict[str, str] = {}
    for name, value in pairs:
        if name not in known_names:
            raise build_unknown_name_error("parameter", name, known_names)
        if values.setdefault(name, value) != value:
            raise BadInput(
                "invalid_parameter", f"`{name}` is given twice, with different values.", parameter=name
            )
    return values


async def check_query_string(request: Request) -> None:
    """Reject a malformed query string before the body is read, including on routes without a query model."""
    if query_string := request.scope["query_string"]:
        parse_query_string(query_string, get_query_names(request.scope["route"]))


def build_unknown_name_error(noun: str, name: str, known_names: Sequence[str]) -> BadInput:
    """Build `unknown_parameter` or `unknown_field`, according to `noun`, with the closest known name."""
    name = name[:MAX_QUOTED_NAME_LENGTH]
    if suggestion := suggest_name(name, known_names):
        advice = f"Did you mean `{suggestion}`?"
    else:
        advice = f"It takes {', '.join(f'`{known_name}`' for known_name in known_names) or 'none'}."
    return BadInput(
        f"unknown_{noun}",
        f"This route has no {noun} `{name}`. {advice}",
        **{noun: name},
        suggestion=suggestion,
        allowed=list(known_names),
    )
