"""A camera maps each frame of a window to the canvas on which its background is modelled."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Protocol, Self

import cv2
import numpy as np

from cleanplate.core.picture import Shape
from cleanplate.separation.registration.poses import CORNERS, mapped, to_pixels, travel

_RESAMPLING = 0.7  # pixels of a proxy: the blur that the way to the canvas and back gives
_RIM = 1 / 128  # of the picture's size. A dark one goes with the camera, not the scene.
_DARK_RIM = 0.75  # of the brightness just inside it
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

    def comparable(self, proxy: np.ndarray, background: np.ndarray) -> np.ndarray:
        """A frame's proxy without what a background from the canvas could never match."""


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

    def comparable(self, proxy: np.ndarray, background: np.ndarray) -> np.ndarray:
        return proxy


@dataclass(frozen=True)
class ProjectiveCamera:
    """It shakes, turns or zooms: one homography a frame."""

    poses: np.ndarray  # frames x 3 x 3: frame -> canvas
    extent: tuple[float, float]  # the canvas's height and width, in frames
    typical: int
    rim: float = 0  # share of each frame's size that shows nothing of the scene
    takes_photos: bool = False  # which are sharp, and few enough for finer resampling

    @classmethod
    def of(cls, poses: np.ndarray) -> Self:
        """With a canvas in the plane of the typical frame that just holds them all."""
        corners = mapped(np.linalg.solve(poses[len(poses) // 2], poses), CORNERS)
        typical = int(np.abs(corners - np.median(corners, axis=0)).sum(axis=(1, 2)).argmin())
        centred = np.linalg.solve(poses[typical], poses)
        corners = mapped(centred, CORNERS)
        low = corners.min(axis=(0, 1))
        width, height = corners.max(axis=(0, 1)) - low
        onto = np.array(
            [[1 / width, 0, -low[0] / width], [0, 1 / height, -low[1] / height], [0, 0, 1]]
        )
        return cls(onto @ centred, (height, width), typical)

    @property
    def area(self) -> float:
        """Of the canvas, in frames."""
        return self.extent[0] * self.extent[1]

    def canvas_shape(self, frame_shape: tuple[int, ...]) -> Shape:
        return round(frame_shape[-2] * self.extent[0]), round(frame_shape[-1] * self.extent[1])

    def viewpoint(self, index: int) -> Hashable:
        return self.poses[index].tobytes()

    def to_canvas(self, image: np.ndarray, index: int, shape: Shape | None = None) -> np.ndarray:
        return _warped(
            image, self.poses[index], shape or self.canvas_shape(image.shape), self.takes_photos
        )

    def to_frame(self, image: np.ndarray, index: int, shape: Shape) -> np.ndarray:
        return _warped(image, np.linalg.inv(self.poses[index]), shape, self.takes_photos)

    def unseen(self, index: int, shape: Shape) -> np.ndarray:
        inner = 1 - 2 * self.rim
        pose = self.poses[index] @ np.array([[inner, 0, self.rim], [0, inner, self.rim], [0, 0, 1]])
        return _warped(np.zeros(shape, np.uint8), pose, shape, outside=255) > 127

    def comparable(self, proxy: np.ndarray, background: np.ndarray) -> np.ndarray:
        if self.takes_photos:
            return proxy
        down, across = (round(self.rim * side) for side in proxy.shape[1:])
        inner = slice(down, -down or None), slice(across, -across or None)
        softened = background.copy()
        for plane, out in zip(proxy, softened, strict=True):
            out[inner] = cv2.GaussianBlur(plane[inner], (3, 3), _RESAMPLING)
        return softened


def camera_for(poses: np.ndarray, samples: dict[int, np.ndarray]) -> Camera:
    """Follow the poses if that brings the samples' brightness into better agreement.

    Flowing water or drifting particles can pass for a moving camera from one frame to the next,
    but following them does not make distant frames match.
    """
    camera = ProjectiveCamera.of(poses)
    centred = np.linalg.solve(poses[camera.typical], poses)
    shape = next(iter(samples.values())).shape
    if travel(centred).max() * max(shape) < _LEAST_SHAKE:
        return StillCamera()
    some = list(samples)[:: max(1, len(samples) // _SAMPLES_COMPARED)]
    greys = [samples[i] for i in some]
    moved = [_warped(grey, centred[i], shape) for i, grey in zip(some, greys, strict=True)]
    if _agreement(moved) < _CLEAR_GAIN * _agreement(greys):
        return StillCamera()
    return replace(camera, rim=_RIM) if _has_dark_rim(np.mean(greys, axis=0)) else camera


def _has_dark_rim(mean: np.ndarray) -> bool:
    for lines in mean.mean(axis=0), mean.mean(axis=1):
        inside = min(round(2 * _RIM * len(lines)), len(lines) - 1)
        if np.any(lines[[0, -1]] < _DARK_RIM * lines[[inside, -1 - inside]]):
            return True
    return False


def _warped(
    image: np.ndarray,
    pose: np.ndarray,
    shape: Shape,
    is_fine: bool = False,
    *,
    outside: int | None = None,
) -> np.ndarray:
    """A plane or a proxy moved by `pose` into `shape`; its edge is repeated by default."""
    matrix = to_pixels(shape) @ pose @ np.linalg.inv(to_pixels(image.shape[-2:]))
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    moved = np.empty((*image.shape[:-2], *shape), image.dtype)
    planes = image.reshape(-1, *image.shape[-2:])
    for plane, out in zip(planes, moved.reshape(-1, *shape), strict=True):
        cv2.warpPerspective(
            plane,
            matrix,
            shape[::-1],
            out,
            cv2.INTER_CUBIC if is_fine else cv2.INTER_LINEAR,
            borderMode=border,
            borderValue=(outside or 0,),
        )
    return moved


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
