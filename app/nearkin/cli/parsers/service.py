"""Arguments of `serve`, `key`, `export` and `import`."""

from functools import partial
from pathlib import Path

from nearkin.cli.parsers.common import Subparsers, add_command, parse_bounded_int


def add_commands(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "serve", "serve:serve", "Run the service")
    parser.add_argument("--host", default="127.0.0.1", help="default 127.0.0.1")
    parser.add_argument(
        "--port", type=partial(parse_bounded_int, minimum=0, maximum=65535), default=8000, help="default 8000"
    )
    parser.add_argument(
        "--workers",
        type=partial(parse_bounded_int, minimum=1, maximum=256),
        default=1,
        help="worker processes (default 1)",
    )

    parser = add_command(subparsers, "key", "data:print_key", "Print the API key")
    parser.add_argument("--predict-only", action="store_true", help="print the key that can only predict")

    parser = add_command(subparsers, "export", "data:export_data", "Back up galleries and taught digits")
    parser.add_argument("file", type=Path)

    parser = add_command(
        subparsers, "import", "data:import_data", "Add a backup's content, in one transaction"
    )
    parser.add_argument("file", type=Path)
