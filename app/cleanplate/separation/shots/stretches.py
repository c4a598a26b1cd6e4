"""Choosing the model for each part of a shot, by how far the camera moves and how well it fits."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from cleanplate.core.errors import CleanplateError
from cleanplate.core.job import Job
from cleanplate.core.picture import Frame, Picture
from cleanplate.core.threads import each
from cleanplate.separation.proxy import proxy_of, proxy_shape, resized, shape_within
from cleanplate.separation.registration.camera import (
    Camera,
    ProjectiveCamera,
    StillCamera,
    camera_for,
)
from cleanplate.separation.registration.odometry.odometry import Fix
from cleanplate.separation.registration.poses import CORNERS, STILL, mapped, travel
from cleanplate.separation.shots.recurrence import lacks_a_steady_scene
from cleanplate.separation.shots.scan import SHAKE, Window
lazy from cleanplate.separation.registration.adjustment import adjusted
lazy from cleanplate.separation.registration.parallax import MOST_MISFIT, misfit
lazy from cleanplate.separation.registration.photos import PHOTO_PIXELS, poses_of_photos

STRETCH_FRAMES = 100  # the last stretch of a move may be longer by the overlap
_FEWEST_FRAMES = 24
_STRETCH_BYTES = 250_000_000
_OVERLAPS = 10  # in a stretch's length
_TREMOR = 0.01  # of the picture's size; a tripod's, not a hand's
_DRIFT_SHARE = 1 / 4  # of how far the camera moves at all
_AT_REST = 0.005  # of the picture's size
LONG_REST = 240  # frames; so many show more of the empty scene than stretches would
_MOST_CANVAS = 6  # frames' areas; a photo that would make it larger is of something else

type Read = Callable[[Fraction], Generator[Frame]]  # the frames from a time on


class Steady(NamedTuple):
    """A window whose camera stays near one place, so that one canvas serves all of it."""

    window: Window
    camera: Camera
    poses: np.ndarray  # of each frame, in one frame of the shot
    strays: tuple[int, ...] = ()  # photos that could not be lined up with the rest

    @property
    def times(self) -> list[Fraction]:
        return self.window.times


@dataclass(frozen=True)
class Stretch:
    """A few seconds of a camera that moves, with every frame whole."""

    after_cut: bool
    overlap: int  # frames shared with the stretch before
    frames: list[Frame]
    fixes: list[Fix]

    @property
    def times(self) -> list[Fraction]:
        return [frame.time for frame in self.frames]


def parts_of(
    windows: Iterable[Window], read: Read, job: Job, *, steadying: bool, has_scene: bool
) -> Generator[Steady | Stretch]:
    """Where the camera moves, the frames are read a second time.

    `has_scene` tells that the user gave the empty scene, so that no frame need show it.
    """
    pieces = _pieces(windows, job, has_scene) if steadying else (_still(w) for w in windows)
    shot = 0

    def run_of(piece: Steady | Window) -> int | None:
        nonlocal shot
        if isinstance(piece, Steady):
            return None
        shot += piece.after_cut
        return shot

    for run, group in groupby(pieces, run_of):
        if run is None:
            yield from (piece for piece in group if isinstance(piece, Steady))
        else:
            yield from _stretches((piece for piece in group if isinstance(piece, Window)), read)


def _pieces(windows: Iterable[Window], job: Job, has_scene: bool) -> Iterator[Steady | Window]:
    """Steady windows, and bare ones in which the camera moves. Only steady ones overlap."""
    was_steady = True
    for window in windows:
        if not window.is_video and not window.first and len(window.samples) == len(window):
            yield _photos(window, job)
            continue
        if window.overlap and (window.travels or not was_steady):
            window = window.part(window.overlap, len(window))
        rest = _rest_in(window) if window.travels else range(len(window))
        steady = _steady(window.part(rest.start, rest.stop), job) if rest else None
        if steady and isinstance(steady.camera, StillCamera) and not has_scene:
            steady = None if lacks_a_steady_scene(steady.window) else steady
        before, after = (
            (range(rest.start), range(rest.stop, len(window)))
            if steady
            else (range(window.overlap, len(window)), range(0))
        )
        head, tail = (window.part(part.start, part.stop) for part in (before, after))
        for whole in window, head, tail:
            whole.drop_samples()
        yield from filter(None, (head, steady, tail))
        was_steady = bool(steady) and not tail


def _still(window: Window) -> Steady:
    poses = np.broadcast_to(window.fixes[0].pose, (len(window), 3, 3))
    return Steady(window, StillCamera(), poses)


def _rest_in(window: Window) -> range:
    """The frames between the camera's arrival and its departure, if it rests for many."""
    poses = window.poses
    usual = poses[ProjectiveCamera.of(poses).typical]
    near = np.flatnonzero(travel(np.linalg.solve(usual, poses)) < _AT_REST)
    return range(near[0], near[-1] + 1) if len(near) >= LONG_REST else range(0)


