"""Arguments of `page`."""

from pathlib import Path

from nearkin.cli.parsers.common import Subparsers, add_command, add_decimal_argument


def add_commands(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "page", "page:extract_tables", "Read the tables in photos, scans and PDFs"
    )
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="FILE", help="an image or a PDF, or a directory of them"
    )
    parser.add_argument(
        "--out",
        dest="output_path",
        type=Path,
        metavar="FILE",
        help="a .csv, .xlsx or .json file; default: CSV to standard output",
    )
    parser.add_argument(
        "--draw",
        dest="drawing_directory",
        type=Path,
        metavar="DIR",
        help="save each page with its grid and results",
    )
    parser.add_argument("--stack", action="store_true", help="join the tables of one layout into one table")
    parser.add_argument(
        "--rotation",
        type=int,
        metavar="DEGREES",
        help="turn each page clockwise by 0, 90, 180 or 270; default: estimate it",
    )
    add_decimal_argument(parser)
