"""Weighted least squares for many columns that share one factor."""

from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from rpca_core._linalg.normal_equations import pair_products, solve_in_place
from rpca_core._linalg.thin_products import add_product, transposed
from rpca_core.parallel import in_parallel, kernel, read_only, serial_blas

_TILE_ENTRIES = 32_768  # two tiles of this size stay in a core's own cache
_GATHERED = 128


def weighted_least_squares(
    factor: ArrayLike, targets: Any, weights: ArrayLike | None = None, *, ridge: ArrayLike = 0.0
) -> np.ndarray:
    """For each column j, the x that minimises

        sum_i weights[i, j] (targets[i, j] - factor[i] @ x)^2 + sum_k ridge[k] x[k]^2.

    Parameters
    ----------
    factor : (n, r) array
    targets : (n, m) array of any real type, or SciPy sparse matrix
        It is not copied if it is in C order, or CSC.
    weights : (n, m) array, not negative
        Where it is 0 the target is ignored, even NaN. By default the entries that are not NaN
        count equally. Sparse targets take no weights: their stored entries count equally.
    ridge : a number, or r numbers

    Returns
    -------
    (r, m) array, float32 if `factor` is and otherwise float64. A column with no weight gives 0.

    Examples
    --------
    >>> weighted_least_squares([[1], [1], [1]], [[2], [4], [99]], [[1], [1], [0]]).round(6)
    array([[3.]])
    """
    factor, sparse = np.asarray(factor), scipy.sparse.issparse(targets)
    targets = targets.tocsc() if sparse else np.asarray(targets)
    if factor.ndim != 2 or targets.ndim != 2 or len(factor) != targets.shape[0]:
        raise ValueError(
            f"factor must be n x r and targets n x m, not {factor.shape} and {targets.shape}."
        )
    if sparse and weights is not None:
        raise ValueError("Sparse targets take no weights: their stored entries count equally.")
    dtype = np.float32 if factor.dtype == np.float32 else np.float64
    solve: Any
    if sparse:
        solve, data = _solve_sparse_columns, [targets.indptr, targets.indices, targets.data]
    else:
        solve, data = _solve_dense_columns, [targets, _dense_weights(targets, weights)]
    data = [_for_kernel(array) for array in data]
    solution = np.zeros((factor.shape[1], targets.shape[1]), dtype)
    if factor.size:
        with serial_blas():
            system = _whiten(factor, ridge, dtype)
            in_parallel(
                lambda start, stop: solve(*system, *data, start, stop, solution),
                targets.shape[1],
                targets.size * (4 if sparse else 1),
            )
    return solution


def _for_kernel(array: np.ndarray) -> np.ndarray:
    """`array` in a type that numba reads. Flags share the kernel of bytes."""
    if array.dtype.kind not in "biuf":
        raise ValueError(f"targets and weights must hold real numbers, not {array.dtype}.")
    if array.dtype == bool:
        array = array.view(np.uint8)
    elif array.dtype.char in "eg" or not array.dtype.isnative:
        array = array.astype(np.float64)
    return read_only(array)


def _dense_weights(targets: np.ndarray, weights: ArrayLike | None) -> np.ndarray:
    weights = ~np.isnan(targets) if weights is None else np.asarray(weights)
    if weights.shape != targets.shape:
        raise ValueError(f"weights must have the shape {targets.shape}, not {weights.shape}.")
    return weights


