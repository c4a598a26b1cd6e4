"""Quick ways to tell that the camera has not moved, with no search for its landmarks."""

import numpy as np

from cleanplate.separation.registration.odometry.ballot import is_bank, share, standing
from cleanplate.separation.registration.odometry.landmarks import Patches
from cleanplate.separation.registration.poses import mapped, to_pixels, travel, warped

_GLANCE_REACH = 2  # pixels
_UNCHANGED = 0.99  # correlation
_UNCHANGED_SHARE = 0.35  # of the votes
_HOME_REACH = 4  # pixels
_RECOGNISED = 0.8  # correlation
_AWAY = 0.02  # of the picture's size


class Snapshot:
    """A few pixels round each landmark of a recent frame."""

    def __init__(self, brightness: np.ndarray, places: np.ndarray, votes: np.ndarray) -> None:
        pixels = mapped(to_pixels(brightness.shape), places)
        self._patches = Patches(brightness, pixels, _GLANCE_REACH)
        self._votes = votes

    def is_unchanged(self, brightness: np.ndarray) -> bool:
        return (
            share(self._patches.likeness(brightness) > _UNCHANGED, self._votes) > _UNCHANGED_SHARE
        )


class Home:
    """The first frame's landmarks, which show if it was water or a passer-by that was followed."""

    def __init__(self, brightness: np.ndarray, places: np.ndarray) -> None:
        pixels = mapped(to_pixels(brightness.shape), places)
        self._patches = Patches(brightness, pixels, _HOME_REACH)
        self._places = places

    def belies(self, pose: np.ndarray, brightness: np.ndarray, followed: np.ndarray) -> bool:
        """Whether the scene is where it began, though the places `followed` gave that pose."""
        if travel(pose) < _AWAY:
            return False
        votes = standing(self._places)
        likeness = self._patches.likeness(brightness)
        steady = likeness > _RECOGNISED
        if not is_bank(steady, self._places, votes, followed):
            return False
        # A line that the camera moves along fits in place too, but the pose fits it as well.
        steady &= likeness > self._patches.likeness(warped(brightness, pose, 0))
        return is_bank(steady, self._places, votes, followed)
