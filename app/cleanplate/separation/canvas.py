"""The steady picture in which a window's background is modelled."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.picture import Picture
from cleanplate.separation import camera
from cleanplate.separation.scaling import Shape, view_of, view_shape

# In agreement. The choice of samples alone gives up to 1.1, and a third of a pixel of shake 1.25.
_CLEAR_GAIN = 1.15


@dataclass(frozen=True)
class Canvas:
    """Holds every frame of a window. Without `poses` the camera is still, and it is the frame."""

    poses: np.ndarray | None = None  # frames x 3 x 3: frame -> canvas
    extent: tuple[float, float] = (1, 1)  # height and width, in frames
    typical: int = 0  # the frame whose pose is nearest the middle

    def shape(self, frame_shape: tuple[int, ...]) -> Shape:
        return round(frame_shape[-2] * self.extent[0]), round(frame_shape[-1] * self.extent[1])

    def pose(self, index: int) -> np.ndarray:
        return camera.STILL if self.poses is None else self.poses[index]

    def steadied(self, image: np.ndarray, index: int, shape: Shape | None = None) -> np.ndarray:
        """A plane or a view of frame `index`, placed on the canvas."""
        if self.poses is None:
            return image
        return camera.warped(image, self.poses[index], shape or self.shape(image.shape))

    def seen_from(self, image: np.ndarray, index: int, shape: Shape) -> np.ndarray:
        """A plane or a view of the canvas, as frame `index` sees it."""
        if self.poses is None:
            return image
        return camera.warped(image, np.linalg.inv(self.poses[index]), shape)

    def uncovered(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """The part of a canvas of `shape` that frame `index` does not reach."""
        shape = shape[-2], shape[-1]
        if self.poses is None:
            return np.zeros(shape, bool)
        return camera.warped(np.zeros(shape, np.uint8), self.poses[index], shape, outside=255) > 127


def canvas_for(poses: list[np.ndarray], samples: dict[int, Picture]) -> Canvas:
    """Steady the window if that brings its samples into better agreement.

    Flowing water or drifting particles can pass for a moving camera from one frame to the next,
    but following them does not make distant frames match.
    """
    stacked = np.stack(poses)
    typical = int(np.abs(stacked - np.median(stacked, axis=0)).sum(axis=(1, 2)).argmin())
    centred = np.linalg.inv(stacked[typical]) @ stacked
    shape = view_shape(next(iter(samples.values())).format)
    low, high = camera.bounds(centred)
    if max(-low.min(), high.max() - 1) * max(shape) < 0.4:
        return Canvas()
    some = list(samples)[:: max(1, len(samples) // 20)]
    greys = [view_of(samples[i], shape)[0] for i in some]
    moved = [camera.warped(grey, centred[i], shape) for i, grey in zip(some, greys, strict=True)]
    if _agreement(moved) < _CLEAR_GAIN * _agreement(greys):
        return Canvas()
    width, height = high - low
    onto = np.array([[1 / width, 0, -low[0] / width], [0, 1 / height, -low[1] / height], [0, 0, 1]])
    return Canvas(onto @ centred, (height, width), typical)


def _agreement(planes: list[np.ndarray]) -> float:
    """How alike the edges are in pictures half the window apart."""
    half = (len(planes) + 1) // 2
    total = 0.0
    for pair in zip(planes, planes[half:], strict=False):
        one, other = (cv2.Laplacian(cv2.GaussianBlur(p, (0, 0), 1), -1) for p in pair)
        shared, energy = (cv2.blur(p, (9, 9)) for p in (one * other, one**2 + other**2))
        total += float(np.mean(np.maximum(2 * shared / (energy + 0.5), 0) ** 4))
    return total
