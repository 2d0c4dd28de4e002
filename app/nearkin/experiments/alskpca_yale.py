"""The ALSKPCA article's experiment on the Yale faces, with raw pixels as features."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from nearkin.core.arrays import Floats, Ints
from nearkin.core.kernel import gaussian_kernel, squared_distances
from nearkin.core.kpca import estimate_gamma, fit_kpca
from nearkin.core.llr import select_representatives
from nearkin.errors import BadInput
from nearkin.imaging.decoder import Decoder
from nearkin.imaging.discovery import find_image_files, find_labeled_files

type Measurement = tuple[str, str, int, float]  # metric, method, x, value

# The article's protocol.
IMAGE_SIZE_PX = (80, 100)
TRAINING_IMAGES_PER_PERSON = 5
SPLIT_COUNT = 50
REPRESENTATIVE_COUNTS = (15, 25, 35, 45, 55, 65)
FEATURED_REPRESENTATIVE_COUNT = 45
COMPONENT_COUNTS = tuple(range(1, 41, 2))
NEIGHBOR_COUNTS = (1, 2, 3, 5, 7, 10, 15, 20)
KERNEL_WIDTH = 4  # in mean squared distances; the article does not give its value


@dataclass(frozen=True, slots=True)
class TrainTestSplit:
    """Samples (n, d), and labels (n,) that number the people from 0."""

    train: Floats
    train_labels: Ints
    test: Floats
    test_labels: Ints


def load_faces(directory: Path) -> tuple[Floats, Ints]:
    """Return pixels (n, 8000) and labels (n,), from one subdirectory per person or from `subject01.happy` files."""
    files_by_person: dict[str, list[Path]] = defaultdict(list)
    files = find_image_files([directory])
    if directory.is_dir() and all(path.parent == directory for path in files):
        for path in files:
            files_by_person[path.name.replace("_", ".").partition(".")[0]].append(path)
    else:
        files_by_person = find_labeled_files(directory)
    image_counts = [len(paths) for paths in files_by_person.values()]
    training_size = len(image_counts) * TRAINING_IMAGES_PER_PERSON
    if training_size < REPRESENTATIVE_COUNTS[0] or min(image_counts) <= TRAINING_IMAGES_PER_PERSON:
        raise BadInput(
            "too_few_images",
            f"{directory} needs at least 3 people, each with over {TRAINING_IMAGES_PER_PERSON} images.",
        )
    decoder = Decoder()
    images = (
        decoder.open(path).decode(side=400, color=False).composite_alpha()
        for paths in files_by_person.values()
        for path in paths
    )
    pixels = np.array(
        [cv2.resize(image, IMAGE_SIZE_PX, interpolation=cv2.INTER_AREA).ravel() for image in images]
    )
    return pixels / 255, np.repeat(np.arange(len(image_counts)), image_counts)


def select_farthest_samples(samples: Floats, count: int) -> Ints:
    """ESKPCA: start nearest the mean, and repeatedly add the sample with the largest summed kernel distance."""
    gamma, squared_norms = estimate_gamma(samples, KERNEL_WIDTH), np.vecdot(samples, samples)
    indices = [int(squared_distances(samples.mean(axis=0)[None], samples, squared_norms).argmin())]
    distance_sums = np.zeros(len(samples))
    while len(indices) < count:
        distance_sums += np.sqrt(
            2 - 2 * gaussian_kernel(samples[indices[-1:]], samples, gamma, squared_norms)[0]
        )
        distance_sums[indices[-1]] = -np.inf
        indices.append(int(distance_sums.argmax()))
    return np.array(indices)


def compute_class_means(samples: Floats, labels: Ints) -> Floats:
    return np.array([samples[labels == label].mean(axis=0) for label in range(labels.max() + 1)])


def measure_accuracy(split: TrainTestSplit, representative_indices: Ints) -> tuple[Floats, float]:
    """Return the test accuracy at each of COMPONENT_COUNTS, and at the count that is best on the training set."""
    gamma = estimate_gamma(split.train, KERNEL_WIDTH)
    projection = fit_kpca(split.train, split.train[representative_indices], gamma, max(COMPONENT_COUNTS))
    train, test = projection.transform(split.train), projection.transform(split.test)
    means = compute_class_means(train, split.train_labels)
    # Leaving a sample out of its class mean multiplies their squared distance by this factor.
    leave_one_out_factor = (TRAINING_IMAGES_PER_PERSON / (TRAINING_IMAGES_PER_PERSON - 1)) ** 2
    test_accuracies, train_accuracies = [], []
    for count in COMPONENT_COUNTS:
        predictions = squared_distances(test[:, :count], means[:, :count]).argmin(axis=1)
        test_accuracies.append((predictions == split.test_labels).mean())
        distances = squared_distances(train[:, :count], means[:, :count])
        distances[np.arange(len(train)), split.train_labels] *= leave_one_out_factor
        train_accuracies.append((distances.argmin(axis=1) == split.train_labels).mean())
    best_index = max(range(len(COMPONENT_COUNTS)), key=lambda index: (train_accuracies[index], index))
    return np.array(test_accuracies), float(test_accuracies[best_index])


def run_experiment(pixels: Floats, labels: Ints, split_count: int = SPLIT_COUNT) -> dict[str, Any]:
    """Return metric -> method -> x -> mean over the splits, with the standard deviations under `spread`."""
    # Coordinates in the samples' own span preserve all distances, in far fewer columns.
    samples = np.linalg.qr((pixels - pixels.mean(axis=0)).T).R.T
    training_size = TRAINING_IMAGES_PER_PERSON * (int(labels.max()) + 1)
    counts = [count for count in REPRESENTATIVE_COUNTS if count <= training_size]
    featured_count = min(FEATURED_REPRESENTATIVE_COUNT, counts[-1])
    values: dict[str, dict[str, dict[int, list[float]]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(list))
    )
    select_representatives(samples, 1)  # warm-up, so that the first timed call is not slower
    for seed in tqdm(range(split_count), desc="Splits", disable=None):
        rng = np.random.default_rng(seed)
        rows = np.concatenate(
            [
                rng.permutation(np.flatnonzero(labels == label))[:TRAINING_IMAGES_PER_PERSON]
                for label in np.unique(labels)
            ]
        )
        split = TrainTestSplit(
            samples[rows], labels[rows], np.delete(samples, rows, axis=0), np.delete(labels, rows)
        )
        for metric, method, x, value in _measure_split(split, pixels[rows], counts, featured_count, rng):
            values[metric][method][x].append(value)

    def aggregate_values(statistic: Callable[[list[float]], Any]) -> dict[str, Any]:
        return {
            metric: {
                method: {str(x): float(statistic(split_values)) for x, split_values in series.items()}
                for method, series in series_by_method.items()
            }
            for metric, series_by_method in values.items()
        }

    duplicate_count = len(pixels) - len({row.tobytes() for row in pixels})
    header = {
        "images": len(pixels),
        "duplicates": duplicate_count,
        "splits": split_count,
        "featured": featured_count,
    }
    return header | aggregate_values(np.mean) | {"spread": aggregate_values(np.std)}


def _measure_split(
    split: TrainTestSplit,
    train_pixels: Floats,
    counts: list[int],
    featured_count: int,
    rng: np.random.Generator,
) -> Iterator[Measurement]:
    training_size = len(split.train)
    random_order = rng.permutation(training_size)
    selections: dict[tuple[str, int], Ints] = {("kpca", training_size): np.arange(training_size)}
    selectors: dict[str, Callable[[Floats, int], Ints]] = {
        "eskpca": select_farthest_samples,
        "alskpca": select_representatives,
    }
    for count in counts:
        selections["random", count] = random_order[:count]
        for method, select_samples in selectors.items():
            start_time = time.perf_counter()
            selections[method, count] = select_samples(train_pixels, count)
            yield "selection_seconds", method, count, time.perf_counter() - start_time
    best_accuracies = {}
    for (method, count), indices in selections.items():
        accuracies, train_selected_accuracy = measure_accuracy(split, indices)
        best_accuracies[method, count] = float(accuracies.max())
        yield "accuracy", method, count, best_accuracies[method, count]
        yield "honest_accuracy", method, count, train_selected_accuracy
        if count == featured_count or method == "kpca":
            for component_count, accuracy in zip(COMPONENT_COUNTS, accuracies, strict=True):
                yield "accuracy_by_axes", method, component_count, accuracy
    for neighbor_count in NEIGHBOR_COUNTS:
        indices = select_representatives(split.train, featured_count, neighbors=neighbor_count)
        yield (
            "accuracy_by_neighbors",
            "alskpca",
            neighbor_count,
            float(measure_accuracy(split, indices)[0].max()),
        )
    for baseline in ("eskpca", "random"):
        for count in counts:
            yield (
                "alskpca_lead",
                baseline,
                count,
                best_accuracies["alskpca", count] - best_accuracies[baseline, count],
            )
