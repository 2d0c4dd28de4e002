"""Arguments of `digit` and `number`."""

from nearkin.cli.parsers.common import Subparsers, add_command, add_decimal_argument, add_prediction_arguments


def add_commands(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "digit", "predict:predict_digits", "Read one digit from each image")
    add_prediction_arguments(parser, default_k=10)
    parser.add_argument("--model", choices=["tuned", "classic"], default="tuned")

    parser = add_command(subparsers, "number", "predict:predict_numbers", "Read one number from each image")
    add_prediction_arguments(parser, default_k=10)
    parser.add_argument("--expect", choices=["integer", "decimal", "date", "time"], help="the field's type")
    parser.add_argument("--min", type=float, help="the minimum value")
    parser.add_argument("--max", type=float, help="the maximum value")
    parser.add_argument("--length", type=int, help="the number of digits")
    add_decimal_argument(parser)
