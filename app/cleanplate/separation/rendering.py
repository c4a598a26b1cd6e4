"""The layers of any frame of a scene, for the preview and for exports alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import cv2
import numpy as np

from cleanplate.core.layers import Layers
from cleanplate.core.picture import Frame, Picture
from cleanplate.core.settings import Settings
from cleanplate.separation.background.model import Backgrounds
from cleanplate.separation.foreground import labelling
from cleanplate.separation.foreground.matte import matte_of
from cleanplate.separation.measures import distance
from cleanplate.separation.proxy import proxy_of, proxy_shape, resized
from cleanplate.separation.scene import Scene


@dataclass(frozen=True)
class Diagnosis:
    """A frame as it was filmed (its column of M), L and M - L, and how its window's solve went."""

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
    brightness: np.ndarray
    contrast: np.ndarray  # to the background
    mask: np.ndarray


class Renderer:
    """Holds the caches that a scene does not. Safe to use from several threads."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        # Two models blend where their windows overlap.
        self._backgrounds = lru_cache(2)(lambda number: Backgrounds(scene.models[number]))

    def label(self, index: int, frame: Frame, settings: Settings) -> LabelledFrame:
        """What one frame says on its own."""
        first, *others = self.scene.shares(index)
        proxy = proxy_of(frame.picture, proxy_shape(frame.picture.format))
        expected, noise = self._backgrounds(first.model).proxy(first.position)
        for number, position, weight in others:
            other, other_noise = self._backgrounds(number).proxy(position)
            expected = expected + weight * (other - expected)
            noise = noise + weight * (other_noise - noise)
        mask = labelling.foreground(proxy, expected, noise, settings)
        return LabelledFrame(index, frame, proxy[0], distance(proxy, expected), mask)

    def layers(
        self, own: LabelledFrame, around: Sequence[LabelledFrame], settings: Settings
    ) -> Layers:
        """`around` holds the frames before and after, where there are any."""
        mask, picture = own.mask, own.frame.picture
        if self.scene.is_video and len(around) == 2:
            three = around[0], own, around[1]
            mask = labelling.without_blinks([f.mask for f in three], [f.brightness for f in three])
        smallest = settings.smallest_object * mask.shape[1] / picture.format.width
        mask = labelling.without_small_objects(mask, smallest)
        background = cache(partial(_blended, self._drawers(own.index)))
        matte = matte_of(mask, own.contrast, picture, background, settings)
        return Layers(own.index, own.frame, matte, background)

    def empty_layers(self, index: int) -> Layers:
        """A frame as if nothing had passed, which needs no reading."""
        background = _blended(self._drawers(index))
        matte = np.broadcast_to(np.uint8(0), background.planes[0].shape)
        return Layers(index, Frame(self.scene.times[index], background), matte, lambda: background)

    def plate(self) -> Picture:
        """The plate of the longest shot, from its middle."""
        shot = self.scene.longest_shot()
        return self._backgrounds(self.scene.shares(shot[len(shot) // 2])[0].model).plate()

    def diagnosis(self, index: int, frame: Frame) -> Diagnosis:
        number, position, _ = self.scene.shares(index)[0]
        model = self._backgrounds(number).model
        solution, shape = model.solution, model.solution.images.shape[1:]
        column = resized(proxy_of(frame.picture, proxy_shape(model.format))[0], shape)
        low_rank = model.low_rank(position, shape)
        return Diagnosis(
            column,
            low_rank,
            column - low_rank,
            solution.spectrum,
            len(solution.images),
            solution.history,
            solution.converged,
        )

    def _drawers(self, index: int) -> list[tuple[Backgrounds, int, float]]:
        return [
            (self._backgrounds(n), position, weight)
            for n, position, weight in self.scene.shares(index)
        ]


def _blended(shares: list[tuple[Backgrounds, int, float]]) -> Picture:
    pictures = [backgrounds.picture(position) for backgrounds, position, _ in shares]
    if len(pictures) == 1:
        return pictures[0]
    planes = tuple(
        cv2.addWeighted(earlier, shares[0][2], later, shares[1][2], 0)
        for earlier, later in zip(pictures[0].planes, pictures[1].planes, strict=True)
    )
    return Picture(planes, pictures[0].format)
