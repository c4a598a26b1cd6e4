"""The matrix under decomposition, and what samples of it say about the residual M - L."""

import numpy as np

from rpca_core.factors import Factors
from rpca_core.parallel import read_only
from rpca_core.robust_round import refit
from rpca_core.svd import Backend

_NOISE_ENTRIES = 8192
_SPECTRUM_ENTRIES = 200_000
_MEDIAN_TO_DEVIATION = 1.4826  # for a normal distribution
MARGIN = 1.25


class RobustProblem:
    """A tall matrix with NaN for missing entries. Everything here is in multiples of `unit`."""

    def __init__(self, matrix: np.ndarray, svd: Backend, rng: np.random.Generator) -> None:
        self.matrix, self._svd, self._rng = read_only(matrix), svd, rng
        peaks = np.fmax(np.fmax.reduce(self.matrix, axis=1), -np.fmin.reduce(self.matrix, axis=1))
        if np.isinf(peaks).any():
            raise ValueError("M holds infinite values. Use NaN for entries that are missing.")
        self._live_rows = np.flatnonzero(peaks > 0)
        self._rows, self._columns = self._draw_entries()
        entries = self.matrix[self._rows, self._columns].astype(np.float64)
        self.unit = float(np.median(np.abs(entries))) if len(entries) else 1.0
        self._entries = entries / self.unit

    def _draw_entries(self) -> tuple[np.ndarray, np.ndarray]:
        """Entries to measure the noise at. Zeros, such as blank margins, fit too easily."""
        width = self.matrix.shape[1]
        total = len(self._live_rows) * width
        count = _NOISE_ENTRIES
        while True:
            places = self._rng.integers(total, size=count) if count < total else np.arange(total)
            rows, columns = self._live_rows[places // width], places % width
            usable = np.abs(self.matrix[rows, columns]) > 0
            if count >= total or usable.sum() >= _NOISE_ENTRIES // 4:
                return rows[usable], columns[usable]
            count *= 4

    @property
    def is_blank(self) -> bool:
        return len(self._entries) == 0

    def noise(self, fit: Factors) -> float:
        """The deviation of the residual, outliers aside."""
        fitted = np.einsum("ik,ik->i", fit.tall[self._rows], fit.right.T[self._columns])
        return _MEDIAN_TO_DEVIATION * float(np.median(np.abs(self._entries - fitted)))

    def look(self, fit: Factors, threshold: float, count: int, clip: bool) -> tuple[Factors, float]:
        """The leading part of the thresholded residual, and the size that chance would give it."""
        size = max(_SPECTRUM_ENTRIES // self.matrix.shape[1], 16 * (fit.rank + count))
        rows = self._live_rows
        if size < len(rows):
            rows = np.sort(self._rng.choice(rows, size, replace=False))
        with np.errstate(over="ignore"):
            residual = self.matrix[rows] / self.unit - fit.tall[rows] @ fit.right
            residual = (residual / threshold).astype(np.float32)
        if clip:
            residual = np.clip(residual, -1, 1)
        residual = np.where(np.abs(residual) <= 1, residual, np.float32(0))
        right = fit.right.astype(np.float32)
        residual -= (residual @ right.T) @ right
        found = self._svd(residual, count, self._rng)
        found.right[:, ~residual.any(axis=0)] = 0
        residual *= self._rng.integers(2, size=residual.shape, dtype=np.int8) * 2 - 1
        chance = self._svd(residual, count, self._rng).values[0]
        scale = threshold * np.sqrt(len(self._live_rows) / len(rows))
        return found._replace(values=found.values.astype(np.float64) * scale), chance * scale

    def refit(self, fit: Factors, new: Factors, threshold: float, noise: float) -> Factors:
        """Threshold, then project to the rank of `fit` and `new` together."""
        tall = np.hstack([fit.tall, np.zeros((len(fit.left), new.rank))])
        right = np.vstack([fit.right, new.right])
        shrinkage = (noise / np.maximum(np.concatenate([fit.values, new.values]), noise)) ** 2
        return Factors.of_product(*refit(self.matrix, self.unit, tall, right, threshold, shrinkage))
