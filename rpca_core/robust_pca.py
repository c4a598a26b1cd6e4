"""Robust PCA by alternating projections."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rpca_core._checks import as_floats, check_choice, check_count, check_stopping
from rpca_core._linalg.factors import Factors, freedom
from rpca_core._linalg.svd import BACKENDS, randomized_svd
from rpca_core._robust.convex import inexact_alm
from rpca_core._robust.doubts import doubt_of_split
from rpca_core._robust.fit import RobustFit
from rpca_core._robust.round import outliers
from rpca_core._robust.samples import SampledMatrix
from rpca_core._robust.textbook import stagewise_altproj
from rpca_core.parallel import serial_blas
from rpca_core.results import Decomposition, Doubt, History, OnRound, Seed

_SMALL_MATRIX = 10_000  # entries


def altproj(
    M: ArrayLike,
    rank: int | None = None,
    *,
    max_rank: int = 100,
    method: Literal["stagewise", "fixed-rank", "textbook", "convex"] = "stagewise",
    svd: Literal["fbpca", "exact"] = "fbpca",
    tol: float = 1e-6,
    max_rounds: int = 300,
    on_round: OnRound | None = None,
    seed: Seed = 0,
) -> Decomposition:
    """Split M into a low-rank matrix and sparse outliers of any size.

    Parameters
    ----------
    M : (m, n) array
        NaN is missing. A row or column with no entry gets zeros. float32 stays float32.
    rank : int, optional
        By default, components are added while they stand out from the noise. The result has a
        lower rank than the one given only if the other components come to nothing.
    max_rank : int
        The limit when the rank is not given. Half the shorter side is one too.
    method
        "stagewise" raises the rank in stages, "fixed-rank" starts at `rank`, "textbook" is the
        published stagewise iteration with nothing added, and "convex" is the slow baseline, which
        takes no rank.
    svd
        What finds each stage's components: fbpca on a sample of rows, or LAPACK on them all.
    tol : float
        Stop when a round changes L by this share of its norm, or when only noise is left. Under a
        large offset, it is a share of 300 times the variation about that.
    on_round : callable, optional
        Gets each `Round`, whose error is that change. It may raise to cancel.

    Returns
    -------
    Decomposition
        With `.low_rank`, `.sparse`, the factors, `.history`, `.converged` and `.doubt`.

    References
    ----------
    Netrapalli, Niranjan, Sanghavi, Anandkumar and Jain, "Non-convex robust PCA", 2014.

    Examples
    --------
    >>> M = np.outer(np.arange(1.0, 21), np.arange(1.0, 11))
    >>> M[3, 4] += 500
    >>> result = altproj(M)
    >>> result.rank, np.argwhere(result.sparse).tolist()
    (1, [[3, 4]])
    """
    matrix = as_floats(M, "M", 2)
    check_choice(method, "method", ("stagewise", "fixed-rank", "textbook", "convex"))
    check_choice(svd, "svd", BACKENDS)
    check_count(max_rank, "max_rank")
    check_stopping(tol, max_rounds)
    if rank is not None or method == "fixed-rank":
        check_count(rank, "rank", min(matrix.shape))
    wide = matrix.shape[0] < matrix.shape[1]
    rng = np.random.default_rng(seed)
    data = SampledMatrix(matrix.T if wide else matrix, BACKENDS[svd], rng)
    most = rank or min(max_rank, max(1, min(matrix.shape) // 2))
    history, fit = History(on_round), RobustFit(data, tol)

    if data.is_blank:
        settled = True
    elif method == "convex":
        low_rank, rest, settled = inexact_alm(data.matrix, data.unit, fit.tol, max_rounds, history)
        fit.accept(low_rank, rest)
    elif method == "textbook":
        low_rank, rest, settled = stagewise_altproj(
            data.matrix.astype(np.float64),
            most,
            lambda A, k: BACKENDS[svd](A, k, rng),
            fit.tol,
            max_rounds,
            history,
        )
        fit.accept(low_rank.scaled(1 / data.unit), rest / data.unit)
    else:
        with serial_blas():
            settled = _alternate(fit, most, rank is not None, method, max_rounds, history)
            settled |= _take_whole_if_low_rank(fit, most, rng)
        # L = 0 leaves nothing of a sparse matrix unexplained, but counts are noise about a rate.
        if rank is None and data.is_sparse and not fit.exact and not data.is_low_counts:
            fit.accept(Factors.zero(data.matrix.shape), np.zeros(1))

    low_rank, threshold = fit.low_rank.scaled(data.unit), fit.outlier_level * data.unit
    sparse, counts = outliers(data.matrix, low_rank, threshold)
    if settled:
        with serial_blas():
            doubt = doubt_of_split(fit, counts)
    else:
        doubt = Doubt.ROUNDS if len(history) == max_rounds else Doubt.PATTERN
    return Decomposition.of(
        low_rank.transposed() if wide else low_rank,
        matrix.dtype,
        history,
        doubt=doubt,
        sparse=sparse.T if wide else sparse,
        threshold=float(threshold),
        spectrum=np.concatenate([low_rank.values, fit.rest * data.unit])[: min(matrix.shape)],
    )


def _alternate(
    fit: RobustFit, most: int, insist: bool, method: str, max_rounds: int, history: History
) -> bool:
    """Run rounds, adding components between stages. Returns whether L settled."""
    nothing = Factors.zero(fit.data.matrix.shape)
    growing = True
    while True:
        new, room = nothing, most - fit.low_rank.rank
        if fit.settled or (growing and room and fit.stage_is_over):
            at_once = method == "fixed-rank" and not history
            new = fit.next_components(room, insist=insist, at_once=at_once)
            growing = new.rank > 0
            if fit.settled and not growing:
                return True
        if len(history) == max_rounds:
            return False
        fit.project(new)
        history.add(fit.low_rank.rank, fit.change / fit.size, fit.threshold * fit.data.unit)


def _take_whole_if_low_rank(fit: RobustFit, most: int, rng: np.random.Generator) -> bool:
    """Take L = M if that is of low rank, where the stages cannot have shown a better split: the
    matrix is small, or its components are too many to stand out one by one."""
    matrix = fit.data.matrix
    convincing = fit.exact and freedom(matrix.shape, fit.low_rank.rank) <= matrix.size / 2
    small = matrix.size <= _SMALL_MATRIX or 2 * most > max(2, min(matrix.shape))
    flat = fit.is_lost_in_noise and not fit.data.is_sparse
    if convincing or not (small or flat) or np.isnan(matrix).any():
        return False
    whole = randomized_svd(matrix.astype(np.float64) / fit.data.unit, most + 1, rng)
    whole = whole.above(fit.tol * np.sqrt(matrix.size))
    if whole.rank > most:
        return False
    fit.accept(whole, np.zeros(1))
    return True
