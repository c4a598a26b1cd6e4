"""Telling the user where a result could not be made as it should."""

from collections.abc import Sequence
from fractions import Fraction

_LONGEST_GAP = 1  # seconds; a shorter one does not end a stretch
_SHORTEST_LOSS = 0.3  # seconds; the frames around carry a result over a shorter one
_MOST_LISTED = 5


def lost_notes(name: str, times: Sequence[Fraction]) -> list[str]:
    stretches = [pair for pair in _stretches(times) if pair[1] - pair[0] >= _SHORTEST_LOSS]
    cause = "the picture is too blank, blurred or restless to follow the camera"
    return [f"In {name} {cause} {_listed(stretches)}; the result there is unreliable."] * bool(
        stretches
    )


def unused_background_notes(name: str, times: Sequence[Fraction]) -> list[str]:
    effect = "the background there is taken from the frames, not from the one that was chosen"
    return [f"In {name} the camera moves {_listed(_stretches(times))}, so {effect}."] * bool(times)


def stray_notes(name: str, indices: Sequence[int]) -> list[str]:
    numbers = ", ".join(str(index + 1) for index in indices)
    return [
        f"Left out of the background of {name}, as unlike the others: picture {numbers}."
    ] * bool(indices)


def _stretches(times: Sequence[Fraction]) -> list[list[Fraction]]:
    stretches: list[list[Fraction]] = []
    for time in times:
        if not stretches or time - stretches[-1][1] > _LONGEST_GAP:
            stretches.append([time, time])
        stretches[-1][1] = time
    return stretches


def _listed(stretches: list[list[Fraction]]) -> str:
    listed = [f"from {_clock(start)} to {_clock(end)}" for start, end in stretches[:_MOST_LISTED]]
    if len(stretches) > _MOST_LISTED:
        listed.append(f"and at other times until {_clock(stretches[-1][1])}")
    return ", ".join(listed)


def _clock(time: Fraction) -> str:
    minutes, tenths = divmod(round(time * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
