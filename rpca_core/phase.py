"""Phase retrieval: a vector from the magnitudes of linear measurements."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from rpca_core._checks import as_floats, check_choice, check_count, check_finite, check_stopping
from rpca_core.results import Doubt, History, OnRound, Seed, Signal

_MOST_UNEXPLAINED = 0.4  # of the spread of y


def retrieve_phase(
    A: ArrayLike,
    y: ArrayLike,
    *,
    start: Literal["spectral", "random"] = "spectral",
    attempts: int = 6,
    tol: float = 1e-7,
    max_rounds: int = 2000,
    on_round: OnRound | None = None,
    seed: Seed = 0,
) -> Signal:
    """Find x from `y = abs(A @ x)`, up to one overall sign or phase, by AltMinPhase.

    Parameters
    ----------
    A : (m, n) array, real or complex; x is of the same kind
    y : (m,) array of magnitudes, not their squares
    attempts : int
        A run that does not match y has met either noise or a local minimum. Other starts tell
        which: the result has converged if it matches y, or if two starts end at it.
    tol : float
        A run stops when a round changes x by this share of its norm.
    max_rounds : int
        For each attempt. A `Round`'s stage is the attempt, and its error the mismatch with y.

    References
    ----------
    Netrapalli, Jain and Sanghavi, "Phase retrieval using alternating minimization", 2013.

    Examples
    --------
    >>> A = np.random.default_rng(0).normal(size=(30, 3))
    >>> x = retrieve_phase(A, abs(A @ [1, -2, 3])).signal
    >>> (x / x[0]).round(4)
    array([ 1., -2.,  3.])
    """
    A, y = _checked(A, y)
    check_choice(start, "start", ("spectral", "random"))
    check_count(attempts, "attempts")
    check_stopping(tol, max_rounds)
    # With A = QR and z = Rx, each least-squares step is one product with Q.
    basis, triangle = np.linalg.qr(A.astype(np.result_type(A, np.float64)))
    pivots = np.abs(triangle.diagonal())
    if pivots.min() <= pivots.max() * np.finfo(A.dtype).eps * 10:
        raise ValueError("The columns of A are not independent, so y cannot determine x.")
    unit = scipy.linalg.norm(y)
    y = y / (unit or 1)

    history, best, least, converged = History(on_round), np.zeros(A.shape[1]), np.inf, False
    matches = max(100 * tol, 1e-6)
    starts = _starts(basis, y, start == "spectral", np.random.default_rng(seed))
    for attempt, z in enumerate(islice(starts, attempts), start=1):
        z, settled = _alternate(basis, y, z, attempt, tol, max_rounds, history)
        mismatch = history[-1].error
        same_as_best = _are_alike(z, best)
        if mismatch < least:
            best, least = z, mismatch
        if converged := settled and (same_as_best or mismatch <= matches):
            break
    signal = scipy.linalg.solve_triangular(triangle, best)
    if not converged:
        doubt: Doubt | None = Doubt.STUCK if settled else Doubt.ROUNDS
    elif least > max(matches, _MOST_UNEXPLAINED * np.linalg.norm(y - y.mean())):
        doubt = Doubt.NOISE
    else:
        doubt = None if _is_alone(basis, triangle, signal) else Doubt.UNDETERMINED
    return Signal(signal=(signal * unit).astype(A.dtype), doubt=doubt, history=tuple(history))


def _is_alone(basis: np.ndarray, triangle: np.ndarray, x: np.ndarray) -> bool:
    """Whether no vector near x has the same magnitudes, and nor has its conjugate."""
    count, size = basis.shape
    if size == 1 or not x.any():
        return True
    if not np.iscomplexobj(basis):
        return count > size
    z, twin = triangle @ x, triangle @ x.conj()
    measured = basis @ z
    if not _are_alike(z, twin) and np.allclose(np.abs(measured), np.abs(basis @ twin)):
        return False
    slopes = np.sign(measured).conj()[:, None] * basis
    slopes = np.hstack([slopes.real, slopes.imag])
    turn = np.concatenate([z.imag, z.real])  # of the overall phase, which never has a slope
    curvature = slopes.T @ slopes + np.outer(turn, turn) - 1e-10 * np.eye(2 * size)
    is_positive_definite = scipy.linalg.lapack.dpotrf(curvature)[1] == 0
    return count > 2 * size and is_positive_definite


def _are_alike(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(abs(np.vdot(one, other)) > 0.995 * np.linalg.norm(one) * np.linalg.norm(other))


def _alternate(
    basis: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
    attempt: int,
    tol: float,
    max_rounds: int,
    history: History,
) -> tuple[np.ndarray, bool]:
    """Give y the phases of Qz, then fit z to it, until z stops moving."""
    measured = basis @ z
    for _ in range(max_rounds):
        before, z = z, ((np.sign(measured) * y).conj() @ basis).conj()
        measured = basis @ z
        history.add(attempt, float(np.linalg.norm(np.abs(measured) - y)))
        if np.linalg.norm(z - before) <= tol:
            return z, True
    return z, False


def _starts(
    basis: np.ndarray, y: np.ndarray, spectral: bool, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Top eigenvectors of the sum of w_i a_i a_i^H, or else random vectors.

    First w = y^2. Later starts use a bounded w, which is better on few measurements, and then
    take a random part of them, so that each differs from the last.
    """
    count, size = basis.shape
    lengths = np.linalg.norm(basis, axis=1)
    power = (y / np.where(lengths > 0, lengths, 1)) ** 2
    power /= power.mean() or 1
    bounded = (power - 1) / (power + 0.5)
    weights, later = power, bounded
    while spectral:
        matrix = basis.conj().T @ (weights[:, None] * basis)
        yield scipy.linalg.eigh(matrix, subset_by_index=[size - 1, size - 1])[1][:, 0]
        weights, later = later, bounded * (rng.random(count) < 0.7)
    while True:
        real, imaginary = rng.normal(size=(2, size))
        yield real + 1j * imaginary if np.iscomplexobj(basis) else real


def _checked(A: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    A, y = as_floats(A, "A", 2, complex_too=True), as_floats(y, "y", 1)
    check_finite(A, "A")
    check_finite(y, "y")
    if len(y) != len(A):
        raise ValueError(f"A has {len(A)} rows, but y has {len(y)} magnitudes.")
    if len(A) < A.shape[1]:
        raise ValueError(f"{len(A)} magnitudes cannot determine {A.shape[1]} values.")
    if y.min() < -np.abs(y).mean() / 2:  # noise may take the smallest a little under zero
        raise ValueError("y must hold magnitudes, but some of its values are well below zero.")
    return A, np.maximum(y, 0).astype(np.float64)
