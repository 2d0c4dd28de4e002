"""The fields and checks of a template, and their validation."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from nearkin.errors import BadInput, suggest_name
from nearkin.ocr.numbers.constraints import DecimalMark, FieldConstraints

MAX_FIELD_COUNT = 500
MAX_CHECK_COUNT = 500
MAX_CHOICE_COUNT = 2000  # per field
MAX_CELL_COUNT = 64  # per comb
MAX_NAME_LENGTH = 100
MAX_CHOICE_LENGTH = 200
MIN_BOX_SIDE_PX = 4  # a smaller box or comb cell holds no legible character
PAGE_COLUMNS = ("file", "page")  # the first columns of the CSV and xlsx output

FieldType = Literal["integer", "decimal", "date", "time", "text", "checkbox"]
NUMBER_TYPES = ("integer", "decimal")
# The optional keys that each field type accepts.
OPTIONAL_KEYS: dict[FieldType, tuple[str, ...]] = {
    "integer": ("cells", "min", "max", "length", "decimal", "choices"),
    "decimal": ("cells", "min", "max", "length", "decimal", "choices"),
    "date": ("cells", "length", "choices"),
    "time": ("cells", "length", "choices"),
    "text": ("cells", "length", "choices"),
    "checkbox": (),
}
STRICT_CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)
Choice = Annotated[str, Field(pattern=r"\S", max_length=MAX_CHOICE_LENGTH)]


@dataclass(frozen=True, slots=True)
class FieldBox:
    """A rectangle in pixels of the upright reference image."""

    __pydantic_config__: ClassVar = STRICT_CONFIG
    x: Annotated[float, Field(ge=0)]
    y: Annotated[float, Field(ge=0)]
    width: Annotated[float, Field(ge=MIN_BOX_SIDE_PX)]
    height: Annotated[float, Field(ge=MIN_BOX_SIDE_PX)]


@dataclass(frozen=True, slots=True)
class TemplateField:
    """One named field. `cells` makes it a comb of equal boxes, and `choices` lists the allowed texts."""

    __pydantic_config__: ClassVar = STRICT_CONFIG
    name: Annotated[str, Field(pattern=r"\S", max_length=MAX_NAME_LENGTH)]
    type: FieldType
    box: FieldBox
    cells: Annotated[int, Field(ge=1, le=MAX_CELL_COUNT)] | None = None
    min: float | None = None
    max: float | None = None
    length: Annotated[int, Field(ge=1, le=MAX_CHOICE_LENGTH)] | None = None
    decimal: DecimalMark | None = None
    choices: Annotated[list[Choice], Field(min_length=1, max_length=MAX_CHOICE_COUNT)] | None = None

    def get_constraints(self) -> FieldConstraints:
        """Return the constraints that the number reader applies to this field."""
        expect = None if self.type == "text" or self.type == "checkbox" else self.type
        return FieldConstraints(self.decimal, expect, self.min, self.max, self.length)


@dataclass(frozen=True, slots=True)
class SumCheck:
    """The fields in `sum` must add up to the field `equals`."""

    __pydantic_config__: ClassVar = STRICT_CONFIG
    sum: Annotated[list[str], Field(min_length=1, max_length=MAX_FIELD_COUNT)]
    equals: str


@dataclass(frozen=True, slots=True)
class FormLayout:
    """A template without its reference image."""

    fields: Annotated[list[TemplateField], Field(min_length=1, max_length=MAX_FIELD_COUNT)]
    checks: Annotated[list[SumCheck], Field(max_length=MAX_CHECK_COUNT)]


def create_template_error(problem: str, key: str, field_name: str | None = None) -> BadInput:
    """Build the error for an invalid `key`, of the field `field_name` if it belongs to one."""
    location = f"key '{key}'" if field_name is None else f"field '{field_name}', key '{key}'"
    return BadInput("bad_template", f"Invalid template: {location}: {problem}.", field=field_name, key=key)


def validate_layout(layout: FormLayout) -> None:
    """Raise BadInput for the first rule that relates several keys or fields and is violated."""
    name_counts = Counter(field.name for field in layout.fields)
    for field in layout.fields:
        if name_counts[field.name] > 1:
            raise create_template_error("two fields have this name", "name", field.name)
        _validate_field(field)
    field_types = {field.name: field.type for field in layout.fields}
    for index, check in enumerate(layout.checks):
        term_counts = Counter([*check.sum, check.equals])
        for key, name in [*(("sum", name) for name in check.sum), ("equals", check.equals)]:
            if name not in field_types:
                suggestion = suggest_name(name, field_types)
                problem = "no field has this name" + (f" (closest: '{suggestion}')" if suggestion else "")
            elif field_types[name] not in NUMBER_TYPES:
                problem = f"a term must be an integer or decimal field, got type '{field_types[name]}'"
            elif term_counts[name] > 1:
                problem = "a field may occur only once in a check"
            else:
                continue
            raise create_template_error(problem, f"checks[{index}].{key}", name[:MAX_NAME_LENGTH])


def _validate_field(field: TemplateField) -> None:
    if field.name in PAGE_COLUMNS:
        raise create_template_error("this name is reserved for a column of the output", "name", field.name)
    for key in OPTIONAL_KEYS["integer"]:
        if getattr(field, key) is not None and key not in OPTIONAL_KEYS[field.type]:
            raise create_template_error(f"it does not apply to type '{field.type}'", key, field.name)
    if field.min is not None and field.max is not None and field.min > field.max:
        raise create_template_error(f"{field.min:g} is greater than max, {field.max:g}", "min", field.name)
    if field.cells and field.box.width / field.cells < MIN_BOX_SIDE_PX:
        problem = f"each cell must be at least {MIN_BOX_SIDE_PX} pixels wide"
        raise create_template_error(problem, "cells", field.name)
    if field.cells and field.length and field.length > field.cells:
        raise create_template_error(f"{field.length} exceeds cells, {field.cells}", "length", field.name)
