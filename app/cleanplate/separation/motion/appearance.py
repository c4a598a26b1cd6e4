"""What colour alone says about which superpixels belong to a subject."""

import numpy as np
from scipy import ndimage

from cleanplate.separation.motion.barrier import barrier_distance

_SHADING = 25  # grey levels of barrier, over all channels, that one surface may span
_DISTINCT = 80  # those that set a thing wholly apart
_BINS = 32  # for each channel, over the range of colours that is there
_LEAST_BIN = 6  # grey levels
_BIN_BLUR = 0.7  # bins
_SCENE_WEIGHT = 0.3  # of a scene's superpixel against a subject's: there are far more of them


def objectness_of(colours: np.ndarray) -> np.ndarray:
    """0 for what runs on to the border unchanged, as water, sky and walls do; 1 for a thing."""
    border = np.ones(colours.shape[:2], bool)
    border[1:, 1:-1] = False  # not the bottom, which so often cuts through a subject
    barrier = barrier_distance(colours, border).sum(axis=2)
    return np.clip((barrier - _SHADING) / (_DISTINCT - _SHADING), 0, 1)


class Palette:
    """The colours of all superpixels of a stretch, sorted into the bins of a histogram."""

    def __init__(self, colours: np.ndarray) -> None:
        colours = colours - colours.min(axis=(0, 1, 2))
        sides = np.maximum(colours.max(axis=(0, 1, 2)) / (_BINS - 1), _LEAST_BIN)
        self._bins = (colours / sides).astype(np.intp) @ (_BINS**2, _BINS, 1)

    def subject_share(self, labels: np.ndarray) -> np.ndarray:
        """For each superpixel, how much of its colour lies on subjects, by labels from 0 to 1."""
        subject, scene = self._histogram(labels), self._histogram(1 - labels)
        shares = subject / (subject + _SCENE_WEIGHT * scene + 1e-9)
        return shares.astype(np.float32)[self._bins]

    def _histogram(self, weights: np.ndarray) -> np.ndarray:
        counts = np.bincount(self._bins.ravel(), weights.ravel(), _BINS**3)
        return ndimage.gaussian_filter(counts.reshape(_BINS, _BINS, _BINS), _BIN_BLUR).ravel()
