"""Pictures, kept in the planes that their decoder gave them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Literal

import cv2
import numpy as np

_RED_AND_BLUE_IN_LUMA = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}
_VIDEO_LEVELS, _NEUTRAL = (16, 235), 128  # of Y, and of U and V

type Shape = tuple[int, int]  # rows, columns


@dataclass(frozen=True)
class PictureFormat:
    """What all the pictures of one clip share. They are upright and their pixels are square.

    `yuv420` is 8-bit limited-range Y, U and V, with U and V at half size, rounded up.
    `rgb` (three planes) and `grey` (one) have 8 or 16 bits; `levels` are the stored values that
    a screen shows as black and as white.
    """

    width: int
    height: int
    layout: Literal["yuv420", "rgb", "grey"]
    bits: Literal[8, 16] = 8
    matrix: Literal["bt601", "bt709"] = "bt709"
    levels: tuple[int, int] = (0, 255)

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(f"uint{self.bits}")

    @property
    def plane_shapes(self) -> tuple[Shape, ...]:
        full, half = (self.height, self.width), ((self.height + 1) // 2, (self.width + 1) // 2)
        return {"yuv420": (full, half, half), "rgb": (full,) * 3, "grey": (full,)}[self.layout]

    @property
    def bytes(self) -> int:
        return sum(rows * columns for rows, columns in self.plane_shapes) * self.dtype.itemsize

    @property
    def black(self) -> tuple[int, ...]:
        """Its stored value in each plane."""
        if self.layout == "yuv420":
            return _VIDEO_LEVELS[0], _NEUTRAL, _NEUTRAL
        return (self.levels[0],) * len(self.plane_shapes)

    @property
    def contrast(self) -> int:
        """The stored steps from black to white."""
        black, white = _VIDEO_LEVELS if self.layout == "yuv420" else self.levels
        return white - black


@dataclass(frozen=True, eq=False)
class Picture:
    """One image. Planes are 2-D and C-contiguous, and may be read-only."""

    planes: tuple[np.ndarray, ...]
    format: PictureFormat

    @classmethod
    def from_array(cls, array: np.ndarray) -> Picture:
        """From height x width x 3 RGB or height x width grey, in 8 or 16 bits."""
        height, width = array.shape[:2]
        format = PictureFormat(width, height, "grey" if array.ndim == 2 else "rgb")
        if array.dtype == np.uint16:
            format = replace(format, bits=16, levels=(0, 65535))
        return cls(tuple(cv2.split(array)), format)

    def to_array(self) -> np.ndarray:
        """Height x width x 3 RGB, or height x width if grey, at the source's own depth."""
        if self.format.layout == "grey":
            return self.planes[0]
        if self.format.layout == "rgb":
            return cv2.merge(self.planes)
        luma, *chroma = self.planes
        full = cv2.merge([luma, *(doubled(plane, luma.shape) for plane in chroma)])
        return cv2.transform(full, _yuv_to_rgb(self.format.matrix))

    def to_display(self) -> np.ndarray:
        """Height x width x 3 RGB in 8 bits, stretched between the format's levels."""
        array = self.to_array()
        if self.format.bits != 8 or self.format.levels != (0, 255):
            array = relevelled(array, self.format.levels, (0, 255), 8)
        return array if array.ndim == 3 else cv2.cvtColor(array, cv2.COLOR_GRAY2RGB)


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture and when it is shown, in seconds from the clip's first frame."""

    time: Fraction
    picture: Picture


