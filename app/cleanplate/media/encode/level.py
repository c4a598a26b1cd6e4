"""Stating an H.264 level that a finished MP4 meets.

x264 chooses the level before it has seen a frame, so it cannot allow for the bit rate that a
constant quality comes to, nor for a frame rate that varies.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np


class _Limits(NamedTuple):
    blocks: int  # macroblocks a second
    kilobits: int  # a second
    compression: int = 2  # the least


# By ten times the level, from table A-1 of ITU-T H.264.
_LEVELS = {
    10: _Limits(1485, 64),
    11: _Limits(3000, 192),
    12: _Limits(6000, 384),
    13: _Limits(11_880, 768),
    20: _Limits(11_880, 2000),
    21: _Limits(19_800, 4000),
    22: _Limits(20_250, 4000),
    30: _Limits(40_500, 10_000),
    31: _Limits(108_000, 14_000, 4),
    32: _Limits(216_000, 20_000, 4),
    40: _Limits(245_760, 20_000, 4),
    41: _Limits(245_760, 50_000),
    42: _Limits(522_240, 50_000),
    50: _Limits(589_824, 135_000),
    51: _Limits(983_040, 240_000),
    52: _Limits(2_073_600, 240_000),
    60: _Limits(4_177_920, 240_000),
    61: _Limits(8_355_840, 480_000),
    62: _Limits(16_711_680, 800_000),
}
_HIGH_PROFILE, _HIGH_ALLOWANCE = 100, 1.25
_BLOCK_BYTES = 384
_SHORTEST_FRAME = 1 / 172  # seconds
_BURST = 4  # frames; a player's buffer evens out a shorter one
# From the name of the box that configures the decoder. The second level is the stream's own.
_PROFILE_AT, _LEVELS_AT = 5, (7, 15)


def state_level(path: Path, blocks: int, times: np.ndarray, sizes: Sequence[int]) -> None:
    """From a frame's macroblocks, the frames' bytes, and their starts and end in seconds."""
    burst = min(_BURST, len(sizes))
    block_rate = blocks * burst / (times[burst:] - times[:-burst]).min()
    bits = np.cumsum([0, *sizes]) * 8
    second_later = np.searchsorted(times[:-1], times[:-1] + 1 - 1e-9)
    bit_rate = max((bits[second_later] - bits[:-1]).max(), bits[-1] / times[-1])

    def is_met(limits: _Limits, allowance: float) -> bool:
        first = _BLOCK_BYTES * max(blocks, limits.blocks * _SHORTEST_FRAME) / limits.compression
        is_fast_enough = round(block_rate) <= limits.blocks
        return (
            is_fast_enough and bit_rate <= 1000 * allowance * limits.kilobits and sizes[0] <= first
        )

    with path.open("r+b") as file:
        head = bytearray(file.read(1 << 16))  # the index is at the front
        box = head.index(b"avcC")
        allowance = _HIGH_ALLOWANCE if head[box + _PROFILE_AT] == _HIGH_PROFILE else 1
        higher = (level for level in _LEVELS if level >= head[box + _LEVELS_AT[0]])
        level = next((each for each in higher if is_met(_LEVELS[each], allowance)), max(_LEVELS))
        for place in _LEVELS_AT:
            head[box + place] = level
        file.seek(0)
        file.write(head)
