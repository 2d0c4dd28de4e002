"""ALSKPCA against scikit-learn's full KernelPCA, in time and memory, on thousands of digit HOGs."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.decomposition import KernelPCA
from tqdm import tqdm

from nearkin.core.arrays import Floats
from nearkin.core.kernel import squared_distances
from nearkin.core.kpca import estimate_gamma, fit_kpca
from nearkin.core.llr import select_representatives
from nearkin.experiments.alskpca_yale import compute_class_means
from nearkin.ocr.digits.datasets import DigitDataset
from nearkin.ocr.digits.features import compute_tuned_hog, map_chunks

type Transform = Callable[[Floats], Floats]

TRAIN_SIZES = (5_000, 10_000)
TEST_SIZE = 5_000
REPRESENTATIVE_COUNT = 300
MAX_CANDIDATES = 1_500  # LLR costs O(n^3), so it selects among this many samples, as in a large gallery
COMPONENT_COUNT = 40


def run_experiment(digits: DigitDataset) -> list[dict[str, Any]]:
    """Return one row per training size and method, both in float64. Memory is the peak of the fit's arrays."""
    features = map_chunks(compute_tuned_hog, digits.tiles).astype(np.float64)
    test_start = len(digits) - min(TEST_SIZE, len(digits) // 3)
    test_features, test_labels = features[test_start:], digits.labels[test_start:]
    trials = [
        (size, method, fit_transform)
        for size in sorted({min(size, test_start) for size in TRAIN_SIZES})
        for method, fit_transform in (("kpca", _fit_full_kpca), ("alskpca", _fit_alskpca))
    ]
    rows = []
    for size, method, fit_transform in tqdm(trials, desc="Scaling", disable=None):
        tracemalloc.start()
        start_time = time.perf_counter()
        transform = fit_transform(features[:size])
        fit_seconds, peak_bytes = time.perf_counter() - start_time, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        start_time = time.perf_counter()
        projected = transform(test_features)
        projection_seconds = time.perf_counter() - start_time
        means = compute_class_means(transform(features[:size]), digits.labels[:size])
        rows.append(
            {
                "samples": size,
                "method": method,
                "fit_seconds": fit_seconds,
                "fit_megabytes": peak_bytes / 1e6,
                "projection_microseconds": 1e6 * projection_seconds / len(test_features),
                "accuracy": float((squared_distances(projected, means).argmin(axis=1) == test_labels).mean()),
            }
        )
    return rows


def _fit_full_kpca(samples: Floats) -> Transform:
    model = KernelPCA(
        COMPONENT_COUNT,
        kernel="rbf",
        gamma=estimate_gamma(samples),
        eigen_solver="randomized",
        random_state=0,
    )
    transform: Transform = model.fit(samples).transform
    return transform


def _fit_alskpca(samples: Floats) -> Transform:
    indices = select_representatives(samples[:MAX_CANDIDATES], REPRESENTATIVE_COUNT)
    return fit_kpca(samples, samples[indices], estimate_gamma(samples), COMPONENT_COUNT).transform
