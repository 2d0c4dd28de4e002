"""Arguments that several subcommands share. The library validates their values."""

import argparse
from pathlib import Path

type Subparsers = argparse._SubParsersAction[argparse.ArgumentParser]


def add_command(subparsers: Subparsers, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
    """Add a subcommand. `handler` is "module:function" in `nearkin.cli.commands`, called with the arguments."""
    parser = subparsers.add_parser(name, help=summary, description=summary)
    parser.set_defaults(handler=handler)
    return parser


def add_prediction_arguments(parser: argparse.ArgumentParser, *, default_k: int) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="FILE", help="an image, or a directory of images"
    )
    parser.add_argument(
        "-k", "--k", type=int, default=default_k, help=f"neighbor count (default {default_k})"
    )
    add_json_argument(parser)


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", dest="as_json", action="store_true", help="print the full results as JSON")


def add_decimal_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--decimal", choices=[".", ","], metavar=".|,", help="the decimal separator")


def add_features_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--features", choices=["photo", "classic"], help="ordinary photos (the default), or cropped faces"
    )


def add_output_directory_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", dest="output_directory", type=Path, metavar="DIR", required=True, help="the output directory"
    )


def parse_bounded_int(text: str, *, minimum: int, maximum: int) -> int:
    if not (text.isdecimal() and minimum <= int(text) <= maximum):
        raise argparse.ArgumentTypeError(f"must be an integer between {minimum} and {maximum}, got {text!r}")
    return int(text)
