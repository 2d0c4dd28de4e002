"""Checks of `--out` that run before the work, so that a typo does not discard its results."""

from pathlib import Path

from nearkin.documents.document import get_output_format
from nearkin.errors import BadInput


def validate_output_path(output_path: Path | None) -> None:
    """Raise BadInput unless `output_path` is None, or a .csv, .xlsx or .json file in an existing directory."""
    if output_path:
        get_output_format(output_path)
        if not output_path.parent.is_dir():
            raise BadInput("no_such_folder", f"{output_path.parent} is not a directory.")
