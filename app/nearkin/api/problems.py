"""Conversion of exceptions to application/problem+json responses (RFC 9457)."""

from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from nearkin import errors

PROBLEM_MEDIA_TYPE = "application/problem+json"
STATUS_BY_ERROR_TYPE: dict[type[errors.NearkinError], int] = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.TimedOut: 408,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.UnsupportedFormat: 415,
    errors.BadInput: 422,
    errors.Unavailable: 503,
}
HEADERS_BY_STATUS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    503: {"Retry-After": "1"},
}
HANDLED_ERROR_TYPES = (errors.NearkinError, HTTPException, RequestValidationError)
ERROR_CODE_SCOPE_KEY = "nearkin.error_code"


class Problem(BaseModel, extra="allow", frozen=True):
    """An error. `code` is stable; `detail` names the cause and the remedy. Other members depend on `code`."""

    type: str
    title: str
    status: int
    code: str
    detail: str


def build_problem(error: Exception) -> Problem:
    """Describe `error` for the client. The `fields` of a NearkinError become extension members."""
    if isinstance(error, RequestValidationError):
        error = convert_validation_error(error)
    status, code, detail = 500, "internal_error", "Internal error. Report this response's X-Request-ID."
    extensions: dict[str, errors.ErrorField] = {}
    if isinstance(error, errors.NearkinError):
        error_types = (base for base in type(error).__mro__ if base in STATUS_BY_ERROR_TYPE)
        status = next((STATUS_BY_ERROR_TYPE[base] for base in error_types), status)
        code, detail = error.code, error.detail
        extensions = {name: value for name, value in error.fields.items() if name not in Problem.model_fields}
    elif isinstance(error, HTTPException):
        status, code = error.status_code, HTTPStatus(error.status_code).name.lower()
        detail = f"{error.detail}. GET /docs lists the routes and their methods."
    elif isinstance(error, MemoryError):
        status, code, detail = 503, "out_of_memory", "The service is out of memory. Retry shortly."
    title = HTTPStatus(status).phrase
    return Problem(type="about:blank", title=title, status=status, code=code, detail=detail, **extensions)


def convert_validation_error(error: RequestValidationError) -> errors.BadInput:
    """Convert FastAPI's parameter type errors to `invalid_parameter`."""
    messages = {str(entry["loc"][-1]): entry["msg"] for entry in error.errors()}
    detail = " ".join(f"`{name}`: {message}." for name, message in messages.items())
    return errors.BadInput("invalid_parameter", detail, parameter=next(iter(messages)))


async def handle_error(request: Request, error: Exception) -> Response:
    """Build the response for any exception, and record its code in the scope for the log and the metrics."""
    problem = build_problem(error)
    request.scope[ERROR_CODE_SCOPE_KEY] = problem.code
    headers = error.headers if isinstance(error, HTTPException) else None
    if "/v1/vision/" in request.scope["path"]:  # DeepStack clients read these two members
        problem = problem.model_copy(update={"success": False, "error": problem.detail})
    return Response(
        problem.model_dump_json(),
        problem.status,
        headers or HEADERS_BY_STATUS.get(problem.status),
        PROBLEM_MEDIA_TYPE,
    )
