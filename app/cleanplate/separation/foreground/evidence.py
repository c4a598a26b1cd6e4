"""How strongly each pixel of a proxy, on its own, speaks for being foreground."""

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.separation.measures import BRIGHTER, COLOUR, DARKER, shrunk

f32 = np.float32

# A change counts from this many times the noise, to which a floor is added.
_DEVIATIONS = f32(3.2)
_BRIGHTNESS_FLOOR, COLOUR_FLOOR = f32(4), f32(3)  # grey levels
# Thin lines and specks are faint at the size of a proxy, but stand out from their surroundings.
_DETAIL_DEVIATIONS = f32(4)
_DETAIL_FLOOR = f32(1)  # grey levels
_WIDEST_DETAIL = np.ones((7, 7), np.uint8)  # pixels of a proxy
# So does a patch of new texture, of which no one pixel would count.
_PATCH, _PATCH_DEVIATIONS = (7, 7), f32(1.6)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_UNREST_REACH, _UNREST_SHARE = (31, 31), f32(0.7)  # pixels of a proxy
# Evidence is in the units of `mrf`'s costs, where a pixel's length of boundary takes 3 to 13.
MATCH, _MOST_FOR_CHANGE, _MOST_FOR_DETAIL = f32(-2), f32(7.5), f32(30)
_MOST_FOR_PATCH = f32(5)
_DETAIL_SLOPE, _PATCH_SLOPE = f32(25), f32(10)  # evidence for each further threshold's worth
# Filters are several times faster on whole numbers. These are steps to a grey level.
_FINE_STEPS, _UNREST_STEPS = f32(32), f32(255 / _BRIGHTNESS_FLOOR)
_LARGEST_CHANGE = f32(np.iinfo(np.int16).max // _FINE_STEPS)  # grey levels


def evidence_of(
    proxy: np.ndarray, background: np.ndarray, noise: np.ndarray, keenness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The evidence of plain change and of fine detail, positive for foreground.

    `keenness` scales every difference.
    """
    change, capped, colour = _differences(proxy, background)
    # Near subjects, and where the model is off, a frame is noisier than the scene usually is.
    unrest = cv2.blur(capped, _UNREST_REACH)
    hollows = cv2.morphologyEx(change, cv2.MORPH_CLOSE, _WIDEST_DETAIL)
    bumps = cv2.morphologyEx(change, cv2.MORPH_OPEN, _WIDEST_DETAIL)
    # Codecs store colour coarsely, so it spills past a subject's edge.
    colour = cv2.erode(colour, _CROSS)
    plain, detail, texture = _weigh(change, colour, noise, unrest, hollows, bumps, f32(keenness))
    # Noise alone is not far under a patch, so there is little room to be keener.
    _add_patches(
        detail, texture, shrunk(cv2.blur(texture, _PATCH)), f32(min(keenness, keenness**0.25))
    )
    return plain, detail


@kernel
def _differences(
    proxy: np.ndarray, background: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The change of brightness, its size up to the floor, and the squared change of colour."""
    shape = proxy.shape[1:]
    change, capped = np.empty(shape, np.int16), np.empty(shape, np.uint8)
    colour = np.empty(shape, np.float32)
    for y in range(shape[0]):
        for x in range(shape[1]):
            step = min(max(proxy[0, y, x] - background[0, y, x], -_LARGEST_CHANGE), _LARGEST_CHANGE)
            change[y, x] = np.int32(np.rint(step * _FINE_STEPS))
            capped[y, x] = np.int32(np.rint(min(abs(step), _BRIGHTNESS_FLOOR) * _UNREST_STEPS))
        for x in range(shape[1]):
            blue, red = proxy[1, y, x] - background[1, y, x], proxy[2, y, x] - background[2, y, x]
            colour[y, x] = blue**2 + red**2
    return change, capped, colour


@kernel
def _weigh(
    change: np.ndarray,
    colour: np.ndarray,
    noise: np.ndarray,
    unrest: np.ndarray,
    hollows: np.ndarray,
    bumps: np.ndarray,
    keenness: np.float32,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both kinds of evidence, and how far each pixel stands out: up to 255."""
    plain, detail, texture = np.empty_like(colour), np.empty_like(colour), np.empty_like(unrest)
    for y in range(change.shape[0]):
        for x in range(change.shape[1]):
            step = f32(change[y, x]) / _FINE_STEPS
            brighter, darker = noise[BRIGHTER, y, x], noise[DARKER, y, x]
            deviation = brighter if step > 0 else darker
            variance = max(deviation, _UNREST_SHARE * f32(unrest[y, x]) / _UNREST_STEPS) ** 2
            distance = np.sqrt(
                step**2 / (variance + _BRIGHTNESS_FLOOR**2)
                + colour[y, x] / (noise[COLOUR, y, x] ** 2 + COLOUR_FLOOR**2)
            )
            plain[y, x] = min(
                MATCH * (f32(1) - keenness * distance / _DEVIATIONS), _MOST_FOR_CHANGE
            )

            hollow, bump = f32(hollows[y, x]) / _FINE_STEPS, f32(bumps[y, x]) / _FINE_STEPS
            standing_out = min(hollow - step if step < 0 else step - bump, abs(step))
            distance = standing_out / np.sqrt(variance + _DETAIL_FLOOR**2)
            excess = keenness * distance / _DETAIL_DEVIATIONS - f32(1)
            detail[y, x] = min(_DETAIL_SLOPE * excess, _MOST_FOR_DETAIL)
            # What counts on its own makes no patch, or near specks would run together.
            share = min(max(distance / _DETAIL_DEVIATIONS, f32(0)), f32(1))
            texture[y, x] = np.int32(f32(255) * (share if excess < 0 else f32(0.5)))
    return plain, detail, texture


@kernel
def _add_patches(
    detail: np.ndarray, texture: np.ndarray, around: np.ndarray, keenness: np.float32
) -> None:
    scale = keenness * _DETAIL_DEVIATIONS / _PATCH_DEVIATIONS / f32(255)
    for y in range(detail.shape[0]):
        for x in range(detail.shape[1]):
            excess = f32(around[y, x]) * scale - f32(1)
            # A pixel with no part in it is left to its neighbours, or the patch would spread.
            most = _MOST_FOR_PATCH * min(f32(texture[y, x]) * scale, f32(1))
            detail[y, x] = max(detail[y, x], min(_PATCH_SLOPE * excess, most))
