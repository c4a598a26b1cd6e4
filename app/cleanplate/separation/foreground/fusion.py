"""Weighing a pixel's own motion against its difference from the canvas, for a moving camera."""

import numpy as np

from cleanplate.core.settings import Settings
from cleanplate.separation.foreground.components import Components
from cleanplate.separation.foreground.labelling import foreground
from cleanplate.separation.measures import shrunk
from cleanplate.separation.motion import BOUNDARY

# Evidence is in levels of the motion score.
_LEVELS_A_STEP = 2  # by which the boundary falls for each step of sensitivity
_DIFFERS, _MATCHES = 100, -40  # a difference needs a little motion too: it may be parallax
_PLAINLY_DIFFERS = BOUNDARY + 8  # needs none
_SLIVER = 2  # pixels of a proxy, from each side
_SOLID = 0.4  # share of a region that is left when slivers are taken off
_MISSED = 0.5  # share of a region; under it, the motion score did not find the thing
_AMPLE_WITNESSES = 3  # samples


def motion_evidence(score: np.ndarray, settings: Settings) -> np.ndarray:
    """Positive for foreground."""
    return score - np.float32(BOUNDARY - 0.5 - _LEVELS_A_STEP * (settings.sensitivity - 50))


def canvas_evidence(
    proxy: np.ndarray,
    background: np.ndarray,
    noise: np.ndarray,
    witnesses: np.ndarray,
    motion: np.ndarray,
    settings: Settings,
) -> np.ndarray:
    """What to add to `motion`. `witnesses` counts the samples that showed each pixel empty."""
    differs = foreground(proxy, background, noise, settings)
    if settings.keep_shadows:  # which have no motion of their own
        plainly = differs
    else:
        found = Components(differs, proxy, background)
        is_missed = found.share((motion > 0).view(np.uint8)) < _MISSED
        plainly = found.mask(is_missed & (found.share(shrunk(differs, _SLIVER)) > _SOLID))
    votes = np.array([_MATCHES, _DIFFERS, _PLAINLY_DIFFERS], np.float32).take(differs + plainly)
    return votes * np.minimum(witnesses, _AMPLE_WITNESSES) / _AMPLE_WITNESSES
