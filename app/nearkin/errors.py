"""Exception types. The API and the command line each present them in one place."""

import difflib
from collections.abc import Callable, Iterable, Mapping, Sequence

type ErrorField = str | int | float | bool | Sequence[ErrorField] | Mapping[str, ErrorField] | None


class NearkinError(Exception):
    """An error with a stable `code` and a `detail` message that names the cause and the remedy.

    `fields` holds the values that a program needs to react, such as `source` (the file) or `parameter`, so that
    no caller has to parse `detail`.
    """

    def __init__(self, code: str, detail: str, **fields: ErrorField) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.fields: Mapping[str, ErrorField] = fields

    def __str__(self) -> str:
        return self.detail


class BadInput(NearkinError):
    """An input or a parameter is invalid."""


class UnsupportedFormat(BadInput):
    """The bytes are not in an accepted format."""


class TooLarge(BadInput):
    """The input exceeds a size limit."""


class Unauthorized(NearkinError):
    """The request has no valid API key."""


class Forbidden(NearkinError):
    """The operation is not permitted."""


class NotFound(NearkinError):
    """The named resource does not exist."""


class Conflict(NearkinError):
    """The request conflicts with the stored data."""


class TimedOut(NearkinError):
    """The client stopped sending the request body."""


class Unavailable(NearkinError):
    """A dependency is missing, full or busy. The same request may succeed later."""


class Damaged(Unavailable):
    """Part of the stored data is corrupt."""


def suggest_name(name: str, known_names: Iterable[str]) -> str | None:
    """Return the closest match for a misspelled `name`, or None if no known name is similar."""
    return next(iter(difflib.get_close_matches(name, list(known_names), 1)), None)


def catch_bad_input[**P, T](function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T | BadInput:
    """Call `function` and return its result or its BadInput, so that one invalid file does not fail a batch."""
    try:
        return function(*args, **kwargs)
    except BadInput as error:
        return error.with_traceback(None)  # the traceback's reference cycle would keep the file in memory
