"""Results of the page pipeline. These dataclasses are the JSON response, field for field."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from nearkin.documents.dataframes import build_dataframe
from nearkin.documents.headers import split_header
from nearkin.documents.sheet import CellValue, build_sheet_rows, requires_review
from nearkin.imaging.types import Box

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS_PER_PAGE = 5000

CellReason = Literal["blank", "not_a_number", "crossed_out", "several_lines", "ambiguous"]
PageReason = Literal["no_table", "damaged_page", "unread"]


@dataclass(frozen=True, slots=True)
class Cell:
    """A table cell. `text` is the content as written. `number` is the same for an accepted number.

    Otherwise `number` is null, with a `reason`: `not_a_number` for words, and `ambiguous` for uncertain numbers
    or words. `corners` holds the x and y of the four corners, clockwise from the top left. `picture` is a data
    URL of the cell's crop, on request, for a cell that needs review or has unread words.
    """

    row: int
    column: int
    row_span: int
    column_span: int
    box: Box
    corners: list[list[int]]
    number: str | None
    value: int | float | None
    text: str | None
    reason: CellReason | None
    confidence: float
    picture: str | None = None
    needs_review: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "needs_review", requires_review(self.reason))


@dataclass(frozen=True, slots=True)
class Table:
    """A grid with every cell listed in reading order. Row and column indices start at 0."""

    rows: int
    columns: int
    box: Box
    cells: list[Cell]

    def to_rows(self) -> list[list[CellValue]]:
        """Return every row, including the header: numbers, strings, None for a blank, and "?..." for review."""
        return [[cell.to_python() for cell in row] for row in build_sheet_rows(self)]

    def to_pandas(self) -> pd.DataFrame:
        """Return a DataFrame with the header as column names. Needs the `pandas` extra."""
        header = split_header(self)
        rows = build_sheet_rows(self, repeat_merged_words=True)[header.row_count :]
        return build_dataframe(header.names, rows)


@dataclass(frozen=True, slots=True)
class PageWarning:
    """Content that may be missing from the page's tables. `box` is null if it concerns the whole page.

    `code` is `numbers_outside_tables`, `grid_uncertain`, `text_model_unavailable` or `damaged_page`.
    """

    code: str
    detail: str
    box: Box | None = None


@dataclass(frozen=True, slots=True)
class PageReading:
    """One `page` of a `file`, counted from 1, after a clockwise `rotation` in degrees has made it upright.

    `width`, `height` and all boxes are in pixels of the upright page. `picture` is a data URL of it, on request.
    """

    file: str
    page: int
    page_count: int
    width: int
    height: int
    rotation: int
    reason: PageReason | None
    tables: list[Table]
    picture: str | None = None
    warnings: list[PageWarning] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.file + (f" page {self.page}" if self.page_count > 1 else "")
