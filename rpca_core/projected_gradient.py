"""Gradient descent among low-rank matrices: SVP, stagewise SVP and the trace-norm baseline."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import norm

from rpca_core._checks import check_count, check_finite, check_shape, check_stopping
from rpca_core._doubts import is_negligible
from rpca_core._linalg.factors import Factors
from rpca_core._linalg.svd import randomized_svd
from rpca_core.parallel import serial_blas
from rpca_core.results import Doubt, History, LowRank, OnRound, Seed

Gradient = Callable[[Factors], Any]  # gives a dense or a sparse matrix

_SPARE_DIRECTIONS = 4
_RUNAWAY = 1e100  # a norm that only a loss with no minimum leads to
_MOST_TRACE_NORM_RANK = 200


def minimize_low_rank(
    gradient: Callable[[np.ndarray], ArrayLike],
    shape: tuple[int, int],
    rank: int,
    *,
    tol: float = 1e-7,
    max_rounds: int = 2000,
    on_round: OnRound | None = None,
    seed: Seed = 0,
) -> LowRank:
    """Minimise a smooth loss over matrices of at most this rank, by singular value projection.

    Parameters
    ----------
    gradient : callable
        From an array of this `shape` to the loss's gradient there. Descent starts at zero, and
        finds its own step size.
    tol : float
        Stop when a round changes the matrix by this share of its norm.

    References
    ----------
    Jain, Tewari and Kar, "On iterative hard thresholding methods for high-dimensional
    M-estimation", 2014.

    Examples
    --------
    >>> target = np.diag([3.0, 2.0, 1.0])
    >>> minimize_low_rank(lambda X: X - target, (3, 3), rank=2).singular_values.round(6)
    array([3., 2.])
    """
    shape = check_shape(shape)
    check_count(rank, "rank", min(shape))
    check_stopping(tol, max_rounds)

    def gradient_at(point: Factors) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):  # too long a step is taken back
            slope = np.array(gradient(point.dense()), np.float64)
        if slope.shape != shape:
            raise ValueError(f"gradient must return the shape {shape}, not {slope.shape}.")
        if point.rank == 0:
            check_finite(slope, "The gradient at zero")
        return slope

    history = History(on_round)
    with serial_blas():
        descent = Descent(gradient_at, shape, np.random.default_rng(seed))
        steepest = norm(descent.slope)
        fit, settled = svp(descent, rank, tol, max_rounds, history)
    # At a kink in the loss the steps also shrink to nothing, but the slope does not.
    slope = max(norm(fit.left.T @ descent.slope), norm(descent.slope @ fit.right.T))
    doubt = None if settled and is_negligible(slope, steepest, tol) else Doubt.STUCK
    if not settled and len(history) == max_rounds:
        doubt = Doubt.ROUNDS
    return LowRank.of(fit, np.float64, history, doubt=doubt)


class Descent:
    """Projected gradient steps from zero, each as long as the curvature that it meets allows."""

    def __init__(self, gradient: Gradient, shape: tuple[int, int], rng: np.random.Generator):
        self._gradient, self._rng = gradient, rng
        self.point = Factors.zero(shape)
        self.slope = gradient(self.point)
        self._length = 1.0
        self._directions = self.point.right

    def steepness(self) -> float:
        """The gradient's largest singular value."""
        return float(randomized_svd(self.slope, 1, self._rng).values[0])

    def step(self, rank: int, penalty: float = 0.0, start: Factors | None = None) -> float:
        """X = P_rank(X - eta gradient), its singular values shrunk by eta x `penalty`.

        Returns the size of the step relative to X. `start` replaces X, for momentum.
        """
        slope = self.slope if start is None else self._gradient(start)
        start = start or self.point
        directions = self._search_directions(slope, rank)
        for _ in range(100):
            whole = self._project(start, slope, directions)
            point = whole.leading(rank).shrunk(self._length * penalty)
            new_slope, moved = self._gradient(point), point.distance(start)
            if moved <= 1e-12 * point.norm:
                break
            with np.errstate(over="ignore", invalid="ignore"):
                turn = new_slope - slope
                overshoot = self._length * (point.inner(turn) - start.inner(turn)) / moved / moved
            if overshoot <= 1 and (overshoot > 1e-3 or start.rank or moved > _RUNAWAY):
                self._length *= max(1.1, 0.5 / max(overshoot, 0.05))
                break
            # The first step has no scale to go by, so it may also be far too short.
            self._length /= np.clip(1.1 * overshoot, 1e-3, 1e3) if overshoot == overshoot else 1e3
        self.point, self.slope, self._directions = point, new_slope, whole.right
        return moved / point.yardstick if point.norm else float(moved > 0)

    def _search_directions(self, slope: Any, rank: int) -> np.ndarray:
        """The last round's right vectors, topped up from the gradient's when the rank grows."""
        lacking = min(rank + _SPARE_DIRECTIONS, *slope.shape) - len(self._directions)
        if lacking <= 0:
            return self._directions[: rank + _SPARE_DIRECTIONS]
        fresh = randomized_svd(slope, lacking, self._rng, passes=6).right
        return np.linalg.qr(np.vstack([self._directions, fresh]).T)[0].T

    def _project(self, start: Factors, slope: Any, directions: np.ndarray) -> Factors:
        """The leading part of X - eta gradient, by a warm power step: the sum is never formed."""
        image = start.tall @ (start.right @ directions.T) - self._length * (slope @ directions.T)
        basis = np.linalg.qr(image)[0]
        wide = (basis.T @ start.tall) @ start.right - self._length * (slope.T @ basis).T
        turn, values, right = np.linalg.svd(wide, full_matrices=False)
        return Factors(basis @ turn, values, right)


