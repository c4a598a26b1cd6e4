"""Large shifts between two pictures, by phase correlation."""

import cv2
import numpy as np

from cleanplate.separation.registration.odometry.landmarks import FLAT
from cleanplate.separation.registration.poses import shift

_SIDE = 64  # cells across the picture; so few that a peak survives perspective and blur
_PEAKS = 2  # the scene's and a subject's


def likely_shifts(reference: np.ndarray, texture: np.ndarray) -> list[np.ndarray]:
    """Poses that a texture may have in the reference, the likeliest first."""
    cross = _spectrum(reference) * _spectrum(texture).conj()
    # Whitening only by half leaves noise quiet where blur has wiped out the detail.
    surface = np.fft.irfft2(cross / np.sqrt(np.abs(cross) + 1))
    peaks = np.flatnonzero(surface == cv2.dilate(surface, np.ones((5, 5), np.uint8)))
    rows, columns = np.divmod(peaks[np.argsort(-surface.flat[peaks])[:_PEAKS]], _SIDE)
    return [
        shift(*((np.array(p) / _SIDE + 0.5) % 1 - 0.5)) for p in zip(columns, rows, strict=True)
    ]


def _spectrum(texture: np.ndarray) -> np.ndarray:
    small = cv2.resize(texture.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return np.fft.rfft2(np.tanh((small - FLAT) / (small.std() + 1)))
