"""The two ways to find a matrix's leading singular triplets: randomized and exact."""

from collections.abc import Callable
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

import fbpca
import numpy as np
import scipy.linalg

from rpca_core._linalg.factors import Factors

Backend = Callable[[np.ndarray, int, np.random.Generator], Factors]

_private_random: ContextVar[Any] = ContextVar("private_random", default=np.random)


class _NumpyForFbpca:
    """NumPy, except that `random` is our own generator during our own calls.

    fbpca takes no seed and draws from NumPy's global generator. Saving and restoring that would
    race with other threads; this leaves it untouched, and fbpca's other callers see no change.
    """

    def __getattr__(self, name: str) -> Any:
        return _private_random.get() if name == "random" else getattr(np, name)


fbpca.np = _NumpyForFbpca()


def randomized_svd(matrix: Any, rank: int, rng: np.random.Generator, *, passes: int = 2) -> Factors:
    """By fbpca, with `passes` power iterations. `matrix` may be sparse."""

    def uniform(low: float, high: float, size: tuple[int, int]) -> np.ndarray:
        return rng.uniform(low, high, size).astype(matrix.dtype)  # float32 stays float32

    token = _private_random.set(SimpleNamespace(uniform=uniform))
    try:
        rank = min(rank, *matrix.shape)
        return Factors(*fbpca.pca(matrix, rank, raw=True, n_iter=passes, l=rank + 4))
    finally:
        _private_random.reset(token)


def exact_svd(matrix: np.ndarray, rank: int, rng: np.random.Generator | None = None) -> Factors:
    """By LAPACK."""
    return Factors(*scipy.linalg.svd(matrix, full_matrices=False)).leading(rank)


BACKENDS: dict[str, Backend] = {"fbpca": randomized_svd, "exact": exact_svd}
