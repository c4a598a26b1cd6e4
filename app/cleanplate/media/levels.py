"""Black and white for a clip whose values do not say where they are, measured on a few frames."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cleanplate.core.colour import PQ
from cleanplate.core.picture import Picture, PictureFormat, WorkingLevels

LEVEL_FRAMES = 9
_PLACES = 60_000  # of each frame that are looked at
_STRAYS, _SPECKS = 1e-4, 5e-3  # shares of a frame at either end, to the eye and to the separation
_LIVE = 0.2  # if so many places change at all, the others are padding or burnt out
_FENCE, _NOISE_FENCE = 3, 8  # interquartile ranges and deviations of noise, beyond the quartiles
_DIM = 1 / 4  # of the range
_LEAST_STEPS, _LEAST_NOISES = 60, 32  # from black to white, or rounding or grain would look real
_PEAK = 0.999  # share of an HDR clip that must not burn out on a screen
_PQ_SCENE = 0.5  # of its range, which has room for far more light than an ordinary scene holds
_BRIGHT, _BRIGHT_LIGHT = 0.9, 1.2  # that share of an HDR clip is held under that many times white


class Spread(NamedTuple):
    """Of one channel. Places that lie far from the rest all the time are left out of `usual`."""

    usual: tuple[float, float]
    whole: tuple[float, float]  # with those that carry the rest on, as cells do and a dead row not
    noise: float


def with_levels(
    first: Picture, samples: Callable[[], Sequence[Picture]], *, fills_range: bool
) -> PictureFormat:
    """The format of a clip, from its first picture and if need be from a few more.

    `fills_range` says that its levels are right for a screen, however dark it is.
    """
    format = first.format
    if format.colour.is_hdr:
        return _hdr_measured(samples())
    if format.is_yuv or (format.bits == 8 and _measured([first], fills_range) == format):
        return format
    return _measured(samples(), fills_range)


def _hdr_measured(pictures: Sequence[Picture]) -> PictureFormat:
    format = pictures[0].format
    light = [format.colour.light(picture.to_own_array()[::8, ::8]) for picture in pictures]
    bright = float(np.quantile(np.max(light, axis=-1), _BRIGHT))
    peak = float(np.quantile(np.mean(light, axis=-1), _PEAK))  # coarse chroma overshoots at edges
    white = max(bright / _BRIGHT_LIGHT, 1)
    format = replace(format, colour=replace(format.colour, white=white, peak=max(peak / white, 1)))
    if format.colour.transfer != PQ:
        return format
    low, high = spread_of([picture.planes[0] for picture in pictures]).usual
    black = (round(low), *format.black[1:]) if format.is_yuv else (round(low),) * 3
    contrast = round(max(high - low, _PQ_SCENE * format.contrast))
    return replace(format, working_levels=WorkingLevels(black, contrast))


def _measured(pictures: Sequence[Picture], fills_range: bool) -> PictureFormat:
    format = pictures[0].format
    channels = zip(*(picture.planes for picture in pictures), strict=True)
    spreads = [spread_of(channel) for channel in channels]
    black, white = min(s.whole[0] for s in spreads), max(s.whole[1] for s in spreads)
    working = _working_levels(spreads, format.contrast)
    # A photograph already looks right: it fills much of the range, and seldom is deep and grey.
    is_grey, is_deep = format.layout == "grey", format.bits == 16
    is_dim = white < _DIM * format.levels[1]
    is_offset = bool(format.coding and format.coding.offset)
    if not fills_range and (is_offset or is_grey + is_deep + is_dim > 1):
        levels = (int(black), int(white)) if white > black else (0, max(int(white), 1))
        return replace(format, levels=levels, working_levels=working)
    is_ordinary = _DIM <= working.contrast / format.contrast <= 1
    return format if is_ordinary else replace(format, working_levels=working)


def spread_of(planes: Sequence[np.ndarray]) -> Spread:
    """From one channel of a few frames of one size, in any type of number."""
    stride = planes[0].size // _PLACES | 1
    values = np.array([plane.flat[::stride] for plane in planes], np.float64)
    values = values[:, np.isfinite(values).all(axis=0)]
    if not values.size:
        return Spread((0, 0), (0, 0), 0)
    is_live = np.ptp(values, axis=0) > 0
    values = values[:, is_live] if is_live.mean() > _LIVE else values
    still = np.median(values, axis=0)
    # Light or a camera that moves swells the one measure, and texture the other.
    across = np.diff(np.nan_to_num(planes[0][::stride], posinf=0, neginf=0), append=0.0)
    noise = float(min(1.48 * np.median(abs(values - still)), np.median(abs(across))))
    lower, upper = np.quantile(still, [0.25, 0.75], method="nearest")
    fence = _FENCE * (upper - lower) + _NOISE_FENCE * noise
    is_under, is_over = still < lower - fence, still > upper + fence
    rest = values[:, ~is_under & ~is_over]
    low, high = usual = _extremes(rest, _SPECKS)
    lowest, highest = _extremes(values, _STRAYS)
    goes_down = still[is_under].max(initial=-np.inf) >= low - (high - low)
    goes_up = still[is_over].min(initial=np.inf) <= high + (high - low)
    low, high = _extremes(rest, _STRAYS)
    whole = min(lowest, low) if goes_down else low, max(highest, high) if goes_up else high
    return Spread(usual, whole, noise)


def _extremes(values: np.ndarray, share: float) -> tuple[float, float]:
    """What one frame alone reaches is a flash or a dropout."""
    lows, highs = np.sort(np.quantile(values, [share, 1 - share], axis=1, method="nearest"))
    spared = int(len(values) > 4)
    return float(lows[spared]), float(highs[-1 - spared])


def _working_levels(spreads: Sequence[Spread], full: int) -> WorkingLevels:
    """Each channel has its own black, since a microscope's may lie far apart."""
    widest = max(high - low for (low, high), _, _ in spreads)
    noise = max(spread.noise for spread in spreads)
    contrast = max(widest, _LEAST_STEPS, min(_LEAST_NOISES * noise, full))
    return WorkingLevels(tuple(round(spread.usual[0]) for spread in spreads), round(contrast))
