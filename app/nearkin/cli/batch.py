"""Running a prediction over the files on the command line, and printing the results."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from nearkin.cli.output import print_json, print_table
from nearkin.errors import BadInput
from nearkin.imaging.discovery import escape_filename, find_image_files
from nearkin.runtime.parallel import map_parallel

type Entry = dict[str, Any]
MAX_BATCH_SIZE = 16  # files per task: amortizes the per-call overhead, and still balances the threads


def find_input_files(paths: list[Path]) -> list[Path]:
    """Expand directories into their image files. Raises BadInput if there are none."""
    if not (files := find_image_files(paths)):
        raise BadInput("no_images", f"There are no images in {', '.join(map(str, paths))}.")
    return files


def predict_files(
    paths: list[Path], predict_batch: Callable[[list[Path]], Sequence[object]], thread_count: int
) -> list[Entry]:
    """Return one entry per input file: its name, and its result's fields or an `error`."""
    files = find_input_files(paths)
    batch_size = min(MAX_BATCH_SIZE, -(-len(files) // thread_count))
    batches = [files[start : start + batch_size] for start in range(0, len(files), batch_size)]
    batch_results = map_parallel(predict_batch, batches, thread_count, unit="image", scale=batch_size)
    results = [result for batch in batch_results for result in batch]
    return [
        {"file": escape_filename(str(path))} | convert_to_entry(result)
        for path, result in zip(files, results, strict=True)
    ]


def convert_to_entry(result: Any) -> Entry:
    """Return the top-level fields of a result dataclass, an entry or an error."""
    if isinstance(result, BadInput):
        return {"error": {"code": result.code, "detail": escape_filename(result.detail)}}
    if isinstance(result, dict):
        return result
    return {field.name: getattr(result, field.name) for field in fields(result)}


def print_entries(entries: list[Entry], rows: list[Entry], answer_columns: list[str], as_json: bool) -> int:
    """Print `entries` as JSON or `rows` as a table. Return the exit status: 1 if any file was unreadable."""
    if as_json:
        print_json(entries)
    else:
        columns = ["file", *answer_columns, "guess", "confidence", "reason"]
        rows = [row | {"reason": row["error"]["detail"]} if "error" in row else row for row in rows]
        print_table(columns, [[row.get(column) for column in columns] for row in rows])
    return int(any("error" in entry for entry in entries))
