"""Arguments of `form`."""

from pathlib import Path

from nearkin.cli.parsers.common import Subparsers, add_command


def add_commands(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "form", "form:run_form_command", "Read filled copies of one form, one row each"
    )
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="FILE", help="an image or a PDF, or a directory of them"
    )
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument(
        "--template", dest="template_path", type=Path, metavar="FILE", help="the form's template"
    )
    mode.add_argument(
        "--init",
        dest="reference_path",
        type=Path,
        metavar="IMAGE",
        help="propose a template from a blank or filled copy",
    )
    parser.add_argument(
        "--out",
        dest="output_path",
        type=Path,
        metavar="FILE",
        help="a .csv, .xlsx or .json file; default: CSV to standard output. With --init, the new template",
    )
    parser.add_argument(
        "--draw",
        dest="drawing_directory",
        type=Path,
        metavar="DIR",
        help="save each page with its fields and results",
    )
