"""The keyframes that a camera may come back to."""

import numpy as np

from cleanplate.separation.registration.odometry.keyframe import Keyframe
from cleanplate.separation.registration.poses import travel

_REACH = 0.2  # of the picture's size: how far from its own pose a keyframe serves
_FEW_KEYFRAMES = 16
_MOST_KEYFRAMES = 96  # a full turn of an ordinary lens


def serves(key: Keyframe, pose: np.ndarray) -> bool:
    return bool(travel(np.linalg.solve(key.pose, pose)) < _REACH)


class Atlas:
    """Keeps the earliest keyframe of each place, because errors add up from one to the next."""

    def __init__(self, first: Keyframe) -> None:
        self.first = first
        self._keys = [first]

    @property
    def is_wide(self) -> bool:
        """Whether the camera has seen so much that it must truly have travelled."""
        return len(self._keys) > _FEW_KEYFRAMES

    def nearest(self, pose: np.ndarray) -> Keyframe:
        poses = np.stack([key.pose for key in self._keys])
        return self._keys[travel(np.linalg.solve(poses, pose)).argmin()]

    def offer(self, key: Keyframe) -> None:
        if not serves(self.nearest(key.pose), key.pose):
            self._keys.append(key)
            del self._keys[1:-_MOST_KEYFRAMES]
