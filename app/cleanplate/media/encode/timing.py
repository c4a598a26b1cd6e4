"""When each frame of a written video is shown, and what its timecode is."""

import re
from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from statistics import median_low

import numpy as np

from cleanplate.media.source import usual_rate

_FINEST_TIME_SCALE = 120_000  # ticks a second
_ROUNDING = 0.001  # seconds: Matroska and FLV keep no finer times


def evened_out(times: Sequence[Fraction], interval: Fraction | None) -> Sequence[Fraction]:
    """Times that miss a constant rate only by rounding, at that rate. Others stay as they are."""
    seconds = np.array([float(time - times[0]) for time in times])
    whole = max(round((len(times) - 1) / (seconds[-1] or 1)), 1)
    for step in filter(None, (interval, 1 / Fraction(whole), 1 / usual_rate(whole / 1.001))):
        places = np.rint(seconds / float(step))
        misses = abs(seconds - places * float(step))
        if misses.max() <= min(_ROUNDING, step / 4) and np.diff(places).all():
            return [int(place) * step for place in places]
    return times


def timeline(times: Sequence[Fraction]) -> tuple[Fraction, np.ndarray]:
    """A tick, and in such ticks the start of each frame and the end of the last."""
    scale = lcm(*{time.denominator for time in times})
    # Exact where that is possible; fine enough for sound and for editors in any case.
    scale = 90_000 if scale > _FINEST_TIME_SCALE else scale * -(-10_000 // scale)
    stamps = np.array([round((time - times[0]) * scale) for time in times])
    order = np.arange(len(stamps))
    stamps = np.maximum.accumulate(stamps - order) + order  # rounding must not merge two frames
    last_length = median_low(np.diff(stamps[-9:]).tolist() or [scale // 25])
    return Fraction(1, scale), np.append(stamps, stamps[-1] + last_length)


def timecode_after(timecode: str, frames: int, rate: Fraction) -> str | None:
    """So many frames later, or None if it is no timecode. A semicolon marks drop-frame."""
    match = re.fullmatch(r"(\d+):(\d+):(\d+)([:;.])(\d+)", timecode)
    if not match or rate < 1:
        return None
    hours, minutes, seconds, frame = map(int, match.group(1, 2, 3, 5))
    each_second = round(rate)
    # Drop-frame skips the first numbers of nine minutes in ten.
    skipped = each_second // 15 if match[4] != ":" and each_second % 30 == 0 else 0
    minutes += 60 * hours
    count = (60 * minutes + seconds) * each_second + frame - skipped * (minutes - minutes // 10)
    tens, rest = divmod(count + frames, 600 * each_second - 9 * skipped)
    short_minutes = max(rest - skipped, 0) // (60 * each_second - skipped)
    seconds, frame = divmod(count + frames + skipped * (9 * tens + short_minutes), each_second)
    clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}{';' if skipped else ':'}{frame:02}"
