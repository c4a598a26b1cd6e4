"""Where a picture lies in another.

A *pose* is a homography from a picture to a reference, in coordinates that run from 0 to 1 across
each, so that one pose serves every plane at every size. Its determinant is 1, which keeps the sign
of the third coordinate: a place behind the reference's camera has a negative one.
"""

import cv2
import numpy as np

STILL = np.eye(3)
CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
_GRAZING = 1e-6  # the least depth; a place behind the camera lands far outside the picture
PROBES = (np.indices((12, 12)).reshape(2, -1).T + 0.5) / 12


def normalised(poses: np.ndarray) -> np.ndarray:
    return poses / np.cbrt(np.linalg.det(poses))[..., None, None]


def mapped(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Rows of (x, y), moved by one homography or by each of many."""
    rays = points @ poses[..., :2].mT + poses[..., None, :, 2]
    depth = rays[..., 2:]
    return np.where(depth > _GRAZING, rays[..., :2], 1) / np.maximum(depth, _GRAZING)


def travel(poses: np.ndarray) -> np.ndarray:
    """How far each pose moves the picture's corners, as a share of its size."""
    return np.abs(mapped(poses, CORNERS) - CORNERS).max(axis=(-2, -1))


def overlap(poses: np.ndarray) -> np.ndarray:
    """The share of each posed picture that the reference shows too."""
    return is_inside(mapped(poses, PROBES)).mean(axis=-1)


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def to_pixels(shape: tuple[int, ...]) -> np.ndarray:
    return np.array([[shape[1], 0, -0.5], [0, shape[0], -0.5], [0, 0, 1]])


def to_centred(shape: tuple[int, ...]) -> np.ndarray:
    """To square units, in which the picture's middle is 0 and its longer side runs from -1 to 1."""
    height, width = np.array(shape[:2]) / max(shape[:2])
    return np.array([[2 * width, 0, -width], [0, 2 * height, -height], [0, 0, 1]])


def rebased(poses: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The same motions, in the coordinates that `basis` leads to."""
    return basis @ poses @ np.linalg.inv(basis)


def warped(plane: np.ndarray, pose: np.ndarray, outside: float) -> np.ndarray:
    """The plane as the reference sees it."""
    matrix = rebased(pose, to_pixels(plane.shape))
    return cv2.warpPerspective(plane, matrix, plane.shape[::-1], borderValue=(outside,))


def mutual_overlaps(poses: np.ndarray) -> np.ndarray:
    """For every two pictures, the lesser share of one that the other shows."""
    shares = np.stack([overlap(np.linalg.solve(pose, poses)) for pose in poses])
    return np.minimum(shares, shares.T)


def shared_places(pose: np.ndarray) -> np.ndarray:
    """A grid over the part of a posed picture that the reference shows too."""
    return PROBES[is_inside(mapped(pose, PROBES))]


def distances(pose: np.ndarray, places: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """How many pixels the pose moves each place."""
    return np.hypot(*((mapped(pose, places) - places) * shape[::-1]).T)


def is_inside(places: np.ndarray) -> np.ndarray:
    return (np.abs(places - 0.5) < 0.5).all(axis=-1)
