import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin.sklearn import ALSKPCA


@parametrize_with_checks([ALSKPCA(), ALSKPCA(2, n_representatives=5)])
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


def test_all_representatives_equal_kernel_pca():
    train, test = np.random.default_rng(0).normal(size=(2, 40, 6))
    expected = KernelPCA(5, kernel="rbf", gamma=0.1).fit(train).transform(test)
    np.testing.assert_allclose(ALSKPCA(5, gamma=0.1).fit(train).transform(test), expected, atol=1e-6)
