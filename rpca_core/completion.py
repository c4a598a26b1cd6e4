"""Low-rank matrix completion."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy.sparse

from rpca_core._altmin import altmin
from rpca_core._checks import as_floats, check_method_and_rank, check_stopping
from rpca_core._doubts import doubt_from_residual, is_connected
from rpca_core._linalg.factors import Factors, freedom
from rpca_core._linalg.svd import randomized_svd
from rpca_core.least_squares import weighted_least_squares
from rpca_core.parallel import in_parallel, kernel, serial_blas
from rpca_core.projected_gradient import METHODS, Descent
from rpca_core.results import Doubt, History, LowRank, OnRound, Seed

_NOISE_ENTRIES = 4096
_PENALTY = 0.2


def complete(
    M: Any,
    rank: int | None = None,
    *,
    method: Literal["altmin", "svp", "stagewise-svp", "trace-norm"] = "altmin",
    tol: float = 1e-7,
    max_rounds: int = 1000,
    on_round: OnRound | None = None,
    seed: Seed = 0,
) -> LowRank:
    """Find the low-rank matrix that fits the observed entries of M.

    Parameters
    ----------
    M : (m, n) array with NaN for missing entries, or SciPy sparse matrix
        The stored entries of a sparse matrix, zeros too, are the observed ones. It is never made
        dense, unless the result's `.low_rank` is read: use `.at(rows, columns)` or the factors.
    rank : int
        Only "trace-norm", the convex baseline, can do without it.
    method
        "altmin" is the fastest. "svp" needs a well-conditioned matrix; "stagewise-svp" does not.
    tol : float
        Stop when a round changes the matrix by this share of its norm.

    Returns
    -------
    LowRank
        If `.converged` is false, `.doubt` says why.

    References
    ----------
    Jain, Netrapalli and Sanghavi, "Low-rank matrix completion using alternating minimization",
    2013. Jain and Netrapalli, "Fast exact matrix completion with finite samples", 2014.

    Examples
    --------
    >>> complete([[1, 2, 3], [2, 4, np.nan], [3, 6, 9]], rank=1).low_rank[1].round(4)
    array([2., 4., 6.])
    """
    observed = _Observed(M)
    check_method_and_rank(method, ("altmin", *METHODS), rank, observed.shape)
    check_stopping(tol, max_rounds)
    history, rng = History(on_round), np.random.default_rng(seed)
    with serial_blas():
        if method == "altmin":
            start = observed.spectral_start(rank or 0, rng)
            fit, settled = altmin(start, observed.best_factor, tol, max_rounds, history)
        else:
            descent = Descent(observed.residual, observed.shape, rng)
            fit, settled = METHODS[method](descent, rank or 0, tol, max_rounds, history)
        doubt = observed.doubt(fit, tol, rng) if settled else Doubt.ROUNDS
    return LowRank.of(fit.scaled(observed.unit), observed.dtype, history, doubt=doubt)


class _Observed:
    """The observed entries, in multiples of `unit`."""

    def __init__(self, M: Any) -> None:
        entries = _stored_entries(M) if scipy.sparse.issparse(M) else _present_entries(M)
        self.shape, self.dtype = entries.shape, entries.dtype
        self.unit = float(max(entries.data.max(initial=0), -entries.data.min(initial=0))) or 1.0
        if np.isinf(self.unit):
            raise ValueError("M holds infinite values. Use NaN for entries that are missing.")
        entries.data = np.divide(entries.data, self.unit, dtype=np.float64)
        self.by_row, self._by_column = entries, entries.tocsc()
        for name, bounds in ("Row", entries.indptr), ("Column", self._by_column.indptr):
            if len(empty := np.flatnonzero(np.diff(bounds) == 0)):
                others = f", nor have {len(empty) - 1} more" if len(empty) > 1 else ""
                raise ValueError(f"{name} {empty[0]} of M has no observed entry{others}.")

    def doubt(self, fit: Factors, tol: float, rng: np.random.Generator) -> Doubt | None:
        entries = self.by_row
        fewest = min(np.diff(lines.indptr).min() for lines in (entries, self._by_column))
        too_few = fewest < fit.rank or entries.nnz < freedom(self.shape, fit.rank)
        if too_few or not is_connected(lambda count: entries[:count], self.shape[0]):
            return Doubt.UNDETERMINED
        # Nothing holds a component in check that lies wholly on missing entries.
        if fit.variation / np.sqrt(np.prod(self.shape)) > 3 * entries.data.std() + 100 * tol:
            return Doubt.STUCK
        residual = self.residual(fit).data
        return doubt_from_residual(fit, entries.data, residual, self._in_place, tol, rng)

    def residual(self, fit: Factors) -> scipy.sparse.csr_array:
        """fit - M where M is observed: the gradient of half the squared error."""
        entries, values = self.by_row, np.empty(self.by_row.nnz)
        tall, wide = np.ascontiguousarray(fit.tall), np.ascontiguousarray(fit.right.T)
        data = entries.indptr, entries.indices, entries.data
        in_parallel(
            lambda start, stop: _residuals(tall, wide, *data, start, stop, values),
            len(tall),
            entries.nnz,
        )
        return self._in_place(values)

    def _in_place(self, values: np.ndarray) -> scipy.sparse.csr_array:
        return scipy.sparse.csr_array((values, self.by_row.indices, self.by_row.indptr), self.shape)

    def spectral_start(self, rank: int, rng: np.random.Generator) -> Factors:
        """The leading part of the entries over the share observed, its longest rows clipped."""
        share = self.by_row.nnz / self.shape[0] / self.shape[1]
        left, values, right = randomized_svd(self.by_row, rank, rng, passes=1)
        limit = 3 / np.sqrt(len(left))
        return Factors.of_product(np.clip(left, -limit, limit) * values / share, right)

    def best_factor(self, fit: Factors, transposed: bool) -> np.ndarray:
        # The ridge is a trace-norm penalty, a part of the spectral norm that the residual would
        # have as noise. It starves components that fit only a few entries, and vanishes as the
        # fit becomes exact.
        rows, columns, values = self._sample
        fitted = fit.at(columns, rows) if transposed else fit.at(rows, columns)
        noise = np.sqrt(np.mean((fitted - values) ** 2))
        penalty = _PENALTY * noise * np.sum(np.sqrt(self.by_row.nnz / np.array(self.shape)))
        ridge = penalty / (fit.values + penalty / 1000 + 1e-30)
        targets = self.by_row.T if transposed else self._by_column
        return weighted_least_squares(fit.left, targets, ridge=ridge)

    @cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        entries = self.by_row
        places = np.linspace(0, entries.nnz - 1, min(_NOISE_ENTRIES, entries.nnz)).astype(int)
        rows = np.searchsorted(entries.indptr, places, side="right") - 1
        return rows, entries.indices[places], entries.data[places]


def _present_entries(M: Any) -> scipy.sparse.csr_array:
    matrix = as_floats(M, "M", 2)
    present = ~np.isnan(matrix)
    places = np.flatnonzero(present)
    bounds = np.concatenate([[0], np.cumsum(np.count_nonzero(present, axis=1))])
    columns = places % matrix.shape[1]
    return scipy.sparse.csr_array((matrix.take(places), columns, bounds), matrix.shape)


def _stored_entries(M: Any) -> scipy.sparse.csr_array:
    if M.ndim != 2 or M.nnz == 0:
        raise ValueError(f"M must be 2-D with some entries, not {M.shape} with {M.nnz}.")
    entries = scipy.sparse.csr_array(M)
    entries.data = as_floats(entries.data, "M", 1)
    if not entries.has_canonical_format or np.isnan(entries.data).any():
        listed = entries.tocoo()
        present = ~np.isnan(listed.data)
        places = listed.row[present], listed.col[present]
        entries = scipy.sparse.csr_array((listed.data[present], places), M.shape)
    return entries


@kernel
def _residuals(
    tall: np.ndarray,
    wide: np.ndarray,
    bounds: np.ndarray,
    columns: np.ndarray,
    targets: np.ndarray,
    start: int,
    stop: int,
    residuals: np.ndarray,
) -> None:
    for i in range(start, stop):
        for entry in range(bounds[i], bounds[i + 1]):
            total = -targets[entry]
            for a in range(tall.shape[1]):
                total += tall[i, a] * wide[columns[entry], a]
            residuals[entry] = total
