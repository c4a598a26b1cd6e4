"""Per-pixel measurements on proxies, and morphology over square neighbourhoods."""

import cv2
import numpy as np

from cleanplate.core.kernels import kernel

BRIGHTER, DARKER, COLOUR = range(3)  # the planes of noise, in grey levels of deviation
DARK = 8  # grey levels; added to a brightness, it keeps ratios near black tame
MOST_WOBBLE = 0.15  # of an edge's height
_MEAN_TO_DEVIATION = 1.25  # of the absolute value, for a normal distribution
_SQUARE = np.ones((3, 3), np.uint8)


@kernel
def distance(proxy: np.ndarray, other: np.ndarray) -> np.ndarray:
    channels, height, width = proxy.shape
    total = np.zeros((height, width), np.float32)
    for y in range(height):
        for channel in range(channels):
            for x in range(width):
                total[y, x] += abs(proxy[channel, y, x] - other[channel, y, x])
    return total


def edge_strength(proxy: np.ndarray) -> np.ndarray:
    brightness, blue, red = (local_range(plane) for plane in proxy)
    return brightness + blue + red


def with_wobble(noise: np.ndarray, edges: np.ndarray, share: float = MOST_WOBBLE) -> np.ndarray:
    """More noise along the background's edges, which a camera shakes and a codec garbles."""
    wobble = edges * np.float32(share)
    return np.stack([*(cv2.magnitude(side, wobble) for side in noise[:COLOUR]), noise[COLOUR]])


class Spread:
    """Gathers the noise in brightness and in colour, proxy by proxy.

    It is a standard deviation taken from absolute differences, which a stray subject sways less.
    """

    def __init__(self, like: np.ndarray) -> None:
        self._sums = np.zeros_like(like)

    def add(self, proxy: np.ndarray, expected: np.ndarray, where: np.ndarray) -> None:
        _add_differences(self._sums, proxy, expected, where)

    def noise(self) -> np.ndarray:
        brightness, colour, count = (cv2.blur(plane, (3, 3)) for plane in self._sums)
        scale = _MEAN_TO_DEVIATION / np.maximum(count, 1)
        return np.stack([brightness, brightness, colour / 2]) * scale


@kernel
def _add_differences(
    sums: np.ndarray, proxy: np.ndarray, background: np.ndarray, where: np.ndarray
) -> None:
    for y in range(where.shape[0]):
        for x in range(where.shape[1]):
            weight = np.float32(where[y, x])
            sums[0, y, x] += weight * abs(proxy[0, y, x] - background[0, y, x])
            sums[1, y, x] += weight * abs(proxy[1, y, x] - background[1, y, x])
            sums[1, y, x] += weight * abs(proxy[2, y, x] - background[2, y, x])
            sums[2, y, x] += weight


def grown(image: np.ndarray, pixels: int = 1) -> np.ndarray:
    return cv2.dilate(image, _SQUARE, iterations=pixels)


def shrunk(image: np.ndarray, pixels: int = 1) -> np.ndarray:
    return cv2.erode(image, _SQUARE, iterations=pixels)


def local_range(image: np.ndarray) -> np.ndarray:
    """The highest value around each pixel, less the lowest."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _SQUARE)
