import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from rpca_core import weighted_least_squares


def oracle(factor, targets, weights, ridge):
    rank = factor.shape[1]
    columns = []
    for target, root in zip(targets.T, np.sqrt(weights.T.astype(float)), strict=True):
        design = np.vstack([factor * root[:, None], np.sqrt(ridge) * np.eye(rank)])
        columns.append(np.linalg.lstsq(design, np.r_[target * root, np.zeros(rank)])[0])
    return np.array(columns).T


@pytest.mark.parametrize(("rank", "ridge"), [(1, 0), (3, [0, 2, 50]), (12, 0.5)])
def test_dense_and_sparse_targets_match_lapack(rank, ridge):
    rng = np.random.default_rng(rank)
    factor, targets = rng.normal(size=(301, rank)), rng.normal(size=(301, 700))
    weights = rng.random(targets.shape) < 0.6
    expected = oracle(factor, targets, weights, ridge)
    for form in np.where(weights, targets, np.nan), scipy.sparse.csr_array(targets * weights):
        assert_allclose(weighted_least_squares(factor, form, ridge=ridge), expected, atol=1e-10)


def test_float32_pixels_survive_an_ill_conditioned_factor():
    rng = np.random.default_rng(0)
    factor = (1 + 0.01 * rng.normal(size=(50, 4))).astype(np.float32)
    targets = rng.integers(256, size=(50, 100), dtype=np.uint8)
    weights = rng.random(targets.shape, np.float32)
    solution = weighted_least_squares(factor, targets, weights)
    assert solution.dtype == np.float32
    assert_allclose(factor @ solution, factor @ oracle(factor, targets, weights, 0), atol=0.01)


@pytest.mark.parametrize("dtype", [np.float16, ">u2"])
def test_takes_types_that_numba_does_not(dtype):
    assert_allclose(weighted_least_squares(np.ones((2, 1)), np.array([[1], [3]], dtype)), [[2]])


def test_columns_with_too_little_weight_stay_finite():
    factor = np.random.default_rng(0).normal(size=(6, 3))
    weights = np.zeros((6, 2), bool)
    weights[2, 1] = True
    solution = weighted_least_squares(factor, np.full((6, 2), 7.0), weights)
    assert not solution[:, 0].any()
    assert factor[2] @ solution[:, 1] == pytest.approx(7)


def test_a_repeated_or_zero_column_in_the_factor_is_harmless():
    factor = np.array([[1.0, 1, 0], [2, 2, 0], [3, 3, 0]])
    assert_allclose(weighted_least_squares(factor, 4 * factor[:, :1]), [[2], [2], [0]], atol=1e-12)


@pytest.mark.parametrize(
    ("targets", "weights", "ridge"),
    [
        (np.ones((4, 5)), None, 0),
        (np.ones((3, 5)), np.ones((3, 4)), 0),
        (np.ones((3, 5)), None, -1),
        (np.ones((3, 5)), None, [1, 2, 3]),
        (scipy.sparse.eye_array(3), np.ones((3, 3)), 0),
    ],
)
def test_refuses_what_does_not_fit(targets, weights, ridge):
    with pytest.raises(ValueError, match=r"must|no weights"):
        weighted_least_squares(np.ones((3, 2)), targets, weights, ridge=ridge)
