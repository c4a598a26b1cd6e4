"""Per-pixel measurements on views."""

import cv2
import numpy as np

from cleanplate.separation.kernels import kernel
from cleanplate.separation.morphology import local_range

_WOBBLE = 0.15  # of an edge's height


@kernel
def distance(view: np.ndarray, other: np.ndarray) -> np.ndarray:
    channels, height, width = view.shape
    total = np.zeros((height, width), np.float32)
    for y in range(height):
        for channel in range(channels):
            for x in range(width):
                total[y, x] += abs(view[channel, y, x] - other[channel, y, x])
    return total


def edge_strength(view: np.ndarray) -> np.ndarray:
    brightness, blue, red = (local_range(plane) for plane in view)
    return brightness + blue + red


def with_wobble(noise: np.ndarray, background: np.ndarray) -> np.ndarray:
    """More noise along the background's edges: no camera is perfectly still."""
    return np.stack([cv2.magnitude(noise[0], _WOBBLE * edge_strength(background)), noise[1]])


class Spread:
    """Gathers the noise in brightness and in colour, view by view.

    It is a standard deviation taken from absolute differences, which a stray subject sways less.
    """

    def __init__(self, like: np.ndarray) -> None:
        self._sums = np.zeros_like(like)

    def add(self, view: np.ndarray, expected: np.ndarray, where: np.ndarray) -> None:
        _add_differences(self._sums, view, expected, where)

    def noise(self) -> np.ndarray:
        brightness, colour, count = (cv2.blur(plane, (3, 3)) for plane in self._sums)
        return np.stack([brightness, colour / 2]) * (1.25 / np.maximum(count, 1))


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
