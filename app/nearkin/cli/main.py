"""The entry point of the `nearkin` command: dispatch to a subcommand, and one-line error messages."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from nearkin import __version__
from nearkin.cli.output import print_notice
from nearkin.cli.parsers import documents, faces, forms, models, numbers, service
from nearkin.errors import NearkinError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nearkin",
        description="Read handwritten digits, numbers, tables and forms, and identify faces.",
        epilog="Settings come from NEARKIN_* environment variables; see docs/commands.md.",
        suggest_on_error=True,
    )
    parser.add_argument("--version", action="version", version=f"nearkin {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (numbers, documents, forms, faces, service, models):
        module.add_commands(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. Return the exit status: 0, or 1 if it failed or skipped a file."""
    arguments = vars(build_parser().parse_args(argv))
    module_name, function_name = arguments.pop("handler").split(":")
    try:
        handler = getattr(importlib.import_module(f"nearkin.cli.commands.{module_name}"), function_name)
        return handler(**arguments) or 0
    except BrokenPipeError:  # as in `nearkin digit DIR | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (NearkinError, OSError) as error:
        print_notice(f"nearkin: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
