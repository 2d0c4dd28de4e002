"""Accuracy of table extraction on labeled pages."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.documents.results import Cell, PageReading
from nearkin.errors import BadInput, catch_bad_input
from nearkin.evaluation.metrics import Evaluation, EvaluationRecord, compute_wilson_interval
from nearkin.evaluation.numbers import NORMALIZATION_NOTE, normalize_number
from nearkin.evaluation.runner import load_labels, require_records
from nearkin.imaging.png import encode_png
from nearkin.imaging.preview import render_page_preview
from nearkin.imaging.types import Box
from nearkin.library.client import Nearkin
from nearkin.runtime.parallel import map_parallel

type Position = tuple[int, int]  # row, column

NUMBER_PATTERN = re.compile(r"[-+($€£<>.]{0,2}[\d¼½¾][\d.,\-+/:()%°¼½¾ ]*")
UNSCORED_LABEL = "?"
MAX_GRID_OVERHANG = 2  # rows or columns by which a labeled grid may extend beyond the detected table
THUMBNAIL_STRIDE_PX = 12  # reduces a page preview to about the report's image size


def evaluate_pages(client: Nearkin, directory: Path) -> Evaluation:
    """Score the first page of each file against its rows in truth.json, where "" is an empty cell."""
    grids = load_labels(directory, dict[str, list[list[str]]])
    evaluation = Evaluation(
        "pages",
        f"Each grid is aligned at its best offset. A number read as blank is wrong. {NORMALIZATION_NOTE}",
    )

    def score_file(name: str) -> list[tuple[str, EvaluationRecord]] | BadInput:
        return catch_bad_input(lambda: list(_score_cells(client, directory / name, grids[name])))

    empty_cell_results = []
    results = map_parallel(score_file, list(grids), client.settings.threads, unit="page")
    for name, result in zip(grids, results, strict=True):
        if isinstance(result, BadInput):
            evaluation.skipped.append((str(directory / name), result.detail))
        else:
            evaluation.records += [record for _, record in result]
            empty_cell_results += [record.reason == "blank" for label, record in result if label == ""]
    require_records(evaluation)
    if empty_cell_results:
        rate = compute_wilson_interval(sum(empty_cell_results), len(empty_cell_results))
        evaluation.extra_rates["empty cells called blank"] = rate
    return evaluation


def _score_cells(
    client: Nearkin, path: Path, grid: list[list[str]]
) -> Iterator[tuple[str, EvaluationRecord]]:
    """Yield the label and the record of each scored cell."""
    page = next(client.each_page(path, cell_pictures=False))
    labels = {
        (row, column): label
        for row, row_labels in enumerate(grid)
        for column, label in enumerate(row_labels)
        if label != UNSCORED_LABEL
    }
    cells = _align_cells(page, labels)
    preview = render_page_preview(client.decoder.open_pages(path, 1)[0], page.rotation)
    for (row, column), label in labels.items():
        ground_truth = normalize_number(label) if NUMBER_PATTERN.fullmatch(label) else None
        location = f", row {row}, column {column}"
        if (cell := cells.get((row, column))) is None:
            thumbnail = encode_png(preview[::THUMBNAIL_STRIDE_PX, ::THUMBNAIL_STRIDE_PX])
            record = EvaluationRecord(path, ground_truth, None, None, "no_cell", 0, [], location, thumbnail)
        else:
            answer = "blank" if ground_truth and cell.reason == "blank" else normalize_number(cell.number)
            guess = None if cell.reason == "not_a_number" else normalize_number(cell.text)
            crop = encode_png(crop_preview(preview, cell.box, preview.shape[1] / page.width))
            record = EvaluationRecord(
                path, ground_truth, answer, guess, cell.reason, cell.confidence, [], location, crop
            )
        yield label, record


def crop_preview(preview: Pixels, box: Box, scale: float) -> Pixels:
    """Return the non-empty part of `preview` (h, w, 3) that shows `box`."""
    left, top, width, height = np.multiply([box.x, box.y, box.width, box.height], scale).astype(int)
    top, left = min(top, preview.shape[0] - 1), min(left, preview.shape[1] - 1)
    return preview[top : top + height + 1, left : left + width + 1]


def _align_cells(page: PageReading, labels: dict[Position, str]) -> dict[Position, Cell]:
    """Return the cells by their position in the labeled grid, for the table and offset that agree with it most."""
    row_count = max((row for row, _ in labels), default=0) + 1
    column_count = max((column for _, column in labels), default=0) + 1
    best_match_count, best_cells = 0, {}
    for table in page.tables:
        offset_ranges = (
            range(-MAX_GRID_OVERHANG, excess + MAX_GRID_OVERHANG + 1)
            for excess in (table.rows - row_count, table.columns - column_count)
        )
        for row_offset, column_offset in sorted(
            product(*offset_ranges), key=lambda offset: sum(map(abs, offset))
        ):
            cells = {(cell.row - row_offset, cell.column - column_offset): cell for cell in table.cells}
            match_count = sum(
                normalize_number(cells[position].text or "") == normalize_number(label)
                for position, label in labels.items()
                if position in cells
            )
            if match_count > best_match_count:
                best_match_count, best_cells = match_count, cells
    return best_cells
