"""Random problems whose answers are known, for trying the solvers out."""

import numpy as np
import scipy.sparse

from rpca_core._linalg.factors import Factors
from rpca_core.results import Seed


def low_rank(shape: tuple[int, int], rank: int, *, condition: float = 1, seed: Seed = 0) -> Factors:
    """A matrix with entries of about 1, whose singular values fall geometrically."""
    rng = np.random.default_rng(seed)
    left, right = (np.linalg.qr(rng.normal(size=(side, rank)))[0] for side in shape)
    values = np.geomspace(condition, 1, rank)
    return Factors(left, values * np.sqrt(shape[0] * shape[1] / np.sum(values**2)), right.T)


def robust_pca(
    shape: tuple[int, int],
    rank: int,
    *,
    condition: float = 1,
    outliers: float = 0.1,
    between: tuple[float, float] = (-10, 10),
    missing: float = 0,
    noise: float = 0,
    seed: Seed = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """M and its L. `outliers` and `missing` are shares of the entries."""
    rng = np.random.default_rng(seed)
    truth = low_rank(shape, rank, condition=condition, seed=rng).dense()
    matrix = truth + (rng.random(shape) < outliers) * rng.uniform(*between, shape)
    matrix += rng.normal(0, noise, shape)
    matrix[rng.random(shape) < missing] = np.nan
    return matrix, truth


def completion(
    shape: tuple[int, int], rank: int, entries: int, *, condition: float = 1, seed: Seed = 0
) -> tuple[scipy.sparse.coo_array, Factors]:
    """This many entries of a matrix, and the matrix."""
    rng = np.random.default_rng(seed)
    truth = low_rank(shape, rank, condition=condition, seed=rng)
    places = np.divmod(np.sort(rng.choice(shape[0] * shape[1], entries, replace=False)), shape[1])
    return scipy.sparse.coo_array((truth.at(*places), places), shape), truth


def sensing(
    shape: tuple[int, int], rank: int, measurements: int, *, seed: Seed = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gaussian A, b, and the matrix."""
    rng = np.random.default_rng(seed)
    truth = low_rank(shape, rank, seed=rng).dense()
    A = rng.normal(size=(measurements, *shape))
    return A, np.tensordot(A, truth), truth


def phase_retrieval(
    size: int, measurements: int, *, real: bool = False, seed: Seed = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gaussian A, y, and the signal."""
    parts = np.random.default_rng(seed).normal(size=(2, measurements + 1, size))
    rows = parts[0] if real else parts[0] + 1j * parts[1]
    return rows[1:], np.abs(rows[1:] @ rows[0]), rows[0]


def sparse_coding(
    size: int, n_atoms: int, samples: int, sparsity: int, *, weak: int = 0, seed: Seed = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Y and its dictionary. Coefficients are 1 to 2 in size; `weak` atoms get a twentieth."""
    rng = np.random.default_rng(seed)
    dictionary = rng.normal(size=(size, n_atoms))
    dictionary /= np.linalg.norm(dictionary, axis=0)
    codes = np.zeros((n_atoms, samples))
    codes[:sparsity] = rng.uniform(1, 2, (sparsity, samples))
    codes = rng.permuted(codes * rng.choice([-1, 1], codes.shape), axis=0)
    codes[:weak] /= 20
    return dictionary @ codes, dictionary


def error(found: np.ndarray, truth: np.ndarray) -> float:
    """The relative error, in the Frobenius norm."""
    return float(np.linalg.norm(found - truth) / np.linalg.norm(truth))


def signal_error(found: np.ndarray, truth: np.ndarray) -> float:
    """The relative error at the best overall phase."""
    return error(found * np.sign(np.vdot(found, truth)), truth)


def atom_errors(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The distance from each true atom to the nearest one found, of either sign."""
    nearest = found[:, np.abs(truth.T @ found).argmax(axis=1)]
    return np.linalg.norm(nearest * np.sign(np.sum(nearest * truth, axis=0)) - truth, axis=0)