def _whiten(factor: np.ndarray, ridge: ArrayLike, dtype: type) -> list[np.ndarray]:
    """Change to unknowns with orthonormal columns, since normal equations square the condition.

    Returns the new factor (n x r), the new ridge (a packed matrix) and the way back (r x r).
    """
    rank = factor.shape[1]
    ridge = np.asarray(ridge, np.float64)
    if ridge.shape not in ((), (rank,)) or not np.all(np.isfinite(ridge) & (ridge >= 0)):
        raise ValueError(f"ridge must be one number or {rank}, finite and not negative.")
    if not np.isfinite(factor).all():
        raise ValueError("factor must be finite.")
    roots = np.sqrt(ridge) * np.eye(rank)
    stacked = np.vstack([factor, roots])
    if len(stacked) > 1000:  # the triangle of a tall matrix is quicker to take apart
        stacked = np.asarray(np.linalg.qr(stacked, mode="r"))
    lengths = np.linalg.norm(stacked, axis=0)
    lengths[lengths == 0] = 1
    _, values, directions = np.linalg.svd(stacked / lengths, full_matrices=False)
    independent = values > rank * np.finfo(dtype).eps * values[0]
    back = directions.T / lengths[:, None] / np.where(independent, values, np.inf)
    penalty = ((roots @ back).T @ (roots @ back))[np.tril_indices(rank)]
    return [np.ascontiguousarray(part, dtype) for part in (factor @ back, penalty, back)]


@kernel
def _solve_dense_columns(
    basis: np.ndarray,
    penalty: np.ndarray,
    back: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    start: int,
    stop: int,
    solution: np.ndarray,
) -> None:
    count = len(targets)
    basis = transposed(basis, basis.dtype)
    pairs = pair_products(basis)
    step = min(max(_TILE_ENTRIES // count // 64, 1), 16) * 64
    for first in range(start, stop, step):
        width = min(step, stop - first)
        weight_tile = np.empty((count, width), basis.dtype)
        target_tile = np.empty((count, width), basis.dtype)
        for i in range(count):
            weight_row, target_row = weights[i, first:], targets[i, first:]
            for j in range(width):
                weight_tile[i, j] = weight_row[j]
                target_tile[i, j] = target_row[j]
            for j in range(width):
                weight = weight_tile[i, j]
                target_tile[i, j] = weight * target_tile[i, j] if weight else weight
        grams = np.zeros((len(pairs), width), basis.dtype)
        sides = np.zeros((len(basis), width), basis.dtype)
        add_product(grams, pairs[:-1], weight_tile)
        add_product(sides, basis, target_tile)
        _finish(grams, sides, penalty, back, solution, first)


@kernel
def _solve_sparse_columns(
    basis: np.ndarray,
    penalty: np.ndarray,
    back: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    start: int,
    stop: int,
    solution: np.ndarray,
) -> None:
    rank = basis.shape[1]
    gathered = np.empty((rank + 1, _GATHERED), basis.dtype)  # the last row holds the targets
    for first in range(start, stop, 64):
        width = min(64, stop - first)
        sums = np.zeros((len(penalty) + rank, width), basis.dtype)
        for j in range(width):
            end = bounds[first + j + 1]
            for entry in range(bounds[first + j], end, _GATHERED):
                count = min(_GATHERED, end - entry)
                some_rows, some_targets = rows[entry:], targets[entry:]
                for i in range(count):
                    row = np.uintp(some_rows[i])
                    for a in range(rank):
                        gathered[a, i] = basis[row, a]
                    gathered[rank, i] = some_targets[i]
                for a in range(rank + 1):
                    for b in range(min(a + 1, rank)):
                        total = basis.dtype.type(0)
                        for i in range(count):
                            total += gathered[a, i] * gathered[b, i]
                        sums[a * (a + 1) // 2 + b, j] += total
        _finish(sums[: len(penalty)], sums[len(penalty) :], penalty, back, solution, first)


@kernel
def _finish(
    grams: np.ndarray,
    sides: np.ndarray,
    penalty: np.ndarray,
    back: np.ndarray,
    solution: np.ndarray,
    first: int,
) -> None:
    """Solve a block of normal equations into `solution`, from column `first` on."""
    for pair in range(len(penalty)):
        for j in range(grams.shape[1]):
            grams[pair, j] += penalty[pair]
    solve_in_place(grams, sides)
    unknowns = np.dot(back, sides)
    for a in range(len(unknowns)):
        row = solution[a, first:]
        for j in range(unknowns.shape[1]):
            row[j] = unknowns[a, j]
