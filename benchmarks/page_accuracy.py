"""Accuracy on real pages: numbers in their cells, and words."""

import json
import tempfile
from pathlib import Path

import nearkin
from benchmarks.inputs import run_parts
from nearkin.evaluation.metrics import summarize_records
from nearkin.evaluation.tables import evaluate_pages


def normalize_words(text: str) -> str:
    return "".join(text.casefold().split())


def count_read_words(client: nearkin.Nearkin, directory: Path) -> str:
    """A word of words.json is read if it is the accepted text of some cell of its file."""
    if not (path := directory / "words.json").exists():
        return ""
    outcomes = []
    for filename, words in json.loads(path.read_bytes()).items():
        tables = [table for page in client.each_page(directory / filename) for table in page.tables]
        cells = [cell for table in tables for cell in table.cells if cell.reason == "not_a_number"]
        texts = {normalize_words(cell.text or "") for cell in cells}
        outcomes += [normalize_words(word) in texts for word in words]
    return f"{sum(outcomes)} of {len(outcomes)}"


def pages(data_directory: Path, weights_directory: Path) -> None:
    print("| Set | Numbers | Correct | Wrong | Rejected | Other cells read as numbers | Words read |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as empty, nearkin.open(empty, weights_dir=weights_directory) as client:
        for directory in sorted([*data_directory.glob("pages/*"), *data_directory.glob("tables/*")]):
            rates = summarize_records(evaluate_pages(client, directory).records)["rates"]
            cells = [f"{rates[outcome]['rate']:.1%}" for outcome in ("right", "wrong", "refused")]
            false_accepts = rates.get("false_accepts")
            cells.append(
                f"{false_accepts['count']:.0f} of {false_accepts['of']:.0f}" if false_accepts else ""
            )
            cells.append(count_read_words(client, directory))
            print(f"| {directory.name} | {rates['right']['of']} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    run_parts(__doc__, pages)
