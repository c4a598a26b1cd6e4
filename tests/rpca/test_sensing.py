import numpy as np
import pytest
from scipy.sparse.linalg import aslinearoperator
from scipy.special import expit

from rpca_core import minimize_low_rank, planted, sense
from rpca_core.planted import error


@pytest.mark.parametrize("method", ["svp", "stagewise-svp", "altmin", "trace-norm"])
def test_recovers_a_matrix_from_900_measurements(method):
    A, b, truth = planted.sensing((30, 40), 2, 900)
    result = sense(A, b, rank=2, method=method)
    assert result.converged
    assert error(result.low_rank, truth) < 1e-5


@pytest.mark.parametrize("method", ["svp", "altmin"])
@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_takes_an_operator_at_any_scale(method, scale):
    A, b, truth = planted.sensing((12, 9), 2, 100)
    operator = aslinearoperator(A.reshape(100, -1) * scale)
    result = sense(operator, b, 2, shape=(12, 9), method=method)
    assert error(result.low_rank * scale, truth) < 1e-5


def test_too_few_measurements_is_not_convergence():
    A, b, _ = planted.sensing((12, 9), 2, 20)
    assert not sense(A, b, 2).converged


@pytest.mark.parametrize(
    ("A", "b", "shape", "message"),
    [
        (np.ones((5, 2, 2)), np.ones(4), None, "b has 4"),
        (np.ones((5, 4)), np.ones(5), None, "3-D"),
        (np.ones((5, 2, 3)), np.ones(5), (3, 2), "shape is"),
        (np.full((5, 2, 2), np.nan), np.ones(5), None, "A must be finite"),
        (aslinearoperator(np.ones((5, 4))), np.ones(5), None, "needs shape"),
        (aslinearoperator(np.ones((5, 4))), np.ones(5), (3, 2), "takes 4 entries"),
    ],
)
def test_refuses_bad_input(A, b, shape, message):
    with pytest.raises(ValueError, match=message):
        sense(A, b, 1, shape=shape)


@pytest.mark.parametrize("link", [expit, np.exp, np.sinh])
@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_minimises_losses_that_are_not_quadratic(link, scale):
    truth = planted.low_rank((30, 20), 2).dense() / 2
    result = minimize_low_rank(lambda X: scale * (link(X) - link(truth)), truth.shape, 2)
    assert result.converged
    assert error(result.low_rank, truth) < 1e-5


def test_minimising_the_distance_gives_the_truncated_svd():
    target = np.random.default_rng(0).normal(size=(30, 20))
    result = minimize_low_rank(lambda X: X - target, target.shape, 3)
    np.testing.assert_allclose(result.singular_values, np.linalg.svdvals(target)[:3], rtol=1e-6)


def test_a_loss_with_no_minimum_is_not_convergence():
    assert not minimize_low_rank(np.ones_like, (4, 3), 1).converged


@pytest.mark.parametrize("gradient", [np.transpose, lambda X: X + np.nan])
def test_refuses_a_bad_gradient(gradient):
    with pytest.raises(ValueError, match="gradient"):
        minimize_low_rank(gradient, (4, 3), 1)
