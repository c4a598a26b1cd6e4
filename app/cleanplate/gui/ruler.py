"""Where the timeline's labels go."""

from cleanplate.gui import wording
from cleanplate.gui.reel import Reel

_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30)
_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 360, 1440)
_TIME_STEPS = (*_SECONDS, *(60 * minutes for minutes in _MINUTES))
_COUNT_STEPS = tuple(digit * 10**power for power in range(7) for digit in (1, 2, 5))


def ticks(reel: Reel, start: float, end: float, most: int) -> dict[float, str]:
    """Labels by time: round times for a video, and round numbers for pictures."""
    if reel.separation.is_video:
        step = next((step for step in _TIME_STEPS if (end - start) / step <= most), end - start)
        times = (number * step for number in range(int(start / step), int(end / step) + 1))
        return {time: wording.clock(time, int(step < 1)) for time in times}
    first, last = reel.index_at(start), reel.index_at(end)
    stride = next(step for step in _COUNT_STEPS if (last - first) / step <= most)
    numbers = range(max(first // stride, 1) * stride, last + 2, stride)
    return {reel.times[number - 1]: f"{number:,}" for number in numbers}
