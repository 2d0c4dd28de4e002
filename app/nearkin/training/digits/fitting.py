"""Fitting of the digit embedder: PCA, then the kernel's metric, landmarks and weights by gradient descent."""

from dataclasses import dataclass

import numpy as np
from tqdm import trange

from nearkin.core.arrays import Floats, Ints
from nearkin.core.jit import as_readonly_array
from nearkin.core.kernel import gaussian_kernel
from nearkin.ocr.digits.datasets import DigitDataset
from nearkin.ocr.digits.embedding import (
    CLASS_COUNT,
    DIGIT_COUNT,
    TIE_BREAKER_COMPONENT_COUNT,
    DigitEmbedder,
    RbfLayer,
)
from nearkin.ocr.digits.features import compute_tuned_hog, map_chunks

PCA_COMPONENT_COUNT = 160
MAX_PCA_SAMPLE_COUNT = 10_000
KERNEL_INPUT_DIMENSION = 96
INITIAL_METRIC_SCALE = 2.3
BATCH_SIZE = 256
LEARNING_RATES = (1e-3, 1e-2, 0.1, 4e-3)  # Adam's, for the metric, landmarks, weights and bias
WARMUP_STEP_COUNT = 100
INPUT_NOISE_RANGE = 0.07  # of the uniform noise added to each component
LABEL_SMOOTHING = 0.02
SCORE_SCALE = 0.09  # brings the class scores to about the scale of the shape components
TIE_BREAKER_RIDGE = 0.05
TIE_BREAKER_WEIGHT = 0.6  # a larger weight helps on MNIST and harms on real images


@dataclass(frozen=True, slots=True)
class PrincipalComponents:
    """The `mean` (d,) of some features, and their leading principal `axes` (d, count)."""

    mean: Floats
    axes: Floats

    @classmethod
    def fit(cls, features: Floats, count: int) -> PrincipalComponents:
        """Fit `count` axes to `features` (n, d), each with its largest entry positive."""
        axes = np.linalg.eigh(np.cov(features.T))[1][:, ::-1][:, :count]
        axes = axes * np.sign(axes[np.abs(axes).argmax(0), np.arange(count)])
        return cls(features.mean(0), axes.astype(np.float32))

    def transform(self, features: Floats) -> Floats:
        """Return the components (n, count) of `features` (n, d)."""
        return (features - self.mean) @ self.axes


