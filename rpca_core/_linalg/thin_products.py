"""Products of a matrix of a few rows with a tile in cache.

BLAS first copies its operands into blocks, which at this shape costs several times the arithmetic.
These loops take four rows of the tile at a time instead, and leave taller matrices to BLAS.
"""

import numpy as np
from numpy.typing import DTypeLike

from rpca_core.parallel import kernel

_THIN = 48


@kernel
def combine_rows(amounts: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """`out[:] = amounts @ rows`."""
    odd = len(amounts) % 2
    if odd:
        for j in range(len(out)):
            out[j] = amounts[0] * rows[0, j]
    else:
        out.fill(0)
    for a in range(odd, len(amounts), 2):
        c0, c1, r0, r1 = amounts[a], amounts[a + 1], rows[a], rows[a + 1]
        for j in range(len(out)):
            out[j] += c0 * r0[j] + c1 * r1[j]


@kernel
def add_product(total: np.ndarray, thin: np.ndarray, tile: np.ndarray) -> None:
    """`total += thin @ tile`; `total` may have rows to spare."""
    count, width = tile.shape
    if len(thin) > _THIN:
        product = np.dot(thin, tile)
        for a in range(len(thin)):
            for j in range(width):
                total[a, j] += product[a, j]
        return
    whole = count - count % 4
    for i in range(0, whole, 4):
        t0, t1, t2, t3 = tile[i], tile[i + 1], tile[i + 2], tile[i + 3]
        for a in range(len(thin)):
            c0, c1, c2, c3 = thin[a, i], thin[a, i + 1], thin[a, i + 2], thin[a, i + 3]
            for j in range(width):
                total[a, j] += c0 * t0[j] + c1 * t1[j] + c2 * t2[j] + c3 * t3[j]
    for i in range(whole, count):
        for a in range(len(thin)):
            for j in range(width):
                total[a, j] += thin[a, i] * tile[i, j]


@kernel
def times_transposed(thin: np.ndarray, tile: np.ndarray) -> np.ndarray:
    """`thin @ tile.T`, in float32."""
    count, width = tile.shape
    if len(thin) > _THIN or count % 4 or width < 64:
        return np.dot(thin, tile.T)
    product = np.empty((len(thin), count), np.float32)
    for i in range(0, count, 4):
        t0, t1, t2, t3 = tile[i], tile[i + 1], tile[i + 2], tile[i + 3]
        for a in range(len(thin)):
            s0 = s1 = s2 = s3 = np.float32(0)
            for j in range(width):
                s0 += thin[a, j] * t0[j]
                s1 += thin[a, j] * t1[j]
                s2 += thin[a, j] * t2[j]
                s3 += thin[a, j] * t3[j]
            product[a, i], product[a, i + 1], product[a, i + 2], product[a, i + 3] = s0, s1, s2, s3
    return product


@kernel
def transposed(matrix: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """A copy of `matrix.T` in C order. This compiles several times faster than NumPy's way."""
    copy = np.empty((matrix.shape[1], matrix.shape[0]), dtype)
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            copy[j, i] = matrix[i, j]
    return copy
