"""Allowing for a lens that hunts for focus, which blurs the scene but does not change it."""

import cv2
import numpy as np

from cleanplate.core.kernels import kernel

_WIDTHS = 0.7, 1, 1.4, 2, 2.8, 4, 5.6  # standard deviations of blur, in pixels of a proxy
_STRIDE = 4  # rows between those that are looked at
_SOFTER = 0.75  # share of the background's sharpness, under which a frame may be blurred
_CLEAR_GAIN = 0.6  # share of the difference that a blur may leave


def blur_in(brightness: np.ndarray, background: np.ndarray) -> float:
    """The width of blur that makes the background's edges the frame's; 0 if none clearly does."""
    places, bends = _sharpest_places(background)
    if _sharpest_places(brightness)[1].sum() >= _SOFTER * bends.sum():
        return 0
    seen = brightness.take(places)

    def difference(width: float) -> float:
        return float(np.median(np.abs(seen - blurred(background, width).take(places))))

    best, least = 0.0, (sharp := difference(0))
    for width in _WIDTHS:
        if (left := difference(width)) >= least:
            break
        best, least = width, left
    return best if least < _CLEAR_GAIN * sharp else 0


def blurred(image: np.ndarray, width: float) -> np.ndarray:
    """A plane or a proxy."""
    if width and image.ndim == 3:
        return np.stack([blurred(plane, width) for plane in image])
    return cv2.GaussianBlur(image, (0, 0), width) if width else image


@kernel
def _sharpest_places(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And how sharp. One in each row that is looked at, so that no one object has all the say."""
    height, width = plane.shape
    places, bends = np.zeros(height // _STRIDE, np.int64), np.zeros(height // _STRIDE, np.float32)
    for at in range(len(places)):
        y = at * _STRIDE + 1
        for x in range(1, width - 1):
            bend = abs(plane[y, x] + plane[y, x] - plane[y, x - 1] - plane[y, x + 1])
            if bend > bends[at]:
                places[at], bends[at] = y * width + x, bend
    return places, bends
