"""Fractions, negative numbers and light beyond white, held in 16 bits."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cleanplate.core.colour import light_of_srgb, srgb_of

_TOP = 65535
_REACH = 16  # a tail's natural logarithm at its end


@dataclass(frozen=True)
class FloatCoding:
    """Between the knees a code is value x gain + offset. Logarithmic tails hold what lies beyond.

    Linear light goes through the sRGB curve first, so that its codes look like any photo's values.
    """

    gain: float
    offset: float
    knees: tuple[int, int]
    is_light: bool = False

    def encoded(self, values: np.ndarray) -> np.ndarray:
        values = np.nan_to_num(
            values.astype(np.result_type(values, np.float32)), posinf=1e30, neginf=-1e30
        )
        codes = (
            srgb_of(values) if self.is_light else values.astype(float)
        ) * self.gain + self.offset
        for knee, tail in self._tails:
            is_beyond = (codes - knee) * tail > 0
            codes[is_beyond] = knee + tail * np.log1p((codes[is_beyond] - knee) / tail)
        return codes.clip(0, _TOP).round().astype(np.uint16)

    def decoded(self, codes: np.ndarray) -> np.ndarray:
        return _values(self).take(codes)

    @property
    def _tails(self) -> list[tuple[int, float]]:
        """Each one's knee, and its signed length in codes for a factor of e."""
        return [
            (knee, (end - knee) / _REACH) for knee, end in zip(self.knees, (0, _TOP), strict=True)
        ]


LIGHT_LEVELS = 4096, 20480  # the codes of 0 and of 1
LIGHT = FloatCoding(
    LIGHT_LEVELS[1] - LIGHT_LEVELS[0], LIGHT_LEVELS[0], (2048, 45056), is_light=True
)


@lru_cache(4)
def _values(coding: FloatCoding) -> np.ndarray:
    codes = np.arange(_TOP + 1.0)
    for knee, tail in coding._tails:
        is_beyond = (codes - knee) * tail > 0
        codes[is_beyond] = knee + tail * np.expm1((codes[is_beyond] - knee) / tail)
    values = (codes - coding.offset) / coding.gain
    return (light_of_srgb(values) if coding.is_light else values).astype(np.float32)
