"""Made-up scenes, and what a camera sees of them."""

import cv2
import numpy as np

from cleanplate.separation.registration.odometry.odometry import Odometry
from cleanplate.separation.registration.poses import (
    distances,
    normalised,
    shared_places,
    to_centred,
)

SHAPE = (120, 160)


def scenery(seed=0, shape=SHAPE):
    """Float grey, with shapes of many sizes."""
    random = np.random.default_rng(seed)
    world = np.full(shape, 125, np.float32)
    for scale, contrast in (24, 16), (8, 12), (3, 10):
        noise = random.normal(size=(shape[0] // scale + 2, shape[1] // scale + 2))
        world += contrast * cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC)
    return world.clip(20, 230)


def window(world, x=0.0, y=0.0, shape=SHAPE):
    """The view of a camera that has slid by so many pixels from near the top left corner."""
    return cv2.getRectSubPix(world, shape[::-1], (shape[1] / 2 + 20 + x, shape[0] / 2 + 20 + y))


def camera(yaw=0.0, pitch=0.0, roll=0.0, zoom=1.0, shape=SHAPE):
    """From places to rays, for angles in degrees."""
    turn = np.eye(3)
    for angles in (0, yaw, 0), (pitch, 0, 0), (0, 0, roll):
        turn = turn @ cv2.Rodrigues(np.radians(angles, dtype=float))[0]
    return normalised(turn @ np.diag([1, 1, 2 * zoom]) @ to_centred(shape))


def view(world, camera, shape=SHAPE):
    """The world is wrapped round the camera, as a cylinder."""
    rows, columns = np.indices(shape) + 0.5
    x, y, z = np.tensordot(camera, [columns / shape[1], rows / shape[0], np.ones(shape)], 1)
    radius = world.shape[1] / (2 * np.pi)
    across = np.arctan2(x, z) * radius % world.shape[1]
    down = y / np.hypot(x, z) * radius + world.shape[0] / 2
    return cv2.remap(world, *np.float32([across, down]), cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)


def fixes_of(frames, noise=1.0):
    """One for each frame but the first."""
    random = np.random.default_rng(1)
    first, *rest = (np.float32(frame + random.normal(0, noise, frame.shape)) for frame in frames)
    return list(map(Odometry(first).follow, rest))


def poses_of(frames):
    return np.stack([np.eye(3), *(fix.pose for fix in fixes_of(frames))])


def error(poses, truths, shape=SHAPE):
    """The most pixels by which two overlapping frames disagree, on average over their overlap."""
    some = np.unique(np.linspace(0, len(poses) - 1, 16).astype(int))
    worst = 0
    for one in some:
        for other in some:
            truth = np.linalg.solve(truths[one], truths[other])
            wrong = np.linalg.solve(truth, np.linalg.solve(poses[one], poses[other]))
            if len(places := shared_places(truth)) > 40:
                worst = max(worst, distances(wrong, places, shape).mean())
    return worst
