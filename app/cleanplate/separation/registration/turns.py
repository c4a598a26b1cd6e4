"""Homographies as the turns of a camera that stays in one place.

Coordinates are centred, and focal lengths are in their unit: half the picture's longer side.
"""

from dataclasses import dataclass

import numpy as np

from cleanplate.separation.registration.poses import mapped

FOCALS = np.geomspace(0.5, 200, 120)  # from 127 degrees across to a lens with no perspective
_MIDDLE = np.zeros((1, 2))


@dataclass(frozen=True)
class Turns:
    """One for each focal length that the first picture may have."""

    rotations: np.ndarray  # of rays, from the first picture's camera to the second's
    zooms: np.ndarray  # the second's focal length over the first's
    errors: np.ndarray  # root mean square, against the homography


def turns_like(homography: np.ndarray, points: np.ndarray, focals: np.ndarray) -> Turns:
    """The turns and zooms that move `points` of the first picture most as the homography does."""
    aim = mapped(np.linalg.inv(homography), _MIDDLE)
    swings = _swings(np.column_stack([aim.repeat(len(focals), axis=0), focals]))
    lenses = np.column_stack([np.ones((len(focals), 2)), focals])
    swung = mapped(swings * lenses[:, None], points) @ (1, 1j) * focals[:, None]
    target = mapped(homography, points) @ (1, 1j)
    # Once the cameras aim alike, a roll and a zoom are left: one complex factor.
    factors = np.vecdot(swung, target) / np.vecdot(swung, swung)
    errors = np.sqrt(np.mean(np.abs(factors[:, None] * swung - target) ** 2, axis=1))
    cosine, sine = np.cos(np.angle(factors)), np.sin(np.angle(factors))
    rolls = np.tile(np.eye(3), (len(focals), 1, 1))
    rolls[:, :2, :2] = np.array([[cosine, sine], [-sine, cosine]]).T
    return Turns(rolls @ swings, np.abs(factors), errors)


def _swings(rays: np.ndarray) -> np.ndarray:
    """The least rotations that bring the rays onto the optical axis."""
    x, y, z = (rays / np.linalg.norm(rays, axis=1, keepdims=True)).T
    skew = -x * y / (1 + z)
    rows = [[1 - x * x / (1 + z), skew, -x], [skew, 1 - y * y / (1 + z), -y], [x, y, z]]
    return np.moveaxis(np.array(rows), -1, 0)
