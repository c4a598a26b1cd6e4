"""The layers of any frame of a scene, for the preview and for exports alike."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from cleanplate.core.job import Job
from cleanplate.core.layers import Layers
from cleanplate.core.picture import Frame, Picture
from cleanplate.core.settings import Settings
from cleanplate.separation.background.model import Backgrounds, Model
from cleanplate.separation.background.moving import MovingModel
from cleanplate.separation.fill.patches import patched
from cleanplate.separation.foreground import labelling
from cleanplate.separation.foreground.focus import blur_in, blurred
from cleanplate.separation.foreground.matte import alpha_of, matte_of
from cleanplate.separation.foreground.trimap import Comparison
from cleanplate.separation.foreground.unmixing import unmixed
from cleanplate.separation.proxy import proxy_of, proxy_shape, resized
from cleanplate.separation.scene import Scene
lazy from cleanplate.separation.registration.panorama import panorama_of

_FILL_ERROR = 6  # grey levels by which a moving camera's background may be off


@dataclass(frozen=True)
class Diagnosis:
    """A frame as it was filmed (its column of M), L and M - L, and how its window's solve went.

    A travelling camera has no matrix: `low_rank` is then the filled background, and `rank` is 0.
    """

    frame: np.ndarray
    low_rank: np.ndarray
    sparse: np.ndarray
    spectrum: np.ndarray
    rank: int
    history: tuple
    converged: bool


@dataclass(frozen=True)
class LabelledFrame:
    """A frame's foreground at the size of a proxy, before its neighbours are heard."""

    index: int
    frame: Frame
    background: Callable[[], Picture]
    comparison: Comparison
    mask: np.ndarray


