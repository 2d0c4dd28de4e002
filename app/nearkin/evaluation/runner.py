"""Loading labels, and running a prediction over labeled files."""

import json
from collections.abc import Callable
from pathlib import Path

from pydantic import TypeAdapter

from nearkin.errors import BadInput, catch_bad_input
from nearkin.evaluation.metrics import Evaluation, EvaluationRecord
from nearkin.runtime.parallel import map_parallel

type LabeledFiles = list[tuple[str | None, Path]]

LABELS_FILENAME = "truth.json"


def load_labels[Labels](directory: Path, schema: type[Labels]) -> Labels:
    """Load and validate the directory's truth.json. Numbers are read as text, so that 12.50 keeps its zero."""
    path = directory / LABELS_FILENAME
    try:
        labels = TypeAdapter(schema).validate_python(
            json.loads(path.read_bytes(), parse_float=str, parse_int=str)
        )
    except OSError, ValueError:
        labels = None
    if not labels:
        raise BadInput(
            "bad_label", f"{path} is missing, or not in the format that docs/commands.md describes."
        )
    return labels


def evaluate_files(
    evaluation: Evaluation,
    labeled_files: LabeledFiles,
    predict_file: Callable[[str | None, Path], EvaluationRecord],
    load_neighbor_image: Callable[[int], bytes],
    thread_count: int,
) -> Evaluation:
    """Add each file's record to `evaluation`, with the neighbor images of the worst errors."""
    results = map_parallel(
        lambda item: catch_bad_input(predict_file, *item), labeled_files, thread_count, unit="image"
    )
    for (_, path), result in zip(labeled_files, results, strict=True):
        if isinstance(result, EvaluationRecord):
            evaluation.records.append(result)
        else:
            evaluation.skipped.append((str(path), result.detail))
    require_records(evaluation)
    evaluation.neighbor_images = {
        neighbor.id: load_neighbor_image(neighbor.id)
        for record in evaluation.list_worst_errors()
        for neighbor in record.neighbors
    }
    return evaluation


def require_records(evaluation: Evaluation) -> None:
    """Raise BadInput, naming the first skipped file, if nothing was scored."""
    if not evaluation.records:
        causes = [f"{file}: {cause}" for file, cause in evaluation.skipped[:1]]
        raise BadInput("no_images", " ".join(["Nothing could be scored.", *causes]))
