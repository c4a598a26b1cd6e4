"""What a clip's RGB values mean, and the way between them and an ordinary screen's.

Primaries and transfers go by their numbers in ITU-T H.273, as files and FFmpeg name them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

BT709, UNSPECIFIED, BT2020 = 1, 2, 9
LINEAR, SRGB, PQ, HLG = 8, 13, 16, 18

_D65, _ILLUMINANT_C = (0.3127, 0.329), (0.31, 0.316)
_P3 = (0.68, 0.32), (0.265, 0.69), (0.15, 0.06)
# The x and y of red, green, blue and white.
CHROMATICITIES = {
    BT709: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06), _D65),
    4: ((0.67, 0.33), (0.21, 0.71), (0.14, 0.08), _ILLUMINANT_C),  # NTSC of 1953
    8: ((0.681, 0.319), (0.243, 0.692), (0.145, 0.049), _ILLUMINANT_C),  # film
    BT2020: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046), _D65),
    11: (*_P3, (0.314, 0.351)),  # DCI
    12: (*_P3, _D65),  # Display P3
}
# So like BT.709's that their values can stay as they are, under their own tags.
_ORDINARY_PRIMARIES = {BT709, 5, 6, 7, 22}
_ORDINARY_TRANSFERS = {BT709, 4, 5, 6, 7, 11, 12, SRGB, 14, 15}

_GAMMA = 2.4  # of a screen, after BT.1886
_HDR_WHITE = 203  # cd/m², after BT.2408
_KNEE = 0.6  # of white; HDR's highlights are squeezed into what is left above it
_PQ_M1, _PQ_M2 = 2610 / 16384, 2523 / 32
_PQ_C1, _PQ_C2, _PQ_C3 = 107 / 128, 2413 / 128, 2392 / 128
_HLG_A, _HLG_B, _HLG_C = 0.17883277, 0.28466892, 0.55991073
_HLG_PEAK, _HLG_GAMMA = 1000 / _HDR_WHITE, 1.2
_BT2020_LUMINANCE = np.array([[0.2627, 0.678, 0.0593]], np.float32)
_TINY = np.float32(1e-12)
_BAND_VALUES = 200_000  # keeps the floats in the processor's cache

type Curve = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Colour:
    primaries: int = BT709
    transfer: int = BT709
    white: float = 1  # the light that a screen takes for white; phones expose HDR well above 1
    peak: float = _HLG_PEAK  # times that: the brightest that a screen must tell apart

    @property
    def standard(self) -> Colour:
        """What `to_standard` gives: a colour that any screen and player can show."""
        return Colour(
            self.primaries if self.primaries in _ORDINARY_PRIMARIES else BT709,
            self.transfer if self.transfer in _ORDINARY_TRANSFERS else BT709,
        )

    @property
    def needs_converting(self) -> bool:
        return self._is_wide or self.has_own_curve

    @property
    def has_own_curve(self) -> bool:
        """Rather than one of the gamma curves, which are all much alike."""
        return self.transfer in _TO_LIGHT

    def to_standard(self, rgb: np.ndarray) -> np.ndarray:
        def convert(band: np.ndarray) -> np.ndarray:
            light = self.light(band)
            if self._is_wide:
                light = np.maximum(cv2.transform(light, _to_bt709(self.primaries)), 0)
            light = _with_highlights(light / self.white, self._squeezed) if self.is_hdr else light
            return _signal(light, self.standard.transfer)

        return _in_bands(convert, rgb) if self.needs_converting else rgb

    def from_standard(self, rgb: np.ndarray) -> np.ndarray:
        def convert(band: np.ndarray) -> np.ndarray:
            light = self.standard.light(band)
            light = _with_highlights(light, self._unsqueezed) * self.white if self.is_hdr else light
            if self._is_wide:
                light = cv2.transform(light, np.linalg.inv(_to_bt709(self.primaries)))
            return _signal(np.maximum(light, 0), self.transfer)

        return _in_bands(convert, rgb) if self.needs_converting else rgb

    def light(self, rgb: np.ndarray) -> np.ndarray:
        """Linear light in the same primaries, where 1 is the white of paper."""
        light = _light_table(self.transfer, np.iinfo(rgb.dtype).max).take(rgb)
        if self.transfer == HLG:
            light *= _HLG_PEAK * _luminance(light) ** (_HLG_GAMMA - 1)
        return light

    def _squeezed(self, excess: np.ndarray) -> np.ndarray:
        """Reinhard's curve, which takes the peak to 1. It is straight if the peak is white."""
        return excess * (1 + excess * self._straightness) / (1 + excess)

    def _unsqueezed(self, excess: np.ndarray) -> np.ndarray:
        rest = 1 - excess
        return 2 * excess / (rest + np.sqrt(rest**2 + 4 * excess * self._straightness))

    @property
    def _straightness(self) -> float:
        return ((1 - _KNEE) / (self.peak - _KNEE)) ** 2

    @property
    def _is_wide(self) -> bool:
        return self.primaries != BT709 and self.primaries in CHROMATICITIES

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)


