import numpy as np
import pytest

from cleanplate.separation.background.basis import PlaneBasis, combined


@pytest.mark.parametrize("bits", [8, 16])
def test_a_plane_is_the_exact_sum_rounded_and_clipped(bits):
    top = 2**bits - 1
    spreads = np.array([top, top / 100, 0])[:, None, None]  # a component may be blank
    images = (np.random.default_rng(0).normal(0.3, 0.5, (3, 70, 131)) * spreads).astype(np.float32)
    coefficients = np.array([0.9, -20, 5], np.float32)
    exact = np.tensordot(coefficients, images.astype(float), 1)
    assert np.allclose(combined(coefficients, images), exact, atol=1e-6 * top)
    plane = PlaneBasis.of(images, 16, np.dtype(f"uint{bits}")).plane(coefficients)
    assert (plane.dtype.itemsize * 8, plane.min(), plane.max()) == (bits, 0, top)
    assert abs(plane - np.clip(exact + 16, 0, top)).max() < 0.52


@pytest.mark.parametrize("bits", [8, 16])
def test_every_level_of_a_given_picture_comes_back(bits):
    levels = np.arange(2**bits).reshape(16, -1)
    basis = PlaneBasis.of((levels - 16).astype(np.float32)[None], 16, np.dtype(f"uint{bits}"))
    assert np.array_equal(basis.plane(np.ones(1, np.float32)), levels)
