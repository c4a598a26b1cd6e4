"""What the timeline runs over."""

import math
from bisect import bisect_left, bisect_right
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

from cleanplate.core.errors import CleanplateError
from cleanplate.core.settings import Settings
from cleanplate.gui import wording

if TYPE_CHECKING:
    import numpy as np

    from cleanplate.api import Separation
    from cleanplate.core.layers import Layers


@dataclass(frozen=True, eq=False)
class ActivitySummary:
    """What happens when, by frame."""

    activity: np.ndarray
    events: list[tuple[int, int]]
    chosen_events: int  # how many lie between in and out
    cuts: list[int]


class FrameSequence:
    """A separation, set within an earlier and longer one if there is such a one.

    In and out points narrow the part that is separated, but the timeline must go on showing the
    rest so that they can be moved again. Indices count the frames of the longer separation.
    """

    def __init__(self, separation: Separation, earlier: FrameSequence | None = None) -> None:
        self.separation = self._outer = separation
        self.times: list[float]
        if earlier and earlier._surrounds(separation):
            self._outer, self.times = earlier._outer, earlier.times
        else:
            self.times = [float(time) for time in separation.times]
        self.chosen = self._locate()
        self.summary = self.summarise()

    def __len__(self) -> int:
        return len(self.times)

    def frame(self, index: int) -> Layers:
        if index in self.chosen:
            return self.separation.frame(index - self.chosen.start)
        return self._outer.frame(index)

    def index_at(self, time: float) -> int:
        """The frame on show at that time."""
        return max(0, bisect_right(self.times, time) - 1)

    def name_of(self, index: int) -> str:
        is_video = self.separation.is_video
        return wording.clock(self.times[index]) if is_video else f"Picture {index + 1:,}"

    def opening_frame(self) -> int:
        """The first frame, unless nothing moves in it: an empty foreground looks like a failure."""
        events = self.summary.events
        if not events or events[0][0] == 0:
            return 0
        first, last = events[0]
        return first + int(self.summary.activity[first : last + 1].argmax())

    def between(self, start: float | None, end: float | None) -> range:
        """The frames that a time range takes in."""
        last = len(self) if end is None else bisect_left(self.times, end)
        return range(bisect_left(self.times, start or 0), last)

    def time_range(self, first: int, last: int) -> tuple[float | None, float | None]:
        """The start and end settings that take in these two frames and those between them."""

        def not_after(index: int) -> float:
            return math.floor(self._outer.times[index] * 1_000_000) / 1_000_000

        widest = self._outer.settings
        start = widest.start if first == 0 else not_after(first)
        return start, widest.end if last == len(self) - 1 else not_after(last + 1)

    def with_settings(self, settings: Settings) -> FrameSequence:
        """The same sequence with every change that needs no new solve. It keeps the old summary."""
        sequence = copy(self)
        sequence._outer = _adopt(self._outer, settings)
        alone = self.separation is self._outer or not sequence._outer.needs_new_solve(settings)
        sequence.separation = sequence._outer if alone else _adopt(self.separation, settings)
        sequence.chosen = sequence._locate()
        return sequence

    def _surrounds(self, inner: Separation) -> bool:
        times = self._outer.times
        within = times[0] <= inner.times[0] and inner.times[-1] <= times[-1]
        return within and len(inner) < len(times) and inner.format == self._outer.format

    def summarise(self) -> ActivitySummary:
        """Slow for a long recording: call it in a thread."""
        inner, outer = self.separation, self._outer
        first, stop = self.chosen.start, self.chosen.stop
        activity = outer.activity.copy()
        activity[first:stop] = inner.activity
        before = [(start, min(last, first - 1)) for start, last in outer.events if start < first]
        within = [(first + start, first + last) for start, last in inner.events]
        after = [(max(start, stop), last) for start, last in outer.events if last >= stop]
        cuts = sorted({*outer.cuts, *(first + cut for cut in inner.cuts)})
        return ActivitySummary(activity, before + within + after, len(within), cuts)

    def _locate(self) -> range:
        first = bisect_left(self._outer.times, self.separation.times[0])
        return range(first, first + len(self.separation))


def _adopt(separation: Separation, wanted: Settings) -> Separation:
    settings = separation.settings
    for field in fields(Settings):
        # Changes to the model may clash with its old settings, as a start past the old end does.
        with suppress(CleanplateError):
            candidate = replace(settings, **{field.name: getattr(wanted, field.name)})
            if not separation.needs_new_solve(candidate):
                settings = candidate
    return separation if settings == separation.settings else separation.with_settings(settings)
