import numpy as np
import pytest
from numpy.testing import assert_allclose

from rpca_core import altproj, planted
from rpca_core.planted import error


@pytest.mark.parametrize("shape", [(200, 120), (120, 200)])
@pytest.mark.parametrize(("rank", "condition"), [(1, 1), (4, 1), (4, 100), (8, 10)])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_it_recovers_planted_matrices_and_the_tuned_form_agrees(shape, rank, condition, missing):
    M, truth = planted.robust_pca(shape, rank, condition=condition, missing=missing, seed=rank)
    oracle, tuned = altproj(M, method="textbook"), altproj(M)
    assert oracle.converged
    assert error(oracle.low_rank, truth) < 1e-5
    assert tuned.rank == oracle.rank == rank
    assert error(tuned.low_rank, oracle.low_rank) < 1e-5
    assert_allclose(tuned.sparse, oracle.sparse, atol=1e-3)


def test_the_rank_rises_one_stage_at_a_time():
    history = altproj(planted.robust_pca((90, 80), 3)[0], method="textbook").history
    assert list(dict.fromkeys(step.stage for step in history)) == [1, 2, 3]


def test_too_low_a_rank_is_not_called_converged():
    assert not altproj(planted.robust_pca((90, 80), 3)[0], 2, method="textbook").converged


def test_float32_stays_float32():
    M, truth = planted.robust_pca((90, 80), 2)
    result = altproj(M.astype(np.float32), method="textbook")
    assert (result.low_rank.dtype, result.rank) == (np.float32, 2)
    assert error(result.low_rank, truth) < 1e-5
