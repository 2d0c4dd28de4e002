"""The parameters of page reading, and their validation."""

from dataclasses import dataclass, field

from nearkin.errors import BadInput
from nearkin.ocr.numbers.constraints import DecimalMark, FieldConstraints

ROTATIONS = (0, 90, 180, 270)


@dataclass(frozen=True, slots=True, kw_only=True)
class PageOptions:
    """`page` counts from 1. `rotation` is in degrees clockwise, and None estimates it."""

    decimal: DecimalMark | None = None
    page: int | None = None
    rotation: int | None = None
    cell_pictures: bool = True
    page_pictures: bool = False
    constraints: FieldConstraints = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "constraints", FieldConstraints(self.decimal))
        if self.page is not None and not (isinstance(self.page, int) and self.page >= 1):
            raise BadInput(
                "invalid_parameter", f"page must be an integer from 1, got {self.page!r}.", parameter="page"
            )
        if self.rotation is not None and not (isinstance(self.rotation, int) and self.rotation in ROTATIONS):
            raise BadInput(
                "invalid_parameter",
                f"rotation must be 0, 90, 180 or 270, got {self.rotation!r}.",
                parameter="rotation",
            )
