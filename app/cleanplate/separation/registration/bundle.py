"""Bundle adjustment: the poses that agree best with all the matches between pictures at once.

Poses and points are in centred coordinates.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.separation.registration.odometry.consensus import homography_of, slopes
from cleanplate.separation.registration.poses import mapped

_NARROWING = (8, 2, 1, 1)  # tolerances, one for each Gauss-Newton step
_DAMPING = 1e-5  # of a match's weight


@dataclass(frozen=True)
class Link:
    """The same points in two pictures."""

    one: int
    other: int
    in_one: np.ndarray
    in_other: np.ndarray
    weight: float = 1


def bundled(poses: np.ndarray, links: Sequence[Link], tolerance: float, fixed: int) -> np.ndarray:
    """Better poses. That of the picture `fixed` stays as it is."""
    for width in _NARROWING:
        hessian = _DAMPING * np.eye(8 * len(poses))
        gradient = np.zeros(8 * len(poses))
        for link in links:
            jacobian, misses = _linearised(
                link, np.linalg.solve(poses[link.one], poses[link.other])
            )
            weights = link.weight / (1 + np.vecdot(misses, misses) / (width * tolerance) ** 2)
            weighted = jacobian.T * weights.repeat(2)
            unknowns = np.add.outer([8 * link.one, 8 * link.other], np.arange(8)).ravel()
            hessian[np.ix_(unknowns, unknowns)] += weighted @ jacobian
            gradient[unknowns] += weighted @ misses.ravel()
        free = np.arange(len(gradient)) // 8 != fixed
        changes = np.zeros_like(gradient)
        changes[free] = np.linalg.solve(hessian[np.ix_(free, free)], -gradient[free])
        poses = poses @ homography_of(changes.reshape(-1, 8))
    return poses


def _linearised(link: Link, relative: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How changes to the two poses alter the link's misses, and those misses.

    Misses are measured in a picture: on the reference, shrinking everything would lessen them.
    """
    landed = mapped(relative, link.in_other)
    depths = link.in_other @ relative[2, :2] + relative[2, 2]
    stretch = (relative[:2, :2] - landed[:, :, None] * relative[2, :2]) / depths[:, None, None]
    parts = -slopes(landed, landed), stretch @ slopes(link.in_other, link.in_other)
    return np.concatenate(parts, axis=2).reshape(-1, 16), landed - link.in_one
