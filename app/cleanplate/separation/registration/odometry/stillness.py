"""Quick ways to tell that the camera has not moved, with no search for its landmarks."""

import cv2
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
_BLOCKS = 48, 32  # across and down
_PLAIN = 1  # squared grey levels of detail
_MUCH_OF_IT, _SOME_OF_IT = 0.38, 0.2  # shares of the blocks with detail, and of a side's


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
        self._detail = _detail(brightness)
        self._energy = _block_means(self._detail**2)

    def belies(self, pose: np.ndarray, brightness: np.ndarray, followed: np.ndarray) -> bool:
        """Whether the scene is where it began, though the places `followed` gave that pose."""
        if travel(pose) < _AWAY:
            return False
        if self._is_largely_in_place(brightness):
            return True
        votes = standing(self._places)
        likeness = self._patches.likeness(brightness)
        steady = likeness > _RECOGNISED
        if not is_bank(steady, self._places, votes, followed):
            return False
        # A line that the camera moves along fits in place too, but the pose fits it as well.
        steady &= likeness > self._patches.likeness(warped(brightness, pose, 0))
        return is_bank(steady, self._places, votes, followed)

    def _is_largely_in_place(self, brightness: np.ndarray) -> bool:
        """By area, since a swarm of small things can hold most of the landmarks."""
        detail = _detail(brightness)
        likeness = 2 * _block_means(detail * self._detail)
        is_detailed = self._energy > _PLAIN
        stayed = is_detailed & (likeness > _RECOGNISED * (_block_means(detail**2) + self._energy))
        # A large subject that the camera follows stays in place too, but not at both sides.
        left, *_, right = (part.mean() for part in np.hsplit(stayed, 4))
        return bool(
            stayed.sum() > _MUCH_OF_IT * is_detailed.sum() and min(left, right) > _SOME_OF_IT
        )


def _detail(brightness: np.ndarray) -> np.ndarray:
    small = cv2.pyrDown(brightness)
    return small - cv2.blur(small, (5, 5))


def _block_means(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, _BLOCKS, interpolation=cv2.INTER_AREA)
