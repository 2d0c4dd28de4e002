"""ALSKPCA as a scikit-learn transformer. It needs scikit-learn, which the `sklearn` extra installs."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from nearkin.core.arrays import Floats
from nearkin.core.kpca import estimate_gamma, fit_kpca
from nearkin.core.llr import select_representatives


class ALSKPCA(TransformerMixin, BaseEstimator):
    """Gaussian kernel PCA on a few representative samples, selected by locally linear reconstruction.

    Parameters
    ----------
    n_components : the number of components to keep; None keeps all that the representatives span.
    n_representatives : the samples that a new one is compared with. With all of them, this is KernelPCA.
    gamma : the kernel is exp(-gamma * squared distance). None takes 1 / the samples' mean squared distance.
    n_neighbors : the neighbors from which each sample is reconstructed.
    max_candidates : selection takes cubic time, so it considers at most this many evenly spaced samples.

    Attributes
    ----------
    representatives_ : their rows in the training data, in the order in which they were selected.
    gamma_, n_components_ : the values in use.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_representatives: int = 100,
        gamma: float | None = None,
        n_neighbors: int = 5,
        max_candidates: int = 1500,
    ) -> None:
        self.n_components = n_components
        self.n_representatives = n_representatives
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.max_candidates = max_candidates

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Select the representatives among `X` (n, d), and fit the components."""
        for name in ("n_representatives", "n_neighbors", "max_candidates"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        if self.n_components is not None:
            check_scalar(self.n_components, "n_components", Integral, min_val=1)
        if self.gamma is not None:
            check_scalar(self.gamma, "gamma", Real, min_val=0, include_boundaries="neither")
        samples = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        count = min(len(samples), max(self.max_candidates, self.n_representatives))
        candidates = np.arange(count) * len(samples) // count
        selected = select_representatives(
            samples[candidates], self.n_representatives, neighbors=self.n_neighbors
        )
        self.representatives_ = candidates[selected]
        self.gamma_ = self.gamma or estimate_gamma(samples)
        self.projection_ = fit_kpca(samples, samples[self.representatives_], self.gamma_, self.n_components)
        self.n_components_ = self.projection_.weights.shape[1]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Project `X` (n, d) to (n, n_components_)."""
        check_is_fitted(self)
        return self.projection_.transform(validate_data(self, X, dtype=np.float64, reset=False))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray[Any, Any]:
        check_is_fitted(self)
        return np.array([f"alskpca{axis}" for axis in range(self.n_components_)], object)
