"""Arguments of `face`, `enroll`, `audit`, `attendance` and `cluster`."""

import argparse
from pathlib import Path

from nearkin.cli.parsers.common import (
    Subparsers,
    add_command,
    add_features_argument,
    add_json_argument,
    add_prediction_arguments,
)


def add_commands(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "face", "face:identify_faces", "Identify every face in each image")
    add_prediction_arguments(parser, default_k=5)
    parser.add_argument("--gallery", help="default: `default` once it exists, and `demo` until then")
    parser.add_argument(
        "--sequence", action="store_true", help="the files are one event: its frames, an animation or a video"
    )

    parser = add_command(
        subparsers,
        "enroll",
        "enroll:enroll_directory",
        "Enroll people from one subdirectory, or one named photo, per person",
    )
    parser.add_argument("directory", type=Path, metavar="DIR")
    parser.add_argument("--gallery", default="default", help="default: `default`")
    add_features_argument(parser)
    parser.add_argument("--pick", choices=["main"], help="use the main face of a photo with several")
    parser.add_argument("--force", action="store_true", help="store faces that look misfiled, as twins' do")

    parser = add_command(
        subparsers, "audit", "enroll:audit_gallery", "List duplicate identities, and misfiled or poor photos"
    )
    parser.add_argument("--gallery", default="default", help="default: `default`")
    add_json_argument(parser)

    parser = add_command(
        subparsers,
        "attendance",
        "attendance:take_attendance",
        "List who of a gallery is in the photos, and who is absent",
    )
    _add_report_arguments(parser)
    parser.add_argument("--gallery", default="default", help="default: `default`")
    parser.add_argument(
        "--draw",
        dest="drawing_directory",
        type=Path,
        metavar="DIR",
        help="save each photo with its faces and names",
    )

    parser = add_command(
        subparsers, "cluster", "cluster:cluster_faces", "Group the faces of unlabeled photos by person"
    )
    _add_report_arguments(parser)
    parser.add_argument(
        "--crops",
        dest="crop_directory",
        type=Path,
        metavar="DIR",
        help="save each cluster's faces in a subdirectory, ready for `nearkin enroll`",
    )


def _add_report_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PHOTO", help="a photo, or a directory of photos"
    )
    parser.add_argument(
        "--out",
        dest="output_path",
        type=Path,
        metavar="FILE",
        help="a .csv, .xlsx or .json file; default: CSV to standard output",
    )
