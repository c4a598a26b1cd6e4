"""The claims of the two talks, each beside the case where the weaker method fails."""

import numpy as np
import pytest

from rpca_core import altproj, complete, learn_dictionary, planted, retrieve_phase
from rpca_core.planted import atom_errors, error, signal_error


def test_altproj_at_least_halves_its_error_per_round_where_pca_fails():
    M, truth = planted.robust_pca((300, 200), 3)
    errors = np.array([error(altproj(M, 3, max_rounds=n).low_rank, truth) for n in (1, 3, 5, 7)])
    assert np.all(errors[1:] < errors[:-1] / 4)
    left, values, right = np.linalg.svd(M, full_matrices=False)
    assert error(left[:, :3] * values[:3] @ right[:3], truth) > 0.1


@pytest.mark.parametrize("method", ["altmin", "svp"])
def test_completion_error_falls_geometrically_and_faster_than_the_trace_norms(method):
    entries, truth = planted.completion((200, 150), 2, 12_000)

    def after(rounds, method):
        result = complete(entries, 2, method=method, tol=0, max_rounds=rounds)
        return error(result.low_rank, truth.dense())

    errors = np.array([after(rounds, method) for rounds in (3, 6, 9, 12)])
    assert np.all(errors[1:] < errors[:-1] / 2)
    assert after(12, "trace-norm") > 30 * errors[-1]


def test_stages_remove_the_dependence_on_the_condition_number():
    for condition in 1, 100, 10_000:
        entries, truth = planted.completion((200, 150), 3, 10_000, condition=condition)
        staged = complete(entries, 3, method="stagewise-svp", max_rounds=150)
        assert error(staged.low_rank, truth.dense()) < 1e-5
        plain = complete(entries, 3, method="svp", max_rounds=150)
        recovered = error(plain.low_rank, truth.dense()) < 1e-3
        assert plain.converged == recovered == (condition == 1)


def test_the_spectral_start_beats_a_random_one():
    def successes(start):
        problems = (planted.phase_retrieval(64, 448, real=True, seed=seed) for seed in range(20))
        return sum(
            signal_error(retrieve_phase(A, y, start=start, attempts=1, seed=99).signal, x) < 1e-4
            for A, y, x in problems
        )

    assert successes("spectral") == 20
    assert successes("random") <= 10


def test_the_practical_variant_finds_weak_atoms():
    Y, truth = planted.sparse_coding(60, 80, 2500, 3, weak=15)
    practical, plain = learn_dictionary(Y, 80, 3), learn_dictionary(Y, 80, 3, method="altmin")
    assert practical.converged
    assert atom_errors(practical.dictionary, truth).max() < 1e-4
    assert not plain.converged
    assert np.sum(atom_errors(plain.dictionary, truth)[:15] > 0.1) >= 10
