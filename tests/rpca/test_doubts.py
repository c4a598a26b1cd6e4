"""A solver that cannot give the right answer says so, and one that can does not."""

import numpy as np
import pytest

from rpca_core import (
    Doubt,
    altproj,
    complete,
    learn_dictionary,
    minimize_low_rank,
    planted,
    retrieve_phase,
    sense,
)
from rpca_core.planted import error

SHAPE = 120, 90
M, L = planted.robust_pca(SHAPE, 3)
RNG = np.random.default_rng(1)
NOISE, CHANCE = RNG.normal(size=SHAPE), RNG.random(SHAPE)
RATES = RNG.gamma(1, 1, (300, 2)) @ RNG.gamma(1, 0.2, (2, 200))
COUNTS = RNG.poisson(RATES)
ROWS, COLUMNS = np.indices(SHAPE)
APART = (ROWS < 60) == (COLUMNS < 45)


def without(hidden, matrix=M):
    return np.where(hidden, np.nan, matrix)


@pytest.mark.parametrize("method", ["stagewise", "textbook", "convex"])
@pytest.mark.parametrize("offset", [1e6, -1e9, 1e7 * NOISE[:, :1], 1e7 * NOISE[:1]])
def test_altproj_sees_past_a_large_offset(method, offset):
    result = altproj(M + offset, method=method)
    assert error(result.low_rank - offset, L) < 1e-3 or not result.converged
    assert result.converged or method != "stagewise"


@pytest.mark.parametrize("scale", [1, 0.37])
def test_altproj_finds_the_rates_behind_low_counts(scale):
    result = altproj(COUNTS * scale)
    assert (result.converged, result.rank) == (True, 2)
    assert error(result.low_rank / scale, RATES) < 0.25 < error(COUNTS, RATES) / 4


def test_altproj_takes_a_clean_matrix_of_many_equal_components_whole():
    truth = planted.low_rank((210, 210), 90).dense()
    result = altproj(truth)
    assert result.converged
    assert error(result.low_rank, truth) < 1e-6


@pytest.mark.parametrize("options", [{"max_rank": 3}, {"rank": 3}, {"rank": 6}])
def test_noise_at_the_right_rank_is_no_cause_for_doubt(options):
    assert altproj(M + NOISE / 10, **options).converged


def test_nor_are_a_few_equal_spikes_on_a_constant():
    assert altproj(1 + 50 * (CHANCE < 0.05)).converged


@pytest.mark.parametrize(
    ("matrix", "options", "doubt"),
    [
        (M, {"max_rounds": 2}, Doubt.ROUNDS),
        (M, {"max_rank": 2}, Doubt.PATTERN),
        (M + NOISE / 10, {"rank": 2}, Doubt.PATTERN),
        (NOISE, {}, Doubt.NOISE),
        (planted.robust_pca(SHAPE, 3, outliers=0.8)[0], {}, Doubt.NOISE),
        (planted.low_rank(SHAPE, 60, condition=100).dense(), {}, Doubt.UNDETERMINED),
        (M * np.nan, {}, Doubt.UNDETERMINED),
        (without((ROWS == 5) & (COLUMNS > 1)), {}, Doubt.UNDETERMINED),
        (without(APART, L), {}, Doubt.UNDETERMINED),
        (np.where(COLUMNS == 7, 5 * NOISE, M), {}, Doubt.UNDETERMINED),
        (M + NOISE / 10, {"method": "convex"}, Doubt.UNDETERMINED),
        (M + NOISE / 10, {"method": "textbook"}, Doubt.UNDETERMINED),
        (COUNTS + 100, {}, Doubt.AMBIGUOUS),
        (COUNTS > 0, {}, Doubt.AMBIGUOUS),
        (CHANCE < 0.8, {}, Doubt.AMBIGUOUS),
        (np.round(5 + L / 3), {}, Doubt.AMBIGUOUS),
        ((M + 1e5).astype(np.float32), {}, Doubt.PRECISION),
    ],
)
def test_altproj_says_why_it_may_be_wrong(matrix, options, doubt):
    result = altproj(matrix, **options)
    assert (result.doubt, result.converged) == (doubt, False)


@pytest.mark.parametrize("method", ["altmin", "svp", "stagewise-svp", "trace-norm"])
def test_completion_and_sensing_are_right_under_an_offset_or_say_so(method):
    A, _, truth = planted.sensing((12, 9), 1, 100)
    sensed = sense(A, np.tensordot(A, truth + 1e7), 2, method=method)
    completed = complete(without(CHANCE < 0.5, L + 1e7), 4, method=method)
    for result, expected in (sensed, truth), (completed, L):
        assert result.converged == (error(result.low_rank - 1e7, expected) < 1e-2)
        assert result.converged or method != "altmin"


@pytest.mark.parametrize(
    ("matrix", "rank", "doubt"),
    [
        (without(CHANCE < 0.5, L + NOISE / 10), 3, None),
        (without(abs(ROWS * 0.75 - COLUMNS) > 30, L), 3, None),
        (without(CHANCE < 0.5, L + NOISE / 10), 2, Doubt.PATTERN),
        (without(CHANCE < 0.5, NOISE), 1, Doubt.NOISE),
        (without(APART, L), 3, Doubt.UNDETERMINED),
    ],
)
def test_doubts_of_completion(matrix, rank, doubt):
    assert complete(matrix, rank).doubt is doubt


def test_doubts_of_sensing():
    A, b, truth = planted.sensing((20, 15), 2, 280)
    assert sense(A, b + NOISE.ravel()[:280], 2).converged
    assert sense(A, b, 1).doubt is Doubt.PATTERN
    for poor in np.tile(A[:40], (7, 1, 1)), A * (np.arange(15) > 0), A * 0:
        assert sense(poor, np.tensordot(poor, truth), 2).doubt is Doubt.UNDETERMINED


def test_descent_that_sticks_at_a_kink_says_so():
    truth = planted.low_rank((30, 20), 2).dense()
    assert minimize_low_rank(lambda X: np.sign(X - truth), truth.shape, 2).doubt is Doubt.STUCK


def test_doubts_of_phase_retrieval():
    A, y, x = planted.phase_retrieval(16, 128)
    assert retrieve_phase(A, y**2).doubt is Doubt.NOISE
    for poor in np.tile(A[:24], (6, 1)), np.kron(np.eye(2), A[:64, :8]):
        assert retrieve_phase(poor, abs(poor @ x)).doubt is Doubt.UNDETERMINED
    real = A.real + 0j  # cannot tell x from its conjugate
    assert retrieve_phase(real, abs(real @ x), start="random").doubt is Doubt.UNDETERMINED


def test_doubts_of_dictionary_learning():
    Y, _ = planted.sparse_coding(20, 20, 400, 2)
    for samples, atoms, sparsity, doubt in (
        (Y, 12, 2, Doubt.PATTERN),
        (Y, 20, 1, Doubt.PATTERN),
        (Y[:, :30], 20, 2, Doubt.UNDETERMINED),
        (Y + 100, 20, 2, Doubt.UNDETERMINED),
        (NOISE.reshape(20, -1), 20, 2, Doubt.NOISE),
    ):
        assert learn_dictionary(samples, atoms, sparsity).doubt is doubt
