"""One round of robust PCA, fused into a single pass over M that stores neither L nor S.

Projecting back and forth between rank k and a fixed set of outliers tends to the least-squares
fit of the other entries. A round goes straight there: it thresholds, refits every row,
thresholds again and refits every column, a cache-sized tile of rows at a time.

The threshold z is the garrote: of a residual r past z, S takes r - z^2 / r, which leaves the entry
a weight of (z / r)^2. Under a hard threshold, a row that is once wholly flagged stays wrong.

Only the residual needs M's precision. The corrections are small, so float32 is enough for them.
"""

from typing import NamedTuple

import numpy as np

from rpca_core._linalg.factors import Factors
from rpca_core._linalg.normal_equations import pair_products, solve_in_place
from rpca_core._linalg.thin_products import add_product, combine_rows, times_transposed, transposed
from rpca_core.parallel import in_parallel, kernel

_TILE_ENTRIES = 32_768
_FAR = np.float32(1e7)  # in thresholds; an entry further out than this has no say


class Side(NamedTuple):
    """The rows, or the columns, of a fit."""

    factor: np.ndarray  # one row for each
    thresholds: np.ndarray  # for each one's own refit
    ridge: np.ndarray  # one for each component


def refit(
    matrix: np.ndarray, unit: float, rows: Side, columns: Side
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Improve the fit of `rows.factor @ columns.factor.T` to `matrix / unit`.

    Returns the two factors (m x r and r x n), and the total weight of each row and each column.
    """
    tall = np.array(rows.factor, matrix.dtype, order="C")
    right = np.ascontiguousarray(columns.factor.T, matrix.dtype)
    right32, row_cuts, row_ridge, column_cuts, column_ridge = (
        array.astype(np.float32) for array in (right, *rows[1:], *columns[1:])
    )
    row_weights, gain = np.empty(len(tall), np.float32), matrix.dtype.type(1 / unit)

    def refit_share(start: int, stop: int) -> np.ndarray:
        share = slice(start, stop)
        own = matrix[share], tall[share], row_cuts[share], row_weights[share]
        return _refit_rows(*own, gain, right, right32, column_cuts, row_ridge)

    sums = np.sum(in_parallel(refit_share, len(matrix), matrix.size), axis=0)
    steps, column_weights, grams = sums[: len(right)], sums[-1], sums[len(right) :]
    _solve_for_steps(grams, steps, right32, column_ridge)
    return tall.astype(np.float64), right.astype(np.float64) + steps, row_weights, column_weights


def outliers(
    matrix: np.ndarray, fit: Factors, threshold: float
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """S itself, the entries of `matrix - fit` past the threshold; and their numbers in each row
    and in each column."""
    sparse, in_row = np.empty_like(matrix), np.empty(len(matrix), np.int64)
    tall, right = (np.ascontiguousarray(part, matrix.dtype) for part in (fit.tall, fit.right))
    level = matrix.dtype.type(threshold)

    def keep(a: int, b: int) -> np.ndarray:
        return _keep_large_residuals(matrix[a:b], tall[a:b], right, level, sparse[a:b], in_row[a:b])

    in_column = np.sum(in_parallel(keep, len(matrix), matrix.size), axis=0)
    return sparse, (in_row, in_column)


@kernel
def _keep_large_residuals(
    matrix: np.ndarray,
    tall: np.ndarray,
    right: np.ndarray,
    threshold: float,
    sparse: np.ndarray,
    in_row: np.ndarray,
) -> np.ndarray:
    fit, in_column = np.empty(matrix.shape[1], matrix.dtype), np.zeros(matrix.shape[1], np.int32)
    for i in range(len(matrix)):
        combine_rows(tall[i], right, fit)
        count = 0
        for j in range(len(fit)):
            residual = matrix[i, j] - fit[j]
            is_outlier = abs(residual) > threshold
            sparse[i, j] = residual if is_outlier else 0
            in_column[j] += is_outlier
            count += is_outlier
        in_row[i] = count
    return in_column


@kernel
def _refit_rows(
    matrix: np.ndarray,
    tall: np.ndarray,
    row_cuts: np.ndarray,
    row_weights: np.ndarray,
    gain: float,
    right: np.ndarray,
    right32: np.ndarray,
    column_cuts: np.ndarray,
    ridge: np.ndarray,
) -> np.ndarray:
    """Update `tall` and `row_weights`; return these rows' share of the columns' equations."""
    rank, width = right.shape
    right_pairs = pair_products(right32)
    sums = np.zeros((rank + len(right_pairs), width), np.float32)
    step = min(4 * max(_TILE_ENTRIES // width // 4, rank, 4), 512)
    no_cuts = np.zeros(max(step, width), np.float32)
    weight_space = np.empty((step, width), np.float32)
    pull_space = np.empty((step, width), np.float32)
    for first in range(0, len(matrix), step):
        tile, rows = matrix[first : first + step], tall[first : first + step]
        count = len(tile)
        weights, pulls = weight_space[:count], pull_space[:count]

        _weigh(tile, gain, rows, right, row_cuts[first:], no_cuts, weights, pulls)
        rows32 = transposed(rows, np.float32)
        grams, steps = times_transposed(right_pairs, weights), times_transposed(right32, pulls)
        _solve_for_steps(grams, steps, rows32, ridge)
        for i in range(count):
            row_weights[first + i] = grams[-1, i]
            for a in range(rank):
                rows[i, a] += steps[a, i]

        _weigh(tile, gain, rows, right, no_cuts, column_cuts, weights, pulls)
        rows32 = transposed(rows, np.float32)
        add_product(sums, rows32, pulls)
        add_product(sums[rank:], pair_products(rows32), weights)
    return sums


@kernel
def _weigh(
    tile: np.ndarray,
    gain: float,
    rows: np.ndarray,
    right: np.ndarray,
    row_cuts: np.ndarray,
    column_cuts: np.ndarray,
    weights: np.ndarray,
    pulls: np.ndarray,
) -> None:
    """Each entry's weight, and its weighted residual. NaN fails the comparison and gets none."""
    zero = np.float32(0)
    fit = np.empty(tile.shape[1], tile.dtype)
    for i in range(tile.shape[0]):
        combine_rows(rows[i], right, fit)
        row_cut = row_cuts[i]
        for j in range(tile.shape[1]):
            threshold = row_cut + column_cuts[j]
            residual = np.float32(tile[i, j] * gain - fit[j])
            counts = abs(residual) < _FAR * threshold
            ratio = threshold / max(abs(residual), threshold) if counts else zero
            weights[i, j] = ratio * ratio
            pulls[i, j] = ratio * ratio * residual if counts else zero


@kernel
def _solve_for_steps(
    grams: np.ndarray, sides: np.ndarray, current: np.ndarray, ridge: np.ndarray
) -> None:
    for a in range(len(ridge)):
        for j in range(sides.shape[1]):
            grams[a * (a + 3) // 2, j] += ridge[a]
            sides[a, j] -= ridge[a] * current[a, j]
    solve_in_place(grams, sides)
