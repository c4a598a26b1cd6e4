import numpy as np
import pytest

from rpca_core import learn_dictionary, planted
from rpca_core.planted import atom_errors, error


@pytest.mark.parametrize("method", ["residual-clustering", "altmin"])
def test_finds_all_200_atoms(method):
    Y, truth = planted.sparse_coding(100, 200, 6000, 3)
    result = learn_dictionary(Y, n_atoms=200, sparsity=3, method=method)
    assert result.converged
    assert atom_errors(result.dictionary, truth).max() < 1e-4
    assert error(result.dictionary @ result.codes, Y) < 1e-4
    assert np.count_nonzero(result.codes, axis=0).max() == 3


@pytest.mark.parametrize("sizes", [(20, 50, 1500, 3), (30, 20, 500, 3), (10, 10, 300, 1)])
def test_finds_small_and_coherent_dictionaries_at_any_scale(sizes):
    Y, truth = planted.sparse_coding(*sizes)
    Y[:, ::10] = 0
    result = learn_dictionary(Y * 1e-100, sizes[1], sizes[3])
    assert atom_errors(result.dictionary, truth).max() < 1e-3


def test_copes_with_noise_in_float32():
    Y, truth = planted.sparse_coding(40, 60, 1500, 2)
    noisy = (Y + np.random.default_rng(1).normal(0, 0.02, Y.shape)).astype(np.float32)
    result = learn_dictionary(noisy, 60, 2)
    assert result.converged
    assert result.dictionary.dtype == result.codes.dtype == np.float32
    assert atom_errors(result.dictionary, truth).max() < 0.05


def test_a_start_keeps_its_order():
    Y, truth = planted.sparse_coding(40, 60, 1500, 2)
    start = truth + np.random.default_rng(1).normal(0, 0.05, truth.shape)
    assert error(learn_dictionary(Y, 60, 2, start=start).dictionary, truth) < 1e-4


@pytest.mark.parametrize("Y", [np.zeros((4, 9)), np.ones((4, 9))])
def test_degenerate_samples_still_give_unit_atoms(Y):
    result = learn_dictionary(Y, 3, 2)
    np.testing.assert_allclose(np.linalg.norm(result.dictionary, axis=0), 1)
    np.testing.assert_allclose(result.dictionary @ result.codes, Y, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_atoms": 10, "sparsity": 1}, "n_atoms must be a whole number from 1 to 9"),
        ({"n_atoms": 2, "sparsity": 3}, "sparsity"),
        ({"n_atoms": 2, "sparsity": 1, "start": np.ones((4, 3))}, "start"),
    ],
)
def test_refuses_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        learn_dictionary(np.ones((4, 9)), **options)
