"""Finding one picture's landmarks in another."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.separation.registration.odometry import consensus
from cleanplate.separation.registration.odometry.landmarks import (
    FLAT,
    MARGIN,
    Patches,
    landmarks_of,
)
from cleanplate.separation.registration.poses import (
    STILL,
    mapped,
    rebased,
    to_centred,
    to_pixels,
    warped,
)

FEWEST_LANDMARKS = 10
TOLERANCE = 1.0  # pixels by which a landmark may miss a motion, and still agree
_WINDOW = 16  # pixels a side
_LEVELS = 2  # halvings, which let a landmark be found about 15 pixels from the guess
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)  # steps, and pixels
PATCH_REACH = 5  # pixels
_LEAST_LIKENESS = 0.5  # correlation


@dataclass(frozen=True)
class Motion:
    pose: np.ndarray  # of the frame, in the keyframe
    misses: np.ndarray  # pixels, for each landmark in view; infinite if it was not found


@dataclass(frozen=True)
class Matches:
    """The landmarks of a keyframe that a frame should show. Places run from 0 to 1."""

    shape: tuple[int, ...]
    guess: np.ndarray  # the frame's pose in the keyframe
    landmarks: np.ndarray  # in the keyframe
    offsets: np.ndarray  # pixels from where the guess put them
    likeness: np.ndarray  # correlation of their surroundings with those where they were found
    aligned: np.ndarray  # the frame's texture, moved by the guess

    @property
    def found(self) -> np.ndarray:
        return self.likeness > _LEAST_LIKENESS

    @property
    def misses(self) -> np.ndarray:
        """Those of the guess."""
        return np.where(self.found, np.hypot(*self.offsets.T), np.inf)

    @property
    def expected(self) -> np.ndarray:
        """Where the guess has the landmarks in the frame."""
        return mapped(np.linalg.inv(self.guess), self.landmarks)

    @property
    def places(self) -> np.ndarray:
        """Where they are in the frame."""
        return mapped(np.linalg.inv(self.guess), self.landmarks + self.offsets / self.shape[::-1])

    def motion(self, votes: np.ndarray, tolerance: float = TOLERANCE) -> Motion:
        """The motion that wins the most votes."""
        found, misses = self.found, np.full(len(votes), np.inf)
        if found.sum() < FEWEST_LANDMARKS:
            return Motion(self.guess, misses)
        centring, pixel = to_centred(self.shape), 2 / max(self.shape)
        source, target = mapped(centring, np.stack([self.places[found], self.landmarks[found]]))
        start = consensus.leading_misses(target, self.offsets[found], votes[found], tolerance)
        homography, left = consensus.fitted(
            source, target, self.likeness[found] ** 4, start * pixel, tolerance * pixel
        )
        misses[found] = left / pixel
        return Motion(rebased(homography, np.linalg.inv(centring)), misses)


class Keyframe:
    """A frame of known pose, whose landmarks are looked for in others."""

    def __init__(self, texture: np.ndarray, pose: np.ndarray) -> None:
        self.texture = texture
        self.pose = pose
        self._corners = landmarks_of(texture)
        self.landmarks = mapped(np.linalg.inv(to_pixels(texture.shape)), self._corners)
        self._patches = Patches(texture, self._corners, PATCH_REACH).patches

    def match(self, texture: np.ndarray, pose: np.ndarray) -> Matches:
        """Look for the landmarks in a frame that has about that pose."""
        guess = STILL if pose is self.pose else np.linalg.solve(self.pose, pose)
        from_middle = np.abs(mapped(np.linalg.inv(guess), self.landmarks) - 0.5)
        in_view = (from_middle < 0.5 - MARGIN / np.array(texture.shape[::-1])).all(axis=1)
        corners = self._corners[in_view]
        if len(corners) == 0:
            return Matches(texture.shape, guess, corners, corners, np.empty(0), texture)
        # Undoing the guess leaves each landmark a plain shift, even in a roll or a zoom.
        aligned = texture if guess is STILL else warped(texture, guess, FLAT)
        found, is_found, _ = cv2.calcOpticalFlowPyrLK(
            self.texture,
            aligned,
            corners,
            corners.copy(),
            winSize=(_WINDOW, _WINDOW),
            maxLevel=_LEVELS,
            criteria=_STOP,
            flags=cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,  # cheaper than the error, and neither is used
        )
        likeness = np.vecdot(self._patches[in_view], Patches(aligned, found, PATCH_REACH).patches)
        return Matches(
            texture.shape,
            guess,
            self.landmarks[in_view],
            found - corners,
            likeness * is_found.ravel(),
            aligned,
        )
