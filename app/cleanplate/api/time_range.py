"""The chosen time range, and the frames around it from which its scene is learnt."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Self

from cleanplate.core.errors import CleanplateError
from cleanplate.core.settings import Settings
from cleanplate.media import Source
from cleanplate.media.source import exact

_CONTEXT_FRAMES = 400  # on each side
_USUAL_RATE = 25  # frames a second, for a clip that does not tell its length


class TimeRange(NamedTuple):
    """The frames with start <= time < end."""

    start: float | None = None
    end: float | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.start, settings.end)

    def with_context(self, source: Source) -> TimeRange:
        seconds, frames = source.duration_hint, source.frame_count_hint
        reach = _CONTEXT_FRAMES * (seconds / frames if seconds and frames else 1 / _USUAL_RATE)
        start = self.start - reach if self.start and self.start > reach else None
        end = self.end and self.end + reach
        return TimeRange(start, None if end and seconds and end > seconds else end)

    def covers(self, other: TimeRange) -> bool:
        starts_within = (self.start or 0) <= (other.start or 0)
        return starts_within and (other.end or math.inf) <= (self.end or math.inf)

    @property
    def exactly(self) -> tuple[Fraction, Fraction | float]:
        return exact(self.start or 0), exact(self.end) if self.end else math.inf

    def frames_among(self, times: Sequence[Fraction], path: Path) -> range:
        frames = range(*(bisect_left(times, time) for time in self.exactly))
        if len(frames) < 2:
            until = "the end" if self.end is None else f"{self.end:g} s"
            raise CleanplateError(
                f"{path.name} has fewer than two frames between {self.start or 0:g} s and {until}."
            )
        return frames
