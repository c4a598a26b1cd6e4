"""Robust PCA by alternating projections."""

import numpy as np
from numpy.typing import ArrayLike

from rpca_core.checks import as_floats, check_count, check_stopping, choose
from rpca_core.factors import Factors
from rpca_core.parallel import serial_blas
from rpca_core.results import Decomposition, History, OnRound
from rpca_core.robust_problem import MARGIN, RobustProblem
from rpca_core.svd import BACKENDS

DEVIATIONS = 3.0
LOOK = 5.0
LAG = 0.5
STALL = 0.1
SETTLED = 0.01


def altproj(
    M: ArrayLike,
    rank: int | None = None,
    *,
    max_rank: int = 100,
    svd: str = "fbpca",
    tol: float = 1e-6,
    max_rounds: int = 300,
    on_round: OnRound | None = None,
    seed: int | np.random.Generator | None = 0,
) -> Decomposition:
    """Split M into a low-rank matrix and sparse outliers."""
    matrix = as_floats(M, "M", 2)
    if rank is not None:
        check_count(rank, "rank", min(matrix.shape))
    check_count(max_rank, "max_rank")
    check_stopping(tol, max_rounds)
    wide = matrix.shape[0] < matrix.shape[1]
    history = History(on_round)
    most = rank or min(max_rank, max(1, min(matrix.shape) // 2))
    with serial_blas():
        problem = RobustProblem(
            matrix.T if wide else matrix, choose(BACKENDS, svd, "svd"), np.random.default_rng(seed)
        )
        fit, rest, threshold, converged = _stagewise(
            problem, most, rank is not None, tol, max_rounds, history
        )
    fit = fit.transposed() if wide else fit
    return Decomposition(
        left=fit.left.astype(matrix.dtype),
        singular_values=(fit.values * problem.unit).astype(matrix.dtype),
        right=fit.right.astype(matrix.dtype),
        matrix=matrix,
        threshold=threshold * problem.unit,
        spectrum=np.concatenate([fit.values, rest]) * problem.unit,
        converged=converged,
        history=tuple(history),
    )


def _stagewise(
    problem: RobustProblem, most: int, given: bool, tol: float, max_rounds: int, history: History
) -> tuple[Factors, np.ndarray, float, bool]:
    fit = none = Factors.zero(problem.matrix.shape)
    if problem.is_blank:
        return fit, np.zeros(0), 0.0, True
    root = np.sqrt(problem.matrix.size)
    eps = np.finfo(problem.matrix.dtype).eps
    tol = max(tol, 4 * eps)
    noise, change = problem.noise(fit), 0.0
    rest, threshold, final = np.zeros(0), 0.0, False
    while len(history) < max_rounds:
        size = fit.norm / root
        new = none
        done = change <= max(tol * size, SETTLED * noise)
        if done or (not final and change <= STALL * noise):
            found, chance = problem.look(
                fit, LOOK * max(noise, tol * size), 8, given and fit.rank > 0
            )
            rest = found.values
            floor = max(MARGIN * chance, rest[0] / 2, tol * fit.norm)
            count = int(np.sum(rest > floor))
            if fit.rank == 0 or (given and noise > tol * size):
                count = max(count, 1)
            new = found.leading(min(count, most - fit.rank))
            final = new.rank == 0
            if final and done:
                return fit, rest, max(DEVIATIONS * noise, 10 * tol * size), True
        threshold = max(DEVIATIONS * noise, LAG * change, tol * size)
        previous, fit = fit, problem.refit(fit, new, threshold, noise)
        noise, change = problem.noise(fit), fit.distance(previous) / root
        history.add(fit.rank, change * root / max(fit.norm, 1e-300), threshold * problem.unit)
    return fit, rest, threshold, False
