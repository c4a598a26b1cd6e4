import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from rpca_core import RobustPCA, planted
from rpca_core.planted import error


@pytest.mark.filterwarnings("ignore:RobustPCA did not converge")  # their data is noise
@parametrize_with_checks([RobustPCA()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_cleans_samples_that_it_has_not_seen():
    X, truth = planted.robust_pca((400, 80), 3, missing=0.1)
    pca = RobustPCA().fit(X[:300])
    assert pca.n_components_ == len(pca.get_feature_names_out()) == 3
    assert error(pca.low_rank_, truth[:300]) < 1e-5
    assert error(pca.inverse_transform(pca.transform(X[300:])), truth[300:]) < 1e-5
    assert not pca.transform(np.full((1, 80), np.nan)).any()


def test_gives_as_many_components_as_asked_for():
    X, truth = planted.robust_pca((100, 80), 2)
    pca = RobustPCA(5).fit(X)
    np.testing.assert_allclose(pca.components_ @ pca.components_.T, np.eye(5), atol=1e-9)
    assert np.count_nonzero(pca.singular_values_) == 2
    assert error(pca.inverse_transform(pca.transform(X)), truth) < 1e-5


@pytest.mark.filterwarnings("error")
def test_warns_of_a_doubt_but_not_of_components_that_were_not_asked_for():
    X = planted.robust_pca((80, 60), 2)[0]
    RobustPCA(1).fit(X)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        RobustPCA(max_iter=1).fit(X)
    with pytest.warns(ConvergenceWarning, match="Too few"):
        RobustPCA().fit(X * np.nan)