def fit(picture: Picture, like: PictureFormat, *, cover: bool = False) -> Picture:
    """The picture in another format, undistorted: between black bars, or cropped to cover it."""
    if picture.format == like:
        return picture
    array = _resized(picture.to_array(), like.width, like.height, cover)
    if array.ndim == 2 and like.layout == "yuv420":
        black, white = picture.format.levels
        if black > 0 or white < np.iinfo(array.dtype).max:
            array = np.clip(array, black, white)
        neutral = np.full(like.plane_shapes[1], _NEUTRAL, like.dtype)
        return Picture(
            (relevelled(array, (black, white), _VIDEO_LEVELS, 8), neutral, neutral), like
        )
    # Stored values of one depth stay as they are: they may be measurements.
    is_stretched = like.layout == "yuv420" and picture.format.levels != like.levels
    if picture.format.bits != like.bits or is_stretched:
        array = relevelled(array, picture.format.levels, like.levels, like.bits)
    if array.ndim == 3 and like.layout == "grey":
        array = cv2.cvtColor(array, cv2.COLOR_RGB2GRAY)
    elif array.ndim == 2 and like.layout == "rgb":
        array = cv2.cvtColor(array, cv2.COLOR_GRAY2RGB)
    if like.layout != "yuv420":
        return Picture(tuple(cv2.split(array)), like)
    forward = np.linalg.inv(np.vstack([_yuv_to_rgb(like.matrix), [0, 0, 0, 1]]))[:3]
    luma, *chroma = cv2.split(cv2.transform(array, forward))
    return Picture((luma, *map(halved, chroma)), like)


def video_format(format: PictureFormat) -> PictureFormat:
    """The format that `for_video` gives."""
    is_video = format.layout == "yuv420"
    return format if is_video else PictureFormat(format.width, format.height, "yuv420")


def for_video(picture: Picture) -> Picture:
    """The picture as it is displayed, in the planes that video encoders take."""
    return fit(picture, video_format(picture.format))


def evened(plane: np.ndarray) -> np.ndarray:
    """With its last row or column repeated, if it has an odd number of them."""
    down, across = (side % 2 for side in plane.shape)
    if down or across:
        return cv2.copyMakeBorder(plane, 0, down, 0, across, cv2.BORDER_REPLICATE)
    return plane


def halved(plane: np.ndarray) -> np.ndarray:
    """A full-size plane at the size of U and V."""
    return cv2.resize(evened(plane), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def doubled(plane: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """U or V at the full size, which is `shape`."""
    return cv2.resize(plane, None, fx=2, fy=2)[: shape[0], : shape[1]]


def levels_of(samples: Sequence[np.ndarray]) -> tuple[int, int]:
    """Display levels for measured values, which a few hot or dead pixels do not move."""
    values = np.concatenate([sample.ravel()[:: sample.size // 250_000 | 1] for sample in samples])
    black, white = np.quantile(values, [1e-4, 1 - 1e-4], method="nearest").tolist()
    return (black, white) if white > black else (0, max(white, 1))


def _resized(array: np.ndarray, width: int, height: int, cover: bool) -> np.ndarray:
    old_height, old_width = array.shape[:2]
    if (old_width, old_height) == (width, height):
        return array
    scale = (max if cover else min)(width / old_width, height / old_height)
    if cover:
        keep_width, keep_height = max(round(width / scale), 1), max(round(height / scale), 1)
        left, top = (old_width - keep_width) // 2, (old_height - keep_height) // 2
        array = array[top : top + keep_height, left : left + keep_width]
        size = width, height
    else:
        size = max(round(old_width * scale), 1), max(round(old_height * scale), 1)
    array = cv2.resize(array, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    across, down = width - size[0], height - size[1]
    bars = down // 2, down - down // 2, across // 2, across - across // 2
    return cv2.copyMakeBorder(array, *bars, cv2.BORDER_CONSTANT)


def relevelled(
    array: np.ndarray, old: tuple[float, float], new: tuple[float, float], bits: int
) -> np.ndarray:
    gain = (new[1] - new[0]) / (old[1] - old[0])
    depth = cv2.CV_8U if bits == 8 else cv2.CV_16U
    return cv2.addWeighted(array, gain, array, 0, new[0] - old[0] * gain, dtype=depth)


@cache
def _yuv_to_rgb(matrix: str) -> np.ndarray:
    red, blue = _RED_AND_BLUE_IN_LUMA[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    blue_difference = ([0, 0, 1] - luma) / (2 - 2 * blue)
    red_difference = ([1, 0, 0] - luma) / (2 - 2 * red)
    inverse = np.linalg.inv([219 * luma, 224 * blue_difference, 224 * red_difference]) * 255
    inverse = np.round(inverse * 1024) / 1024  # as OpenCV will, or greys would gain a tint
    return np.column_stack([inverse, -inverse @ [16, 128, 128]])
