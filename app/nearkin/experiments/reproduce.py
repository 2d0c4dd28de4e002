"""Running the published experiments, and writing their results as JSON, figures and tables."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from threadpoolctl import threadpool_limits

from nearkin.evaluation.plots import BLUE, GREEN, ORANGE, create_axes, render_png
from nearkin.experiments import alskpca_yale, hog_knn_mnist, kpca_scaling
from nearkin.ocr.digits.datasets import DigitDataset, load_digits
from nearkin.ocr.digits.recognizer import DigitRecognizer
from nearkin.runtime.atomic_file import write_atomically

type Tables = dict[str, list[list[str]]]  # title -> a header, then the rows
type SeriesByMethod = Mapping[str, Mapping[str, float]]

SELECTION_METHODS = ("alskpca", "eskpca", "random")
METHOD_STYLES = {  # label, color, marker
    "kpca": ("KPCA, all samples", "#333333", ""),
    "alskpca": ("ALSKPCA", BLUE, "o"),
    "eskpca": ("ESKPCA", ORANGE, "s"),
    "random": ("Random selection", GREEN, "^"),
}


def reproduce_digits(data_path: Path, output_directory: Path) -> Tables:
    """Run the classic HOG + k-NN experiment, the sweep over k, and the ablation up to the tuned model."""
    results = hog_knn_mnist.run_experiment(load_digits(data_path))
    _write_results(results, output_directory)
    accuracy_by_k, accuracy_by_step = results["accuracy_by_k"], results["steps"]
    axes = create_axes("Classic HOG + k-NN", "Number of neighbors, k", "Accuracy")
    axes.plot(
        list(map(int, accuracy_by_k)), list(accuracy_by_k.values()), color=BLUE, marker="o", markersize=4
    )
    write_atomically(output_directory / "accuracy-by-k.png", render_png(axes))
    title = (
        f"{results['train']:,} training and {results['test']:,} test digits, in {results['seconds']:.1f} s"
    )
    return {
        title: [["k", "accuracy"], *([k, f"{accuracy:.2%}"] for k, accuracy in accuracy_by_k.items())],
        "From classic to tuned, at k = 10": [
            ["step", "accuracy", "errors"],
            *(
                [step, f"{accuracy:.2%}", f"{(1 - accuracy) * results['test']:.0f}"]
                for step, accuracy in accuracy_by_step.items()
            ),
        ],
    }


def reproduce_faces(data_path: Path, output_directory: Path, models_directory: Path) -> Tables:
    """Run the article's experiment on the faces in `data_path`, and the scaling comparison on bundled digits."""
    reference_set = DigitRecognizer.load(models_directory).reference_set
    digit_count = min(reference_set.origin_ends[0], max(kpca_scaling.TRAIN_SIZES) + kpca_scaling.TEST_SIZE)
    digits = DigitDataset(reference_set.get_tiles(np.arange(digit_count)), reference_set.labels[:digit_count])
    with threadpool_limits(1):  # times are compared, and threads slow down small matrix products
        results = alskpca_yale.run_experiment(*alskpca_yale.load_faces(data_path))
        results["scale"] = kpca_scaling.run_experiment(digits)
    _write_results(results, output_directory)
    _write_face_figures(results, output_directory)
    return {
        f"Accuracy, mean of {results['splits']} splits, with the component count that is best on the test set "
        "(and on the training set)": _build_accuracy_table(results),
        "Scaling, on digit HOGs": [
            ["samples", "method", "fit, s", "fit, MB", "projection, µs", "accuracy"],
            *(
                [
                    f"{row['samples']:,}",
                    row["method"],
                    f"{row['fit_seconds']:.1f}",
                    f"{row['fit_megabytes']:.0f}",
                    f"{row['projection_microseconds']:.1f}",
                    f"{row['accuracy']:.1%}",
                ]
                for row in results["scale"]
            ),
        ],
    }


def _write_results(results: dict[str, Any], output_directory: Path) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    write_atomically(output_directory / "results.json", json.dumps(results, indent=2) + "\n")


def _build_accuracy_table(results: dict[str, Any]) -> list[list[str]]:
    def format_cell(method: str, count: str) -> str:
        return f"{results['accuracy'][method][count]:.1%} ({results['honest_accuracy'][method][count]:.1%})"

    (training_size,) = results["accuracy"]["kpca"]
    return [
        ["representatives", *(METHOD_STYLES[method][0] for method in SELECTION_METHODS)],
        *(
            [count, *(format_cell(method, count) for method in SELECTION_METHODS)]
            for count in results["accuracy"]["alskpca"]
        ),
        [f"all {training_size}: KPCA", *[format_cell("kpca", training_size)] * len(SELECTION_METHODS)],
    ]


def _write_face_figures(results: dict[str, Any], output_directory: Path) -> None:
    condition = f"at {results['featured']} representatives"
    for metric, file_stem, title, x_label in (
        ("accuracy_by_axes", "accuracy-by-axes", f"Accuracy {condition}", "Components"),
        (
            "accuracy",
            "accuracy-by-representatives",
            "Best accuracy over the component counts",
            "Representatives",
        ),
        ("accuracy_by_neighbors", "accuracy-by-neighbours", f"ALSKPCA {condition}", "LLR neighbors"),
    ):
        axes = create_axes(title, x_label, "Accuracy: mean and one standard deviation")
        _plot_series(axes, results[metric], results["spread"][metric])
        write_atomically(output_directory / f"{file_stem}.png", render_png(axes))
    axes = create_axes("Selection time", "Representatives", "Milliseconds", percent_axes="")
    _plot_series(axes, results["selection_seconds"], results["spread"]["selection_seconds"], scale=1000)
    axes.set_ylim(bottom=0)
    write_atomically(output_directory / "selection-time.png", render_png(axes))


def _plot_series(axes: Axes, means: SeriesByMethod, deviations: SeriesByMethod, *, scale: float = 1) -> None:
    """Plot each series with a band of one standard deviation, and a single KPCA point as a baseline."""
    for method, series in means.items():
        label, color, marker = METHOD_STYLES[method]
        x, y = [int(key) for key in series], np.array(list(series.values())) * scale
        deviation = np.array(list(deviations[method].values())) * scale
        if method == "kpca" and len(x) == 1:
            axes.axhline(y[0], color=color, linestyle="--", label=f"{label} ({x[0]})")
            continue
        axes.plot(x, y, color=color, marker=marker, markersize=4, label=label)
        axes.fill_between(x, y - deviation, y + deviation, color=color, alpha=0.1, linewidth=0)
        axes.set_xticks(x)
