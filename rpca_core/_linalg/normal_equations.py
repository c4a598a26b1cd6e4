"""Many small least-squares systems at once, one per column, so that loops vectorise across them.

A batch of symmetric r x r matrices is an array of r (r + 1) / 2 rows: the lower triangle, row
after row.
"""

import numpy as np

from rpca_core.parallel import kernel


@kernel
def pair_products(factor: np.ndarray) -> np.ndarray:
    """The outer product of each column of `factor` (r x n) with itself, as a batch.

    An extra last row holds ones, so that `pairs @ weights` also gives the total weights.
    """
    rank, count = factor.shape
    pairs = np.ones((rank * (rank + 1) // 2 + 1, count), factor.dtype)
    for a in range(rank):
        for b in range(a + 1):
            for j in range(count):
                pairs[a * (a + 1) // 2 + b, j] = factor[a, j] * factor[b, j]
    return pairs


@kernel
def solve_in_place(grams: np.ndarray, sides: np.ndarray) -> None:
    """Overwrite each column of `sides` with the solution of its system, by Cholesky's method.

    An unknown that its system leaves undetermined becomes 0. `grams` is used up.
    """
    rank, count = sides.shape
    floor = np.empty(count, grams.dtype)
    rounding = 16 * rank * np.finfo(grams.dtype).eps
    for a in range(rank):
        row = a * (a + 1) // 2
        pivot = grams[row + a]
        for j in range(count):
            floor[j] = rounding * pivot[j]
        for b in range(a + 1):
            above = b * (b + 1) // 2
            for c in range(b):
                _subtract_product(grams[row + b], grams[row + c], grams[above + c])
            if b < a:
                _multiply(grams[row + b], grams[above + b])
                _subtract_product(sides[a], grams[row + b], sides[b])
        for j in range(count):  # the diagonal is kept inverted
            pivot[j] = 1 / np.sqrt(pivot[j]) if pivot[j] > floor[j] else 0
        _multiply(sides[a], pivot)
    for a in range(rank - 1, -1, -1):
        row = a * (a + 1) // 2
        _multiply(sides[a], grams[row + a])
        for b in range(a):
            _subtract_product(sides[b], grams[row + b], sides[a])


@kernel
def _subtract_product(total: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    for j in range(len(total)):
        total[j] -= first[j] * second[j]


@kernel
def _multiply(values: np.ndarray, by: np.ndarray) -> None:
    for j in range(len(values)):
        values[j] *= by[j]
