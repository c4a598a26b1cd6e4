"""Fast non-convex solvers for low-rank and sparse problems: matrices in, matrices out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rpca_core.alternating_projections import altproj as altproj
    from rpca_core.completion import complete as complete
    from rpca_core.dictionary import learn_dictionary as learn_dictionary
    from rpca_core.estimator import RobustPCA as RobustPCA
    from rpca_core.least_squares import weighted_least_squares as weighted_least_squares
    from rpca_core.phase import retrieve_phase as retrieve_phase
    from rpca_core.projected_gradient import minimize_low_rank as minimize_low_rank
    from rpca_core.results import Decomposition as Decomposition
    from rpca_core.results import LowRank as LowRank
    from rpca_core.results import Round as Round
    from rpca_core.results import Signal as Signal
    from rpca_core.results import SparseCode as SparseCode
    from rpca_core.sensing import sense as sense

# Loaded on first use: numba and SciPy take a third of a second to import.
_MODULE_OF = {
    "Decomposition": "results",
    "LowRank": "results",
    "RobustPCA": "estimator",
    "Round": "results",
    "Signal": "results",
    "SparseCode": "results",
    "altproj": "alternating_projections",
    "complete": "completion",
    "learn_dictionary": "dictionary",
    "minimize_low_rank": "projected_gradient",
    "retrieve_phase": "phase",
    "sense": "sensing",
    "weighted_least_squares": "least_squares",
}
__all__ = [name for name in _MODULE_OF if name != "RobustPCA"]  # that one needs scikit-learn


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
