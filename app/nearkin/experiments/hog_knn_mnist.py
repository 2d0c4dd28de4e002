"""The published HOG + k-NN experiment on MNIST, and an ablation from it to the tuned model."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

from nearkin.core.arrays import Floats, Pixels
from nearkin.core.neighbors import find_nearest
from nearkin.errors import BadInput
from nearkin.ocr.digits.datasets import DigitDataset
from nearkin.ocr.digits.embedding import DigitEmbedder
from nearkin.ocr.digits.features import compute_classic_hog, compute_signed_hog, compute_tuned_hog, map_chunks
from nearkin.ocr.digits.recognizer import DEFAULT_K
from nearkin.ocr.digits.voting import compute_confidence_features
from nearkin.training.digits.fitting import PrincipalComponents, fit_embedder, fit_tie_breaker
from nearkin.training.synthesis.digit_samples import DigitSynthesizer

MAX_DIGIT_COUNT = 42_000  # the rows of Kaggle's train.csv
MIN_DIGIT_COUNT = 300
K_VALUES = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 25, 30)
COMPONENT_COUNT = 64
LANDMARK_COUNT, EPOCH_COUNT = 768, 6  # fewer than the shipped model's, to finish in seconds

type EmbedTiles = Callable[[Pixels], Floats]


def run_experiment(digits: DigitDataset) -> dict[str, Any]:
    """Split the first 42,000 digits 2:1 into training and test sets, and return the test accuracies."""
    if len(digits) < MIN_DIGIT_COUNT:
        raise BadInput(
            "bad_dataset", f"The experiment needs at least {MIN_DIGIT_COUNT} digits; there are {len(digits)}."
        )
    digits = digits[np.random.default_rng(0).permutation(min(len(digits), MAX_DIGIT_COUNT))]
    test, train = digits[: len(digits) // 3], digits[len(digits) // 3 :]

    def measure_accuracy(embed: EmbedTiles, k_values: tuple[int, ...]) -> list[float]:
        rows, distances = find_nearest(
            map_chunks(embed, train.tiles), map_chunks(embed, test.tiles), max(k_values)
        )
        votes = (
            compute_confidence_features(train.labels[rows[:, :k]], distances[:, :k], None)[0]
            for k in k_values
        )
        return [float((predictions == test.labels).mean()) for predictions in votes]

    start_time = time.perf_counter()
    accuracy_by_k = dict(
        zip(map(str, K_VALUES), measure_accuracy(compute_classic_hog, K_VALUES), strict=True)
    )
    seconds = time.perf_counter() - start_time
    steps = {"Classic HOG": accuracy_by_k[str(DEFAULT_K)]}
    for name, embed in tqdm(_iter_ablation_steps(train), desc="Steps", total=6, disable=None):
        steps[name] = measure_accuracy(embed, (DEFAULT_K,))[0]
    sizes = {"train": len(train), "test": len(test)}
    return sizes | {
        "accuracy": accuracy_by_k[str(DEFAULT_K)],
        "seconds": seconds,
        "accuracy_by_k": accuracy_by_k,
        "steps": steps,
    }


def _iter_ablation_steps(train: DigitDataset) -> Iterator[tuple[str, EmbedTiles]]:
    """Yield the name and the embedding of each step. The steps are cumulative."""

    def add_pca(hog: EmbedTiles) -> EmbedTiles:
        pca = PrincipalComponents.fit(hog(train.tiles[:5000]), COMPONENT_COUNT)
        return lambda tiles: pca.transform(hog(tiles))

    def fit_on_examples(examples: DigitDataset) -> DigitEmbedder:
        return fit_embedder(
            examples, landmark_count=min(LANDMARK_COUNT, len(train) // 4), epoch_count=EPOCH_COUNT
        )

    yield f"Keep {COMPONENT_COUNT} PCA components", add_pca(compute_classic_hog)
    yield "Signed gradients in 7 x 7 cells", add_pca(compute_signed_hog)
    yield "Center, deskew and scale", add_pca(compute_tuned_hog)
    yield "Fit the kernel projection", fit_on_examples(train).embed_tiles
    embedder = fit_on_examples(
        DigitDataset.concatenate(train, DigitSynthesizer(train, {}, 0).generate_jittered())
    )
    yield "Fit it to warped copies too", embedder.embed_tiles
    yield (
        "Add the tie-breaker for small margins",
        fit_tie_breaker(embedder, train, landmark_count=len(train) // 20).embed_tiles,
    )
