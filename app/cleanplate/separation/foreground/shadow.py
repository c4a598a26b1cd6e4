"""Recognising shadows by their look: they dim the background without hiding it.

Grey clothes dim it too, so the proof is texture that shows through, or an edge that fades.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.separation.foreground.evidence import COLOUR_FLOOR, MATCH
from cleanplate.separation.measures import COLOUR, DARK, grown, local_range

f32 = np.float32

_PROVEN = f32(0.55)  # from here on, not even fine detail is taken for a subject
_DARK = f32(DARK)
_SKYLIGHT = f32(0.22)  # change of colour for each grey level lost: the sky is bluer than the sun
_PENUMBRA = 3  # pixels of a proxy
# Each pair gives where a sign of shadow starts to count, and where it counts in full.
_DIMMER = f32(0.15), f32(0.35)  # share of the light that is left
_CLEARLY_DARKER = f32(0.9), f32(0.8)  # the same
_SAME_HUE = f32(1.7), f32(0.7)  # standard deviations of colour
_TEXTURE_SHOWS = f32(1), f32(2)  # the dimmed scene's texture over what it leaves unexplained
_PROOF = f32(0.3 * 255), f32(0.6 * 255)  # the share of a neighbourhood in which it shows
_GENTLE, _FADED = f32(0.06), f32(0.5)  # a step in the light between pixels; the proof it gives
_NONE, _ALL = f32(0), f32(1)


class Dimming(NamedTuple):
    """How each pixel compares with the background in less light."""

    ratio: np.ndarray  # of their brightness
    likeness: np.ndarray  # in colour, from 0 to 1
    proof: np.ndarray  # in colour, and in texture or softness

    @classmethod
    def of(cls, proxy: np.ndarray, background: np.ndarray, noise: np.ndarray) -> Self:
        ratio = _ratio(proxy[0], background[0])
        kept = _texture_kept(ratio, local_range(ratio), background[0], local_range(background[0]))
        # A shadow's own edge is uneven, so it is vouched for by the pixels just inside.
        kept = grown(cv2.blur(kept, (3, 3)), _PENUMBRA)
        likeness, proof = _likeness(proxy, background, noise[COLOUR], ratio, kept)
        return cls(ratio, likeness, cv2.max(proof, _fading_in(ratio, likeness)))


@kernel
def discounted(plain: np.ndarray, detail: np.ndarray, proof: np.ndarray) -> np.ndarray:
    """The evidence of change and of detail, less what shadow explains."""
    evidence = np.empty_like(plain)
    for y in range(plain.shape[0]):
        for x in range(plain.shape[1]):
            share = min(proof[y, x] / _PROVEN, _ALL)
            left = plain[y, x] - share * max(plain[y, x] - proof[y, x] * MATCH, _NONE)
            either = max(left, detail[y, x])
            evidence[y, x] = left if proof[y, x] >= _PROVEN else either
    return evidence


@kernel
def _ratio(proxy: np.ndarray, background: np.ndarray) -> np.ndarray:
    return (np.maximum(proxy, _NONE) + _DARK) / (np.maximum(background, _NONE) + _DARK)


@kernel
def _ramp(value: np.float32, ends: tuple[np.float32, np.float32]) -> np.float32:
    low, high = ends
    return min(max((value - low) / (high - low), _NONE), _ALL)


@kernel
def _texture_kept(
    ratio: np.ndarray, unevenness: np.ndarray, background: np.ndarray, texture: np.ndarray
) -> np.ndarray:
    """Where the picture is clearly darker and still shows the background's texture, to 255."""
    kept = np.empty(ratio.shape, np.uint8)
    for y in range(ratio.shape[0]):
        for x in range(ratio.shape[1]):
            dimmed = ratio[y, x] * texture[y, x]
            unexplained = unevenness[y, x] * (background[y, x] + _DARK)
            darker = _ramp(ratio[y, x], _CLEARLY_DARKER)
            share = darker * _ramp(dimmed / (unexplained + _ALL), _TEXTURE_SHOWS)
            kept[y, x] = np.int32(np.rint(share * f32(255)))
    return kept


@kernel
def _likeness(
    proxy: np.ndarray,
    background: np.ndarray,
    noise: np.ndarray,
    ratio: np.ndarray,
    kept: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    likeness, proof = np.empty_like(ratio), np.empty_like(ratio)
    for y in range(ratio.shape[0]):
        for x in range(ratio.shape[1]):
            light = ratio[y, x]
            blue = proxy[1, y, x] - light * background[1, y, x]
            red = proxy[2, y, x] - light * background[2, y, x]
            tint = _SKYLIGHT * (proxy[0, y, x] - background[0, y, x])
            allowed = noise[y, x] ** 2 + COLOUR_FLOOR**2 + tint**2
            same_hue = _ramp(np.sqrt((blue**2 + red**2) / allowed), _SAME_HUE)
            dimmer = _ramp(light, _DIMMER) if light < _ALL else _NONE
            likeness[y, x] = same_hue * dimmer
            proof[y, x] = same_hue * dimmer * _ramp(f32(kept[y, x]), _PROOF)
    return likeness, proof


def _fading_in(ratio: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """What can be reached from full light, along a row or a column, with no step on the way."""
    across = _along_columns(cv2.transpose(ratio), cv2.transpose(likeness))
    return cv2.max(_along_columns(ratio, likeness), cv2.transpose(across))


@kernel
def _along_columns(ratio: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    height, width = ratio.shape
    proof = np.zeros_like(ratio)
    for first, last, step in (1, height, 1), (height - 2, -1, -1):
        reached = np.zeros(width, np.float32)
        for y in range(first, last, step):
            here, before, alike, out = ratio[y], ratio[y - step], likeness[y], proof[y]
            for x in range(width):
                goes_on = (abs(here[x] - before[x]) < _GENTLE) & (alike[x] > _FADED)
                is_lit = abs(here[x] - _ALL) < _GENTLE
                reached[x] = _FADED if is_lit else (reached[x] if goes_on else _NONE)
                out[x] = max(out[x], _NONE if is_lit else reached[x])
    return proof
