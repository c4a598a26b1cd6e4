"""A whole clip's models, made in one pass over its frames."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Frame, Picture
from cleanplate.core.settings import Settings
from cleanplate.core.threads import release_freed_memory
from cleanplate.separation import notes
from cleanplate.separation.background.fit import fit
from cleanplate.separation.background.model import Backgrounds, Model
from cleanplate.separation.background.moving import MovingModel
from cleanplate.separation.shots.scan import Window, scan
from cleanplate.separation.shots.stretches import Read, Steady, Stretch, parts_of
from cleanplate.separation.tracking.activity import activity_of, covered_cells, moving_cells
from cleanplate.separation.tracking.events import motion_lag
lazy from cleanplate.separation.background.fit_moving import fit_moving

_VOTES_FOR_EARLIER = 3  # samples: enough for the window before to outvote a ghost


class Models(Protocol):
    """Somewhere to keep the models. A list will do."""

    def append(self, model: Model | MovingModel, /) -> None: ...
    def __getitem__(self, index: int, /) -> Model | MovingModel: ...


class Share(NamedTuple):
    """One model's part in a frame."""

    model: int
    position: int  # of the frame, among that model's
    weight: float


@dataclass
class Scene:
    models: Models
    is_video: bool
    spans: list[range] = field(default_factory=list)  # the frames of each model
    times: list[Fraction] = field(default_factory=list)
    is_fresh: list[bool] = field(default_factory=list)  # neither blank nor a repeat
    cuts: list[int] = field(default_factory=list)
    poses: list[np.ndarray] = field(default_factory=list)  # model by model, in a frame of the shot
    moves: list[range] = field(default_factory=list)  # the frames of each moving camera's model
    lost: list[int] = field(default_factory=list)  # frames among those that were not registered
    strays: list[int] = field(default_factory=list)  # photos that were not
    is_given: bool = False  # whether the user chose the background
    moving_cells: list[np.ndarray] = field(default_factory=list)  # window by window

    def activity(self, settings: Settings) -> np.ndarray:
        """The share of each frame that moves."""
        return np.concatenate([activity_of(c, settings.ignored_regions) for c in self.moving_cells])

    def notes(self, name: str) -> list[str]:
        unused = [self.times[i] for span in self.moves for i in span] if self.is_given else []
        return [
            *notes.lost_notes(name, [self.times[index] for index in self.lost]),
            *notes.unused_background_notes(name, unused),
            *notes.stray_notes(name, self.strays),
        ]

    def trimmed(self, frames: range) -> Scene:
        """The same models, with those frames counted from 0."""
        if len(frames) == len(self.times):
            return self
        first, part = frames.start, slice(frames.start, frames.stop)
        moves = (range(max(m.start, first), min(m.stop, frames.stop)) for m in self.moves)
        return replace(
            self,
            spans=[range(span.start - first, span.stop - first) for span in self.spans],
            times=self.times[part],
            is_fresh=self.is_fresh[part],
            cuts=[index - first for index in self.cuts if index in frames[1:]],
            poses=[np.concatenate(self.poses)[part]],
            moves=[range(move.start - first, move.stop - first) for move in moves if move],
            lost=[index - first for index in self.lost if index in frames],
            moving_cells=[np.concatenate(self.moving_cells)[part]],
        )

    def longest_shot(self) -> range:
        """Repeats count once, and blank frames not at all."""
        shots = map(range, [0, *self.cuts], [*self.cuts, len(self.times)], strict=True)
        return max(shots, key=lambda shot: (sum(self.is_fresh[shot.start : shot.stop]), len(shot)))

    def typical_frame(self) -> int:
        """The middle of the longest shot."""
        shot = self.longest_shot()
        counted = [index for index in shot if self.is_fresh[index]] or shot
        return counted[len(counted) // 2]

    def shares(self, index: int) -> list[Share]:
        """One, or two that cross-fade where windows overlap."""
        latest = bisect_right(self.spans, index, key=lambda span: span.start) - 1
        position = index - self.spans[latest].start
        if latest == 0 or index not in (earlier := self.spans[latest - 1]):
            return [Share(latest, position, 1)]
        weight = (position + 0.5) / (earlier.stop - self.spans[latest].start)
        return [
            Share(latest - 1, index - earlier.start, 1 - weight),
            Share(latest, position, weight),
        ]


def build_scene(
    frames: Iterable[Frame],
    read_again: Read,
    settings: Settings,
    job: Job,
    *,
    is_video: bool,
    models: Models,
    given: Picture | None = None,
    wanted: tuple[Fraction, Fraction | float] = (Fraction(0), math.inf),
    overview: Callable[[], list[Picture]] = list,
    is_excerpt: bool = False,
) -> Scene:
    """Read the frames once, and again where the camera moves.

    `given` is the empty scene, if the user has it.
    Only the parts that reach into the `wanted` times are modelled.
    `overview` gives a few pictures from all over the clip, which long shots and excerpts ask for.
    """
    scene = Scene(models, is_video, is_given=given is not None)
    overview = cache(overview)
    windows = scan(
        frames,
        solver_size=settings.solver_size,
        steadying=settings.steadying,
        is_video=is_video,
        is_excerpt=is_excerpt,
    )
    parts = parts_of(
        windows, read_again, job, steadying=settings.steadying, has_scene=scene.is_given
    )
    with closing(parts):
        for part in parts:
            if part.times[0] >= wanted[1]:
                break
            if part.times[-1] < wanted[0]:
                continue
            if isinstance(part, Stretch):
                _add_stretch(scene, part, fit_moving(part, settings, job), job)
            else:
                distant = overview() if part.window.is_part else []
                distant = distant + _earlier_background(scene, part.window)
                _add_window(scene, part, fit(part, settings, job, distant, given), job)
    return scene


def _earlier_background(scene: Scene, window: Window) -> list[Picture]:
    """As samples, from where the window before overlaps this one."""
    if not (window.overlap and scene.spans):
        return []
    earlier = scene.models[len(scene.spans) - 1]
    assert isinstance(earlier, Model)
    picture = Backgrounds(earlier).picture(len(scene.spans[-1]) - window.overlap)
    return [picture] * _VOTES_FOR_EARLIER


def _add_window(scene: Scene, steady: Steady, model: Model, job: Job) -> None:
    window, canvas, shape = steady.window, model.canvas, steady.window.thumbnails[0].shape[1:]
    window.drop_samples()
    sparse = np.empty((len(window), *shape), np.float32)
    for index, thumbnail in enumerate(window.thumbnails):
        np.subtract(thumbnail[0], canvas.low_rank(index, shape), out=sparse[index])
    sparse *= canvas.boost
    usual = canvas.boost * canvas.low_rank(canvas.camera.typical, shape)
    cells = moving_cells(sparse, usual, motion_lag(window.times))
    _add(scene, window, model, window.times, steady.poses, cells, window.is_fresh)
    scene.strays += steady.strays
    if job.on_preview:
        job.on_preview(Backgrounds(model).plate())


def _add_stretch(scene: Scene, stretch: Stretch, model: MovingModel, job: Job) -> None:
    times, known = stretch.times, len(scene.times)
    stretch.frames.clear()
    release_freed_memory()
    _add(
        scene, stretch, model, times, model.poses, covered_cells(model.moving), [True] * len(times)
    )
    scene.moves.append(new := range(known, len(scene.times)))
    fixes = stretch.fixes[len(times) - len(new) :]
    scene.lost += [index for index, fix in zip(new, fixes, strict=True) if not fix.registered]
    if job.on_preview:
        job.on_preview(model.plate)


def _add(
    scene: Scene,
    part: Window | Stretch,
    model: Model | MovingModel,
    times: list[Fraction],
    poses: np.ndarray,
    cells: np.ndarray,
    is_fresh: list[bool],
) -> None:
    overlap = part.overlap if scene.spans else 0
    first = len(scene.times) - overlap
    scene.models.append(model)
    scene.spans.append(range(first, first + len(times)))
    scene.times += times[overlap:]
    scene.is_fresh += is_fresh[overlap:]
    scene.poses.append(poses[overlap:])
    scene.moving_cells.append(cells[overlap:])
    if part.after_cut and first:
        scene.cuts.append(first)
