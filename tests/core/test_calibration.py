import numpy as np
from sklearn.linear_model import LogisticRegression

from nearkin.core.calibration import fit_logistic


def test_fit_logistic_matches_sklearn():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(500, 3))
    is_correct = features @ [2, -1, 0] + rng.logistic(size=500) > 0
    reference = LogisticRegression(fit_intercept=False, tol=1e-9)
    expected = reference.fit(features, is_correct, sample_weight=np.full(500, 10)).coef_[0]  # ridge of 0.1
    np.testing.assert_allclose(fit_logistic(features, is_correct), expected, atol=1e-4)
