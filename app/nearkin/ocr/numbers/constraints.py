"""Field constraints, and parsing of a transcription's numeric value."""

import math
import re
from dataclasses import dataclass
from datetime import date
from itertools import permutations
from numbers import Integral, Real
from typing import Literal, TypedDict, get_args

from nearkin.errors import BadInput
from nearkin.ocr.numbers.vocabulary import FRACTIONS

Expect = Literal["integer", "decimal", "date", "time"]
DecimalMark = Literal[".", ","]

MAX_EXACT_DIGITS = 15  # a longer number would lose digits in JavaScript or a spreadsheet
TERMINATOR_PATTERN = re.compile(r"(?<=[\d½¼¾°$€£]) ?[.,]( ?-)?$")  # as in "350." or "350.-"
# A number, with at most one of a leading currency sign, a trailing one and a degree sign.
QUANTITY_PATTERN = re.compile(r"([-+]?)(?:[$€£] ?([^$€£°]*)|([^$€£°]*?)(?: ?[$€£°])?)")
NUMBER_PATTERNS = {
    mark: re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(\{mark}\d+)?")
    for mark, group in (".,", ",.")
}
DATE_PATTERN = re.compile(r"(\d{1,4})([-./])(\d{1,4})(?:\2(\d{1,4}))?\.?")
TIME_PATTERN = re.compile(r"([01]?\d|2[0-4])([:.])[0-5]\d(\2[0-5]\d)?")


class ConstraintOptions(TypedDict, total=False):
    """Keyword arguments of FieldConstraints."""

    decimal: DecimalMark | None
    expect: Expect | None
    min: float | None
    max: float | None
    length: int | None


@dataclass(frozen=True, slots=True)
class FieldConstraints:
    """Prior knowledge about a line. `length` is the digit count; `decimal` is the decimal separator."""

    decimal: DecimalMark | None = None
    expect: Expect | None = None
    min: float | None = None
    max: float | None = None
    length: int | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, *get_args(DecimalMark)):
            raise _build_error("decimal", f"must be '.' or ',', got {self.decimal!r}")
        if self.expect not in (None, *get_args(Expect)):
            raise _build_error(
                "expect", f"must be 'integer', 'decimal', 'date' or 'time', got {self.expect!r}"
            )
        if self.length is not None and (not isinstance(self.length, Integral) or self.length < 1):
            raise _build_error("length", f"must be an integer of at least 1, got {self.length!r}")
        for name, bound in (("min", self.min), ("max", self.max)):
            if bound is not None and not (isinstance(bound, Real) and math.isfinite(bound)):
                raise _build_error(name, f"must be a finite number, got {bound!r}")
            if bound is not None and self.expect in ("date", "time"):
                raise _build_error(name, f"cannot be combined with expect={self.expect!r}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise _build_error("min", f"must not exceed max, got min={self.min} and max={self.max}")

    @property
    def requires_value(self) -> bool:
        """Whether the caller expects a number, so that a reading without a `value` is a rejection."""
        return self.expect in ("integer", "decimal") or (self.expect is None and self.decimal is not None)

    def accepts_text(self, text: str) -> bool:
        if self.length is not None and sum(map(str.isdigit, text)) != self.length:
            return False
        if self.expect == "date":
            return _is_date(text)
        if self.expect == "time":
            return TIME_PATTERN.fullmatch(text) is not None
        return (self.expect, self.min, self.max) == (None, None, None) or bool(self._parse_candidates(text))

    def parse_value(self, text: str) -> int | float | None:
        """Return the value of `text`, or None unless exactly one interpretation satisfies the constraints."""
        if self.expect in ("date", "time") or sum(map(str.isdigit, text)) > MAX_EXACT_DIGITS:
            return None
        values = self._parse_candidates(text)
        return values.pop() if len(values) == 1 else None

    def count_values(self, text: str) -> int:
        """Return the number of interpretations of `text` that satisfy the constraints: 2 for "6,700" by default."""
        return len(self._parse_candidates(text))

    def _parse_candidates(self, text: str) -> set[int | float]:
        if (match := QUANTITY_PATTERN.fullmatch(TERMINATOR_PATTERN.sub("", text))) is None:
            return set()
        text = match[1] + (match[2] or match[3] or "")
        values = {value for mark in self.decimal or ".," if (value := _parse_literal(text, mark)) is not None}
        return {
            value
            for value in values
            if (self.expect != "integer" or isinstance(value, int))
            and (self.min is None or value >= self.min)
            and (self.max is None or value <= self.max)
        }


NO_CONSTRAINTS = FieldConstraints()


def _build_error(parameter: str, requirement: str) -> BadInput:
    return BadInput("invalid_parameter", f"{parameter} {requirement}.", parameter=parameter)


def _parse_literal(text: str, decimal_mark: str) -> int | float | None:
    """Parse a signed number with optional digit grouping, and with decimals or a vulgar fraction."""
    fraction = FRACTIONS.get(text[-1:])
    if fraction:
        text = text[:-1].removesuffix(" ")
        text += "" if text[-1:].isdigit() else "0"
    if not (text[-1:].isdigit() and NUMBER_PATTERNS[decimal_mark].fullmatch(text)):
        return None
    literal = text.replace("," if decimal_mark == "." else ".", "").replace(decimal_mark, ".")
    if "." in literal:
        return None if fraction else float(literal)
    return int(literal) + math.copysign(fraction, float(literal)) if fraction else int(literal)


def _is_date(text: str) -> bool:
    """Test for a valid day-month-year, day-month or month-year date, in any field order in common use."""
    if (match := DATE_PATTERN.fullmatch(text)) is None:
        return False
    first, _, second, third = match.groups()
    if third is None:
        orders = [
            order
            for left, right in permutations((first, second))
            for order in (("2000", left, right), (left, right, "1"))
        ]
    else:
        orders = [(third, second, first), (third, first, second), (first, second, third)]
    for year, month, day in orders:
        if len(year) in (2, 4) and len(month) < 3 and len(day) < 3:
            try:
                return bool(date(int(year) + 2000 * (len(year) == 2), int(month), int(day)))
            except ValueError:
                continue
    return False
