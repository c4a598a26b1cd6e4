"""What one frame and its neighbours say about each superpixel's motion."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.separation.motion.appearance import objectness_of
from cleanplate.separation.motion.barrier import barrier_distance
from cleanplate.separation.motion.camera import SceneFlow, fit_scene
from cleanplate.separation.motion.flow import Flow
from cleanplate.separation.motion.images import lengths, pixel_centres, rescaled, sampled
from cleanplate.separation.motion.superpixels import Superpixels

_SPAN = 3  # frames each way over which speed is measured
_PATH_STRIDE = 3  # flow pixels between the paths that are followed
_FIT_STRIDE = 8  # flow pixels between those that the camera is fitted to
_THING_DOUBT = 0.85  # share of trust that the fit withholds from what looks like a thing
_ROUND_TRIP_ERROR = 1  # flow pixels that halve the trust in a path
_MISMATCH_MARGIN = 1.2  # times the flow's own error that the camera's must exceed
_MISMATCH_FLOOR = 0.5  # grey levels
_UNSEEN = 255  # grey levels of error where the other frame does not show the place


@dataclass(frozen=True)
class Cues:
    speed: np.ndarray  # of things against the scene, in flow pixels a frame
    mismatch: np.ndarray  # 0 to 1: how clearly the pixels themselves refuse the scene's motion
    noise: float  # the usual speed of the scene against its own model


def cues_of(frame: int, greys: Sequence[np.ndarray], flow: Flow, superpixels: Superpixels) -> Cues:
    """A cue must hold both forwards and backwards, since what is covered up fails only one way."""
    ways = flow.ways(frame)
    objectness = objectness_of(superpixels.colours)
    scenes, noise = _fitted_scenes(frame, flow, objectness)
    points = _points(flow, _PATH_STRIDE)
    speeds, errors = [], []
    for way, (next_frame, whole_span) in zip(ways, scenes, strict=True):
        velocity = _velocity(points, flow.follow(points, frame, way * _SPAN), way)
        speeds.append(_standing_out(whole_span.unexplained(velocity)))
        steps = flow.step(frame, way), way * next_frame.on(flow.shape)
        errors.append([_warp_error(greys[frame], greys[frame + way], step) for step in steps])
    own_error, scene_error = map(superpixels.means, np.min(errors, axis=0))
    # Flow bleeds out of a subject and wanders on plain walls, but there the scene's fits as well.
    mismatch = (scene_error - _MISMATCH_MARGIN * own_error) / (own_error + _MISMATCH_FLOOR)
    speed = superpixels.means(np.min(speeds, axis=0)) * objectness
    return Cues(speed, np.clip(mismatch, 0, 1), noise)


def _fitted_scenes(
    frame: int, flow: Flow, objectness: np.ndarray
) -> tuple[list[tuple[SceneFlow, SceneFlow]], float]:
    """Each way, the scene's velocity to the next frame and over the whole span; and the noise."""
    points = _points(flow, _FIT_STRIDE)
    velocities, trust = [], 1 - _THING_DOUBT * cv2.resize(objectness, points.shape[1::-1])
    for way in flow.ways(frame):
        path = flow.follow(points, frame, way * _SPAN)
        velocities += [_velocity(points, path[:1], way), _velocity(points, path, way)]
        [returned] = flow.follow(path[0], frame + way, -way)
        trust /= 1 + (lengths(returned - points) / _ROUND_TRIP_ERROR) ** 2
    scenes, noise = fit_scene(velocities, trust, flow.shape)
    return list(zip(scenes[::2], scenes[1::2], strict=True)), noise


def _points(flow: Flow, stride: int) -> np.ndarray:
    grid = flow.shape[0] // stride, flow.shape[1] // stride
    return rescaled(pixel_centres(grid), grid, flow.shape)


def _velocity(start: np.ndarray, path: list[np.ndarray], way: int) -> np.ndarray:
    return (path[-1] - start) / (way * len(path))


def _standing_out(residual: np.ndarray) -> np.ndarray:
    """Speed against the picture's sides, which ground and water reach without a step.

    The top and bottom are no guide: they often cut through a subject.
    """
    sides = np.zeros(residual.shape[:2], bool)
    sides[:, [0, -1]] = True
    return lengths(barrier_distance(residual, sides))


def _warp_error(grey: np.ndarray, other: np.ndarray, step: np.ndarray) -> np.ndarray:
    height, width = grey.shape
    points = pixel_centres((height, width)) + step
    seen = cv2.inRange(points, np.array([-0.5, -0.5]), np.array([width - 0.5, height - 0.5]))
    return np.where(seen, np.abs(sampled(other, points) - grey), np.float32(_UNSEEN))
