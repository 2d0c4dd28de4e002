"""Results of digit recognition. JSON responses have exactly these fields."""

from dataclasses import dataclass
from typing import Literal

from nearkin.imaging.types import Box

ModelName = Literal["tuned", "classic"]
Reason = Literal["blank", "not_a_digit", "ambiguous", "several_digits"]
Origin = Literal["mnist", "font", "strokes", "taught"]


# With frozen=True or slots=True, a response would take three times as long to build and serialize.
@dataclass
class DigitNeighbor:
    """A stored example, and its Euclidean distance from the query in the model's space."""

    id: int
    label: int
    distance: float
    source: Origin


@dataclass(frozen=True)  # orjson serializes slots more slowly
class DigitReading:
    """`guess` is the neighbors' vote. `digit` equals it if accepted, and is otherwise null with a `reason`.

    `confidence` is the probability that `guess` is correct. `tile` is the input tile as a PNG data URL, on request.
    """

    digit: int | None
    guess: int | None
    reason: Reason | None
    confidence: float
    votes: dict[str, int]
    neighbors: list[DigitNeighbor]
    box: Box | None
    tile: str | None = None
