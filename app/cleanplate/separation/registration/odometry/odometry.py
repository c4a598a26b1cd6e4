"""Following the camera from frame to frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cleanplate.separation.registration.odometry.atlas import Atlas, serves
from cleanplate.separation.registration.odometry.ballot import Ballot
from cleanplate.separation.registration.odometry.keyframe import Keyframe
from cleanplate.separation.registration.odometry.landmarks import texture_of
from cleanplate.separation.registration.odometry.shifts import likely_shifts
from cleanplate.separation.registration.odometry.sighting import (
    Sighting,
    sight_at_rest,
    sight_in_motion,
)
from cleanplate.separation.registration.odometry.stillness import Home, Snapshot
from cleanplate.separation.registration.poses import STILL, travel

_LEAST_SHARE = 0.2  # of the votes, for a frame to be registered
_DOUBTFUL_SHARE = 0.4  # under it, the frame is looked for elsewhere too
_CLEAR_SHARE = 0.6  # under it, a keyframe has faded
_CLEAR_LEAD = 0.25  # of the votes, by which another pose must beat the expected one
_TREMBLING = 0.02  # of the picture's size a frame
_ROLL_CALL = 12  # registered frames between searches for the first one
_SETTLING = 8  # frames in one pose, after which the camera rests
# Lost frames after which the view counts as new. A resting camera's is probably only blocked.
_PATIENCE_AT_REST = 12
_PATIENCE_IN_MOTION = 2
_LARGEST_ENTRY = 1e3  # of a pose; endless travel would take it past the precision of floats


@dataclass(frozen=True)
class Fix:
    pose: np.ndarray  # in the shot's first frame; the same object while the camera rests
    registered: bool  # if not, the camera is lost and the pose is the last one known
    connected: bool = True  # if not, no motion at all leads here from earlier frames, as at a cut


class Odometry:
    """Gives each frame's pose in the first frame, from the landmarks of keyframes."""

    def __init__(self, brightness: np.ndarray) -> None:
        self._begin(brightness)

    def _go_home(self) -> None:
        self._key = self._atlas.first
        self._pose = self._step = STILL
        self._anchor, self._calm = STILL, _SETTLING  # a pose, and the frames since it was left
        self._ballot = Ballot()

    def _begin(self, brightness: np.ndarray) -> None:
        self._texture = texture_of(brightness)  # of the latest frame whose pose is known
        self._atlas = Atlas(Keyframe(self._texture, STILL))
        self._lost = 0  # frames in a row
        self._sightings = 0  # frames registered by their landmarks
        self._go_home()
        places = self._key.landmarks
        self._home = Home(brightness, places)
        self._snapshot = Snapshot(brightness, places, self._ballot.votes(places))

    def follow(self, brightness: np.ndarray) -> Fix:
        if self._rests and self._snapshot.is_unchanged(brightness):
            self._lost = 0
            return Fix(self._pose, registered=True)
        texture = texture_of(brightness)
        seen = self._locate(texture)
        self._ballot.record(seen.places, seen.agreed)
        if seen.agreement < _LEAST_SHARE:
            self._lost += 1
            if self._lost % self._patience == 0:
                self._key, self._texture = Keyframe(texture, self._pose), texture
            return Fix(self._pose, registered=False, connected=seen.doubted >= _LEAST_SHARE)
        if np.abs(seen.pose).max() > _LARGEST_ENTRY:
            self._begin(brightness)
            return Fix(self._pose, registered=False)
        self._lost, self._key, self._texture = 0, seen.key, texture
        if seen.pose is not self._pose:
            self._move(seen)
            if self._home.belies(self._pose, brightness, seen.places[seen.agreed]):
                self._go_home()
        self._sightings += 1
        if self._sightings % _ROLL_CALL == 0:
            self._look_for_home()
        if self._rests:
            self._snapshot = Snapshot(brightness, seen.places, self._ballot.votes(seen.places))
        return Fix(self._pose, registered=True)

    @property
    def _rests(self) -> bool:
        return self._calm >= _SETTLING

    @property
    def _patience(self) -> int:
        return _PATIENCE_AT_REST if self._rests else _PATIENCE_IN_MOTION

    def _locate(self, texture: np.ndarray) -> Sighting:
        guess = self._pose if self._rests else self._pose @ self._step
        expected = self._sight(self._key, texture, guess)
        # A search is costly, so it is made when the camera is newly lost, and before giving up.
        is_due = self._lost < _PATIENCE_IN_MOTION or (self._lost + 1) % self._patience == 0
        if expected.agreement >= _DOUBTFUL_SHARE or not is_due:
            return expected
        best = expected
        # A camera that only trembles needs as much evidence for a jump as one that rests.
        is_slow = bool(travel(self._step) < _TREMBLING)
        for key, pose in self._leads(texture, guess):
            is_jump = is_slow and pose is not guess
            best = _better(best, self._sight(key, texture, pose, is_jump=is_jump))
            if best.agreement >= _CLEAR_SHARE:
                break
        if best.agreement and best.pose is not self._pose:  # a lead is rough, so look again
            best = _better(self._sight(best.key, texture, best.pose), best)
        # A camera seldom jumps, so a passing lorry must do more than narrowly outvote the scene.
        is_narrow = best.agreement < expected.agreement + _CLEAR_LEAD
        return expected if is_narrow and expected.agreement >= _LEAST_SHARE else best

    def _leads(
        self, texture: np.ndarray, guess: np.ndarray
    ) -> Iterator[tuple[Keyframe, np.ndarray]]:
        """Other keyframes and poses to try, the likeliest first."""
        latest = self._key
        if latest.texture is not self._texture:
            latest = Keyframe(self._texture, self._pose)
            yield latest, guess
        for shift in likely_shifts(latest.texture, texture):
            yield latest, latest.pose @ shift
        earlier = self._atlas.nearest(self._pose)
        if earlier is not latest:
            yield earlier, earlier.pose @ likely_shifts(earlier.texture, texture)[0]

    def _sight(
        self, key: Keyframe, texture: np.ndarray, guess: np.ndarray, *, is_jump: bool = False
    ) -> Sighting:
        sight = sight_at_rest if self._rests or is_jump else sight_in_motion
        return sight(key, texture, guess, self._pose, self._ballot)

    def _move(self, seen: Sighting) -> None:
        self._step = np.linalg.solve(self._pose, seen.pose)
        self._pose = seen.pose
        if seen.allows(self._anchor):
            self._calm += 1
        else:
            self._anchor, self._calm = seen.pose, 0
        if self._rests and seen.allows(STILL):
            self._pose = STILL
        if seen.agreement < _CLEAR_SHARE or not serves(self._key, self._pose):
            self._change_key()

    def _look_for_home(self) -> None:
        """Undoes the following of a close subject, once the first frame's scene shows again."""
        first = self._atlas.first
        if self._key is first or self._pose is STILL or self._atlas.is_wide:
            return
        seen = self._sight(first, self._texture, likely_shifts(first.texture, self._texture)[0])
        if seen.agreement >= _CLEAR_SHARE and not seen.allows(self._pose):
            self._key, self._pose = first, STILL if seen.allows(STILL) else seen.pose

    def _change_key(self) -> None:
        earlier = self._atlas.nearest(self._pose)
        if earlier is not self._key and serves(earlier, self._pose):
            seen = self._sight(earlier, self._texture, self._pose)
            if seen.agreement >= _DOUBTFUL_SHARE:
                self._pose = seen.pose
            if seen.agreement >= _CLEAR_SHARE:
                self._key = earlier
                return
        self._key = Keyframe(self._texture, self._pose)
        self._atlas.offer(self._key)


def _better(one: Sighting, other: Sighting) -> Sighting:
    return max(one, other, key=lambda seen: (seen.agreement, seen.doubted))
