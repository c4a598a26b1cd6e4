"""Tests that the solvers share, of whether an answer that has stopped moving can be believed."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from scipy.linalg import norm
lazy from scipy.sparse import csgraph

from rpca_core._linalg.factors import MOST_OFFSET, Factors, freedom
from rpca_core._linalg.svd import randomized_svd
from rpca_core.results import Doubt

ABOVE_CHANCE = 1.25  # how far a component must exceed what noise would give
_MOST_ERROR = 0.3  # of the answer's size


def is_negligible(rest: float, size: float, tol: float) -> bool:
    """What is left may be far more than the last round's change, which `tol` bounds."""
    return rest <= np.sqrt(max(tol, 1e-12)) * size


def is_lost_in_noise(size: float, noise: float, unknowns: int, observations: int) -> bool:
    """Whether least squares would take up so much of the noise that little else is left."""
    return noise * np.sqrt(unknowns / observations) >= _MOST_ERROR * size


def with_random_signs(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As large, entry by entry, but with no pattern."""
    signs = (np.frombuffer(rng.bytes(values.size), np.int8) & 1) * 2 - 1
    return values * signs.reshape(values.shape)


def is_connected(first_rows: Callable[[int], Any], height: int) -> bool:
    """Whether chains of observed entries tie all the columns together.

    `first_rows` says which are observed in so many rows. A few are nearly always enough.
    """
    count = 16
    while True:
        seen = scipy.sparse.csr_array(first_rows(count := 4 * count))
        rows, width = seen.shape
        bounds = np.pad(seen.indptr, (width, 0))  # the columns are the first nodes
        links = np.ones(seen.nnz), seen.indices, bounds
        graph = scipy.sparse.csr_array(links, (width + rows,) * 2)
        groups = csgraph.connected_components(graph, directed=False)[1]
        if (connected := np.ptp(groups[:width]) == 0) or count >= height:
            return bool(connected)


def doubt_from_residual(
    fit: Factors,
    targets: np.ndarray,
    residual: np.ndarray,
    spread: Callable[[np.ndarray], Any],
    tol: float,
    rng: np.random.Generator,
) -> Doubt | None:
    """For a least-squares fit to linear measurements, whose adjoint is `spread`."""
    # An offset, in the fit or in the measurements, would make any residual look small.
    size = norm(targets) * fit.yardstick / (fit.norm or 1)
    size = min(size, MOST_OFFSET * norm(targets - targets.mean()) or size)
    if is_negligible(norm(residual), size, tol):
        return None

    def strongest(values: np.ndarray) -> float:
        return randomized_svd(spread(values), 1, rng).values[0]

    found = strongest(residual)
    # In a small matrix, one draw of the signs may come out low.
    if all(found > ABOVE_CHANCE * strongest(with_random_signs(residual, rng)) for _ in range(3)):
        return Doubt.PATTERN
    unknowns = freedom((len(fit.left), fit.right.shape[1]), fit.rank)
    spare = max(len(targets) - unknowns, 1)
    is_lost = is_lost_in_noise(norm(targets + residual), norm(residual), unknowns, spare)
    return Doubt.NOISE if is_lost else None
