import numpy as np
import pytest

from rpca_core import planted, retrieve_phase
from rpca_core.planted import signal_error


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("measurements", [448, 256])
def test_recovers_64_values(real, measurements):
    for seed in range(5):
        A, y, truth = planted.phase_retrieval(64, measurements, real=real, seed=seed)
        result = retrieve_phase(A * 1e-8, y * 1e8)
        assert result.converged
        assert result.signal.dtype == truth.dtype
        assert signal_error(result.signal / 1e16, truth) < 1e-5


def test_noise_converges_but_a_local_minimum_does_not():
    A, y, truth = planted.phase_retrieval(32, 256)
    noisy = retrieve_phase(A, y + np.random.default_rng(1).normal(0, 0.5, len(y)))
    assert noisy.converged
    assert signal_error(noisy.signal, truth) < 0.05
    for count in 40, 66:
        assert not retrieve_phase(A[:count], y[:count], max_rounds=500).converged


def test_zero_magnitudes_give_zero():
    assert not retrieve_phase(planted.phase_retrieval(4, 20)[0], np.zeros(20)).signal.any()


@pytest.mark.parametrize(
    ("A", "y", "message"),
    [
        (np.eye(3), [1, 2], "3 rows"),
        (np.ones((2, 3)), [1, 2], "cannot determine"),
        (np.ones((6, 2)), np.ones(6), "not independent"),
        (np.eye(2), [1, -2], "magnitudes"),
        (np.eye(2), [1, np.nan], "finite"),
    ],
)
def test_refuses_bad_input(A, y, message):
    with pytest.raises(ValueError, match=message):
        retrieve_phase(A, y)
