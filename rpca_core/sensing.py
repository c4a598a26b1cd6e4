"""Low-rank matrix sensing: recovery from linear measurements."""

from typing import Any, Literal

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike
from scipy.linalg import norm
from scipy.sparse.linalg import LinearOperator, aslinearoperator, lsqr

from rpca_core._altmin import altmin
from rpca_core._checks import (
    as_floats,
    check_finite,
    check_method_and_rank,
    check_shape,
    check_stopping,
)
from rpca_core._doubts import doubt_from_residual
from rpca_core._linalg.factors import Factors, freedom
from rpca_core._linalg.svd import randomized_svd
from rpca_core.projected_gradient import METHODS, Descent
from rpca_core.results import Doubt, History, LowRank, OnRound, Seed


def sense(
    A: Any,
    b: ArrayLike,
    rank: int | None = None,
    *,
    shape: tuple[int, int] | None = None,
    method: Literal["svp", "stagewise-svp", "altmin", "trace-norm"] = "svp",
    tol: float = 1e-7,
    max_rounds: int = 2000,
    on_round: OnRound | None = None,
    seed: Seed = 0,
) -> LowRank:
    """Find the low-rank X for which `np.sum(A[i] * X)` is nearest to `b[i]`.

    Parameters
    ----------
    A : (d, m, n) array, at any scale
        Or, with `shape=(m, n)`, a d x mn LinearOperator or matrix that acts on `X.ravel()`.
    b : (d,) array
    rank : int
        Only "trace-norm", the convex baseline, can do without it.
    tol : float
        Stop when a round changes the matrix by this share of its norm.

    Returns
    -------
    LowRank
        If `.converged` is false, `.doubt` says why.

    References
    ----------
    Jain, Meka and Dhillon, "Guaranteed rank minimization via singular value projection", 2009.

    Examples
    --------
    >>> A = np.random.default_rng(0).normal(size=(60, 8, 9))
    >>> b = np.tensordot(A, np.full((8, 9), 5.0))
    >>> sense(A, b, rank=1).low_rank[0, :3].round(4)
    array([5., 5., 5.])
    """
    problem = _Measurements(A, b, shape)
    check_method_and_rank(method, ("altmin", *METHODS), rank, problem.shape)
    check_stopping(tol, max_rounds)
    history, rng = History(on_round), np.random.default_rng(seed)
    if method == "altmin":
        start = randomized_svd(problem.spread(problem.b), rank or 0, rng, passes=6)
        fit, settled = altmin(start, problem.best_factor, tol, max_rounds, history)
    else:
        descent = Descent(problem.gradient, problem.shape, rng)
        fit, settled = METHODS[method](descent, rank or 0, tol, max_rounds, history)
    doubt = problem.doubt(fit, tol, rng) if settled else Doubt.ROUNDS
    return LowRank.of(fit.scaled(problem.unit), problem.dtype, history, doubt=doubt)


class _Measurements:
    """A and b, each scaled to about 1. X is then in multiples of `unit`."""

    def __init__(self, A: Any, b: ArrayLike, shape: tuple[int, int] | None) -> None:
        b = as_floats(b, "b", 1)
        check_finite(b, "b")
        self._operator, self.shape = _as_operator(A, shape)
        if self._operator.shape != (len(b), self.shape[0] * self.shape[1]):
            raise ValueError(
                f"A takes {self._operator.shape[1]} entries to {self._operator.shape[0]} "
                f"measurements, but the matrix is {self.shape} and b has {len(b)}."
            )
        self.dtype = b.dtype
        size = float(norm(b)) or 1.0
        self.b = b.astype(np.float64) / size
        back = self._operator.rmatvec(self.b)
        check_finite(back, "A")
        self._gain = float(norm(back)) or 1.0
        self.unit = size / self._gain

    def measure(self, matrix: np.ndarray) -> np.ndarray:
        return self._operator.matvec(matrix.ravel()) / self._gain

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The adjoint of `measure`."""
        return self._operator.rmatvec(values).reshape(self.shape) / self._gain

    def gradient(self, fit: Factors) -> np.ndarray:
        return self.spread(self.measure(fit.dense()) - self.b)

    def doubt(self, fit: Factors, tol: float, rng: np.random.Generator) -> Doubt | None:
        enough = min(freedom(self.shape, fit.rank) + 1, self._operator.shape[1])
        if len(self.b) < enough or not self._sees_all_around(fit, rng):
            return Doubt.UNDETERMINED
        residual = self.measure(fit.dense()) - self.b
        return doubt_from_residual(fit, self.b, residual, self.spread, tol, rng)

    def _sees_all_around(self, fit: Factors, rng: np.random.Generator) -> bool:
        """Whether a random small change that keeps the rank can be told from its measurements.

        It cannot if they repeat each other or miss a part of the matrix, however many they are.
        """
        if not fit.rank:  # any direction will do
            fit = randomized_svd(rng.normal(size=self.shape), 1, rng)

        def keeping_rank(change: np.ndarray) -> np.ndarray:
            inside = fit.left @ (fit.left.T @ change)
            return inside + (change - inside) @ fit.right.T @ fit.right

        design = LinearOperator(
            self._operator.shape,
            matvec=lambda flat: self.measure(keeping_rank(flat.reshape(self.shape))),
            rmatvec=lambda values: keeping_rank(self.spread(values)).ravel(),
            dtype=np.float64,
        )
        change = keeping_rank(rng.normal(size=self.shape)).ravel()
        found = np.zeros_like(change)
        for precision in 1e-3, 1e-9:  # the first is enough unless A is ill-conditioned
            found = lsqr(design, design @ change, atol=0, btol=precision, x0=found)[0]
            if norm(found - change) < norm(change) / 100:
                return True
        return False

    def best_factor(self, fit: Factors, transposed: bool) -> np.ndarray:
        def turn(matrix: np.ndarray) -> np.ndarray:
            return matrix.T if transposed else matrix

        wide = fit.values[:, None] * fit.right
        design = LinearOperator(
            (len(self.b), wide.size),
            matvec=lambda flat: self.measure(turn(fit.left @ flat.reshape(wide.shape))),
            rmatvec=lambda values: (fit.left.T @ turn(self.spread(values))).ravel(),
            dtype=np.float64,
        )
        # The start is warm and the other factor still moves, so a few iterations are enough.
        residual = self.b - design.matvec(wide.ravel())
        return wide + lsqr(design, residual, atol=1e-9, iter_lim=8)[0].reshape(wide.shape)


def _as_operator(A: Any, shape: tuple[int, int] | None) -> tuple[LinearOperator, tuple[int, int]]:
    if not isinstance(A, LinearOperator) and not scipy.sparse.issparse(A):
        A = as_floats(A, "A", 2 if shape is not None and np.ndim(A) == 2 else 3)
        if A.ndim == 3 and shape is not None and A.shape[1:] != tuple(shape):
            raise ValueError(f"shape is {shape}, but A measures {A.shape[1:]} matrices.")
        shape = shape or A.shape[1:]
        A = A.reshape(len(A), -1).astype(np.float64, copy=False)
    if shape is None:
        raise ValueError("An operator needs shape=(m, n), the shape of the matrix it measures.")
    if np.dtype(A.dtype).kind == "c":
        raise ValueError("A must be real.")
    return aslinearoperator(A), check_shape(shape)
