"""What small samples of M say about the residual M - L: its noise and its spectrum."""

from collections.abc import Callable
from functools import cache

import numpy as np

from rpca_core._doubts import ABOVE_CHANCE, with_random_signs
from rpca_core._linalg.factors import Factors
from rpca_core._linalg.svd import Backend, exact_svd
from rpca_core.parallel import in_parallel, kernel, read_only

_NOISE_ENTRIES = 8192
_SPECTRUM_ENTRIES = 100_000
_ROWS_PER_COMPONENT = 12
_STILL = 20  # a still row repeats its last entry this many times for each change
_MEDIAN_TO_DEVIATION = 1.4826  # for a normal distribution


class SampledMatrix:
    """A tall matrix with NaN for missing entries. Fits and levels are in multiples of `unit`."""

    def __init__(self, matrix: np.ndarray, svd: Backend, rng: np.random.Generator) -> None:
        self.matrix, self._svd, self._rng = read_only(matrix), svd, rng
        counts = np.empty((len(matrix), 4), np.int64)
        column_counts = in_parallel(
            lambda start, stop: _survey(self.matrix[start:stop], counts[start:stop]),
            len(matrix),
            matrix.size,
        )
        seen, infinite, nonzero, varying = counts.T
        if infinite.any():
            raise ValueError("M holds infinite values. Use NaN for entries that are missing.")
        self.seen = seen, np.sum(column_counts, axis=0)  # in each row, and in each column
        self.nonzero = int(nonzero.sum())
        self.is_blank, self.is_sparse = not self.nonzero, self.nonzero < seen.sum() / 3
        self._live_rows = np.flatnonzero(nonzero)
        # Still rows, such as a video's black bars or burnt-out sky, would hide the noise.
        telling = varying if np.count_nonzero(varying) > len(self._live_rows) / 10 else nonzero
        self._places = self._draw_places(np.flatnonzero(telling))
        entries = self.matrix[self._places].astype(np.float64)
        self.unit = 1.0 if self.is_blank else _median_size(entries)
        self._entries = entries / self.unit
        self.variation = self._variation()
        # Mostly 0, then mostly 1, and sometimes more.
        self.is_low_counts = (
            self.is_sparse and 1 == self._entries.min(initial=2) < self._entries.max()
        )

    def _variation(self) -> float:
        """A typical entry, less its row's and its column's offsets; infinite if none is seen."""
        rows, columns = (index[:: len(index) // 1000 + 1] for index in self._places)
        other_rows, other_columns = np.roll(rows, len(rows) // 3), np.roll(columns, 1)
        with np.errstate(all="ignore"):  # an outlier may be any size
            one, other = (
                self.matrix[some, columns] - self.matrix[some, other_columns].astype(np.float64)
                for some in (rows, other_rows)
            )
            twists = np.abs(one - other) / self.unit
        twists = twists[twists > 4 * np.finfo(self.matrix.dtype).eps]  # past rounding, and not NaN
        return _median_size(twists) if len(twists) else np.inf

    def _draw_places(self, among_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Random entries, neither missing nor 0."""
        width = self.matrix.shape[1]
        total, count = len(among_rows) * width, _NOISE_ENTRIES
        while True:
            places = self._rng.integers(total, size=count) if count < total else np.arange(total)
            rows, columns = among_rows[places // width], places % width
            usable = np.abs(self.matrix[rows, columns]) > 0
            if count >= total or usable.sum() >= _NOISE_ENTRIES // 4:
                return rows[usable], columns[usable]
            count *= 4

    def noise(self, fit: Factors) -> float:
        """The standard deviation of the residual, outliers aside."""
        return _MEDIAN_TO_DEVIATION * _median_size(self._entries - fit.at(*self._places))

    def leaves_steps(self, fit: Factors, level: float, share: float) -> bool:
        """Whether M has few values, and most that are `level` off the fit are just the next one.

        Counts and rounded values are so. Of two values, either is always the next: there the
        `share` of such entries tells yes-or-no data from a few spikes.
        """
        values = np.unique(self._entries)
        if len(values) > len(self._entries) / 10:
            return False
        if len(values) <= 2:
            return share > 0.1
        low, high = np.sort([self._entries, fit.at(*self._places)], axis=0)
        between = np.searchsorted(values, high - level) - np.searchsorted(values, low + level)
        off = high - low > level
        return bool(np.sum(between[off] <= 0) > np.sum(off) / 2)

    def has_pattern(self) -> bool:
        """Whether the entries, large ones clipped, have a component above chance."""
        found, chance = self.spectrum(Factors.zero(self.matrix.shape), 1, 1, clip=True)
        return bool(found.values[0] > ABOVE_CHANCE * chance())

    def spectrum(
        self, fit: Factors, threshold: float, count: int, *, clip: bool = False
    ) -> tuple[Factors, Callable[[], float]]:
        """The leading components of the residual, its entries past `threshold` dropped or clipped.

        Only their values and right vectors apply to the whole matrix. Also returns a function for
        the largest value that chance gives: that of the same entries with random signs.
        """
        size = max(
            _SPECTRUM_ENTRIES // self.matrix.shape[1], _ROWS_PER_COMPONENT * (fit.rank + count)
        )
        rows = self._live_rows
        if size < len(rows) and self._svd is not exact_svd:
            rows = np.sort(self._rng.choice(rows, size, replace=False))
        tall, right = (part.astype(self.matrix.dtype) for part in (fit.tall[rows], fit.right))
        with np.errstate(over="ignore"):  # an outlier may be any size
            residual = self.matrix[rows]
            residual /= self.unit
            residual -= tall @ right
            residual = np.multiply(residual, 1 / threshold, dtype=np.float32)
        dropped = np.isnan(residual) if clip else ~(np.abs(residual) <= 1)
        residual = np.fmin(np.fmax(residual, -1), 1) * ~dropped
        right = right.astype(np.float32)
        residual -= (residual @ right.T) @ right
        left, values, right = self._svd(residual, count, self._rng)
        right[:, ~residual.any(axis=0)] = 0
        scale = threshold * np.sqrt(len(self._live_rows) / len(rows))

        @cache
        def chance() -> float:
            flipped = with_random_signs(residual, self._rng)
            return float(self._svd(flipped, count, self._rng).values[0]) * scale

        return Factors(left, values.astype(np.float64) * scale, right), chance


def _median_size(values: np.ndarray) -> float:
    middle = len(values) // 2
    return float(np.partition(np.abs(values), middle)[middle])


@kernel
def _survey(matrix: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Fill in each row's numbers of observed, infinite and non-zero entries, and whether it is
    other than still. Return each column's number of observed entries."""
    seen_in_column = np.zeros(matrix.shape[1], np.int32)
    for i in range(len(matrix)):
        row = matrix[i]
        seen = infinite = nonzero = varying = 0
        for j in range(len(row)):
            seen_in_column[j] += row[j] == row[j]
            seen += row[j] == row[j]
            infinite += abs(row[j]) == np.inf
            nonzero += abs(row[j]) > 0
        for j in range(len(row) - 1):
            varying += _STILL * (abs(row[j + 1] - row[j]) > 0)
            varying -= row[j + 1] == row[j]
        counts[i, 0], counts[i, 1], counts[i, 2], counts[i, 3] = (
            seen,
            infinite,
            nonzero,
            varying > 0,
        )
    return seen_in_column
