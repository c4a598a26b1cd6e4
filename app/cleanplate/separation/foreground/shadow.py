"""Recognising shadows, which dim the background without hiding it."""

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.separation.foreground.evidence import COLOUR_FLOOR, MATCH
from cleanplate.separation.measures import grown, local_range

f32 = np.float32

_PROVEN = f32(1.125)  # a shade from which even fine detail is not taken for a subject
_SHADOW = f32(-0.3)  # evidence: weak, so that a dull patch inside a subject is outvoted
_DARK = f32(8)  # grey levels; keeps ratios of near-black pixels tame
_SKYLIGHT = f32(0.1)  # change of colour for each grey level lost: the sky is bluer than the sun
_PENUMBRA = 3  # pixels of a proxy
# Each pair gives where a sign of shadow starts to count, and where it counts in full.
_DIMMER = f32(0.25), f32(0.45)  # share of the light that is left
_CLEARLY_DARKER = f32(0.9), f32(0.8)  # the same
_SAME_HUE = f32(1.7), f32(0.7)  # standard deviations of colour
_EVEN = f32(0.6), f32(0.3)  # how much the share of light varies between neighbours
_TEXTURE_SHOWS = f32(1), f32(2)  # the dimmed scene's texture over what it leaves unexplained
_PROOF = f32(0.3 * 255), f32(0.6 * 255)  # the share of a neighbourhood in which it shows
_NONE, _ALL = f32(0), f32(1)


def shade_of(proxy: np.ndarray, background: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """How much each pixel looks like the background in less light.

    Colour and evenness raise it from 0 to 1; texture that shows through raises it on to 2.
    """
    ratio = _ratio(proxy[0], background[0])
    unevenness = local_range(ratio)
    kept = _texture_kept(ratio, unevenness, background[0], local_range(background[0]))
    # A shadow's own edge is uneven, so it is vouched for by the pixels just inside.
    kept = grown(cv2.blur(kept, (3, 3)), _PENUMBRA)
    return _shadow_likeness(proxy, background, noise, ratio, unevenness, kept)


@kernel
def discounted(plain: np.ndarray, detail: np.ndarray, shade: np.ndarray) -> np.ndarray:
    """The evidence of change and of detail, less what shadow explains."""
    evidence = np.empty_like(plain)
    for y in range(plain.shape[0]):
        for x in range(plain.shape[1]):
            likely = min(shade[y, x], _ALL)
            left = plain[y, x] - likely * max(plain[y, x] - _SHADOW, _NONE)
            left += (shade[y, x] - likely) * MATCH
            either = max(left, detail[y, x])
            evidence[y, x] = left if shade[y, x] >= _PROVEN else either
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
def _shadow_likeness(
    proxy: np.ndarray,
    background: np.ndarray,
    noise: np.ndarray,
    ratio: np.ndarray,
    unevenness: np.ndarray,
    kept: np.ndarray,
) -> np.ndarray:
    likeness = np.empty_like(ratio)
    for y in range(ratio.shape[0]):
        for x in range(ratio.shape[1]):
            light = ratio[y, x]
            blue = proxy[1, y, x] - light * background[1, y, x]
            red = proxy[2, y, x] - light * background[2, y, x]
            tint = _SKYLIGHT * (proxy[0, y, x] - background[0, y, x])
            allowed = noise[1, y, x] ** 2 + COLOUR_FLOOR**2 + tint**2
            same_hue = _ramp(np.sqrt((blue**2 + red**2) / allowed), _SAME_HUE)
            dimmer = _ramp(light, _DIMMER) if light < _ALL else _NONE
            even = _ramp(unevenness[y, x], _EVEN)
            proof = _ramp(f32(kept[y, x]), _PROOF)
            likeness[y, x] = same_hue * dimmer * (max(even, proof) + proof)
    return likeness
