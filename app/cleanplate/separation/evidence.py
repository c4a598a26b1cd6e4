"""How strongly each pixel of a view, on its own, speaks for being foreground."""

import cv2
import numpy as np

from cleanplate.separation.kernels import kernel

f32 = np.float32

# A change counts from this many times the noise, to which a floor in grey levels is added.
_DEVIATIONS, _BRIGHTNESS_FLOOR, _COLOUR_FLOOR = f32(3), f32(5), f32(3)
# Thin lines and specks are faint at the size of a view, but stand out from their surroundings.
_DETAIL_DEVIATIONS, _DETAIL_FLOOR = f32(4), f32(1.5)
_DETAIL_SIZE = np.ones((7, 7), np.uint8)
# Evidence for a match, a shadow, a plain change and a detail; a boundary costs 2 to 8 a pixel.
_MATCH, _SHADOW, _CHANGE, _DETAIL = f32(-2), f32(-0.3), f32(7.5), f32(25)

_DARKEST_SHADOW, _USUAL_SHADOW = f32(0.25), f32(0.45)  # share of the light that is left
_EVEN_SHADOW = f32(0.3)  # the most that share varies between neighbours inside a shadow
_DARK = f32(8)  # keeps ratios of near-black pixels tame
_NONE, _ALL = f32(0), f32(1)


def evidence_of(
    view: np.ndarray, background: np.ndarray, noise: np.ndarray, keenness: float, shadows: bool
) -> np.ndarray:
    """Positive for foreground. `keenness` scales every change; `shadows` count only if True."""
    change = view[0] - background[0]
    # Near subjects, and where the model is off, a frame is noisier than the scene usually is.
    unrest = cv2.blur(cv2.min(np.abs(change), float(_BRIGHTNESS_FLOOR)), (31, 31))
    noise = np.stack([cv2.max(noise[0], unrest), noise[1]])
    hollows = cv2.morphologyEx(change, cv2.MORPH_CLOSE, _DETAIL_SIZE)
    bumps = cv2.morphologyEx(change, cv2.MORPH_OPEN, _DETAIL_SIZE)
    shade = np.zeros_like(change) if shadows else _shade(view, background, noise)
    return _weigh(view, background, noise, hollows, bumps, shade, f32(keenness))


def _shade(view: np.ndarray, background: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """From 0 to 1: how much each pixel looks like the background in less light."""
    ratio = (cv2.max(view[0], 0) + _DARK) / (cv2.max(background[0], 0) + _DARK)
    unevenness = cv2.morphologyEx(ratio, cv2.MORPH_GRADIENT, None)
    texture = cv2.morphologyEx(background[0], cv2.MORPH_GRADIENT, None)
    # A shadow's own edge is uneven, so it is vouched for by the pixels just inside.
    kept = cv2.blur(_texture_kept(ratio, unevenness, background[0], texture), (3, 3))
    return _shadow_likeness(
        view, background, noise, ratio, unevenness, cv2.dilate(kept, _DETAIL_SIZE)
    )


@kernel
def _ramp(value: np.float32, low: np.float32, high: np.float32) -> np.float32:
    return min(max((value - low) / (high - low), _NONE), _ALL)


@kernel
def _texture_kept(
    ratio: np.ndarray, unevenness: np.ndarray, background: np.ndarray, texture: np.ndarray
) -> np.ndarray:
    """Where the picture is clearly darker and still shows the background's texture."""
    kept = np.empty_like(ratio)
    for y in range(ratio.shape[0]):
        for x in range(ratio.shape[1]):
            dimmed = ratio[y, x] * texture[y, x]
            unexplained = unevenness[y, x] * (background[y, x] + _DARK)
            darker = _ramp(ratio[y, x], f32(0.9), f32(0.8))
            kept[y, x] = darker * _ramp(dimmed / (unexplained + _ALL), _ALL, f32(2))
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
            allowed = noise[1, y, x] ** 2 + _COLOUR_FLOOR**2 + tint**2
            same_hue = _ramp(np.sqrt((blue**2 + red**2) / allowed), f32(1.7), f32(0.7))
            dimmer = _ramp(light, _DARKEST_SHADOW, _USUAL_SHADOW) if light < _ALL else _NONE
            even = _ramp(unevenness[y, x], _EVEN_SHADOW + _EVEN_SHADOW, _EVEN_SHADOW)
            proof = _ramp(kept[y, x], f32(0.3), f32(0.6))
            likeness[y, x] = same_hue * dimmer * (max(even, proof) + proof)
    return likeness


@kernel
def _weigh(
    view: np.ndarray,
    background: np.ndarray,
    noise: np.ndarray,
    hollows: np.ndarray,
    bumps: np.ndarray,
    shade: np.ndarray,
    keenness: np.float32,
) -> np.ndarray:
    evidence = np.empty_like(shade)
    for y in range(shade.shape[0]):
        for x in range(shade.shape[1]):
            change = view[0, y, x] - background[0, y, x]
            blue, red = view[1, y, x] - background[1, y, x], view[2, y, x] - background[2, y, x]
            variance = noise[0, y, x] ** 2
            distance = np.sqrt(
                change**2 / (variance + _BRIGHTNESS_FLOOR**2)
                + (blue**2 + red**2) / (noise[1, y, x] ** 2 + _COLOUR_FLOOR**2)
            )
            plain = min(_MATCH * (_ALL - keenness * distance / _DEVIATIONS), _CHANGE)
            plain -= min(shade[y, x], _ALL) * max(plain - _SHADOW, _NONE)
            plain += max(shade[y, x] - _ALL, _NONE) * _MATCH

            standing_out = hollows[y, x] - change if change < 0 else change - bumps[y, x]
            detail = (
                keenness * min(standing_out, abs(change)) / np.sqrt(variance + _DETAIL_FLOOR**2)
            )
            evidence[y, x] = max(plain, min(detail / _DETAIL_DEVIATIONS - _ALL, f32(0.6)) * _DETAIL)
    return evidence
