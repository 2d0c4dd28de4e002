"""Results of line recognition. The fields are those of the JSON response."""

from dataclasses import dataclass
from typing import Literal

from nearkin.imaging.types import Box
from nearkin.ocr.digits.results import DigitReading

NumberReason = Literal["blank", "not_a_digit", "crossed_out", "several_lines", "unexpected", "ambiguous"]
SeparatorKind = Literal[
    "dot",
    "comma",
    "dash",
    "plus",
    "slash",
    "colon",
    "open",
    "close",
    "percent",
    "currency",
    "degree",
    "less_than",
    "greater_than",
    "fraction",
]


@dataclass(frozen=True, slots=True)
class Separator:
    """A mark. `position` is the number of digits before it: 2 for the dot in 12.50."""

    kind: SeparatorKind
    position: int
    box: Box


@dataclass(frozen=True, slots=True)
class NumberReading:
    """`guess` and `text` are the line as written. `number` is the same where it can be trusted, else null.

    `value` is set where `number` is one number with one meaning. `confidence` is the chance that `guess` is right.
    In each of `digits`, `guess` is the neighbours' own vote, and `digit` is the line's.
    """

    number: str | None
    value: int | float | None
    guess: str | None
    text: str | None
    reason: NumberReason | None
    confidence: float
    digits: list[DigitReading]
    separators: list[Separator]
    box: Box | None
