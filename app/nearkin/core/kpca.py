"""Kernel PCA with the Nystrom approximation."""

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.core.kernel import KernelProjection, gaussian_kernel

RANK_TOLERANCE = 1e-10  # relative to the largest eigenvalue; smaller eigenvalues are rounding error


def fit_kpca(
    samples: Floats, representatives: Floats, gamma: float, axes: int | None = None
) -> KernelProjection:
    """Fit the leading principal axes of `samples` (n, d) within the kernel span of `representatives` (m, d).

    This solves Kc'Kc b = l Kss b, where Kc (n, m) is the column-centered kernel between samples and
    representatives, and Kss (m, m) is the kernel among the representatives. The axes are orthonormal in feature
    space and sorted by variance. The result has fewer than `axes` of them if the samples have a lower rank.
    With every sample as a representative, this is exact kernel PCA. The result is float64.
    """
    landmarks = representatives.astype(np.float64)
    eigenvalues, eigenvectors = _compute_leading_eigenpairs(gaussian_kernel(landmarks, landmarks, gamma))
    basis = eigenvectors / np.sqrt(eigenvalues)
    kernel = gaussian_kernel(samples.astype(np.float64), landmarks, gamma)
    kernel_mean = kernel.mean(axis=0)
    kernel -= kernel_mean
    coordinates = kernel @ basis
    directions = _compute_leading_eigenpairs(coordinates.T @ coordinates)[1][:, :axes]
    # An eigenvector's sign is arbitrary: make each axis's farthest sample positive, as scikit-learn does.
    projected = coordinates @ directions
    farthest = projected[np.abs(projected).argmax(axis=0), np.arange(projected.shape[1])]
    weights = basis @ (directions * np.sign(farthest))
    return KernelProjection(landmarks, gamma, weights, kernel_mean @ weights)


def estimate_gamma(samples: Floats, width: float = 1.0) -> float:
    """Return the gamma for which the kernel is exp(-1 / width) at the mean squared distance of `samples` (n, d)."""
    mean_squared_distance = 2 * float(samples.var(axis=0, dtype=np.float64).sum())
    return 1 / (width * mean_squared_distance) if mean_squared_distance > 0 else 1.0


def _compute_leading_eigenpairs(matrix: Floats) -> tuple[Floats, Floats]:
    """Return a symmetric matrix's significant eigenvalues (r,), largest first, and their eigenvectors (m, r)."""
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    indices = np.flatnonzero(eigenvalues > RANK_TOLERANCE * max(eigenvalues[-1], RANK_TOLERANCE))[::-1]
    return eigenvalues[indices], eigenvectors[:, indices]
