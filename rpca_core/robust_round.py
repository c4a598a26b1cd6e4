"""One round of robust PCA, fused into a single pass over M that stores neither L nor S.

Projecting back and forth between rank k and a fixed set of outliers tends to the least-squares
fit of the other entries. A round goes straight there: it thresholds, refits every row,
thresholds again and refits every column, a cache-sized tile of rows at a time.

The threshold z is the garrote: of a residual r past z, S takes r - z^2 / r, which leaves the entry
a weight of (z / r)^2. Under a hard threshold, a row that is once wholly flagged stays wrong.

Only the residual needs M's precision. The corrections are small, so float32 is enough for them.
"""

import numpy as np

from rpca_core.normal_equations import pair_products, solve_in_place
from rpca_core.parallel import in_parallel, kernel

_TILE_ENTRIES = 32_768
_FAR = np.float32(1e7)  # in thresholds; an entry further out than this has no say


def refit(
    matrix: np.ndarray,
    unit: float,
    tall: np.ndarray,
    right: np.ndarray,
    threshold: float,
    shrinkage: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Improve the fit of `tall @ right` to `matrix / unit`; the rows of `right` are orthonormal.

    `shrinkage` is each component's (noise / singular value)^2. As a ridge it keeps rows and
    columns with few trusted entries from fitting the noise.
    """
    height, width = matrix.shape
    tall = np.array(tall, matrix.dtype, order="C")
    right = np.ascontiguousarray(right, matrix.dtype)
    gain, cut = matrix.dtype.type(1 / unit), np.float32(threshold)
    right32, row_ridge = right.astype(np.float32), (shrinkage * height).astype(np.float32)
    shares = in_parallel(
        lambda start, stop: _refit_rows(
            matrix[start:stop], gain, cut, tall[start:stop], right, right32, row_ridge
        ),
        height,
        matrix.size,
    )
    grams, sides = np.sum([s[0] for s in shares], axis=0), np.sum([s[1] for s in shares], axis=0)
    column_ridge = shrinkage * width * np.einsum("ik,ik->k", tall, tall)
    _solve_for_steps(grams, sides, right32, column_ridge.astype(np.float32))
    return tall.astype(np.float64), right.astype(np.float64) + sides


@kernel
def _refit_rows(
    matrix: np.ndarray,
    gain: float,
    threshold: np.float32,
    tall: np.ndarray,
    right: np.ndarray,
    right32: np.ndarray,
    ridge: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Update `tall` in place; return these rows' share of the columns' normal equations."""
    rank, width = right.shape
    right_pairs = pair_products(right32)
    grams = np.zeros(right_pairs.shape, np.float32)
    sides = np.zeros(right.shape, np.float32)
    step = min(max(_TILE_ENTRIES // width, 4 * rank, 16), 512)
    fit_space = np.empty((step, width), matrix.dtype)
    weight_space = np.empty((step, width), np.float32)
    pull_space = np.empty((step, width), np.float32)
    for first in range(0, len(matrix), step):
        tile, rows = matrix[first : first + step], tall[first : first + step]
        count = len(tile)
        fit, weights, pulls = fit_space[:count], weight_space[:count], pull_space[:count]
        rows32 = np.empty((rank, count), np.float32)

        _weigh(tile, gain, np.dot(rows, right, fit), threshold, weights, pulls)
        _transpose(rows, rows32)
        steps = np.dot(right32, pulls.T)
        _solve_for_steps(np.dot(right_pairs, weights.T), steps, rows32, ridge)
        for i in range(count):
            for a in range(rank):
                rows[i, a] += steps[a, i]

        _weigh(tile, gain, np.dot(rows, right, fit), threshold, weights, pulls)
        _transpose(rows, rows32)
        _add(grams, np.dot(pair_products(rows32), weights))
        _add(sides, np.dot(rows32, pulls))
    return grams, sides


@kernel
def _weigh(
    tile: np.ndarray,
    gain: float,
    fit: np.ndarray,
    threshold: np.float32,
    weights: np.ndarray,
    pulls: np.ndarray,
) -> None:
    """Each entry's weight, and its weighted residual. NaN fails the comparison and gets none."""
    zero = np.float32(0)
    for i in range(tile.shape[0]):
        for j in range(tile.shape[1]):
            residual = np.float32(tile[i, j] * gain - fit[i, j])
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


@kernel
def _transpose(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[j, i] = source[i, j]


@kernel
def _add(total: np.ndarray, part: np.ndarray) -> None:
    for i in range(total.shape[0]):
        for j in range(total.shape[1]):
            total[i, j] += part[i, j]
