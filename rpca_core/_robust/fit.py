"""The state of alternating projections: L, the threshold, and how far they have come."""

import numpy as np

from rpca_core._doubts import ABOVE_CHANCE, is_lost_in_noise
from rpca_core._linalg.factors import MOST_OFFSET, Factors, freedom
from rpca_core._robust.round import Side, refit
from rpca_core._robust.samples import SampledMatrix

_LOOK_AHEAD = 8  # components examined past the current rank
_LAG = 1.5  # the threshold stays this many times above the last change
_FEW_ENTRIES = 20  # for each unknown of a row; with more, less lag is needed
_OPENING_ROUNDS = 3  # in which a row's own threshold may rise
_PATIENCE = 12  # rounds of a stage, after which even a large drift counts as idle

# In standard deviations of the noise. With looser levels, outliers of one sign pass for a mean.
_FULL_WEIGHT_DEVIATIONS = 1.5
_LOOK_DEVIATIONS = 2.5
_OUTLIER_DEVIATIONS = 4.0


class RobustFit:
    """L for one matrix. `noise`, `change` and `threshold` are sizes of a single entry."""

    def __init__(self, data: SampledMatrix, tol: float) -> None:
        self.data = data
        self.wanted_tol = tol * min(1, MOST_OFFSET * data.variation)
        self.tol = max(self.wanted_tol, 4 * float(np.finfo(data.matrix.dtype).eps))
        self.low_rank = Factors.zero(data.matrix.shape)
        self.noise = 0.0 if data.is_blank else data.noise(self.low_rank)
        self.change = self.threshold = self._last_noise = self._last_change = 0.0
        self.rest = np.zeros(0)  # the singular values past the rank, when last examined
        self._chance = lambda: 0.0  # what noise would give for the first of those
        self._own_thresholds = [np.zeros(side) for side in data.matrix.shape]
        self._rounds_in_stage = self._idle_rounds = 0
        self._rank_before_stage = -1

    @property
    def size(self) -> float:
        """A typical entry of L. The matrix's own is 1."""
        return self.low_rank.norm / np.sqrt(self.data.matrix.size) or 1.0

    @property
    def scatter(self) -> float:
        """The noise over all entries: `noise` leaves out zeros, which low counts mostly are."""
        if not self.data.is_low_counts:
            return self.noise
        return self.noise * np.sqrt(self.data.nonzero / self.data.seen[0].sum())

    @property
    def is_lost_in_noise(self) -> bool:
        shape, count = self.data.matrix.shape, int(self.data.seen[0].sum())
        size = self.low_rank.norm / np.sqrt(self.data.matrix.size)
        unknowns = freedom(shape, self.low_rank.rank)
        return not self.exact and is_lost_in_noise(size, self.scatter, unknowns, count)

    @property
    def exact(self) -> bool:
        """Whether L matches most entries to the tolerance."""
        return self.noise <= self.tol * self.size

    @property
    def stage_is_over(self) -> bool:
        """Whether the residual is mostly what L lacks at this rank, rather than its error."""
        return (
            self.change <= self.noise / 10
            and self.noise > 0.9 * self._last_noise
            and self.threshold <= 2 * _FULL_WEIGHT_DEVIATIONS * self.noise
        )

    @property
    def settled(self) -> bool:
        if self.exact:  # while changes fall this fast, the next would be under the tolerance
            allowance = 5 if self.change < self._last_change / 10 else 1
            return self.change <= allowance * self.tol * self.size
        return self._idle_rounds >= 2 or (self.stage_is_over and self.change <= self.noise / 100)

    @property
    def outlier_level(self) -> float:
        return max(_OUTLIER_DEVIATIONS * self.noise, 30 * self.tol * self.size)

    @property
    def leaves_a_pattern(self) -> bool:
        """Whether a component above chance was left, when the residual was last examined."""
        return not self.exact and bool(self.rest[0] > ABOVE_CHANCE * self._chance())

    def next_components(self, room: int, *, insist: bool = False, at_once: bool = False) -> Factors:
        """Up to `room` components for the next stage; none if only noise and outliers are left.

        A stage takes all that are within a factor of two of the strongest, which are well
        conditioned among themselves. `insist` takes one that is not above chance, or that is made
        of entries which look like outliers. `at_once` fills the room.
        """
        level = max(_LOOK_DEVIATIONS * self.noise, 30 * self.tol * self.size)
        count = max(_LOOK_AHEAD, room if at_once else min(room, self.low_rank.rank))
        found, chance = self.data.spectrum(self.low_rank, level, count)
        self.rest, self._chance = found.values, chance
        last_stage_came_to_nothing = self.low_rank.rank <= self._rank_before_stage
        if room == 0 or last_stage_came_to_nothing or (self.exact and not insist):
            return found.leading(0)
        if at_once:
            return found.leading(room)
        new = found.above(max(found.values[0] / 2, ABOVE_CHANCE * chance()))
        if insist and (new.rank == 0 or self.exact):
            found, chance = self.data.spectrum(self.low_rank, level, count, clip=True)
            new = found.above(max(found.values[0] / 2, ABOVE_CHANCE * chance()))
        if new.rank == 0 and (self.low_rank.rank == 0 or (insist and not self.exact)):
            new = found.leading(1)
        return new.leading(room)

    def project(self, new: Factors) -> None:
        """One round: S = the large entries of M - L; L = the best fit to M - S, with `new` added.

        The talks' threshold, beta (sigma_k+1 + gamma^t sigma_k), bounds the entries that L lacks
        plus those of its error. Both are measured here: as the noise, and as the last change.
        """
        before, (height, width) = self.low_rank, self.data.matrix.shape
        # A round shrinks the error the more, the more entries there are for each unknown.
        lag = _LAG * min(1.0, np.sqrt(_FEW_ENTRIES * before.rank / width))
        self.threshold = max(
            _FULL_WEIGHT_DEVIATIONS * self.noise, lag * self.change, self.tol * self.size
        )
        cuts = [np.maximum(own, self.threshold) for own in self._own_thresholds]
        # The ridge of probabilistic PCA: it keeps a row with few entries from fitting its noise.
        values = np.concatenate([before.values, new.values])
        row_ridge = height * (self.scatter / np.maximum(values, self.scatter + 1e-30)) ** 2
        column_ridge = np.full(len(values), width * self.scatter**2)
        tall, right, *weights = refit(
            self.data.matrix,
            self.data.unit,
            Side(np.hstack([before.tall, np.zeros((height, new.rank))]), cuts[0], row_ridge),
            Side(np.vstack([before.right, new.right]).T, cuts[1], column_ridge),
        )
        after = Factors.of_product(tall, right)
        starved = self.scatter * np.sqrt(height) / 30  # the ridge would never let it grow again
        after = _without_speck(after.above(max(self.tol * after.norm, starved)))
        self.low_rank = _without_spike(_without_spike(after).transposed()).transposed()
        if new.rank:
            self._rank_before_stage, self._rounds_in_stage = before.rank, 0
        self._rounds_in_stage += 1
        self._set_own_thresholds(cuts, weights)
        self._measure(before)

    def accept(self, low_rank: Factors, rest: np.ndarray) -> None:
        """Take an L that was found another way, and that leaves only outliers."""
        self.low_rank, self.noise, self.rest = low_rank, 0.0, rest

    def _set_own_thresholds(self, cuts: list[np.ndarray], weights: list[np.ndarray]) -> None:
        """Slow the threshold's fall in rows and columns that lose much of their weight to it.

        Outliers are a minority in each, so one that loses more is just larger or further from its
        fit than the others. Later in a stage its threshold must fall too, or it would never settle.
        """
        most = 10 if self._rounds_in_stage <= _OPENING_ROUNDS else 0.7
        self._own_thresholds = [
            np.minimum(cut * np.minimum((seen - kept) / (kept + 1e-9), most), 1e6 * self.size)
            for cut, seen, kept in zip(cuts, self.data.seen, weights, strict=True)
        ]

    def _measure(self, before: Factors) -> None:
        noise = self.data.noise(self.low_rank)
        change = self.low_rank.distance(before) / np.sqrt(self.data.matrix.size)
        # On real data L can drift for hundreds of rounds without fitting any better.
        idle = (
            self._rounds_in_stage > 1
            and noise > 0.99 * self.noise
            and change > self.change / 2
            and (change < 2 * noise or self._rounds_in_stage > _PATIENCE)
        )
        self._idle_rounds = self._idle_rounds + 1 if idle else 0
        self._last_noise, self._last_change = self.noise, self.change
        self.noise, self.change = noise, change


def _without_speck(fit: Factors) -> Factors:
    """Drop a faint last component that has shrunk onto a handful of entries: those are outliers."""
    if fit.rank < 2 or fit.values[-1] > fit.values[0] / 10:
        return fit
    entries = 1 / np.sum(fit.left[:, -1] ** 4) / np.sum(fit.right[-1] ** 4)
    is_speck = entries < min(16, len(fit.left) * fit.right.shape[1] / 200)
    return fit.leading(fit.rank - 1) if is_speck else fit


def _without_spike(fit: Factors) -> Factors:
    """Drop a component that has shrunk onto a few entries of one row: those are outliers."""
    leverage = np.einsum("ik,ik->i", fit.left, fit.left)
    if fit.rank < 2 or len(leverage) < 4 * fit.rank or leverage.max() < 0.99:
        return fit
    # The row's own direction: what it has beyond the span of the other rows.
    turn = np.linalg.svd(np.delete(fit.tall, leverage.argmax(), axis=0), full_matrices=False)[2]
    own = np.abs(turn[-1] @ fit.right)
    if np.sum(own > own.max() / 10) > len(own) / 3:
        return fit
    return Factors.of_product(fit.tall @ turn[:-1].T, turn[:-1] @ fit.right)