def fit_embedder(
    examples: DigitDataset, *, landmark_count: int, epoch_count: int, seed: int = 0
) -> DigitEmbedder:
    """Fit an embedder without a tie-breaker to tiles labeled with any of the CLASS_COUNT classes."""
    pca_tiles = examples.tiles[:: len(examples) // MAX_PCA_SAMPLE_COUNT + 1]
    pca = PrincipalComponents.fit(map_chunks(compute_tuned_hog, pca_tiles), PCA_COMPONENT_COUNT)
    samples = map_chunks(lambda tiles: pca.transform(compute_tuned_hog(tiles)), examples.tiles)
    metric, landmarks, weights, bias = _run_adam(samples, examples.labels, landmark_count, epoch_count, seed)
    # Softmax ignores a shift common to all scores, so remove it.
    weights, bias = (
        (weights - weights.mean(1, keepdims=True)) * SCORE_SCALE,
        (bias - bias.mean()) * SCORE_SCALE,
    )
    projection = RbfLayer.from_arrays(_round_to_float16(landmarks), 1.0, weights, -bias)
    axes, offset, metric = map(as_readonly_array, (pca.axes, pca.mean @ pca.axes, metric))
    return DigitEmbedder(axes, offset, metric, projection)


def fit_tie_breaker(embedder: DigitEmbedder, digits: DigitDataset, *, landmark_count: int) -> DigitEmbedder:
    """Add a kernel ridge regression on the `landmark_count` digits whose correct class has the smallest margin."""
    scores = embedder.embed_tiles(digits.tiles)[:, :DIGIT_COUNT]
    one_hot = np.eye(DIGIT_COUNT, dtype=bool)[digits.labels]
    margins = scores[one_hot] - np.where(one_hot, -np.inf, scores).max(1)
    hardest = margins.argsort(kind="stable")[:landmark_count]
    landmarks = _round_to_float16(
        embedder.project_pca(digits.tiles[hardest])[:, :TIE_BREAKER_COMPONENT_COUNT]
    )
    kernel = gaussian_kernel(landmarks, landmarks, 1.0) + TIE_BREAKER_RIDGE * np.eye(len(landmarks))
    weights = TIE_BREAKER_WEIGHT * np.linalg.solve(kernel, one_hot[hardest] - 1 / DIGIT_COUNT)
    return embedder._replace(tie_breaker=RbfLayer.from_arrays(landmarks, 1.0, weights, np.zeros(DIGIT_COUNT)))


def compute_gradients(parameters: list[Floats], samples: Floats, targets: Floats) -> list[Floats]:
    """Return the gradients of the summed cross-entropy with respect to the metric, landmarks, weights and bias."""
    metric, landmarks, weights, bias = parameters
    inputs = samples @ metric
    kernel = gaussian_kernel(inputs, landmarks, 1.0)
    scores = kernel @ weights + bias
    exponentials = np.exp(scores - scores.max(1, keepdims=True))
    score_gradients = exponentials / exponentials.sum(1, keepdims=True) - targets
    pair_weights = score_gradients @ (2 * weights.T)  # -2 times the gradient of each squared distance
    pair_weights *= kernel
    return [
        samples.T @ (pair_weights @ landmarks - pair_weights.sum(1)[:, None] * inputs),
        pair_weights.T @ inputs - pair_weights.sum(0)[:, None] * landmarks,
        kernel.T @ score_gradients,
        score_gradients.sum(0),
    ]


def _round_to_float16(landmarks: Floats) -> Floats:
    """Round as the model file does, so that later stages are fitted to the stored values."""
    return landmarks.astype(np.float16).astype(np.float32)


def _run_adam(
    samples: Floats, labels: Ints, landmark_count: int, epoch_count: int, seed: int
) -> list[Floats]:
    """Minimize the cross-entropy of softmax(k(x @ metric, landmarks) @ weights + bias)."""
    rng = np.random.default_rng(seed)
    metric = np.eye(PCA_COMPONENT_COUNT, KERNEL_INPUT_DIMENSION, dtype=np.float32) * INITIAL_METRIC_SCALE
    landmarks = samples[rng.choice(len(samples), landmark_count, replace=False)] @ metric
    parameters = [
        metric,
        landmarks,
        np.zeros((landmark_count, CLASS_COUNT), np.float32),
        np.zeros(CLASS_COUNT, np.float32),
    ]
    first_moments, second_moments = ([np.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    targets = (np.eye(CLASS_COUNT) * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / CLASS_COUNT).astype(np.float32)
    step_count = epoch_count * len(samples) // BATCH_SIZE
    for step in trange(step_count, desc="Fitting the projection", leave=False, disable=None):
        rows = rng.integers(len(samples), size=BATCH_SIZE)
        noise = (rng.random((BATCH_SIZE, PCA_COMPONENT_COUNT), np.float32) - 0.5) * INPUT_NOISE_RANGE
        learning_rate_scale = min((step + 1) / WARMUP_STEP_COUNT, 1) * (1 - step / step_count)
        gradients = compute_gradients(parameters, samples[rows] + noise, targets[labels[rows]])
        for parameter, gradient, first_moment, second_moment, learning_rate in zip(
            parameters, gradients, first_moments, second_moments, LEARNING_RATES, strict=True
        ):
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += max(0.01, 1 / (step + 1)) * (gradient * gradient - second_moment)
            parameter -= learning_rate * learning_rate_scale * first_moment / (np.sqrt(second_moment) + 1e-8)
    return parameters
