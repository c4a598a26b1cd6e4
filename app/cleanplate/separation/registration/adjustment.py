"""Taking the drift out of a window's poses."""

from collections.abc import Iterator

import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.threads import each
from cleanplate.separation.registration.bundle import Link, bundled
from cleanplate.separation.registration.odometry.ballot import share, standing
from cleanplate.separation.registration.odometry.keyframe import TOLERANCE, Keyframe
from cleanplate.separation.registration.odometry.landmarks import texture_of
from cleanplate.separation.registration.poses import (
    mapped,
    mutual_overlaps,
    normalised,
    rebased,
    shared_places,
    to_centred,
    travel,
)

_SHAKE = 0.1  # of the picture's size
_LEAST_OVERLAP = 0.25  # of either picture
_PARTNERS = 4  # samples that each one is matched with
_LEAST_SHARE = 0.25  # of the votes, for two samples to count as matched
_NOISE = 0.3  # pixels by which a good match misses
_ODOMETRY_WEIGHT = 0.005  # of a match's, for each place that neighbouring samples share
_CREEP = 1e-6  # of the picture's size a frame; it orders the frames of a camera at rest
_MOST_DRIFT = 6.0  # pixels; a match that is further off is a subject's


def adjusted(poses: np.ndarray, samples: dict[int, np.ndarray], job: Job) -> np.ndarray:
    """Poses in which frames agree however far apart in time they are.

    `samples` holds the brightness of some frames, by their index in `poses`.
    """
    # A camera that only shakes keeps one keyframe in view, and so has no drift.
    if len(samples) < 2 or travel(np.linalg.solve(poses[0], poses)).max() < _SHAKE:
        return poses
    indices = sorted(samples)
    keys = each(job, lambda index: Keyframe(texture_of(samples[index]), poses[index]), indices)
    return normalised(_interpolated(_corrections(keys, job), indices, poses) @ poses)


def _corrections(keys: list[Keyframe], job: Job) -> np.ndarray:
    """For each keyframe, a map of the reference onto itself that puts it in its right place."""
    poses, shape = np.stack([key.pose for key in keys]), keys[0].texture.shape
    matched = each(job, lambda pair: _matched(keys, *pair), _pairs(poses))
    links = [*filter(None, matched), *_odometry_links(keys)]
    centring = to_centred(shape)
    better = bundled(rebased(poses, centring), links, 2 * _NOISE / max(shape), fixed=0)
    return rebased(better, np.linalg.inv(centring)) @ np.linalg.inv(poses)


def _pairs(poses: np.ndarray) -> list[tuple[int, int]]:
    """Each sample with the next one that overlaps it, the last one, and a few between."""
    overlaps = mutual_overlaps(poses)
    pairs = set()
    for one, row in enumerate(overlaps):
        others = np.flatnonzero(np.roll(row, -one)[1:] > _LEAST_OVERLAP)
        if len(others):
            chosen = others[np.geomspace(1, len(others), _PARTNERS).round().astype(int) - 1]
            pairs |= {(one, (one + 1 + int(step)) % len(poses)) for step in chosen}
    return sorted(pairs)


def _matched(keys: list[Keyframe], one: int, other: int) -> Link | None:
    matches = keys[one].match(keys[other].texture, keys[other].pose)
    votes = standing(matches.landmarks)
    agreed = matches.motion(votes).misses < TOLERANCE
    if share(agreed, votes) < _LEAST_SHARE or np.median(matches.misses[agreed]) > _MOST_DRIFT:
        return None
    centring = to_centred(matches.shape)
    return Link(
        one, other, *mapped(centring, np.stack([matches.landmarks, matches.places])[:, agreed])
    )


def _odometry_links(keys: list[Keyframe]) -> Iterator[Link]:
    """Weak ties, so that a sample that matches nothing moves with its neighbours."""
    centring = to_centred(keys[0].texture.shape)
    for one in range(len(keys) - 1):
        step = np.linalg.solve(keys[one].pose, keys[one + 1].pose)
        places = shared_places(step)
        ends = mapped(centring @ step, places), mapped(centring, places)
        yield Link(one, one + 1, *ends, _ODOMETRY_WEIGHT)


def _interpolated(corrections: np.ndarray, indices: list[int], poses: np.ndarray) -> np.ndarray:
    """A correction for every frame. Errors grow with the distance moved, not with time."""
    steps = np.minimum(travel(np.linalg.solve(poses[:-1], poses[1:])), 1) + _CREEP
    progress = np.concatenate([[0], steps.cumsum()])
    entries = [np.interp(progress, progress[indices], e) for e in corrections.reshape(-1, 9).T]
    return np.column_stack(entries).reshape(-1, 3, 3)
