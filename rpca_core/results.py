"""What the solvers return, and how they report progress."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rpca_core._linalg.factors import Factors
from rpca_core.parallel import product


class Round(NamedTuple):
    """One round of a solver."""

    stage: int  # the rank, or the number of atoms, in use
    error: float  # what the solver drives to zero, relative; each solver says what it is
    threshold: float = 0.0  # in the data's units; 0 for a solver that has none


OnRound = Callable[[Round], object]
Seed = int | np.random.Generator | None


class History(list[Round]):
    """The rounds so far. Each is passed to the caller's callback, which may raise to cancel."""

    def __init__(self, on_round: OnRound | None = None) -> None:
        self._on_round = on_round

    def add(self, stage: int, error: float, threshold: float = 0.0) -> None:
        self.append(Round(stage, float(error), float(threshold)))
        if self._on_round is not None:
            self._on_round(self[-1])


class Doubt(StrEnum):
    """Why an answer may be wrong. Each is a sentence."""

    ROUNDS = "The rounds ran out."
    STUCK = "The search stopped at what may not be the best answer."
    PATTERN = "What the answer leaves has a pattern, as when its rank is too low."
    UNDETERMINED = "Too few of the observations are usable to determine all of the answer."
    NOISE = "The answer hardly stands out from what it leaves."
    AMBIGUOUS = "The outliers may be part of the data, as with counts or rounded values."
    PRECISION = "The data varies too little for its size and number type: subtract its offset."


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    doubt: Doubt | None
    history: tuple[Round, ...] = field(repr=False)

    @property
    def converged(self) -> bool:
        """Whether the solver came to rest, and has no doubt of the answer."""
        return self.doubt is None


@dataclass(frozen=True, kw_only=True, eq=False)
class LowRank(Result):
    """A matrix `left @ diag(singular_values) @ right`, with orthonormal m x r and r x n factors."""

    left: np.ndarray = field(repr=False)
    singular_values: np.ndarray
    right: np.ndarray = field(repr=False)

    @classmethod
    def of(cls, fit: Factors, dtype: DTypeLike, history: History, **fields: Any) -> Self:
        left, values, right = (part.astype(dtype) for part in fit)
        return cls(left=left, singular_values=values, right=right, history=tuple(history), **fields)

    @property
    def rank(self) -> int:
        return len(self.singular_values)

    @cached_property
    def low_rank(self) -> np.ndarray:
        """The m x n matrix itself, formed on first use."""
        return product(self.left * self.singular_values, self.right)

    def at(self, rows: ArrayLike, columns: ArrayLike) -> np.ndarray:
        """`low_rank[rows, columns]`, without forming the matrix."""
        return Factors(self.left, self.singular_values, self.right).at(rows, columns)


@dataclass(frozen=True, kw_only=True, eq=False)
class Decomposition(LowRank):
    """A matrix split as `low_rank + sparse`, plus noise no larger than `threshold`."""

    sparse: np.ndarray = field(repr=False)  # 0 where an entry is missing
    threshold: float
    spectrum: np.ndarray = field(repr=False)  # the singular values, then estimates of the next few


@dataclass(frozen=True, kw_only=True, eq=False)
class Signal(Result):
    """A vector, known up to one overall sign or phase."""

    signal: np.ndarray = field(repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class SparseCode(Result):
    """Samples written as `dictionary @ codes`."""

    dictionary: np.ndarray = field(repr=False)  # d x atoms, columns of length 1
    codes: np.ndarray = field(repr=False)  # atoms x samples
