"""Sparse recovery: write each sample (a row) with a few atoms (rows of length 1)."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from rpca_core.parallel import in_parallel, kernel

_BLOCK = 512  # samples whose correlations are held at once
_PLACE_BITS = 2**24 - 1


class Coding(NamedTuple):
    codes: scipy.sparse.csr_array  # samples x atoms
    residuals: np.ndarray  # samples x d
    misfits: np.ndarray  # the residuals' lengths


def sparse_code(
    samples: np.ndarray, atoms: np.ndarray, sparsity: int, cut: float, tries: int = 1
) -> Coding:
    """Code each sample, then zero its coefficients under `cut` times the length of its residual."""
    sparsity, gram = min(sparsity, len(atoms)), atoms @ atoms.T
    support, values = _pursue(samples, atoms, gram, np.full((len(samples), sparsity), -1))
    misfits = _coding(samples, atoms, support, values).misfits
    # A greedy choice now and then goes wrong, which shows as a residual far above the rest.
    for attempt in range(tries if 1 < sparsity < len(atoms) else 0):
        doubtful = np.flatnonzero(misfits > 3 * np.median(misfits) + 1e-12)
        if len(doubtful) == 0:
            break
        chosen, amounts = _pursue_again(samples[doubtful], atoms, gram, sparsity, attempt)
        second_misfits = _coding(samples[doubtful], atoms, chosen, amounts).misfits
        better = second_misfits < misfits[doubtful]
        rows = doubtful[better]
        support[rows], values[rows] = chosen[better], amounts[better]
        misfits[rows] = second_misfits[better]
    values[np.abs(values) < cut * misfits[:, None] + 1e-12] = 0
    return _coding(samples, atoms, support, values)


def _pursue_again(
    samples: np.ndarray, atoms: np.ndarray, gram: np.ndarray, sparsity: int, attempt: int
) -> tuple[np.ndarray, np.ndarray]:
    """A longer pursuit, from the next best first atom at each attempt, cut to its largest terms."""
    given = np.full((len(samples), min(2 * sparsity + 2, *atoms.shape)), -1)
    if attempt:
        given[:, 0] = np.argsort(-np.abs(samples @ atoms.T))[:, attempt % len(atoms)]
    support, values = _pursue(samples, atoms, gram, given)
    largest = np.take_along_axis(support, np.argsort(-np.abs(values))[:, :sparsity], axis=1)
    return _pursue(samples, atoms, gram, largest)


def _coding(
    samples: np.ndarray, atoms: np.ndarray, support: np.ndarray, values: np.ndarray
) -> Coding:
    bounds = np.arange(0, values.size + 1, values.shape[1])
    shape = len(samples), len(atoms)
    codes = scipy.sparse.csr_array((values.ravel(), support.ravel(), bounds), shape)
    residuals = codes @ atoms
    np.subtract(samples, residuals, out=residuals)
    return Coding(codes, residuals, np.sqrt(np.einsum("ij,ij->i", residuals, residuals)))


def _pursue(
    samples: np.ndarray, atoms: np.ndarray, gram: np.ndarray, support: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The atoms that each sample uses, and how much. Pursuit fills each -1 in `support`."""
    values = np.zeros(support.shape)

    def pursue_share(start: int, stop: int) -> None:
        for first in range(start, stop, _BLOCK):
            block = slice(first, min(first + _BLOCK, stop))
            _orthogonal_pursuit(samples[block] @ atoms.T, gram, support[block], values[block])

    in_parallel(pursue_share, len(samples), len(samples) * len(atoms))
    return support, values


@kernel
def _orthogonal_pursuit(
    correlations: np.ndarray, gram: np.ndarray, support: np.ndarray, values: np.ndarray
) -> None:
    """Fill each -1 in `support` with the atom that lowers the residual most; fill `values`.

    Gram-Schmidt runs on inner products alone: `overlap[t]` holds every atom's inner product with
    the t-th orthonormal direction, and `free` the squared length that each has outside them all.
    """
    count, sparsity = len(gram), support.shape[1]
    overlap, free = np.empty((sparsity, count)), np.empty(count)
    gains = np.empty(count)
    gain_bits = gains.view(np.int64)
    for sample in range(len(correlations)):
        left, chosen, amounts = correlations[sample], support[sample], values[sample]
        free.fill(1.0)
        for t in range(sparsity):
            if chosen[t] < 0:
                for k in range(count):
                    gains[k] = left[k] * left[k] / free[k] if free[k] > 1e-8 else 0.0
                chosen[t] = _argmax(gain_bits)
            atom = chosen[t]
            scale = 1 / np.sqrt(free[atom]) if free[atom] > 1e-8 else 0.0
            amounts[t] = left[atom] * scale
            for k in range(count):
                overlap[t, k] = gram[atom, k] * scale
            for earlier in range(t):
                shared = overlap[earlier, atom] * scale
                for k in range(count):
                    overlap[t, k] -= shared * overlap[earlier, k]
            for k in range(count):
                left[k] -= amounts[t] * overlap[t, k]
                free[k] -= overlap[t, k] * overlap[t, k]
        for t in range(sparsity - 1, -1, -1):
            if amounts[t]:
                amounts[t] /= overlap[t, chosen[t]]
                for earlier in range(t):
                    amounts[earlier] -= amounts[t] * overlap[earlier, chosen[t]]


@kernel
def _argmax(bits: np.ndarray) -> int:
    """Where the largest of some floats is, none negative, given their bits.

    Those sort as integers do. With the place in their last bits, one vectorised maximum finds it.
    """
    largest = 0
    for place in range(len(bits)):
        largest = max(largest, bits[place] & ~_PLACE_BITS | place)
    return largest & _PLACE_BITS
