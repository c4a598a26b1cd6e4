"""Per-pixel measurements on views."""

from collections.abc import Iterable

import cv2
import numpy as np

from cleanplate.separation.kernels import kernel


def distance(view: np.ndarray, other: np.ndarray) -> np.ndarray:
    brightness, blue, red = map(cv2.absdiff, view, other)
    return brightness + blue + red


def edge_strength(view: np.ndarray) -> np.ndarray:
    brightness, blue, red = (cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, None) for plane in view)
    return brightness + blue + red


def spread(views: np.ndarray, expected: Iterable[np.ndarray], counted: np.ndarray) -> np.ndarray:
    """The noise in brightness and in colour, from the pixels of each view that are `counted`.

    It is a standard deviation taken from absolute differences, which a stray subject sways less.
    """
    sums = np.zeros(views.shape[1:], np.float32)
    for view, background, where in zip(views, expected, counted, strict=True):
        _add_differences(sums, view, background, where)
    brightness, colour, count = (cv2.blur(plane, (3, 3)) for plane in sums)
    return np.stack([brightness, colour / 2]) * (1.25 / count)


@kernel
def _add_differences(
    sums: np.ndarray, view: np.ndarray, background: np.ndarray, where: np.ndarray
) -> None:
    for y in range(where.shape[0]):
        for x in range(where.shape[1]):
            weight = np.float32(where[y, x])
            sums[0, y, x] += weight * abs(view[0, y, x] - background[0, y, x])
            sums[1, y, x] += weight * abs(view[1, y, x] - background[1, y, x])
            sums[1, y, x] += weight * abs(view[2, y, x] - background[2, y, x])
            sums[2, y, x] += weight
