"""What one keyframe says about a frame's pose."""

from dataclasses import dataclass, replace

import numpy as np

from cleanplate.separation.registration.odometry.ballot import Ballot, is_bank, is_majority, share
from cleanplate.separation.registration.odometry.keyframe import TOLERANCE, Keyframe, Matches
from cleanplate.separation.registration.poses import distances, normalised

_UNNOTICED = 0.2  # pixels
_SIGNIFICANCE = 2  # times the landmarks' noise, by which two poses must differ as well
_STARTING_SHARE = 0.5  # of the votes, to believe that a resting camera has moved
_HIDDEN_STARTING_SHARE = 0.75  # if the scene is mostly hidden, by things that may move as one
_CREEPING_SHARE = 0.3  # if the landmarks that moved are those that are still nearly in place
_STARTING_SPREAD = 0.5  # of all the landmarks' spread; agreement in one part is a subject's
_STARTING_WIDTH = 0.18  # their deviation in widths; on a blank ground all are on the subject
_STILL_THERE = 0.12  # of the votes: this much in place shows that the scene is still there
# Between unrelated pictures this share may agree, but with landmarks that look less alike.
_CHANCE = 0.45
_CONVINCING = 0.75  # correlation
_SMEAR = 0.04  # of the distance moved in a frame: what blur and parallax add to the tolerance
_MIDDLE = np.full((1, 2), 0.5)


@dataclass(frozen=True)
class Sighting:
    key: Keyframe
    pose: np.ndarray
    agreement: float  # share of the votes
    places: np.ndarray  # of the landmarks in view, in the frame
    agreed: np.ndarray  # which of them
    noise: float = 0  # their usual miss, in pixels
    doubted: float = 0  # share of the votes for a motion that was not believed

    def allows(self, pose: np.ndarray) -> bool:
        """Whether another pose would serve as well."""
        places = self.places[self.agreed]
        apart = distances(np.linalg.solve(pose, self.pose), places, self.key.texture.shape)
        return bool(np.median(apart) < _UNNOTICED + _SIGNIFICANCE * self.noise)


def sight_in_motion(
    key: Keyframe, texture: np.ndarray, guess: np.ndarray, last: np.ndarray, ballot: Ballot
) -> Sighting:
    """The pose near `guess` of a camera that was moving, and had the pose `last`."""
    return _winner(key, key.match(texture, guess), ballot, _tolerance(guess, last, texture.shape))


def sight_at_rest(
    key: Keyframe, texture: np.ndarray, guess: np.ndarray, last: np.ndarray, ballot: Ballot
) -> Sighting:
    """The same for one that was resting. It is believed to stay, until the scene clearly moves."""
    matches = key.match(texture, guess)
    places = matches.expected
    votes = ballot.votes(places)
    misses = matches.misses if guess is last else np.full(len(places), np.inf)
    steady, near = misses < _UNNOTICED, misses < TOLERANCE
    stayed = Sighting(key, last, 1, places, near)
    if is_majority(steady, votes):
        return stayed
    moved = _winner(key, matches, ballot, _tolerance(guess, last, texture.shape))
    if is_majority(near[moved.agreed], votes[moved.agreed]):
        needed = _CREEPING_SHARE
    else:
        needed = _STARTING_SHARE if ballot.is_trusted(places) else _HIDDEN_STARTING_SHARE
    if moved.agreement < needed or _is_huddled(places[moved.agreed], places):
        is_still_there = share(near, votes) > _STILL_THERE
        return stayed if is_still_there else replace(stayed, agreement=0, doubted=moved.agreement)
    if moved.allows(last):
        return replace(moved, pose=last, agreement=1)
    # A homography can bend to take in a bank as well as a slow river.
    moving = places[moved.agreed & (misses >= np.median(misses[moved.agreed]) / 2)]
    return stayed if is_bank(steady, places, votes, moving) else moved


def _winner(key: Keyframe, matches: Matches, ballot: Ballot, tolerance: float) -> Sighting:
    places = matches.expected
    votes = ballot.votes(places)
    motion = matches.motion(votes, tolerance)
    agreed = motion.misses < tolerance
    agreement = share(agreed, votes)
    if not agreement or (agreement < _CHANCE and matches.likeness[agreed].mean() < _CONVINCING):
        return Sighting(key, key.pose, 0, places, np.zeros_like(agreed))
    noise = float(np.median(motion.misses[agreed]))
    return Sighting(key, normalised(key.pose @ motion.pose), agreement, places, agreed, noise)


def _tolerance(guess: np.ndarray, last: np.ndarray, shape: tuple[int, ...]) -> float:
    speed = distances(np.linalg.solve(last, guess), _MIDDLE, shape)[0]
    return TOLERANCE + _SMEAR * min(speed, max(shape))


def _is_huddled(some: np.ndarray, places: np.ndarray) -> bool:
    spread = some.std(axis=0)
    return bool(spread[0] < _STARTING_WIDTH or any(spread < _STARTING_SPREAD * places.std(axis=0)))
