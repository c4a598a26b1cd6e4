"""Stagewise AltProj as published (Netrapalli, Niranjan, Sanghavi, Anandkumar and Jain, 2014)."""

from collections.abc import Callable

import numpy as np

from rpca_core._linalg.factors import Factors
from rpca_core.results import History

_GAMMA = 0.7  # by which the threshold's margin falls each round; the paper's 1/2 can outrun L
_BETA = 10  # over sqrt(m n): an incoherent matrix's largest entry, for a singular value of 1


def stagewise_altproj(
    M: np.ndarray,
    most_rank: int,
    svd: Callable[[np.ndarray, int], Factors],
    tol: float,
    max_rounds: int,
    history: History,
) -> tuple[Factors, np.ndarray, bool]:
    """Returns L, the next singular value, and whether M = L + S to the tolerance."""
    missing, M = np.isnan(M), np.nan_to_num(M)
    beta = _BETA / np.sqrt(M.size)

    def hard_threshold(residual: np.ndarray, z: float) -> np.ndarray:
        return np.where(missing | (np.abs(residual) >= z), residual, 0)

    L, S = Factors.zero(M.shape), hard_threshold(M, beta * svd(M, 1).values[0])
    for k in range(1, most_rank + 1):
        for t in range(max_rounds - len(history)):
            top = svd(M - S, k + 1)
            sigma_k, sigma_next = np.append(top.values, 0)[k - 1 : k + 1]
            before, L = L, top.leading(k)
            z = beta * (sigma_next + _GAMMA**t * sigma_k)
            S = hard_threshold(M - L.dense(), z)
            history.add(k, L.distance(before) / (L.norm or 1), z)
            if _GAMMA**t * sigma_k <= max(sigma_next, tol * L.norm) / 10:  # z has stopped falling
                break
        else:
            return L, np.zeros(0), False
        if sigma_next <= tol * L.norm:
            return L, top.values[k:], True
    return L, top.values[k:], False