class Renderer:
    """Holds the caches that a scene does not. Safe to use from several threads."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        # Two models blend where they overlap.
        self._loaded = lru_cache(2)(lambda number: _ready_to_draw(scene.models[number]))

    def trimmed(self, frames: range) -> Renderer:
        """For those frames alone. It shares this one's caches."""
        renderer = copy(self)
        renderer.scene = self.scene.trimmed(frames)
        return renderer

    def label(self, index: int, frame: Frame, settings: Settings) -> LabelledFrame:
        """What one frame says on its own."""
        parts = self._parts(index)
        proxy = proxy_of(frame.picture, proxy_shape(frame.picture.format))
        background = cache(partial(_background, parts, frame.picture))
        if moving := [(m.subjects, at, w) for m, at, w in parts if isinstance(m, MovingModel)]:
            evidence = _mixed([(s.evidence(at, proxy, settings), w) for s, at, w in moving])
            mask, expected = (evidence > 0).view(np.uint8), proxy_of(background(), evidence.shape)
            noise, boost = _fill_noise(proxy.shape), 1.0
        else:
            steady = [(b, at, w) for b, at, w in parts if isinstance(b, Backgrounds)]
            boost = sum(b.model.canvas.boost * w for b, _, w in steady)
            drawn = [(b.proxy(at), w * boost / b.model.canvas.boost) for b, at, w in steady]
            expected, noise = (_mixed([(pair[i], w) for pair, w in drawn]) for i in range(2))
            proxy *= boost
            own = steady[0][0].model.canvas.camera.comparable(proxy, expected)
            expected = blurred(expected, blur_in(own[0], expected[0]))
            mask = labelling.foreground(own, expected, noise, settings)
        return LabelledFrame(
            index, frame, background, Comparison(proxy, expected, noise, boost), mask
        )

    def layers(
        self, own: LabelledFrame, around: Sequence[LabelledFrame], settings: Settings
    ) -> Layers:
        """`around` holds the frames before and after, where there are any."""
        mask, picture = own.mask, own.frame.picture
        if self.scene.is_video and len(around) == 2:
            three = around[0], own, around[1]
            mask = labelling.without_blinks(
                [f.mask for f in three], [f.comparison.proxy[0] for f in three]
            )
        smallest = settings.smallest_object * mask.shape[1] / picture.format.width
        mask = labelling.without_small_objects(mask, smallest)
        alpha = alpha_of(mask, own.comparison, picture, own.background)

        background = own.background  # so that the layers do not keep the proxies alive

        def subject() -> Picture:
            return unmixed(picture, background(), alpha) if mask.any() else picture

        return Layers(own.index, own.frame, matte_of(alpha, settings), background, subject)

    def background(self, index: int, frame: Frame | None) -> Picture:
        """It needs its frame only where the camera moves."""
        return _background(self._parts(index), frame.picture if frame else None)

    def plate(self) -> Picture:
        """The plate of the longest shot, from its middle."""
        model = self._parts(self.scene.typical_frame())[0].model
        return model.plate if isinstance(model, MovingModel) else model.plate()

    def panorama(self, frame_at: Callable[[int], Frame], job: Job) -> np.ndarray:
        """All of the empty scene that the longest shot saw."""
        shot = self.scene.longest_shot()
        poses = np.concatenate(self.scene.poses)[shot.start : shot.stop]
        if (poses == poses[0]).all():
            return self.plate().to_array()
        return panorama_of(
            poses, lambda at: self.background(shot[at], frame_at(shot[at])).to_array(), job.check
        )

    def diagnosis(self, index: int, frame: Frame, settings: Settings) -> Diagnosis:
        def column_of(picture: Picture) -> np.ndarray:
            return resized(proxy_of(picture, proxy_shape(picture.format))[0], shape)

        model, position, _ = self._parts(index)[0]
        canvas = None
        if isinstance(model, Backgrounds):
            canvas = model.model.canvas
        elif mosaic := model.subjects.mosaic_at(position):
            canvas, position = mosaic.canvas, position - mosaic.frames.start
        shape = settings.solver_size, settings.solver_size
        column = column_of(frame.picture)
        if canvas is None:
            filled = column_of(self.background(index, frame))
            return Diagnosis(column, filled, column - filled, np.zeros(0), 0, (), True)
        solution, low_rank = canvas.solution, canvas.low_rank(position, shape)
        return Diagnosis(
            column,
            low_rank,
            column - low_rank,
            solution.spectrum,
            len(solution.images),
            solution.history,
            solution.converged,
        )

    def _parts(self, index: int) -> list[_Part]:
        return [_Part(self._loaded(n), at, weight) for n, at, weight in self.scene.shares(index)]


class _Part(NamedTuple):
    model: Backgrounds | MovingModel
    position: int
    weight: float


@lru_cache(1)
def _fill_noise(shape: tuple[int, ...]) -> np.ndarray:
    return np.full(shape, _FILL_ERROR, np.float32)


def _ready_to_draw(model: Model | MovingModel) -> Backgrounds | MovingModel:
    return Backgrounds(model) if isinstance(model, Model) else model


def _background(parts: list[_Part], frame: Picture | None) -> Picture:
    def drawn(model: Backgrounds | MovingModel, position: int) -> Picture:
        if isinstance(model, Backgrounds):
            return model.picture(position)
        assert frame
        return patched(frame, model.patches[position])

    pictures = [drawn(model, position) for model, position, _ in parts]
    if len(pictures) == 1:
        return pictures[0]
    pairs = zip(pictures[0].planes, pictures[1].planes, strict=True)
    planes = (_mixed([(a, parts[0].weight), (b, parts[1].weight)]) for a, b in pairs)
    return Picture(tuple(planes), pictures[0].format)


def _mixed(weighted: list[tuple[np.ndarray, float]]) -> np.ndarray:
    """One array, or two cross-faded."""
    if len(weighted) == 1:
        return weighted[0][0]
    (one, weight), (other, other_weight) = weighted
    return cv2.addWeighted(one.ravel(), weight, other.ravel(), other_weight, 0).reshape(one.shape)
