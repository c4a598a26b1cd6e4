"""The convex baseline for robust PCA: principal component pursuit."""

import numpy as np

from rpca_core._linalg.factors import Factors
from rpca_core._linalg.svd import exact_svd
from rpca_core.results import History


def inexact_alm(
    matrix: np.ndarray, unit: float, tol: float, max_rounds: int, history: History
) -> tuple[Factors, np.ndarray, bool]:
    """Minimise |L|_* + lambda |S|_1 subject to L + S = matrix / unit where it is observed.

    By the inexact augmented Lagrangian method (Lin, Chen and Ma 2010). Returns L, the singular
    values that were shrunk to nothing, and whether it converged.
    """
    seen = ~np.isnan(matrix)
    target = np.where(seen, matrix, 0).astype(np.float64) / unit
    weight = seen / np.sqrt(max(matrix.shape))  # lambda; a missing entry is a free outlier
    mu = 1.25 / np.linalg.norm(target, 2)
    sparse, multiplier = np.zeros_like(target), np.zeros_like(target)
    for _ in range(max_rounds):
        whole = exact_svd(target - sparse + multiplier / mu, min(matrix.shape))
        fit = whole.shrunk(1 / mu)
        residual = target - fit.dense()
        shifted = residual + multiplier / mu
        sparse = shifted - np.clip(shifted, -weight / mu, weight / mu)
        multiplier += mu * (residual - sparse)
        # Against L, or the size of typical entries: huge outliers must not loosen the test.
        error = np.linalg.norm(residual - sparse) / (fit.norm or np.sqrt(matrix.size))
        history.add(fit.rank, error, weight.max() / mu * unit)
        if error <= tol:
            break
        mu *= 1.5
    fit = fit.above(tol * fit.norm)
    return fit, whole.values[fit.rank : fit.rank + 8], bool(error <= tol)
