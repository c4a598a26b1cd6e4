"""Weighing a pixel's own motion against its difference from the canvas, for a moving camera."""

import numpy as np

from cleanplate.core.settings import Settings
from cleanplate.separation.motion import BOUNDARY

_LEVELS_A_STEP = 2  # of the score, by which its boundary falls for each step of sensitivity
_DIFFERS, _MATCHES = 100, -60  # in levels of the score
_AMPLE_WITNESSES = 3  # samples


def fused(
    score: np.ndarray, settings: Settings, difference: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """Positive for foreground.

    `difference` is the mask against the canvas, and how many samples showed each pixel of that.
    """
    evidence = score - np.float32(BOUNDARY - _LEVELS_A_STEP * (settings.sensitivity - 50))
    if difference is not None:
        differs, witnesses = difference
        trust = np.minimum(witnesses, _AMPLE_WITNESSES) / np.float32(_AMPLE_WITNESSES)
        # A shadow has no motion of its own to vouch for it.
        vote = _DIFFERS + BOUNDARY / 2 * settings.keep_shadows
        evidence += trust * np.array([_MATCHES, vote], np.float32)[differs]
    return evidence
