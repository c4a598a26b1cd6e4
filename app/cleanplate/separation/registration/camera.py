"""A camera maps each frame of a window to the canvas on which its background is modelled."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from cleanplate.core.picture import Picture, Shape
from cleanplate.separation.proxy import proxy_of, proxy_shape
from cleanplate.separation.registration.odometry import bounds, warped

_LEAST_SHAKE = 0.4  # pixels of a proxy
# A ratio of agreements. The choice of samples alone gives 1.1, and a third of a pixel's shake 1.25.
_CLEAR_GAIN = 1.15
_SAMPLES_COMPARED = 20
_AGREEMENT_PATCH = 9, 9  # pixels of a proxy
_NOISE_ENERGY = 0.5  # squared grey levels
_AGREEMENT_POWER = 4  # so that only close matches count


class Camera(Protocol):
    """Plain data. An image is a plane or a proxy, at any size."""

    @property
    def typical(self) -> int:
        """The frame whose view is nearest the middle."""

    def canvas_shape(self, frame_shape: tuple[int, ...]) -> Shape:
        """The canvas's size at the resolution of a frame of this size."""

    def viewpoint(self, index: int) -> Hashable:
        """The same for frames that see the canvas alike."""

    def to_canvas(
        self, image: np.ndarray, index: int, shape: Shape | None = None
    ) -> np.ndarray: ...

    def to_frame(self, image: np.ndarray, index: int, shape: Shape) -> np.ndarray: ...

    def unseen(self, index: int, shape: Shape) -> np.ndarray:
        """The part of a canvas of that size which the frame does not reach."""


@dataclass(frozen=True)
class StillCamera:
    """The canvas is the frame."""

    typical: int = 0

    def canvas_shape(self, frame_shape: tuple[int, ...]) -> Shape:
        return frame_shape[-2], frame_shape[-1]

    def viewpoint(self, index: int) -> Hashable:
        return None

    def to_canvas(self, image: np.ndarray, index: int, shape: Shape | None = None) -> np.ndarray:
        return image

    def to_frame(self, image: np.ndarray, index: int, shape: Shape) -> np.ndarray:
        return image

    def unseen(self, index: int, shape: Shape) -> np.ndarray:
        return np.zeros(shape, bool)


@dataclass(frozen=True)
class AffineCamera:
    poses: np.ndarray  # frames x 3 x 3: frame -> canvas
    extent: tuple[float, float]  # the canvas's height and width, in frames
    typical: int

    def canvas_shape(self, frame_shape: tuple[int, ...]) -> Shape:
        return round(frame_shape[-2] * self.extent[0]), round(frame_shape[-1] * self.extent[1])

    def viewpoint(self, index: int) -> Hashable:
        return self.poses[index].tobytes()

    def to_canvas(self, image: np.ndarray, index: int, shape: Shape | None = None) -> np.ndarray:
        return warped(image, self.poses[index], shape or self.canvas_shape(image.shape))

    def to_frame(self, image: np.ndarray, index: int, shape: Shape) -> np.ndarray:
        return warped(image, np.linalg.inv(self.poses[index]), shape)

    def unseen(self, index: int, shape: Shape) -> np.ndarray:
        return warped(np.zeros(shape, np.uint8), self.poses[index], shape, outside=255) > 127


def camera_for(poses: list[np.ndarray], samples: dict[int, Picture]) -> Camera:
    """Follow the poses if that brings the samples into better agreement.

    Flowing water or drifting particles can pass for a moving camera from one frame to the next,
    but following them does not make distant frames match.
    """
    stacked = np.stack(poses)
    typical = int(np.abs(stacked - np.median(stacked, axis=0)).sum(axis=(1, 2)).argmin())
    centred = np.linalg.inv(stacked[typical]) @ stacked
    shape = proxy_shape(next(iter(samples.values())).format)
    low, high = bounds(centred)
    if max(-low.min(), high.max() - 1) * max(shape) < _LEAST_SHAKE:
        return StillCamera()
    some = list(samples)[:: max(1, len(samples) // _SAMPLES_COMPARED)]
    greys = [proxy_of(samples[i], shape)[0] for i in some]
    moved = [warped(grey, centred[i], shape) for i, grey in zip(some, greys, strict=True)]
    if _agreement(moved) < _CLEAR_GAIN * _agreement(greys):
        return StillCamera()
    width, height = high - low
    onto = np.array([[1 / width, 0, -low[0] / width], [0, 1 / height, -low[1] / height], [0, 0, 1]])
    return AffineCamera(onto @ centred, (height, width), typical)


def _agreement(planes: list[np.ndarray]) -> float:
    """How alike the edges are in pictures half the window apart."""
    half = (len(planes) + 1) // 2
    total = 0.0
    for pair in zip(planes, planes[half:], strict=False):
        one, other = (cv2.Laplacian(cv2.GaussianBlur(p, (0, 0), 1), -1) for p in pair)
        shared, energy = (cv2.blur(p, _AGREEMENT_PATCH) for p in (one * other, one**2 + other**2))
        likeness = np.maximum(2 * shared / (energy + _NOISE_ENERGY), 0)
        total += float(np.mean(likeness**_AGREEMENT_POWER))
    return total
