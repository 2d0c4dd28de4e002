"""Arguments of `weights`, `train`, `evaluate` and `reproduce`."""

from functools import partial
from pathlib import Path

from nearkin.cli.parsers.common import (
    Subparsers,
    add_command,
    add_features_argument,
    add_output_directory_argument,
    parse_bounded_int,
)

DATASET_HELP = "MNIST's files or Kaggle's train.csv; or a directory with one subdirectory per person"


def add_commands(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "weights", "models:pull_weights", "Download the pretrained networks")
    parser.add_argument("action", choices=["pull"])

    parser = add_command(subparsers, "train", "models:train_model", "Rebuild a model")
    parser.add_argument("kind", choices=["digits", "lines", "faces"])
    parser.add_argument("data_path", type=Path, metavar="DATA", help=DATASET_HELP)
    add_output_directory_argument(parser)
    parser.add_argument(
        "--lines",
        dest="line_count",
        type=partial(parse_bounded_int, minimum=1000, maximum=10**9),
        metavar="N",
        help="the number of synthetic lines for `train lines`",
    )
    parser.add_argument(
        "--initial-model",
        type=Path,
        metavar="FILE",
        help="for `train lines`: fine-tune the lines.onnx of release 0.2.0",
    )
    parser.add_argument("--fonts", dest="font_directory", type=Path, metavar="DIR", help="the font directory")

    parser = add_command(
        subparsers, "evaluate", "experiments:evaluate_dataset", "Measure accuracy on labeled images"
    )
    parser.add_argument("kind", choices=["digits", "numbers", "pages", "forms", "faces"])
    parser.add_argument(
        "data_path",
        type=Path,
        metavar="DATA",
        help="a directory with one subdirectory per label (`none` for images to reject), or with truth.json",
    )
    parser.add_argument("--gallery", help="evaluate against this gallery instead of one built from DATA")
    add_features_argument(parser)
    add_output_directory_argument(parser)

    parser = add_command(
        subparsers, "reproduce", "experiments:reproduce_experiments", "Run the published experiments"
    )
    parser.add_argument("kind", choices=["digits", "faces"])
    parser.add_argument("data_path", type=Path, metavar="DATA", help=DATASET_HELP)
    add_output_directory_argument(parser)
