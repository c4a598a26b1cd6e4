"""The rule that groups moving frames into events, for the timeline and the events table."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

_LAG_FRAMES, _LAG_SECONDS = 3, 0.12
_LONGEST_PAUSE = 0.5  # seconds
_SHORTEST_EVENT = 3  # moving frames
_PLAINLY_VISIBLE = 0.002  # share of the picture that makes an event however brief


def motion_lag(times: Sequence[Fraction]) -> int:
    """The frames between two that are compared. Slow movement adds up over a few."""
    rate = (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0
    return max(_LAG_FRAMES, round(_LAG_SECONDS * rate))


def find_events(
    times: Sequence[Fraction | float], activity: Iterable[float]
) -> list[tuple[int, int]]:
    """The first and last frame index of each event, given the share of each frame that moves.

    A short pause does not end an event, and a speck in a frame or two does not start one.
    """
    shares = list(activity)
    groups: list[list[int]] = []
    for index, share in enumerate(shares):
        if share <= 0:
            continue
        if groups and times[index] - times[groups[-1][-1] + 1] < _LONGEST_PAUSE:
            groups[-1].append(index)
        else:
            groups.append([index])
    return [
        (group[0], group[-1])
        for group in groups
        if len(group) >= _SHORTEST_EVENT or max(shares[i] for i in group) >= _PLAINLY_VISIBLE
    ]
