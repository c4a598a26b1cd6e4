import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from rpca_core import complete, planted
from rpca_core.planted import error

METHODS = ["altmin", "svp", "stagewise-svp", "trace-norm"]


@pytest.mark.parametrize(
    ("method", "condition"),
    [*((method, 1) for method in METHODS), ("altmin", 100), ("stagewise-svp", 100)],
)
def test_recovers_a_matrix_from_30_percent_of_its_entries(method, condition):
    M, truth = planted.robust_pca((400, 300), 3, condition=condition, outliers=0, missing=0.7)
    result = complete(M, rank=3, method=method)
    assert result.converged
    assert error(result.low_rank, truth) < 1e-5


@pytest.mark.parametrize("method", ["altmin", "svp"])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_scale_does_not_matter(method, scale):
    entries, truth = planted.completion((60, 80), 2, 2000)
    assert error(complete(entries * scale, 2, method=method).low_rank / scale, truth.dense()) < 1e-5


def test_altmin_copes_with_too_high_a_rank_and_with_noise():
    M, truth = planted.robust_pca((200, 150), 3, outliers=0, missing=0.7)
    assert error(complete(M, 6).low_rank, truth) < 1e-5
    noisy = complete(M + np.random.default_rng(1).normal(0, 0.1, M.shape), 3)
    assert noisy.converged
    assert error(noisy.low_rank, truth) < 0.05


def test_the_trace_norm_finds_the_rank():
    assert complete(planted.completion((60, 80), 2, 2400)[0], method="trace-norm").rank == 2


@pytest.mark.parametrize("method", METHODS)
def test_sparse_input_is_never_made_dense(method):
    complete(planted.completion((30, 30), 1, 500)[0], 1, method=method)  # compiles
    entries, _ = planted.completion((5000, 5000), 1, 150_000)
    tracemalloc.start()
    complete(entries, 1, method=method, max_rounds=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 5000  # one byte for each entry


@pytest.mark.parametrize("form", ["coo_array", "csr_matrix", "csc_array", "lil_array"])
def test_stored_entries_are_the_observed_ones_zeros_too(form):
    truth = np.outer([1.0, 0, 2, 3], [1, 2, 3, 4])
    rows, columns = np.nonzero(~np.eye(4, dtype=bool))
    values = truth[rows, columns]
    values[0] = np.nan
    entries = getattr(scipy.sparse, form)(scipy.sparse.coo_array((values, (rows, columns))))
    before = entries.toarray()
    result = complete(entries, 1)
    assert_allclose(result.low_rank, truth, atol=1e-5)
    assert_allclose(result.at([0, 3], [1, 3]), [2, 12], atol=1e-5)
    assert_array_equal(entries.toarray(), before)


@pytest.mark.parametrize("method", METHODS)
def test_zeros_complete_to_zeros_and_float32_stays(method):
    result = complete(np.array([[0, 0, 0], [0, np.nan, 0]], np.float32), 1, method=method)
    assert_array_equal(result.low_rank, np.zeros((2, 3), np.float32), strict=True)


def test_too_few_entries_is_not_convergence():
    M = np.full((20, 20), np.nan)
    M[:2], M[:, :2] = 1, 1
    assert complete(M, 1).converged
    assert not complete(M, 3).converged
    M = planted.low_rank((20, 20), 2).dense()
    M[0, 1:] = np.nan
    assert not complete(M, 2).converged


@pytest.mark.parametrize(
    ("M", "rank", "message"),
    [
        ([[1, 2], [np.nan, np.nan]], 1, "Row 1 of M has no observed entry"),
        (scipy.sparse.csr_array([[0, 1], [0, 2]]), 1, "Column 0"),
        (scipy.sparse.csr_array((2, 2)), 1, "some entries"),
        ([[1, np.inf], [1, 2]], 1, "infinite"),
        ([1, 2], 1, "2-D"),
        ([[1, 2], [3, 4]], 3, "rank"),
        ([[1, 2], [3, 4]], None, "rank"),
    ],
)
def test_refuses_bad_input(M, rank, message):
    with pytest.raises(ValueError, match=message):
        complete(M, rank)
