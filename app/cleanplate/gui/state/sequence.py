"""What the timeline runs over."""

import math
from bisect import bisect_left, bisect_right
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cleanplate.core.settings import DEFINITIONS, Settings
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
    """A whole clip's separation, and the part of it between the in and out points."""

    def __init__(self, whole: Separation) -> None:
        self.whole = self.separation = whole
        self.times = [float(time) for time in whole.times]
        self.chosen = range(len(whole))
        self.summary = self.summarise()

    def __len__(self) -> int:
        return len(self.times)

    def frame(self, index: int) -> Layers:
        return self.whole.frame(index)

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
            return math.floor(self.whole.times[index] * 1_000_000) / 1_000_000

        start = None if first == 0 else not_after(first)
        return start, None if last == len(self) - 1 else not_after(last + 1)

    def with_settings(self, settings: Settings) -> FrameSequence:
        """The same sequence with every change that needs no new solve. It keeps the old summary.

        Raises `CleanplateError` if the in and out points take in too little.
        """
        solved = self.whole.settings
        kept = {name: getattr(solved, name) for name, d in DEFINITIONS.items() if d.needs_solve}
        settings = replace(settings, **kept)
        sequence = copy(self)
        if untrimmed(settings) != solved:
            sequence.whole = self.whole.with_settings(untrimmed(settings))
        part = sequence.separation = self.whole.with_settings(settings)
        first = bisect_left(self.whole.times, part.times[0])
        sequence.chosen = range(first, first + len(part))
        return sequence

    def summarise(self) -> ActivitySummary:
        """Slow for a long recording: call it in a thread."""
        whole = self.whole
        return ActivitySummary(
            whole.activity, whole.events, len(self.separation.events), whole.cuts
        )


def untrimmed(settings: Settings) -> Settings:
    return replace(settings, start=None, end=None)
