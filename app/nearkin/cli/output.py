"""Terminal output that is safe for user-supplied text."""

import sys
from collections.abc import Sequence


def escape_control_characters(text: str) -> str:
    """Replace unprintable characters with escape sequences, so that a file name cannot control the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def print_notice(message: str) -> None:
    """Print one escaped line to standard error."""
    print(escape_control_characters(message), file=sys.stderr)


def print_json(value: object) -> None:
    import orjson  # not needed for `--help`

    print(orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [list(header), *([_format_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _format_cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else escape_control_characters(str(value))
