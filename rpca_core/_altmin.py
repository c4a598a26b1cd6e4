"""Alternating minimisation over the two factors of a low-rank matrix."""

from collections.abc import Callable

import numpy as np

from rpca_core._linalg.factors import Factors
from rpca_core.results import History

# The best wide factor for the fit's `left`. The flag says that the fit is of the transpose.
BestFactor = Callable[[Factors, bool], np.ndarray]


def altmin(
    fit: Factors, best_factor: BestFactor, tol: float, max_rounds: int, history: History
) -> tuple[Factors, bool]:
    """Least squares for the right factor, then for the left, until the product stops moving."""
    while len(history) < max_rounds:
        before = fit
        for transposed in (False, True):
            right, values, turn = np.linalg.svd(best_factor(fit, transposed).T, full_matrices=False)
            fit = Factors(right, values, turn @ fit.left.T)  # transposed, for the other half
        history.add(fit.rank, fit.distance(before) / (fit.yardstick or 1))
        if history[-1].error <= tol:
            return fit, True
    return fit, False
