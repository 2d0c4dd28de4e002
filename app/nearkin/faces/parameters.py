"""Validation of the face parameters. The library calls these, so routes and commands need no checks."""

from numbers import Integral
from typing import Literal, get_args

from nearkin.errors import BadInput
from nearkin.store.records import FeatureType

Pick = Literal["main"]
MAX_NEIGHBORS = 100  # bounds the size of a response, which lists k people and k faces for each face


def validate_k(k: int) -> None:
    if not _is_integer(k) or not 1 <= k <= MAX_NEIGHBORS:
        raise _build_error("k", f"an integer between 1 and {MAX_NEIGHBORS}", k)


def validate_feature_type(feature_type: FeatureType, parameter: str = "features") -> None:
    if feature_type not in get_args(FeatureType):
        raise _build_error(parameter, "'photo' or 'classic'", feature_type)


def validate_face_selection(pick: Pick | None, position: int | None) -> None:
    if pick not in (None, "main"):
        raise _build_error("pick", "'main' or omitted", pick)
    if position is not None and (not _is_integer(position) or position < 1):
        raise _build_error("face", "a position from the left, starting at 1", position)


def _is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _build_error(parameter: str, expected: str, actual: object) -> BadInput:
    return BadInput(
        "invalid_parameter", f"{parameter} must be {expected}, got {actual!r}.", parameter=parameter
    )
