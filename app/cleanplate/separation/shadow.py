"""Recognising shadows, which dim the background without hiding it."""

import cv2
import numpy as np

from cleanplate.separation.evidence import COLOUR_FLOOR, MATCH
from cleanplate.separation.kernels import kernel
from cleanplate.separation.morphology import grown, local_range

f32 = np.float32

PROVEN = f32(1.125)  # a shade from which nothing is taken for a subject
_SHADOW = f32(-0.3)  # evidence: weak, so that a dull patch inside a subject is outvoted
_DARKEST_SHADOW, _USUAL_SHADOW = f32(0.25), f32(0.45)  # share of the light that is left
_PALE_SHADOW = 0.62
_BULKY = 25  # of the 25 x 25 pixels around
_EVEN_SHADOW = f32(0.3)  # the most that share varies between neighbours inside a shadow
_DARK = f32(8)  # keeps ratios of near-black pixels tame
_NONE, _ALL = f32(0), f32(1)


def shade_of(
    view: np.ndarray, background: np.ndarray, noise: np.ndarray, changed: np.ndarray
) -> np.ndarray:
    """How much each pixel looks like the background in less light.

    Colour and evenness raise it from 0 to 1; texture that shows through raises it on to 2.
    """
    ratio = _ratio(view[0], background[0])
    unevenness = local_range(ratio)
    kept = _texture_kept(ratio, unevenness, background[0], local_range(background[0]))
    # A shadow's own edge is uneven, so it is vouched for by the pixels just inside.
    kept = grown(cv2.blur(kept, (3, 3)), 3)
    shade = _shadow_likeness(view, background, noise, ratio, unevenness, kept)

    # A pale grey streak is a shadow beside something bulky of another colour, else a leg or a tail.
    colourful = changed & (shade < 0.1) & (ratio > _USUAL_SHADOW)
    bulk = cv2.boxFilter(colourful.view(np.uint8), -1, (25, 25), normalize=False)
    beside = np.flatnonzero((bulk > _BULKY) & (shade > 0.7) & (ratio > _PALE_SHADOW))
    shade.put(beside, np.maximum(shade.take(beside), PROVEN))
    return shade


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
            evidence[y, x] = left if shade[y, x] >= PROVEN else either
    return evidence


@kernel
def _ratio(view: np.ndarray, background: np.ndarray) -> np.ndarray:
    return (np.maximum(view, _NONE) + _DARK) / (np.maximum(background, _NONE) + _DARK)


@kernel
def _ramp(value: np.float32, low: np.float32, high: np.float32) -> np.float32:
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
            darker = _ramp(ratio[y, x], f32(0.9), f32(0.8))
            share = darker * _ramp(dimmed / (unexplained + _ALL), _ALL, f32(2))
            kept[y, x] = np.int32(np.rint(share * f32(255)))
    return kept


@kernel
def _shadow_likeness(
    view: np.ndarray,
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
            blue = view[1, y, x] - light * background[1, y, x]
            red = view[2, y, x] - light * background[2, y, x]
            tint = f32(0.1) * (view[0, y, x] - background[0, y, x])  # skylight is bluer than sun
            allowed = noise[1, y, x] ** 2 + COLOUR_FLOOR**2 + tint**2
            same_hue = _ramp(np.sqrt((blue**2 + red**2) / allowed), f32(1.7), f32(0.7))
            dimmer = _ramp(light, _DARKEST_SHADOW, _USUAL_SHADOW) if light < _ALL else _NONE
            even = _ramp(unevenness[y, x], _EVEN_SHADOW + _EVEN_SHADOW, _EVEN_SHADOW)
            proof = _ramp(f32(kept[y, x]) / f32(255), f32(0.3), f32(0.6))
            likeness[y, x] = same_hue * dimmer * (max(even, proof) + proof)
    return likeness
