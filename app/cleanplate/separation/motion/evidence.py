"""From the cues of a stretch to each superpixel's votes for subject and for scene."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from cleanplate.separation.motion.cues import Cues

# Speeds are in flow pixels a frame.
_STILL_NOISES = 3  # speed, in units of noise, up to which a thing is still
_STILL_SPEED = 0.05  # added to that: the test that nothing moves at all
_RAMP_NOISES = 5  # further speed, in units of noise, at which a thing surely moves
_RAMP_SPEED = 0.12  # added to that
_RAMP_SHARE = 0.3  # of the frame's fast parts, also added: flow trails off around them
_FAST = 99  # percentile
_LEAST_CONTRAST = 20  # times the noise that the fastest thing is taken to reach
_TELLING_CONTRAST = 10  # times the noise at which a frame's votes count half
_LEAST_NOISE = 0.02  # added to the noise there, as a speed
_LEAST_SAY = 0.02  # share of a full vote, in a frame where nothing moves
_SUBJECT_VOTE = 3  # against the scene's 1: even a walker is partly at rest


def votes_of(cues: Sequence[Cues]) -> tuple[np.ndarray, np.ndarray]:
    """The weights, n x rows x columns, that pull superpixels to subject and to scene."""
    speed = np.stack([cue.speed for cue in cues])
    mismatch = np.stack([cue.mismatch for cue in cues])
    noise = np.array([cue.noise for cue in cues], np.float32)[:, None, None]
    # On water nothing stands far above the noise, so whatever stands out most sets the scale.
    noise *= min(1, np.median(_peaks(speed * mismatch) / (noise + 1e-6)) / _LEAST_CONTRAST)

    speed = np.maximum(speed - _STILL_NOISES * noise - _STILL_SPEED, 0)
    fast = np.percentile(speed * mismatch, _FAST, axis=(1, 2), keepdims=True)
    ramp = _RAMP_NOISES * noise + _RAMP_SPEED + _RAMP_SHARE * fast
    moving = np.minimum(speed / ramp, 1) * mismatch

    # A frame where subjects pause, or where flow fails, leaves the decision to the others.
    peaks = _peaks(speed * mismatch)
    say = _LEAST_SAY + peaks / (peaks + _TELLING_CONTRAST * (noise + _LEAST_NOISE))
    return say * _SUBJECT_VOTE * moving, say * (1 - moving)


def _peaks(speed: np.ndarray) -> np.ndarray:
    """The top speed in each frame that a superpixel shares with its neighbours."""
    return ndimage.uniform_filter(speed, (1, 3, 3)).max(axis=(1, 2), keepdims=True)
