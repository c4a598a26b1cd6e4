"""Growing and shrinking masks, and the local extremes of pictures, over square neighbourhoods."""

import cv2
import numpy as np

_SQUARE = np.ones((3, 3), np.uint8)


def grown(image: np.ndarray, pixels: int = 1) -> np.ndarray:
    return cv2.dilate(image, _SQUARE, iterations=pixels)


def shrunk(image: np.ndarray, pixels: int = 1) -> np.ndarray:
    return cv2.erode(image, _SQUARE, iterations=pixels)


def local_range(image: np.ndarray) -> np.ndarray:
    """The highest value around each pixel, less the lowest."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _SQUARE)
