"""A whole clip's models, and the layers of any frame."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, partial
from typing import Protocol

import cv2
import numpy as np

from cleanplate.job import Job
from cleanplate.layers import Layers
from cleanplate.picture import Frame, Picture
from cleanplate.separation import segment
from cleanplate.separation.activity import activity_of
from cleanplate.separation.fit import fit
from cleanplate.separation.matte import matte_of
from cleanplate.separation.measures import distance
from cleanplate.separation.model import Model
from cleanplate.separation.scaling import resized, view_of, view_shape
from cleanplate.separation.scan import scan
from cleanplate.separation.travel import moving_frames, travel_note
from cleanplate.settings import Settings


class Models(Protocol):
    """Somewhere to keep the models. A list will do."""

    def append(self, model: Model, /) -> None: ...
    def __getitem__(self, index: int, /) -> Model: ...


@dataclass(frozen=True)
class Diagnosis:
    """One column of M = L + S as square pictures, and how its window's solve went."""

    frame: np.ndarray
    low_rank: np.ndarray
    sparse: np.ndarray
    spectrum: np.ndarray
    rank: int
    history: tuple
    converged: bool


@dataclass(frozen=True)
class Verdict:
    """A frame's foreground at the size of a view, before its neighbours are heard."""

    index: int
    frame: Frame
    brightness: np.ndarray
    contrast: np.ndarray  # to the background
    mask: np.ndarray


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

    def judge(self, index: int, frame: Frame, settings: Settings) -> Verdict:
        """What one frame says on its own."""
        (model, position, _), *others = self._shares(index)
        view = view_of(frame.picture, view_shape(frame.picture.format))
        expected, noise = model.view(position)
        for model, position, share in others:
            other, other_noise = model.view(position)
            expected = expected + share * (other - expected)
            noise = noise + share * (other_noise - noise)
        mask = segment.foreground(view, expected, noise, settings)
        return Verdict(index, frame, view[0], distance(view, expected), mask)

    def layers(self, verdict: Verdict, around: Sequence[Verdict], settings: Settings) -> Layers:
        """`around` holds the verdicts on the frames before and after, where there are any."""
        mask, picture = verdict.mask, verdict.frame.picture
        if self.is_video and len(around) == 2:
            three = around[0], verdict, around[1]
            mask = segment.without_blinks([v.mask for v in three], [v.brightness for v in three])
        smallest = settings.smallest_object * mask.shape[1] / picture.format.width
        mask = segment.without_small_objects(mask, smallest)
        background = cache(partial(_blended_background, self._shares(verdict.index)))
        matte = matte_of(mask, verdict.contrast, picture, background, settings)
        return Layers(verdict.index, verdict.frame, matte, background)

    def empty_layers(self, index: int) -> Layers:
        """A frame as if nothing had passed, which needs no reading."""
        background = _blended_background(self._shares(index))
        matte = np.broadcast_to(np.uint8(0), background.planes[0].shape)
        return Layers(index, Frame(self.times[index], background), matte, lambda: background)

    def plate(self) -> Picture:
        """The plate of the longest shot, from its middle."""
        edges = [0, *self.cuts, len(self.times)]
        longest = int(np.diff(edges).argmax())
        model, _, _ = self._shares((edges[longest] + edges[longest + 1]) // 2)[0]
        return model.plate()

    def diagnosis(self, index: int, frame: Frame) -> Diagnosis:
        model, position, _ = self._shares(index)[0]
        solution = model.solution
        low_rank = np.tensordot(solution.coefficients[position], solution.images, 1)
        brightness = view_of(frame.picture, view_shape(model.format))[0]
        column = model.canvas.steadied(
            resized(brightness, low_rank.shape), position, low_rank.shape
        )
        return Diagnosis(
            column,
            low_rank,
            column - low_rank,
            solution.spectrum,
            len(solution.images),
            solution.history,
            solution.converged,
        )

    def notes(self, name: str) -> list[str]:
        return [travel_note(name, [self.times[i] for i in self.travels])] if self.travels else []

    def _shares(self, index: int) -> list[tuple[Model, int, float]]:
        """The model of a frame, its position there and its share; two where windows overlap."""
        latest = bisect_right(self.spans, index, key=lambda span: span.start) - 1
        span = self.spans[latest]
        if latest == 0 or index not in self.spans[latest - 1]:
            return [(self.models[latest], index - span.start, 1.0)]
        earlier = self.spans[latest - 1]
        share = (index - span.start + 0.5) / (earlier.stop - span.start)
        return [
            (self.models[latest - 1], index - earlier.start, 1 - share),
            (self.models[latest], index - span.start, share),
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
        repeated = window.overlap
        guests = overview() if window.is_part else []
        if repeated:
            earlier = _blended_background(scene._shares(window.first))
            guests = guests + [earlier] * 3  # enough to outvote a ghost
        model = fit(window, settings, job, guests, given)
        models.append(model)
        span = range(window.first, window.first + len(window))
        scene.spans.append(span)
        scene.times += window.times[repeated:]
        scene.moving_cells.append(model.moving_cells[repeated:])
        if window.after_cut:
            scene.cuts.append(window.first)
        if window.travels:
            scene.travels += [
                window.first + i for i in moving_frames(window.poses) if i >= repeated
            ]
        if job.on_preview:
            job.on_preview(model.plate())
        window.samples.clear()
        window.by_light.clear()
    return scene


def _blended_background(shares: list[tuple[Model, int, float]]) -> Picture:
    pictures = [model.background(position) for model, position, _ in shares]
    if len(pictures) == 1:
        return pictures[0]
    planes = tuple(
        cv2.addWeighted(earlier, shares[0][2], later, shares[1][2], 0)
        for earlier, later in zip(pictures[0].planes, pictures[1].planes, strict=True)
    )
    return Picture(planes, pictures[0].format)
