"""pandas export."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nearkin.documents.headers import make_names_unique
from nearkin.documents.sheet import SheetCell

if TYPE_CHECKING:
    import pandas as pd


def build_dataframe(names: Sequence[str], rows: Sequence[Sequence[SheetCell]]) -> pd.DataFrame:
    """Return a DataFrame in which each column of numbers has a nullable numeric dtype.

    In such a column, a cell that needs review is missing, with a UserWarning. `attrs["needs_review"]` lists the
    row, the column name and the text of every cell that needs review.
    """
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("to_pandas needs pandas. Install nearkin with the `pandas` extra.") from error

    columns, review_cells, missing_count = {}, [], 0
    for index, name in enumerate(make_names_unique(names)):
        cells = [row[index] for row in rows]
        review_cells += [(row, name, cell.text) for row, cell in enumerate(cells) if cell.kind == "review"]
        accepted = [None if cell.kind == "review" else cell.to_python() for cell in cells]
        types = {type(value) for value in accepted if value is not None}
        if types == {bool} or (types and types <= {int, float}):
            dtype = "boolean" if bool in types else "Float64" if float in types else "Int64"
            columns[name] = pd.Series(accepted, dtype=dtype)
            missing_count += sum(cell.kind == "review" for cell in cells)
        elif any(cell.padded_digit_count for cell in cells):
            columns[name] = pd.Series([cell.text or None for cell in cells], dtype="str")
        else:
            columns[name] = pd.Series(
                [cell.to_python() for cell in cells], dtype=object if types - {str} else "str"
            )
    frame = pd.DataFrame(columns)
    frame.attrs["needs_review"] = review_cells
    if missing_count:
        warnings.warn(
            f"{missing_count} uncertain numbers are missing values; see DataFrame.attrs['needs_review'].",
            stacklevel=3,
        )
    return frame
