"""Weighted least squares for many columns that share one factor."""

import numpy as np
from numpy.typing import ArrayLike

from rpca_core.normal_equations import pair_products, solve_in_place
from rpca_core.parallel import in_parallel, kernel, read_only, serial_blas

_TILE_ENTRIES = 32_768  # two tiles of this size stay in a core's own cache


def weighted_least_squares(
    factor: ArrayLike, targets: ArrayLike, weights: ArrayLike, *, ridge: ArrayLike = 0.0
) -> np.ndarray:
    """For each column j, the x that minimises

        sum_i weights[i, j] (targets[i, j] - factor[i] @ x)^2 + sum_k ridge[k] x[k]^2.

    Parameters
    ----------
    factor : (n, r) array
    targets : (n, m) array of any real type; it is not copied if it is in C order
    weights : (n, m) array, not negative; where it is 0 the target is ignored, even NaN
    ridge : a number, or r numbers

    Returns
    -------
    (r, m) array, float32 if `factor` is and otherwise float64. A column with no weight gives 0.

    Examples
    --------
    >>> weighted_least_squares([[1], [1], [1]], [[2], [4], [99]], [[1], [1], [0]]).round(6)
    array([[3.]])
    """
    factor, targets, weights = np.asarray(factor), read_only(targets), read_only(weights)
    if factor.ndim != 2 or targets.ndim != 2 or len(factor) != len(targets):
        raise ValueError(
            f"factor must be n x r and targets n x m, not {factor.shape} and {targets.shape}."
        )
    if weights.shape != targets.shape:
        raise ValueError(f"weights must have the shape {targets.shape}, not {weights.shape}.")
    if weights.dtype == bool:
        weights = weights.view(np.uint8)
    dtype = np.float32 if factor.dtype == np.float32 else np.float64
    solution = np.zeros((factor.shape[1], targets.shape[1]), dtype)
    if factor.size == 0:
        return solution
    with serial_blas():
        basis, penalty, back = _whiten(factor, ridge, dtype)
        in_parallel(
            lambda start, stop: _solve_columns(
                basis, penalty, back, targets, weights, start, stop, solution
            ),
            targets.shape[1],
            targets.size,
        )
    return solution


def _whiten(factor: np.ndarray, ridge: ArrayLike, dtype: type) -> list[np.ndarray]:
    """Change to unknowns with orthonormal columns, since normal equations square the condition.

    Returns the new factor (r x n), the new ridge (a packed matrix) and the way back (r x r).
    """
    rank = factor.shape[1]
    ridge = np.asarray(ridge, np.float64)
    if ridge.shape not in ((), (rank,)) or not np.all(np.isfinite(ridge) & (ridge >= 0)):
        raise ValueError(f"ridge must be one number or {rank}, finite and not negative.")
    if not np.isfinite(factor).all():
        raise ValueError("factor must be finite.")
    roots = np.sqrt(ridge) * np.eye(rank)
    stacked = np.vstack([factor, roots])
    lengths = np.linalg.norm(stacked, axis=0)
    lengths[lengths == 0] = 1
    _, values, directions = np.linalg.svd(stacked / lengths, full_matrices=False)
    independent = values > rank * np.finfo(dtype).eps * values[0]
    back = directions.T / lengths[:, None] / np.where(independent, values, np.inf)
    penalty = ((roots @ back).T @ (roots @ back))[np.tril_indices(rank)]
    return [np.ascontiguousarray(part, dtype) for part in ((factor @ back).T, penalty, back)]


@kernel
def _solve_columns(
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
        grams, sides = np.dot(pairs, weight_tile), np.dot(basis, target_tile)
        for pair in range(len(penalty)):
            for j in range(width):
                grams[pair, j] += penalty[pair]
        solve_in_place(grams, sides)
        unknowns = np.dot(back, sides)
        for a in range(len(unknowns)):
            row = solution[a, first:]
            for j in range(width):
                row[j] = unknowns[a, j]
