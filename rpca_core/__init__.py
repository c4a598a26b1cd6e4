"""Fast non-convex solvers for low-rank and sparse problems: matrices in, matrices out."""

# Lazy, since numba and SciPy take a third of a second to import.
lazy from rpca_core.completion import complete
lazy from rpca_core.dictionary import learn_dictionary
lazy from rpca_core.estimator import RobustPCA as RobustPCA  # needs scikit-learn: not in __all__
lazy from rpca_core.least_squares import weighted_least_squares
lazy from rpca_core.phase import retrieve_phase
lazy from rpca_core.projected_gradient import minimize_low_rank
lazy from rpca_core.results import Decomposition, Doubt, LowRank, Round, Signal, SparseCode
lazy from rpca_core.robust_pca import altproj
lazy from rpca_core.sensing import sense

__all__ = [
    "Decomposition",
    "Doubt",
    "LowRank",
    "Round",
    "Signal",
    "SparseCode",
    "altproj",
    "complete",
    "learn_dictionary",
    "minimize_low_rank",
    "retrieve_phase",
    "sense",
    "weighted_least_squares",
]


def __dir__() -> list[str]:
    """Tools that visit every member must not load the estimator."""
    return __all__
