"""How strongly each pixel of a view, on its own, speaks for being foreground."""

import cv2
import numpy as np

from cleanplate.separation.kernels import kernel

f32 = np.float32

# A change counts from this many times the noise, to which a floor in grey levels is added.
_DEVIATIONS, _BRIGHTNESS_FLOOR, COLOUR_FLOOR = f32(3), f32(5), f32(3)
# Thin lines and specks are faint at the size of a view, but stand out from their surroundings.
_DETAIL_DEVIATIONS, _DETAIL_FLOOR = f32(4), f32(1)
_WIDEST_DETAIL = np.ones((7, 7), np.uint8)
# Evidence for a match, a plain change and a detail. A boundary costs 2 to 8 a pixel.
MATCH, _CHANGE, _DETAIL = f32(-2), f32(7.5), f32(25)
# Filters are several times faster on whole numbers. These are steps to a grey level.
_FINE_STEPS, _UNREST_STEPS = f32(32), f32(255 / _BRIGHTNESS_FLOOR)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def evidence_of(
    view: np.ndarray, background: np.ndarray, noise: np.ndarray, keenness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The evidence of plain change and of fine detail, positive for foreground.

    `keenness` scales every difference.
    """
    change, capped, colour = _differences(view, background)
    # Near subjects, and where the model is off, a frame is noisier than the scene usually is.
    unrest = cv2.blur(capped, (31, 31))
    hollows = cv2.morphologyEx(change, cv2.MORPH_CLOSE, _WIDEST_DETAIL)
    bumps = cv2.morphologyEx(change, cv2.MORPH_OPEN, _WIDEST_DETAIL)
    # Codecs store colour coarsely, so it spills past a subject's edge.
    colour = cv2.erode(colour, _CROSS)
    return _weigh(change, colour, noise, unrest, hollows, bumps, f32(keenness))


@kernel
def _differences(
    view: np.ndarray, background: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The change of brightness, its size up to the floor, and the squared change of colour."""
    shape = view.shape[1:]
    change, capped = np.empty(shape, np.int16), np.empty(shape, np.uint8)
    colour = np.empty(shape, np.float32)
    for y in range(shape[0]):
        for x in range(shape[1]):
            step = min(max(view[0, y, x] - background[0, y, x], f32(-1000)), f32(1000))
            change[y, x] = np.int32(np.rint(step * _FINE_STEPS))
            capped[y, x] = np.int32(np.rint(min(abs(step), _BRIGHTNESS_FLOOR) * _UNREST_STEPS))
        for x in range(shape[1]):
            blue, red = view[1, y, x] - background[1, y, x], view[2, y, x] - background[2, y, x]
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
) -> tuple[np.ndarray, np.ndarray]:
    plain, detail = np.empty_like(colour), np.empty_like(colour)
    for y in range(change.shape[0]):
        for x in range(change.shape[1]):
            step = f32(change[y, x]) / _FINE_STEPS
            variance = max(noise[0, y, x], f32(unrest[y, x]) / _UNREST_STEPS) ** 2
            distance = np.sqrt(
                step**2 / (variance + _BRIGHTNESS_FLOOR**2)
                + colour[y, x] / (noise[1, y, x] ** 2 + COLOUR_FLOOR**2)
            )
            plain[y, x] = min(MATCH * (f32(1) - keenness * distance / _DEVIATIONS), _CHANGE)

            hollow, bump = f32(hollows[y, x]) / _FINE_STEPS, f32(bumps[y, x]) / _FINE_STEPS
            standing_out = min(hollow - step if step < 0 else step - bump, abs(step))
            distance = standing_out / np.sqrt(variance + _DETAIL_FLOOR**2)
            detail[y, x] = _DETAIL * min(
                keenness * distance / _DETAIL_DEVIATIONS - f32(1), f32(0.6)
            )
    return plain, detail
