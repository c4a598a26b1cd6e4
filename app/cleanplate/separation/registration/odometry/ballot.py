"""Whose motion is the camera's: how much say each part of the picture has."""

import numpy as np

from cleanplate.separation.registration.odometry.keyframe import FEWEST_LANDMARKS
from cleanplate.separation.registration.odometry.landmarks import GRID

_MIDDLE_VOTE = 0.05  # against 1 more at the left and right edges
_TOP_VOTE = 0.3  # more at the top and bottom edges
_LEAST_TRUST = 0.15  # of a place's full vote
_LEARNING_RATE = 0.25  # a frame
_MAJORITY = 0.5  # of the votes
_BANK = 0.2  # of the votes: this much in place beside what moves is the scene
_OUTERMOST = 3  # moving places on each side that may be mistakes


def standing(places: np.ndarray) -> np.ndarray:
    """A camera keeps its subject in the middle, and subjects are upright: the sides are scene."""
    return _MIDDLE_VOTE + np.square(np.square(2 * places - 1)) @ (1, _TOP_VOTE)


def share(chosen: np.ndarray, votes: np.ndarray) -> float:
    return float(votes @ chosen / votes.sum()) if chosen.sum() >= FEWEST_LANDMARKS else 0


def is_majority(chosen: np.ndarray, votes: np.ndarray) -> bool:
    return share(chosen, votes) > _MAJORITY


def is_bank(steady: np.ndarray, places: np.ndarray, votes: np.ndarray, moving: np.ndarray) -> bool:
    """Whether the steady places are the scene, though the places `moving` move as one.

    A river flows past its bank, but the scene flows all round a subject that the camera follows.
    """
    if len(moving) > 2 * _OUTERMOST and not is_majority(steady, votes):
        low, high = np.sort(moving, axis=0)[[_OUTERMOST, -1 - _OUTERMOST]]
        steady = steady & ((places < low) | (places > high)).any(axis=1)
    return share(steady, votes) > _BANK


class Ballot:
    """Gives more say to the parts of the picture that have lately moved with the scene."""

    def __init__(self) -> None:
        self._trust = np.ones((GRID, GRID))

    def votes(self, places: np.ndarray) -> np.ndarray:
        return standing(places) * np.maximum(self._trust[_cells(places)], _LEAST_TRUST)

    def is_trusted(self, places: np.ndarray) -> bool:
        return bool(self.votes(places).sum() > _MAJORITY * standing(places).sum())

    def record(self, places: np.ndarray, agreed: np.ndarray) -> None:
        cells = _cells(places)
        self._trust[cells] += _LEARNING_RATE * (agreed - self._trust[cells])


def _cells(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.clip(places * GRID, 0, GRID - 1).astype(int).T
    return y, x
