"""Whether one canvas can hold a window, or the camera travels through a scene with depth."""

import numpy as np

from cleanplate.separation.registration.odometry.ballot import standing
from cleanplate.separation.registration.odometry.consensus import slopes
from cleanplate.separation.registration.odometry.keyframe import (
    FEWEST_LANDMARKS,
    PATCH_REACH,
    TOLERANCE,
    Keyframe,
    Matches,
)
from cleanplate.separation.registration.odometry.landmarks import Patches, texture_of
from cleanplate.separation.registration.poses import (
    distances,
    mapped,
    mutual_overlaps,
    rebased,
    shared_places,
    to_centred,
    to_pixels,
)
from cleanplate.separation.registration.turns import FOCALS, turns_like

MOST_MISFIT = 0.6  # pixels; over it, no canvas serves
_PAIRS = 12
_LEAST_OVERLAP = 0.5  # of either picture
_RECOGNISED = 0.75  # correlation; subjects, water and leaves have changed by then
_VISIBLE = 0.1  # correlation that a landmark loses by being out of place
_NEIGHBOURS = 5  # landmarks. Depth moves them together, a false match moves one
_REWEIGHTINGS = 4
_LARGEST_MISS = 5.0  # pixels
_MOST_PARALLAX = 0.05  # of the camera's motion; beyond it things have moved by themselves
_RELIEF = 0.15  # the height of things on a plane, as a share of its distance


def misfit(poses: np.ndarray, samples: dict[int, np.ndarray]) -> float:
    """The pixels by which a homography misses the scene, between samples far apart in time.

    `samples` holds the brightness of some frames, by their index in `poses`.
    """
    if len(samples) < 2 or (poses == poses[0]).all():
        return 0
    indices = np.array(sorted(samples))
    overlaps = mutual_overlaps(poses[indices])
    np.fill_diagonal(overlaps, -1)
    misfits = []
    for one in np.unique(np.linspace(0, len(indices) - 1, _PAIRS).round().astype(int)):
        near = indices[overlaps[one] >= min(_LEAST_OVERLAP, overlaps[one].max())]
        index, other = indices[one], near[np.abs(near - indices[one]).argmax()]
        key = Keyframe(texture_of(samples[index]), poses[index])
        misfits.append(_pair_misfit(key, texture_of(samples[other]), poses[other]))
    return float(np.median(misfits))


def _pair_misfit(key: Keyframe, texture: np.ndarray, pose: np.ndarray) -> float:
    relative = np.linalg.solve(key.pose, pose)
    places = shared_places(relative)
    if len(places) < FEWEST_LANDMARKS:
        return _LARGEST_MISS
    moved = distances(relative, places, texture.shape).mean()
    seen = min(_scene_miss(key, texture, pose), _MOST_PARALLAX * moved)
    return seen + _RELIEF * _travel_warp(relative, places, texture.shape)


def _scene_miss(key: Keyframe, texture: np.ndarray, pose: np.ndarray) -> float:
    """How far the best homography leaves the landmarks that look as they did."""
    matches = key.match(texture, pose)
    motion = matches.motion(standing(matches.landmarks))
    matches = key.match(texture, key.pose @ motion.pose)
    known = matches.likeness > _RECOGNISED
    if known.sum() < FEWEST_LANDMARKS:
        return _LARGEST_MISS
    places = matches.landmarks[known]
    apart = np.linalg.norm((places[:, None] - places) * texture.shape[::-1], axis=2)
    neighbours = apart.argsort(axis=1, kind="stable")[:, :_NEIGHBOURS]
    # An offset along a line, or too small to show, does a canvas no harm.
    patches = Patches(key.texture, mapped(to_pixels(texture.shape), places), PATCH_REACH)
    shows = matches.likeness[known] - patches.likeness(matches.aligned) > _VISIBLE
    offsets = _undistorted(matches, known) * shows[:, None]
    misses = np.hypot(*np.median(offsets[neighbours], axis=1).T)
    return float(np.minimum(misses, _LARGEST_MISS).mean())


def _undistorted(matches: Matches, known: np.ndarray) -> np.ndarray:
    """Their offsets, less what a lens's barrel distortion explains: that is no parallax."""
    centring = to_centred(matches.shape)
    here, there = (mapped(centring, p[known]) for p in (matches.landmarks, matches.expected))
    barrel = here * np.vecdot(here, here)[:, None] - there * np.vecdot(there, there)[:, None]
    design = np.dstack([slopes(here, here), barrel]).reshape(-1, 9)
    offsets = left = matches.offsets[known]
    for _ in range(_REWEIGHTINGS):
        roots = 1 / np.hypot(TOLERANCE, np.hypot(*left.T)).repeat(2)
        fit = np.linalg.lstsq(design * roots[:, None], offsets.ravel() * roots)[0]
        left = offsets - (design @ fit).reshape(-1, 2)
    return left


def _travel_warp(pose: np.ndarray, places: np.ndarray, shape: tuple[int, ...]) -> float:
    """The pixels of a pose that no turn or zoom explains.

    A floor fits a homography however the camera travels. What stands on it does not, but cannot
    be told from a subject, so its parallax is inferred from the way that the floor is warped.
    """
    centring = to_centred(shape)
    turns = turns_like(rebased(pose, centring), mapped(centring, places), FOCALS)
    return float(turns.errors.min()) * max(shape) / 2
