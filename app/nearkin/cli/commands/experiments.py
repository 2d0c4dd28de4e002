"""`nearkin evaluate` and `nearkin reproduce`."""

from pathlib import Path

from nearkin.cli.context import open_client, require_extra
from nearkin.cli.output import print_notice, print_table
from nearkin.errors import BadInput
from nearkin.evaluation.digits import evaluate_digits
from nearkin.evaluation.faces import evaluate_faces
from nearkin.evaluation.forms import evaluate_forms
from nearkin.evaluation.numbers import evaluate_numbers
from nearkin.evaluation.tables import evaluate_pages
from nearkin.settings import load_settings
from nearkin.store.records import FeatureType

EVALUATORS = {
    "digits": evaluate_digits,
    "numbers": evaluate_numbers,
    "pages": evaluate_pages,
    "forms": evaluate_forms,
}
ITEM_NAMES = {"pages": "cells", "forms": "fields"}
MAX_PRINTED_SKIPS = 20  # the report lists them all


def evaluate_dataset(
    kind: str, data_path: Path, output_directory: Path, gallery: str | None, features: FeatureType | None
) -> None:
    require_extra("experiments", "jinja2", "matplotlib")
    from nearkin.evaluation.report import write_report

    if kind != "faces" and (gallery or features):
        raise BadInput("invalid_parameter", "--gallery and --features apply only to faces.")
    with open_client() as client:
        if kind == "faces":
            evaluation = evaluate_faces(client, data_path, gallery, features)
        else:
            evaluation = EVALUATORS[kind](client, data_path)
    rates = write_report(evaluation, output_directory, client.decoder)
    for path, cause in evaluation.skipped[:MAX_PRINTED_SKIPS]:
        print_notice(f"skipped: {cause if path in cause else f'{path}: {cause}'}")
    if (unprinted_count := len(evaluation.skipped) - MAX_PRINTED_SKIPS) > 0:
        print_notice(f"skipped: {unprinted_count} more, which the report lists")
    print(evaluation.method)
    print_table(
        ["outcome", "rate", "95% interval", ITEM_NAMES.get(kind, "images")],
        [
            [
                title,
                f"{rate['rate']:.1%}",
                f"{rate['low']:.1%} to {rate['high']:.1%}",
                f"{rate['count']} of {rate['of']}",
            ]
            for title, rate in rates.items()
        ],
    )
    print(f"Wrote {output_directory / 'report.html'} and {output_directory / 'results.json'}.")


def reproduce_experiments(kind: str, data_path: Path, output_directory: Path) -> None:
    require_extra("experiments", "matplotlib", "sklearn")
    from nearkin.experiments.reproduce import reproduce_digits, reproduce_faces

    if kind == "digits":
        tables = reproduce_digits(data_path, output_directory)
    else:
        tables = reproduce_faces(data_path, output_directory, load_settings().models_dir)
    for title, (header, *rows) in tables.items():
        print(title)
        print_table(header, rows)
        print()
    print(f"Wrote {output_directory / 'results.json'} and the figures beside it.")
