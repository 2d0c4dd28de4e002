"""Confidence calibration by logistic regression."""

import numpy as np
from numpy.typing import ArrayLike

from nearkin.core.arrays import Floats

RIDGE_PENALTY = 0.1  # keeps the weights finite when the features separate the outcomes
NEWTON_ITERATION_COUNT = 30


def fit_logistic(features: Floats, is_correct: ArrayLike) -> Floats:
    """Fit weights (d,) so that `is_correct` (n,) has probability sigmoid(`features` (n, d) @ weights)."""
    features, outcomes = features.astype(np.float64), np.asarray(is_correct, np.float64)
    weights, ridge = np.zeros(features.shape[1]), RIDGE_PENALTY * np.eye(features.shape[1])
    for _ in range(NEWTON_ITERATION_COUNT):
        probabilities = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        hessian = (features.T * (probabilities * (1 - probabilities))) @ features + ridge
        weights += np.linalg.solve(hessian, features.T @ (outcomes - probabilities) - ridge @ weights)
    return weights
