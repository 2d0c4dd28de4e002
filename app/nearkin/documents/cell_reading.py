"""The content of one cell, whether it was recognized or taken from a text layer."""

from typing import NamedTuple

from nearkin.documents.results import CellReason


class CellReading(NamedTuple):
    """`text` is an accepted number if `reason` is None.

    `has_several_numbers` marks numbers on several lines or far apart, which suggests a missing grid line.
    """

    text: str | None
    reason: CellReason | None
    confidence: float = 0.0
    has_several_numbers: bool = False


BLANK_CELL = CellReading(None, "blank")
UNREAD_CELL = CellReading(None, "not_a_number")
