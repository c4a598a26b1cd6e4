"""Matching two pictures with no guess at how they lie: SIFT features, in centred coordinates."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.separation.registration.bundle import Link
from cleanplate.separation.registration.poses import mapped, to_centred, to_pixels

_MOST_FEATURES = 2500
_LEAST_CONTRAST = 0.01  # of white; low, so that a dim picture has features too
_GIST = 200  # the largest features, which are enough to tell likely pairs
_RATIO = 0.8  # Lowe's: the best match's distance over the runner-up's
_TOLERANCE = 2.0  # pixels
_FEWEST_MATCHES = 16
_MOST_ZOOM = 8.0  # times, at any matched point


@dataclass(frozen=True)
class Features:
    points: np.ndarray  # the largest feature first
    descriptors: np.ndarray  # uint8
    pixel: float  # the size of one


def features_of(grey: np.ndarray) -> Features:
    pixel = 2 / max(grey.shape)
    # Without the precise upscale, all points are a quarter of a pixel off, which a turn shows.
    sift = cv2.SIFT.create(
        _MOST_FEATURES, contrastThreshold=_LEAST_CONTRAST, enable_precise_upscale=True
    )
    found, descriptors = sift.detectAndCompute(grey, None)
    if not found:
        return Features(np.empty((0, 2)), np.empty((0, 128), np.uint8), pixel)
    x, y, size, angle = np.array([(*point.pt, point.size, point.angle) for point in found]).T
    order = np.lexsort((angle, x, y, -size))
    centring = to_centred(grey.shape) @ np.linalg.inv(to_pixels(grey.shape))
    points = mapped(centring, np.column_stack([x, y]))
    return Features(points[order], descriptors[order].astype(np.uint8), pixel)


def resemblance(one: Features, other: Features) -> int:
    """A cheap count that is high for pictures of the same things."""
    return len(_matches(one.descriptors[:_GIST], other.descriptors[:_GIST])[0])


def link_between(features: list[Features], one: int, other: int) -> Link | None:
    """The matches that one homography explains, if there are too many for chance."""
    here, there = features[one], features[other]
    ours, theirs = _matches(here.descriptors, there.descriptors)
    if len(ours) < _FEWEST_MATCHES:
        return None
    in_one, in_other = here.points[ours], there.points[theirs]
    homography, agreed = cv2.findHomography(in_other, in_one, cv2.RANSAC, _TOLERANCE * here.pixel)
    if homography is None or agreed.sum() < _FEWEST_MATCHES:
        return None
    in_one, in_other = in_one[agreed.ravel() == 1], in_other[agreed.ravel() == 1]
    # No camera mirrors the picture, or collapses it.
    depths = in_other @ homography[2, :2] + homography[2, 2]
    areas = np.linalg.det(homography) / depths**3
    if not np.all((areas > _MOST_ZOOM**-2) & (areas < _MOST_ZOOM**2)):
        return None
    return Link(one, other, in_one, in_other)


def _matches(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of descriptors that are clearly each other's nearest."""
    if min(len(ours), len(theirs)) < 2:
        return np.empty(0, int), np.empty(0, int)
    likeness = _rooted(ours) @ _rooted(theirs).T
    rows, nearest = np.arange(len(ours)), likeness.argmax(axis=1)
    best = likeness[rows, nearest]
    is_mutual = best == likeness.max(axis=0)[nearest]
    likeness[rows, nearest] = 0
    kept = is_mutual & (1 - best < _RATIO**2 * (1 - likeness.max(axis=1)))
    return rows[kept], nearest[kept]


def _rooted(descriptors: np.ndarray) -> np.ndarray:
    """Unit vectors that compare as histograms should (RootSIFT: Arandjelović and Zisserman)."""
    counts = descriptors.astype(np.float32)
    return np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
