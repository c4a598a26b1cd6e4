"""Frames that show nothing new: a frozen picture, or none at all."""

import cv2
import numpy as np

_UNCHANGED = 0.1  # grey levels since the frame before, on average; less than any camera's noise
_RETOUCHED = 5  # grey levels by which a codec may alter a pixel of a frozen picture
_BLANK = 3  # grey levels between a thumbnail's darkest pixel and its brightest


class Repeats:
    """Counts how often one picture has been shown."""

    def __init__(self) -> None:
        self._first = self._latest = np.empty(0, np.float32)
        self._count = 0

    def before(self, brightness: np.ndarray) -> int:
        """How many frames in a row, just before this one, showed the same."""
        is_repeat = (
            self._latest.size > 0
            and cv2.norm(brightness, self._latest, cv2.NORM_L1) < _UNCHANGED * brightness.size
            and cv2.norm(brightness, self._first, cv2.NORM_INF) < _RETOUCHED
        )
        self._first, self._count = (self._first, self._count + 1) if is_repeat else (brightness, 0)
        self._latest = brightness
        return self._count


def is_blank(thumbnail: np.ndarray) -> bool:
    darkest, brightest, *_ = cv2.minMaxLoc(thumbnail[0])
    return brightest - darkest < _BLANK
