"""How strongly each pixel of a view, on its own, speaks for being foreground."""

import cv2
import numpy as np

from cleanplate.separation.kernels import kernel
from cleanplate.separation.morphology import grown, shrunk

f32 = np.float32

# A change counts from this many times the noise, to which a floor in grey levels is added.
_DEVIATIONS, _BRIGHTNESS_FLOOR, COLOUR_FLOOR = f32(3), f32(5), f32(3)
# Thin lines and specks are faint at the size of a view, but stand out from their surroundings.
_DETAIL_DEVIATIONS, _DETAIL_FLOOR = f32(4), f32(1)
_DETAIL_RADIUS = 3
# Evidence for a match, a plain change and a detail. A boundary costs 2 to 8 a pixel.
MATCH, _CHANGE, _DETAIL = f32(-2), f32(7.5), f32(25)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def evidence_of(
    view: np.ndarray, background: np.ndarray, noise: np.ndarray, keenness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The evidence of plain change and of fine detail, positive for foreground.

    `keenness` scales every difference.
    """
    change = view[0] - background[0]
    # Near subjects, and where the model is off, a frame is noisier than the scene usually is.
    unrest = cv2.blur(cv2.min(np.abs(change), float(_BRIGHTNESS_FLOOR)), (31, 31))
    noise = np.stack([cv2.max(noise[0], unrest), noise[1]])
    hollows = shrunk(grown(change, _DETAIL_RADIUS), _DETAIL_RADIUS)
    bumps = grown(shrunk(change, _DETAIL_RADIUS), _DETAIL_RADIUS)
    # Codecs store colour coarsely, so it spills past a subject's edge.
    colour = cv2.erode(cv2.magnitude(view[1] - background[1], view[2] - background[2]), _CROSS)
    plain, detail = np.empty((2, *change.shape), np.float32)
    _weigh(change, colour, noise, hollows, bumps, f32(keenness), plain, detail)
    return plain, detail


@kernel
def _weigh(
    change: np.ndarray,
    colour: np.ndarray,
    noise: np.ndarray,
    hollows: np.ndarray,
    bumps: np.ndarray,
    keenness: np.float32,
    plain: np.ndarray,
    detail: np.ndarray,
) -> None:
    for y in range(change.shape[0]):
        for x in range(change.shape[1]):
            step, variance = change[y, x], noise[0, y, x] ** 2
            distance = np.sqrt(
                step**2 / (variance + _BRIGHTNESS_FLOOR**2)
                + colour[y, x] ** 2 / (noise[1, y, x] ** 2 + COLOUR_FLOOR**2)
            )
            plain[y, x] = min(MATCH * (f32(1) - keenness * distance / _DEVIATIONS), _CHANGE)

            standing_out = min(hollows[y, x] - step if step < 0 else step - bumps[y, x], abs(step))
            distance = standing_out / np.sqrt(variance + _DETAIL_FLOOR**2)
            detail[y, x] = _DETAIL * min(
                keenness * distance / _DETAIL_DEVIATIONS - f32(1), f32(0.6)
            )
