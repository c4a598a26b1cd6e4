from concurrent.futures import ThreadPoolExecutor

import fbpca
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from rpca_core import altproj, planted
from rpca_core.planted import error


@pytest.fixture
def problem():
    return planted.robust_pca((200, 150), 3, condition=10)


@pytest.mark.parametrize("shape", [(300, 120), (120, 300)])
@pytest.mark.parametrize(("rank", "condition"), [(1, 1), (4, 1), (4, 100), (10, 1), (10, 100)])
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("given", [False, True])
def test_recovers_planted_matrices(shape, rank, condition, missing, given):
    M, truth = planted.robust_pca(shape, rank, condition=condition, missing=missing, seed=rank)
    result = altproj(M, rank if given else None)
    assert result.converged
    assert result.rank == rank
    assert error(result.low_rank, truth) < 1e-5
    assert_allclose(result.sparse, np.nan_to_num(M - truth), atol=1e-3)


@pytest.mark.parametrize(
    ("shape", "rank", "options"),
    [
        ((20, 20), 1, {}),
        ((50, 40), 3, {"condition": 100}),
        ((1000, 20), 2, {}),
        ((40, 30), 10, {"outliers": 0}),
        ((10, 8), 2, {"outliers": 0}),
        ((200, 150), 3, {"between": (-0.1, 0.1)}),
        ((200, 150), 3, {"between": (-1e30, 1e30)}),
        ((200, 150), 3, {"between": (0, 10), "outliers": 0.2}),
        ((200, 150), 3, {"between": (3, 3), "outliers": 0.15}),
        ((200, 150), 3, {"outliers": 0.3}),
        ((200, 150), 3, {"missing": 0.6}),
    ],
)
def test_recovers_other_kinds_of_matrix(shape, rank, options):
    for seed in range(4):
        M, truth = planted.robust_pca(shape, rank, seed=seed, **options)
        assert error(altproj(M).low_rank, truth) < 1e-5


@pytest.mark.parametrize("scale", [1e-200, 1e-6, 1e6, 1e200])
def test_scale_does_not_matter(problem, scale):
    M, truth = problem
    assert error(altproj(M * scale).low_rank / scale, truth) < 1e-5


def test_a_large_mean_is_one_more_component(problem):
    M, truth = problem
    result = altproj(M + 100)
    assert result.rank == 4
    assert error(result.low_rank - 100, truth) < 1e-4


def test_rows_of_very_different_sizes():
    sizes = np.random.default_rng(0).lognormal(size=(200, 1))
    M, truth = planted.robust_pca((200, 150), 4)
    assert error(altproj(M + truth * (sizes - 1)).low_rank, truth * sizes) < 1e-5


@pytest.mark.parametrize("noise", [0.001, 0.1])
def test_dense_noise_is_neither_rank_nor_outliers(noise):
    M, truth = planted.robust_pca((300, 200), 3, noise=noise)
    result = altproj(M)
    assert result.converged
    assert result.rank == 3
    assert error(result.low_rank, truth) < noise / 4
    assert np.mean(result.sparse != 0) == pytest.approx(0.1, abs=0.01)
    assert result.spectrum[3] < result.spectrum[2] / 10


