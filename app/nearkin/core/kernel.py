"""The Gaussian (RBF) kernel, and linear projections in its feature space."""

from dataclasses import dataclass, field

import numpy as np

from nearkin.core.arrays import Floats


def squared_distances(samples: Floats, references: Floats, reference_norms: Floats | None = None) -> Floats:
    """Return the squared Euclidean distances (n, m) between `samples` (n, d) and `references` (m, d).

    `reference_norms` (m,) are the references' squared norms, if the caller has them.
    """
    distances: Floats = (-2 * samples) @ references.T
    distances += np.vecdot(references, references) if reference_norms is None else reference_norms
    distances += np.vecdot(samples, samples)[..., None]
    return np.maximum(distances, 0, out=distances)  # rounding can make the distance of duplicates negative


def gaussian_kernel(
    samples: Floats, references: Floats, gamma: float, reference_norms: Floats | None = None
) -> Floats:
    """Return exp(-gamma * squared distance) (n, m) between `samples` (n, d) and `references` (m, d)."""
    kernel = squared_distances(samples, references, reference_norms)
    kernel *= -gamma
    return np.exp(kernel, out=kernel)


@dataclass(frozen=True, slots=True)
class KernelProjection:
    """x -> k(x, landmarks) @ weights - offset, with `landmarks` (m, d), `weights` (m, axes), `offset` (axes,)."""

    landmarks: Floats
    gamma: float
    weights: Floats
    offset: Floats
    _landmark_norms: Floats = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_landmark_norms", np.vecdot(self.landmarks, self.landmarks))

    def compute_kernel(self, samples: Floats) -> Floats:
        """Return the kernel matrix (n, m) between `samples` (n, d) and the landmarks."""
        return gaussian_kernel(samples, self.landmarks, self.gamma, self._landmark_norms)

    def transform(self, samples: Floats) -> Floats:
        """Project `samples` (n, d) to (n, axes)."""
        return self.compute_kernel(samples) @ self.weights - self.offset
