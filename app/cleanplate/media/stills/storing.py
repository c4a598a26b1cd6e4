"""Pixels in any type of number as pictures, which have 8 or 16 bits."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cleanplate.core.float_coding import LIGHT, LIGHT_LEVELS, FloatCoding
from cleanplate.core.picture import Picture, PictureFormat, fit, relevelled
from cleanplate.media.levels import spread_of

_KNEES = 4096, 61440
_WIDEST = 32  # times the usual span, on either side of it; beyond, its steps would be too coarse


def own_picture(
    pixels: np.ndarray, samples: Callable[[], Sequence[np.ndarray]], *, is_light: bool
) -> Picture:
    """In a format that suits the clip that those samples come from."""
    if pixels.dtype in (np.uint8, np.uint16):
        return Picture.from_array(pixels)
    coding = LIGHT if is_light else _coding_for(samples())
    picture = Picture.from_array(coding.encoded(pixels))
    levels = LIGHT_LEVELS if is_light else picture.format.levels
    return replace(picture, format=replace(picture.format, coding=coding, levels=levels))


def picture_in(
    format: PictureFormat, pixels: np.ndarray, *, is_light: bool = False, cover: bool = False
) -> Picture:
    coding, is_unsigned = format.coding, pixels.dtype in (np.uint8, np.uint16)
    if coding and not is_unsigned:
        pixels = coding.encoded(pixels)
    picture = own_picture(pixels, lambda: [pixels], is_light=is_light)
    old = picture.format
    if old.bits == format.bits and LIGHT in (old.coding, coding) and (is_unsigned or not coding):
        # Between a photo's values and the codes of light, which `fit` would take for the same.
        values = relevelled(picture.to_own_array(), old.levels, format.levels, 16)
        picture = Picture.from_array(values)
    is_alike = (old.layout, old.bits, old.colour) == (format.layout, format.bits, format.colour)
    if is_alike and old.plane_shapes == format.plane_shapes:
        return Picture(picture.planes, format)  # spares two copies
    return fit(picture, format, cover=cover)


def _coding_for(samples: Sequence[np.ndarray]) -> FloatCoding:
    values = np.concatenate([sample[np.isfinite(sample)] for sample in samples]).astype(float)
    least, most = (float(values.min()), float(values.max())) if values.size else (0, 0)
    low, high = spread_of([sample for sample in samples if sample.shape == samples[0].shape]).usual
    if least >= 0 and most <= 1 and _WIDEST * (high - low) > 1:  # as image libraries have it
        return FloatCoding(65535, 0, (0, 65535))
    if (values == values.round()).all() and most - least < 2**16:
        offset = 0 if least >= 0 and most < 2**16 else (2**16 - least - most) // 2
        lower = min(_KNEES[0], int(least + offset)) if offset else 0
        return FloatCoding(1, offset, (lower, max(_KNEES[1], int(most + offset))))
    if reach := _WIDEST * (high - low):
        least, most = max(least, low - reach), min(most, high + reach)
    # Frames that were not sampled may reach further, so half of the range is kept spare.
    gain = 2**15 / (most - least or 1)
    return FloatCoding(gain, 2**14 - least * gain, _KNEES)
