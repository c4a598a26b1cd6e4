"""A low-rank matrix held as its singular value decomposition."""

from typing import Any, NamedTuple, Self

import numpy as np

# A tolerance is a share of a matrix's size, but of no more than so many times its variation about
# its rows' and columns' means: under a large offset, it would cover all that is of interest.
MOST_OFFSET = 300


class Factors(NamedTuple):
    left: np.ndarray  # m x r, orthonormal columns
    values: np.ndarray  # r, falling
    right: np.ndarray  # r x n, orthonormal rows

    @classmethod
    def zero(cls, shape: tuple[int, ...]) -> Self:
        return cls(np.zeros((shape[0], 0)), np.zeros(0), np.zeros((0, shape[1])))

    @classmethod
    def of_product(cls, tall: np.ndarray, wide: np.ndarray) -> Self:
        """The decomposition of `tall @ wide`, which is never formed."""
        (left, upper), (right, lower) = np.linalg.qr(tall), np.linalg.qr(wide.T)
        turn_left, values, turn_right = np.linalg.svd(upper @ lower.T, full_matrices=False)
        left, right = left @ turn_left, turn_right @ right.T
        # QR leaves rounding errors in rows and columns that should be exactly zero.
        left[~tall.any(axis=1)] = 0
        right[:, ~wide.any(axis=0)] = 0
        return cls(left, values, right)

    @property
    def rank(self) -> int:
        return len(self.values)

    @property
    def tall(self) -> np.ndarray:
        """The left factor with the singular values in it: the matrix is `tall @ right`."""
        return self.left * self.values

    @property
    def norm(self) -> float:
        return float(np.linalg.norm(self.values))

    @property
    def variation(self) -> float:
        """The norm without the means of the rows and of the columns."""
        tall, right = self.tall, self.right - self.right.mean(axis=1, keepdims=True)
        tall -= np.ones(len(tall)) @ tall / len(tall)  # far faster than a mean down the columns
        return float(np.sqrt(abs(np.vdot(tall.T @ tall, right @ right.T))))

    @property
    def yardstick(self) -> float:
        """What a change is measured against: the norm, unless that is nearly all offset."""
        return min(self.norm, max(MOST_OFFSET * self.variation, 1e-6 * self.norm))

    def dense(self) -> np.ndarray:
        return self.tall @ self.right

    def leading(self, rank: int) -> Factors:
        return Factors(self.left[:, :rank], self.values[:rank], self.right[:rank])

    def above(self, level: float) -> Factors:
        return self.leading(int(np.sum(self.values > level)))

    def scaled(self, factor: float) -> Factors:
        return Factors(self.left, self.values * factor, self.right)

    def shrunk(self, amount: float) -> Factors:
        """Every singular value less `amount`: the proximal step of the trace norm."""
        return Factors(self.left, self.values - amount, self.right).above(0)

    def at(self, rows: Any, columns: Any) -> np.ndarray:
        """The entries at these places."""
        return np.einsum("...k,...k->...", self.tall.take(rows, 0), self.right.T.take(columns, 0))

    def inner(self, matrix: Any) -> float:
        """The inner product with a dense or sparse matrix."""
        return float(np.vdot(self.tall, matrix @ self.right.T))

    def transposed(self) -> Factors:
        return Factors(self.right.T, self.values, self.left.T)

    def distance(self, other: Factors) -> float:
        """The Frobenius norm of the difference, accurate even when it is tiny."""
        overlap = other.right @ self.right.T
        inside = self.tall - other.tall @ overlap
        outside = other.values[:, None] * (other.right - overlap @ self.right)
        return float(np.hypot(np.linalg.norm(inside), np.linalg.norm(outside)))


def freedom(shape: tuple[int, ...], rank: int) -> int:
    """How many numbers it takes to determine a matrix of this rank."""
    return rank * (sum(shape) - rank)
