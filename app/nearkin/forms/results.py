"""Results of the form reader. They are the JSON responses, field for field."""

from dataclasses import dataclass, field
from typing import Literal

from nearkin.imaging.types import Box

FieldReason = Literal[
    "blank", "ambiguous", "unexpected", "not_a_number", "crossed_out", "several_lines", "not_in_choices",
    "not_visible", "text_model_unavailable",
]  # fmt: skip
FormReason = Literal["no_match", "damaged_page", "unread"]


@dataclass(frozen=True, slots=True)
class FieldReading:
    """`text` is the most probable reading, and is accepted where `reason` is null.

    `number` is the accepted text of a numeric, date or time field, and `value` its numeric value, or the state of a
    checkbox. `needs_review` marks a rejected field, and every term of a failed check. `corners` run clockwise from
    the field's top left. `picture` is a PNG data URL of a field that needs review, on request. A caller
    sets `confirmed` on a field that a person has reviewed, so that a failed check does not mark it again.
    """

    number: str | None = None
    value: bool | int | float | None = None
    text: str | None = None
    reason: FieldReason | None = None
    confidence: float = 0.0
    needs_review: bool = False
    box: Box | None = None
    corners: list[list[int]] | None = None
    picture: str | None = None
    confirmed: bool = False


@dataclass(frozen=True, slots=True)
class CheckResult:
    """Whether the fields in `sum` add up to `equals`. `passed` is null where a term is unread."""

    sum: list[str]
    equals: str
    passed: bool | None


@dataclass(frozen=True, slots=True)
class FormReading:
    """One `page` of a `file`, counted from 1. With a `reason`, it has no fields, and `detail` names the cause.

    `width`, `height` and all boxes are in pixels of the page after a clockwise `rotation` that makes it upright.
    `picture` is a JPEG data URL of that page, on request.
    """

    file: str
    page: int = 1
    page_count: int = 1
    width: int = 0
    height: int = 0
    rotation: int = 0
    reason: FormReason | None = None
    detail: str | None = None
    fields: dict[str, FieldReading] = field(default_factory=dict)
    checks: list[CheckResult] = field(default_factory=list)
    picture: str | None = None
