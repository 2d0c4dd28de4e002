"""`nearkin export`, `nearkin import` and `nearkin key`."""

from pathlib import Path

from nearkin.cli.context import open_client


def export_data(file: Path) -> None:
    with open_client() as client:
        print(f"Exported {client.export(file)} to {file}.")


def import_data(file: Path) -> None:
    with open_client() as client:
        print(f"Imported {client.restore(file)}, not counting faces and digits that were already stored.")


def print_key(predict_only: bool) -> None:
    with open_client() as client:
        print(client.predict_key if predict_only else client.key)
