"""`nearkin digit` and `nearkin number`."""

from functools import partial
from pathlib import Path
from typing import Unpack

from nearkin.cli.batch import predict_files, print_entries
from nearkin.cli.context import open_client
from nearkin.ocr.digits.results import ModelName
from nearkin.ocr.numbers.constraints import ConstraintOptions


def predict_digits(paths: list[Path], k: int, as_json: bool, model: ModelName) -> int:
    with open_client() as client:
        entries = predict_files(paths, partial(client.read_digits, k=k, model=model), client.settings.threads)
    return print_entries(entries, entries, ["digit"], as_json)


def predict_numbers(
    paths: list[Path], k: int, as_json: bool, **constraints: Unpack[ConstraintOptions]
) -> int:
    with open_client() as client:
        entries = predict_files(
            paths, partial(client.read_numbers, k=k, **constraints), client.settings.threads
        )
    return print_entries(entries, entries, ["number"], as_json)
