"""Telling the user when the camera moves too far for one background."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from cleanplate.separation.registration.odometry import travel

_LONGEST_REST = 3  # seconds; a shorter one does not end a stretch
_MOST_LISTED = 5
_LOOK_AHEAD = 50  # frames
_ELSEWHERE = 0.01  # share of the picture


def moving_frames(poses: Sequence[np.ndarray]) -> list[int]:
    """The frames from which the camera moves on, and is still elsewhere a little later."""
    return [
        index
        for index, pose in enumerate(poses[:-1])
        if not np.array_equal(pose, poses[index + 1])
        and travel(np.linalg.inv(pose) @ poses[min(index + _LOOK_AHEAD, len(poses) - 1)])
        > _ELSEWHERE
    ]


def travel_note(name: str, times: Sequence[Fraction]) -> str:
    """A sentence that gives the stretches in which these moments fall."""
    stretches = [[times[0], times[0]]]
    for time in times:
        if time - stretches[-1][1] > _LONGEST_REST:
            stretches.append([time, time])
        stretches[-1][1] = time
    listed = [f"from {_clock(start)} to {_clock(end)}" for start, end in stretches[:_MOST_LISTED]]
    if len(stretches) > _MOST_LISTED:
        listed.append(f"and at other times until {_clock(times[-1])}")
    return (
        f"In {name} the camera travels too far for one background {', '.join(listed)}; "
        "the result there is unreliable."
    )


def _clock(time: Fraction) -> str:
    minutes, tenths = divmod(round(time * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
