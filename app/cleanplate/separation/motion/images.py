"""Small operations on proxies, and on grids of points laid over them."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from cleanplate.core.picture import Shape

_USUAL_CONTRAST = 40  # grey levels of standard deviation, which other constants here assume
_MOST_GAIN = 4  # times: any more only shows noise
_CONTRAST_STRIDE = 8  # pixels between samples
_CHROMA_GAIN = 2.5  # times: hue tells things apart better than brightness, which shading changes


def contrast_gain(proxies: Sequence[np.ndarray]) -> float:
    """The factor that brings dim or foggy footage up to a usual contrast."""
    contrast = np.mean([p[0, ::_CONTRAST_STRIDE, ::_CONTRAST_STRIDE].std() for p in proxies])
    return _USUAL_CONTRAST / float(np.clip(contrast, _USUAL_CONTRAST / _MOST_GAIN, _USUAL_CONTRAST))


def colours_of(proxy: np.ndarray, gain: float) -> np.ndarray:
    """The proxy in units where distance says how unlike two things look."""
    return proxy * (gain * np.array([1, _CHROMA_GAIN, _CHROMA_GAIN], np.float32))[:, None, None]


def grey_of(proxy: np.ndarray, shape: Shape) -> np.ndarray:
    return cv2.resize(proxy[0], shape[::-1], interpolation=cv2.INTER_AREA)


def sampled(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    return cv2.remap(image, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def rescaled(points: np.ndarray, source: Shape, target: Shape) -> np.ndarray:
    """Points (x and y) in the pixels of one grid, in those of another over the same picture."""
    y, x = target[0] / source[0], target[1] / source[1]
    return cv2.transform(points, np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]]))


@lru_cache(8)
def pixel_centres(shape: Shape) -> np.ndarray:
    y, x = np.indices(shape, np.float32)
    points = cv2.merge([x, y])
    points.flags.writeable = False
    return points


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]