def svp(
    descent: Descent, rank: int, tol: float, max_rounds: int, history: History
) -> tuple[Factors, bool]:
    """X = P_r(X - eta gradient), until X stops moving."""
    while len(history) < max_rounds and descent.point.norm < _RUNAWAY:
        history.add(rank, descent.step(rank))
        if history[-1].error <= tol:
            return descent.point, True
    return descent.point, False


def stagewise_svp(
    descent: Descent, rank: int, tol: float, max_rounds: int, history: History
) -> tuple[Factors, bool]:
    """SVP at rank 1, 2, ..., so that no component is sought under a larger one's error."""
    for stage in range(1, rank):
        first_round, largest = len(history), 0.0
        while len(history) < min(max_rounds, first_round + 30):
            history.add(stage, descent.step(stage))
            largest = max(largest, history[-1].error)
            if history[-1].error <= max(largest / 1000, tol):
                break
    return svp(descent, rank, tol, max_rounds, history)


def trace_norm(
    descent: Descent, rank: int | None, tol: float, max_rounds: int, history: History
) -> tuple[Factors, bool]:
    """Accelerated proximal gradient on loss + lambda |X|_*, as lambda falls towards zero.

    The rank plays no part until the end, when it cuts the result.
    """
    steepness, share, least = descent.steepness(), 0.5, 5 * tol  # lambda = share x steepness
    momentum, previous, converged = 1.0, descent.point, False
    while len(history) < max_rounds and not converged:
        point, next_momentum = descent.point, (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        push = (momentum - 1) / next_momentum
        ahead = Factors.of_product(
            np.hstack([(1 + push) * point.tall, -push * previous.tall]),
            np.vstack([point.right, previous.right]),
        )
        room = min(point.rank + _SPARE_DIRECTIONS, _MOST_TRACE_NORM_RANK)
        error = descent.step(room, share * steepness, ahead if push else None)
        history.add(descent.point.rank, error)
        # Momentum starts again when it has carried X uphill.
        uphill = descent.point.distance(point) < push * point.distance(previous) / 2
        previous, momentum = point, 1.0 if uphill else next_momentum
        converged = share <= least and error <= tol
        if error <= share / 50:
            share = max(share / 2, least)
    fit = descent.point.above(100 * tol * descent.point.norm)
    return fit.leading(rank or fit.rank), converged


METHODS = {"svp": svp, "stagewise-svp": stagewise_svp, "trace-norm": trace_norm}