def srgb_of(light: np.ndarray) -> np.ndarray:
    """The curve goes on below 0 and above 1."""
    curved = 1.055 * np.maximum(light, 0) ** (1 / 2.4) - 0.055
    return np.where(light < 0.0031308, 12.92 * light, curved)


def light_of_srgb(signal: np.ndarray) -> np.ndarray:
    curved = ((np.maximum(signal, 0) + 0.055) / 1.055) ** 2.4
    return np.where(signal < 0.04045, signal / 12.92, curved)


def _light_of_pq(signal: np.ndarray) -> np.ndarray:
    root = signal ** (1 / _PQ_M2)
    ratio = np.maximum(root - _PQ_C1, 0) / (_PQ_C2 - _PQ_C3 * root)
    return ratio ** (1 / _PQ_M1) * 10_000 / _HDR_WHITE


def _scene_light_of_hlg(signal: np.ndarray) -> np.ndarray:
    return np.where(signal < 0.5, signal**2 / 3, (np.exp((signal - _HLG_C) / _HLG_A) + _HLG_B) / 12)


# The transfers that a screen cannot take as they are.
_TO_LIGHT: dict[int, Curve] = {
    LINEAR: lambda signal: signal,
    9: lambda signal: 10 ** (2 * (signal - 1)),  # logarithmic, over 100:1
    10: lambda signal: 10 ** (2.5 * (signal - 1)),  # and over 316:1
    PQ: _light_of_pq,
    17: lambda signal: signal**2.6 * 52.37 / 48,  # digital cinema
    HLG: _scene_light_of_hlg,
}


@cache
def _light_table(transfer: int, top: int) -> np.ndarray:
    usual: Curve = light_of_srgb if transfer == SRGB else lambda signal: signal**_GAMMA
    return _TO_LIGHT.get(transfer, usual)(np.linspace(0, 1, top + 1)).astype(np.float32)


def _signal(light: np.ndarray, transfer: int) -> np.ndarray:
    """The reverse of `Colour.light`, where 1 is the largest stored value."""
    if transfer not in _TO_LIGHT:
        return srgb_of(light) if transfer == SRGB else light ** np.float32(1 / _GAMMA)
    if transfer == HLG:
        light = light / _HLG_PEAK
        light *= _luminance(light) ** (1 / _HLG_GAMMA - 1)
    return np.interp(light, _light_table(transfer, 4095), np.linspace(0, 1, 4096))


def _luminance(light: np.ndarray) -> np.ndarray:
    if light.ndim == 2:
        return light + _TINY
    return cv2.transform(light, _BT2020_LUMINANCE)[..., None] + _TINY


def _with_highlights(light: np.ndarray, curve: Curve) -> np.ndarray:
    """Bends the brightest channel above the knee, and the others in step, which keeps the hue."""
    channels = np.moveaxis(np.atleast_3d(light), -1, 0)
    brightest = np.maximum(np.maximum.reduce(list(channels)), _KNEE)
    gain = (_KNEE + (1 - _KNEE) * curve((brightest - _KNEE) / (1 - _KNEE))) / brightest
    return light * (gain if light.ndim == 2 else gain[..., None])


def _in_bands(convert: Curve, rgb: np.ndarray) -> np.ndarray:
    converted, top = np.empty_like(rgb), np.iinfo(rgb.dtype).max
    rows = max(_BAND_VALUES // rgb[0].size, 1)
    for start in range(0, len(rgb), rows):
        band = slice(start, start + rows)
        converted[band] = np.minimum(convert(rgb[band]), 1) * top + 0.5
    return converted


@cache
def _to_bt709(primaries: int) -> np.ndarray:
    """For linear light. White stays white."""
    return np.linalg.solve(_to_xyz(BT709), _to_xyz(primaries))


def _to_xyz(primaries: int) -> np.ndarray:
    *corners, own_white = ((x / y, 1, (1 - x - y) / y) for x, y in CHROMATICITIES[primaries])
    matrix = np.transpose(corners)
    matrix = matrix * np.linalg.solve(matrix, own_white)
    return matrix / np.array(own_white)[:, None]
