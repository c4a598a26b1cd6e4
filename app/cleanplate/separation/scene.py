"""A whole clip's models, made in one pass over its frames."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.picture import Frame, Picture
from cleanplate.core.settings import Settings
from cleanplate.separation.background.fit import fit
from cleanplate.separation.background.model import Backgrounds, Model
from cleanplate.separation.registration.travel import moving_frames, travel_note
from cleanplate.separation.shots.scan import Window, scan
from cleanplate.separation.tracking.activity import activity_of, moving_cells

_VOTES_FOR_EARLIER = 3  # samples: enough for the window before to outvote a ghost


class Models(Protocol):
    """Somewhere to keep the models. A list will do."""

    def append(self, model: Model, /) -> None: ...
    def __getitem__(self, index: int, /) -> Model: ...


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
    cuts: list[int] = field(default_factory=list)
    travels: list[int] = field(default_factory=list)  # frames in which the camera moves too far
    moving_cells: list[np.ndarray] = field(default_factory=list)  # window by window

    def activity(self, settings: Settings) -> np.ndarray:
        """The share of each frame that moves."""
        return np.concatenate([activity_of(c, settings.ignored_regions) for c in self.moving_cells])

    def notes(self, name: str) -> list[str]:
        return [travel_note(name, [self.times[i] for i in self.travels])] if self.travels else []

    def longest_shot(self) -> range:
        return max(map(range, [0, *self.cuts], [*self.cuts, len(self.times)], strict=True), key=len)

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
    settings: Settings,
    job: Job,
    *,
    is_video: bool,
    models: Models,
    given: Picture | None = None,
    overview: Callable[[], list[Picture]] = list,
) -> Scene:
    """Read the frames once. `given` is the empty scene, if the user has it.

    `overview` gives a few pictures from all over the clip; only long shots ask for them.
    """
    scene = Scene(models, is_video)
    overview = cache(overview)
    for window in scan(
        frames, solver_size=settings.solver_size, steadying=settings.steadying, is_video=is_video
    ):
        distant_samples = overview() if window.is_part else []
        if window.overlap:
            number, position, _ = scene.shares(window.first)[0]
            earlier = Backgrounds(models[number]).picture(position)
            distant_samples = distant_samples + [earlier] * _VOTES_FOR_EARLIER
        model = fit(window, settings, job, distant_samples, given)
        _add(scene, window, model)
        if job.on_preview:
            job.on_preview(Backgrounds(model).plate())
        window.samples.clear()
        window.by_light.clear()
    return scene


def _add(scene: Scene, window: Window, model: Model) -> None:
    repeated, shape = window.overlap, window.thumbnails[0].shape[1:]
    scene.models.append(model)
    scene.spans.append(range(window.first, window.first + len(window)))
    scene.times += window.times[repeated:]
    sparse = np.empty((len(window), *shape), np.float32)
    for index, thumbnail in enumerate(window.thumbnails):
        np.subtract(thumbnail[0], model.low_rank(index, shape), out=sparse[index])
    cells = moving_cells(sparse, model.low_rank(model.camera.typical, shape))
    scene.moving_cells.append(cells[repeated:])
    if window.after_cut:
        scene.cuts.append(window.first)
    if window.travels:
        scene.travels += [window.first + i for i in moving_frames(window.poses) if i >= repeated]
