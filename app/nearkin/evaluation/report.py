"""Writing an evaluation as results.json and a self-contained HTML report."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2

from nearkin.evaluation.metrics import REJECT_LABEL, Evaluation, EvaluationRecord, Rate, summarize_records
from nearkin.evaluation.plots import BLUE, ORANGE, create_axes, render_png
from nearkin.imaging.decoder import Decoder
from nearkin.imaging.discovery import escape_filename
from nearkin.imaging.png import encode_data_url, encode_png
from nearkin.runtime.atomic_file import write_atomically

MAX_MATRIX_LABELS = 15  # the confusion matrix fits the report's width
THUMBNAIL_SIDE_PX = 128
THUMBNAIL_BACKGROUND = 200  # a gray on which both white and black strokes are visible
FALSE_ACCEPT_TITLES = {"digits": "non-digits accepted", "faces": "strangers named"}


def write_report(evaluation: Evaluation, output_directory: Path, decoder: Decoder) -> dict[str, Rate]:
    """Write results.json and report.html. Return the rates by their titles."""
    summary = summarize_records(evaluation.records)
    summary["rates"] |= evaluation.extra_rates
    results = {
        "kind": evaluation.kind,
        "method": evaluation.method,
        **summary,
        "skipped": [
            {"file": escape_filename(path), "why": escape_filename(cause)}
            for path, cause in evaluation.skipped
        ],
        "files": [
            {"file": _format_source(record), "truth": record.ground_truth}
            | {name: getattr(record, name) for name in ("answer", "guess", "reason", "confidence")}
            for record in evaluation.records
        ],
    }
    output_directory.mkdir(parents=True, exist_ok=True)
    write_atomically(output_directory / "results.json", json.dumps(results, indent=2) + "\n")

    titles = {"false_accepts": FALSE_ACCEPT_TITLES.get(evaluation.kind, "non-numbers accepted")}
    rates = {titles.get(name, name): rate for name, rate in summary["rates"].items()}
    environment = jinja2.Environment(loader=jinja2.PackageLoader("nearkin.evaluation", "."), autoescape=True)
    environment.filters["url"] = encode_data_url
    environment.filters["percent"] = "{:.1%}".format
    html = environment.get_template("report.html").render(
        results,
        rates=rates,
        labels=_select_matrix_labels(summary["confusion"]),
        reject_label=REJECT_LABEL,
        plots=[_plot_calibration(summary["calibration"]), _plot_error_reject_curve(evaluation.kind, summary)],
        errors=[
            (record, _format_source(record), record.crop_png or _render_thumbnail(decoder, record.path))
            for record in evaluation.list_worst_errors()
        ],
        neighbor_images=evaluation.neighbor_images,
    )
    write_atomically(output_directory / "report.html", html)
    return rates


def _format_source(record: EvaluationRecord) -> str:
    return escape_filename(str(record.path)) + record.location


def _render_thumbnail(decoder: Decoder, path: Path) -> bytes:
    return encode_png(
        decoder.open_pages(path, 1)[0].decode(side=THUMBNAIL_SIDE_PX).composite_alpha(THUMBNAIL_BACKGROUND)
    )


def _select_matrix_labels(confusion: dict[str, dict[str, int]]) -> list[str]:
    """Return up to MAX_MATRIX_LABELS labels, preferring those with the most errors."""
    error_counts: Counter[str] = Counter()
    for ground_truth, row in confusion.items():
        for answer, count in row.items():
            for label in {ground_truth, answer} - {REJECT_LABEL}:
                error_counts[label] += count * (ground_truth != answer)
    return sorted(sorted(error_counts, key=lambda label: (-error_counts[label], label))[:MAX_MATRIX_LABELS])


def _plot_calibration(calibration: dict[str, Any]) -> bytes:
    title = f"Expected calibration error: {calibration['error']:.1%}"
    axes = create_axes(title, "Confidence", "Accuracy of the guess", percent_axes="xy")
    confidences, accuracies, lows, highs = (
        [entry[key] for entry in calibration["bins"]] for key in ("confidence", "rate", "low", "high")
    )
    axes.plot([0, 1], [0, 1], "--", color="gray", label="Ideal")
    axes.vlines(confidences, lows, highs, color=BLUE, alpha=0.4)
    axes.plot(confidences, accuracies, "o", color=BLUE, label="Measured, with 95% interval")
    return render_png(axes)


def _plot_error_reject_curve(kind: str, summary: dict[str, Any]) -> bytes:
    operating_point = {name: rate["rate"] for name, rate in summary["rates"].items()}
    rate_sets = [*summary["trade_off"], operating_point]
    if kind == "faces" and {"right", "false_accepts"} <= set(operating_point):
        axes = create_axes(
            "Open-set identification", "Strangers named", "People named correctly", percent_axes="xy"
        )
        points = [(rates["false_accepts"], rates["right"]) for rates in rate_sets]
    else:
        axes = create_axes("Error-reject curve", "Rejected", "Wrong", percent_axes="xy")
        points = [
            (1 - rates.get("right", 0) - rates.get("wrong", 0), rates.get("wrong", 0)) for rates in rate_sets
        ]
    axes.plot(
        *zip(*points[:-1], strict=True), ".-", color=BLUE, markersize=3, label="Each confidence threshold"
    )
    axes.plot(*points[-1], "o", color=ORANGE, label="The service's operating point")
    return render_png(axes)