@pytest.mark.parametrize("noise", [0, 2])
def test_a_moving_square_stays_out_of_a_still_background(noise):
    rng = np.random.default_rng(0)
    background = rng.uniform(40, 200, (32, 32))
    frames = background + rng.normal(0, noise, (100, 32, 32))
    for index, frame in enumerate(frames):
        frame[10:18, index // 4 : index // 4 + 5] = 255
    result = altproj(frames.reshape(100, -1).T)
    assert result.rank == 1
    assert np.abs(result.low_rank - background.reshape(-1, 1)).max() < 0.01 + noise


def test_constant_margins_do_not_hide_the_noise_or_the_rank():
    M, truth = planted.robust_pca((300, 100), 3, condition=10, noise=0.01)
    result = altproj(np.vstack([np.full((700, 100), 16.0), M + 100]))
    assert error(result.low_rank[700:] - 100, truth) < 0.01


def test_too_high_a_rank_does_not_take_in_outliers():
    M, truth = planted.robust_pca((200, 150), 3, between=(0, 10))
    assert error(altproj(M, 6).low_rank, truth) < 1e-5


def test_rank_limits_are_kept(problem):
    assert altproj(problem[0], max_rank=2).rank == altproj(problem[0], 2).rank == 2


@pytest.mark.parametrize(
    "options", [{"svd": "exact"}, {"method": "fixed-rank", "rank": 3}, {"method": "convex"}]
)
def test_every_method_agrees_with_the_default(options):
    M, _ = planted.robust_pca((80, 60), 3, outliers=0.05, missing=0.05)
    result = altproj(M, **options)
    assert result.converged
    assert error(result.low_rank, altproj(M).low_rank) < 1e-5


@pytest.mark.parametrize("condition", [10, 100])
def test_fixed_rank_takes_back_a_weak_component_that_it_lost(condition):
    M, truth = planted.robust_pca((200, 150), 5, condition=condition)
    assert error(altproj(M, 5, method="fixed-rank").low_rank, truth) < 1e-5


def test_fbpca_is_the_default_back_end(problem, monkeypatch):
    calls, pca = [], fbpca.pca
    monkeypatch.setattr(fbpca, "pca", lambda *a, **k: calls.append(a) or pca(*a, **k))
    altproj(problem[0], svd="exact")
    assert not calls
    altproj(problem[0])
    assert calls


def test_fbpca_still_follows_the_global_seed_for_other_callers(problem):
    def spectrum():
        np.random.seed(1)
        return fbpca.pca(problem[0], 8, raw=True)[1]

    altproj(problem[0])
    assert_array_equal(spectrum(), spectrum())


def test_factors_are_a_singular_value_decomposition(problem):
    result = altproj(problem[0].T)
    assert_allclose(result.left.T @ result.left, np.eye(3), atol=1e-10)
    assert_allclose(result.right @ result.right.T, np.eye(3), atol=1e-10)
    assert_allclose(result.singular_values, np.linalg.svdvals(problem[1])[:3], rtol=1e-6)


def test_float32_stays_float32(problem):
    result = altproj(problem[0].astype(np.float32))
    assert result.low_rank.dtype == result.sparse.dtype == result.left.dtype == np.float32
    assert error(result.low_rank, problem[1]) < 1e-5


def test_integers_masks_and_memory_layouts_give_the_same_answer():
    rng = np.random.default_rng(0)
    truth = rng.integers(9, size=(90, 2)) @ rng.integers(9, size=(2, 60))
    spoilt = rng.random(truth.shape) < 0.1
    M = (truth + 100 * spoilt).astype(np.uint8)
    forms = M, M.tolist(), np.asfortranarray(M), np.repeat(M, 2, axis=1)[:, ::2]
    for form in (*forms, np.ma.array(M, mask=spoilt)):
        assert error(altproj(form).low_rank, truth) < 1e-5
    assert not altproj(np.ma.array(M, mask=spoilt)).sparse.any()


def test_rows_and_columns_with_no_entry_get_zeros(problem):
    M, truth = problem
    M[:20] = M[:, 0] = np.nan
    truth[:20] = truth[:, 0] = 0
    result = altproj(M)
    assert not result.left[:20].any()
    assert not result.right[:, 0].any()
    assert error(result.low_rank, truth) < 1e-5


@pytest.mark.parametrize("M", [np.zeros((5, 4)), np.full((5, 4), np.nan), np.eye(50)])
def test_a_matrix_may_have_no_low_rank_part(M):
    result = altproj(M)
    assert result.converged == (not np.isnan(M).any())
    assert_array_equal(result.low_rank, np.zeros_like(M))
    assert_array_equal(result.sparse, np.nan_to_num(M))


@pytest.mark.parametrize("M", [[[3]], [[1, -2, 9]], [[1], [5]], [[1, 2], [2, 4]], np.ones((9, 7))])
def test_tiny_matrices_of_rank_one(M):
    assert_allclose(altproj(M).low_rank, M)


def test_leaves_no_trace_and_repeats_itself(problem):
    M = problem[0]
    original, state, pools = M.copy(), np.random.get_state(), threadpool_info()
    first = altproj(M)
    assert_array_equal(M, original)
    np.testing.assert_equal(np.random.get_state(), state)
    assert threadpool_info() == pools
    M[:] = 0
    assert_array_equal(first.sparse, altproj(original).sparse)


def test_the_caller_can_still_limit_blas_afterwards(problem):
    altproj(problem[0])
    for limit in 1, 2:
        with threadpool_limits(limit, "blas"):
            altproj(problem[0])
            assert {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"} == {
                limit
            }


def test_threads_may_call_it_at_once():
    M, _ = planted.robust_pca((600, 400), 2)
    pools = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(altproj, [M] * 4):
            assert_array_equal(result.low_rank, altproj(M).low_rank)
    assert threadpool_info() == pools


@pytest.mark.parametrize(
    ("M", "options", "message"),
    [
        (np.zeros((0, 3)), {}, "empty"),
        (np.ones(3), {}, "2-D"),
        (np.ones((2, 2, 2)), {}, "2-D"),
        ([[1, np.inf], [np.nan, 1]], {}, "infinite"),
        ([[1j, 2]], {}, "real numbers"),
        ([["a", "b"]], {}, "real numbers"),
        (np.ones((3, 4)), {"rank": 0}, "rank must be a whole number from 1 to 3"),
        (np.ones((3, 4)), {"rank": 4}, "from 1 to 3"),
        (np.ones((3, 4)), {"rank": 1.5}, "whole number"),
        (np.ones((3, 4)), {"method": "fixed-rank"}, "rank"),
        (np.ones((3, 4)), {"method": "quick"}, "'stagewise'"),
        (np.ones((3, 4)), {"tol": -1}, "tol"),
    ],
)
def test_refuses_bad_input(M, options, message):
    with pytest.raises(ValueError, match=message):
        altproj(M, **options)
