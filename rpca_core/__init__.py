"""Fast non-convex solvers for low-rank and sparse problems: matrices in, matrices out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rpca_core.alternating_projections import altproj as altproj
    from rpca_core.least_squares import weighted_least_squares as weighted_least_squares
    from rpca_core.results import Decomposition as Decomposition
    from rpca_core.results import LowRank as LowRank
    from rpca_core.results import Round as Round

# Loaded on first use: numba and SciPy take a third of a second to import.
_MODULE_OF = {
    "Decomposition": "results",
    "LowRank": "results",
    "Round": "results",
    "altproj": "alternating_projections",
    "weighted_least_squares": "least_squares",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