def _steady(window: Window, job: Job) -> Steady | None:
    poses = window.poses
    if not window.samples:
        return None
    if (poses == poses[0]).all():
        return _still(window)
    is_short = len(window) < LONG_REST
    if is_short and travel(np.linalg.solve(poses[0], poses)).max() > SHAKE:
        return None
    shape = proxy_shape(next(iter(window.samples.values())).format)
    greys = each(job, lambda picture: proxy_of(picture, shape)[0], window.samples.values())
    samples = dict(zip(window.samples, greys, strict=True))
    poses = adjusted(poses, samples, job)
    camera = camera_for(poses, samples)
    if isinstance(camera, StillCamera):
        return _still(window)
    # In a short window the canvas alone would miss a slow subject.
    is_steady = not (is_short and _wanders(poses)) and misfit(poses, samples) <= MOST_MISFIT
    return Steady(window, camera, poses) if is_steady else None


def _wanders(poses: np.ndarray) -> bool:
    """A hand drifts, where a mount that shakes keeps its place on the whole."""
    corners = mapped(np.linalg.solve(poses[0], poses), CORNERS)
    reach = np.ptp(corners, axis=0).max()
    thirds = np.array_split(corners, min(3, len(corners)))
    drift = np.ptp([third.mean(axis=0) for third in thirds], axis=0).max()
    return bool(reach > _TREMOR and drift > _DRIFT_SHARE * reach)


def _photos(window: Window, job: Job) -> Steady:
    def grey(picture: Picture) -> np.ndarray:
        brightness = proxy_of(picture, shape_within(picture.format, PHOTO_PIXELS))[0]
        return brightness.clip(0, 255).astype(np.uint8)

    if all(fix.registered and fix.pose is STILL for fix in window.fixes):
        return _still(window)
    greys = each(job, grey, window.samples.values())
    found = [
        pose
        if pose is not None and ProjectiveCamera.of(np.stack([pose, STILL])).area < _MOST_CANVAS
        else None
        for pose in poses_of_photos(greys, job)
    ]
    poses = np.stack([STILL if pose is None else pose for pose in found])
    shape = proxy_shape(window.samples[0].format)
    camera = camera_for(
        poses, {i: resized(g.astype(np.float32), shape) for i, g in enumerate(greys)}
    )
    if not isinstance(camera, ProjectiveCamera):
        return _still(window)
    strays = tuple(index for index, pose in enumerate(found) if pose is None)
    return Steady(window, replace(camera, takes_photos=True), poses, strays)


def _stretches(windows: Iterator[Window], read: Read) -> Iterator[Stretch]:
    opening = next(windows)
    scanned = (
        pair for w in chain([opening], windows) for pair in zip(w.times, w.fixes, strict=True)
    )
    overlap, frames, fixes = 0, [], []
    with closing(read(opening.times[0])) as again:
        for time, fix in scanned:
            frame = next(again, None)
            if frame is None or frame.time != time:
                raise CleanplateError("The clip changed while it was being read.")
            frames.append(frame)
            fixes.append(fix)
            length = min(
                max(_STRETCH_BYTES // frame.picture.format.bytes, _FEWEST_FRAMES), STRETCH_FRAMES
            )
            if len(frames) > length + length // _OVERLAPS:
                after_cut = opening.after_cut and not overlap
                yield Stretch(after_cut, overlap, frames[:length], fixes[:length])
                overlap = length // _OVERLAPS
                del frames[: length - overlap], fixes[: length - overlap]
    yield Stretch(opening.after_cut and not overlap, overlap, frames, fixes)
