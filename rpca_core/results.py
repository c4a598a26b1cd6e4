"""What the solvers return, and how they report progress."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Round(NamedTuple):
    """One round of a solver."""

    stage: int  # the rank, or the number of atoms, in use
    error: float  # what the solver drives to zero, relative; each solver says what it is
    threshold: float = 0.0  # in the data's units; 0 for a solver that has none


OnRound = Callable[[Round], object]


class History(list[Round]):
    """The rounds so far. Each is passed to the caller's callback, which may raise to cancel."""

    def __init__(self, on_round: OnRound | None = None) -> None:
        self._on_round = on_round

    def add(self, stage: int, error: float, threshold: float = 0.0) -> None:
        self.append(Round(stage, float(error), float(threshold)))
        if self._on_round is not None:
            self._on_round(self[-1])


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    converged: bool
    history: tuple[Round, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class LowRank(Result):
    """A matrix `left @ diag(singular_values) @ right`, with orthonormal m x r and r x n factors."""

    left: np.ndarray = field(repr=False)
    singular_values: np.ndarray
    right: np.ndarray = field(repr=False)

    @property
    def rank(self) -> int:
        return len(self.singular_values)

    @cached_property
    def low_rank(self) -> np.ndarray:
        """The m x n matrix itself, formed on first use."""
        return (self.left * self.singular_values) @ self.right


@dataclass(frozen=True, kw_only=True, eq=False)
class Decomposition(LowRank):
    """A matrix split as `low_rank + sparse`, plus noise no larger than `threshold`."""

    matrix: np.ndarray = field(repr=False)  # the input, not a copy of it
    threshold: float
    spectrum: np.ndarray = field(repr=False)  # of matrix - sparse; estimates past the rank

    @cached_property
    def sparse(self) -> np.ndarray:
        """The outliers, formed from the input on first use. Missing entries are 0."""
        residual = self.matrix - self.low_rank
        return np.where(np.abs(residual) > self.threshold, residual, 0)
