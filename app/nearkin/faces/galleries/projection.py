"""The ALSKPCA projection that is fitted to one gallery, and in which its faces are compared."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.core.kernel import KernelProjection
from nearkin.core.kpca import fit_kpca
from nearkin.core.llr import select_representatives
from nearkin.faces.backend import l2_normalize
from nearkin.faces.galleries.config import MatchingConfig

# A wide kernel, whose feature space a bounded number of representatives spans almost entirely. Distances then
# depend neither on the choice of representatives nor on whether a person was enrolled before the fit.
KERNEL_GAMMA = 0.01
MAX_LLR_CANDIDATES = 640  # LLR takes cubic time
MAX_FIT_SAMPLES = 2048  # faces from which the principal components and the common component are estimated
BATCH_SIZE = 2048


@dataclass(frozen=True, slots=True)
class GalleryProjection:
    """Maps stored embeddings to points whose dot products are cosine similarities in the kernel's feature space.

    `common_component` (d,), which the gallery's people share, is subtracted first. The origin is the image of the
    zero vector, and a face that lies entirely within the span of the components has norm 1.
    """

    config: MatchingConfig
    common_component: Floats
    kpca: KernelProjection

    @classmethod
    def fit(cls, config: MatchingConfig, embeddings: Floats, identity_indices: Ints) -> tuple[Self, Ints]:
        """Fit to `embeddings` (n, d) labeled by `identity_indices` (n,). Also return the representatives' rows."""
        rows = sample_evenly(len(embeddings), MAX_FIT_SAMPLES)
        samples = config.preprocess(embeddings[rows])
        min_impostor_mean = config.estimate_impostor_mean(embeddings[rows])
        common_component = _estimate_common_component(
            samples, identity_indices[rows], min_impostor_mean, config.max_impostor_mean
        )
        samples = l2_normalize(samples - common_component)
        selected = sample_evenly(len(samples), MAX_LLR_CANDIDATES)
        if len(selected) > config.max_representatives:
            selected = selected[select_representatives(samples[selected], config.max_representatives)]
        origin = np.zeros((1, samples.shape[1]))
        fitted = fit_kpca(
            np.vstack([origin, samples]),
            np.vstack([origin, samples[selected]]),
            KERNEL_GAMMA,
            config.max_components,
        )
        # Divide by the feature-space distance between the origin and any unit vector.
        weights = fitted.weights / np.sqrt(2 - 2 * np.exp(-KERNEL_GAMMA))
        kpca = KernelProjection(
            fitted.landmarks, KERNEL_GAMMA, weights, (fitted.compute_kernel(origin) @ weights)[0]
        )
        return cls(config, common_component, kpca), rows[selected]

    def transform(self, embeddings: Floats) -> Floats:
        """Project `embeddings` (n, d) to float32 points (n, components). The residual makes up the unit norm."""
        points = np.empty((len(embeddings), self.kpca.weights.shape[1]), np.float32)
        for start in range(0, len(embeddings), BATCH_SIZE):
            batch = slice(start, start + BATCH_SIZE)
            samples = l2_normalize(self.config.preprocess(embeddings[batch]) - self.common_component)
            points[batch] = self.kpca.transform(samples.astype(np.float64))
        return points


def sum_by_label(points: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """Return the sorted distinct `labels` (n,), and the sum of the `points` (n, d) of each."""
    order = np.argsort(labels, kind="stable")
    distinct_labels, starts = np.unique(labels[order], return_index=True)
    sums = np.empty((len(distinct_labels), points.shape[1]), points.dtype)
    for label_sum, rows in zip(sums, np.split(order, starts[1:]), strict=False):
        points[rows].sum(axis=0, out=label_sum)
    return distinct_labels, sums


def sample_evenly(size: int, max_count: int) -> Ints:
    """Return at most `max_count` evenly spaced indices below `size`."""
    count = min(size, max_count)
    return np.arange(count) * size // count


def _estimate_common_component(
    samples: Floats, identity_indices: Ints, min_impostor_mean: float, max_impostor_mean: float
) -> Floats:
    """Return the multiple (d,) of the gallery mean whose subtraction makes the expected impostor cosine zero.

    All faces correlate, and those from one camera and illumination more so. The mean of a few people consists
    mostly of their identities, so only the fraction of it that different people share is subtracted.
    """
    face_counts = np.unique(identity_indices, return_counts=True)[1]
    class_means = sum_by_label(samples, identity_indices)[1] / face_counts[:, None]
    gallery_mean, identity_count = class_means.mean(axis=0), len(class_means)
    squared_norm = float(gallery_mean @ gallery_mean)
    between_class_mean = 0.0
    if identity_count > 1:
        self_similarity = float(np.vecdot(class_means, class_means).mean())
        between_class_mean = (squared_norm * identity_count - self_similarity) / (identity_count - 1)
    impostor_mean = min(max(between_class_mean, min_impostor_mean), max_impostor_mean)
    component: Floats = (gallery_mean * min(impostor_mean / max(squared_norm, 1e-12), 1)).astype(
        samples.dtype
    )
    return component
