"""Pictures, kept in the planes that their decoder gave them."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import cv2
import numpy as np

_RED_AND_BLUE_IN_LUMA = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}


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


@dataclass(frozen=True, eq=False)
class Picture:
    """One image. Planes are 2-D and C-contiguous, and may be read-only."""

    planes: tuple[np.ndarray, ...]
    format: PictureFormat

    def to_array(self) -> np.ndarray:
        """Height x width x 3 RGB, or height x width if grey, at the source's own depth."""
        if self.format.layout == "grey":
            return self.planes[0]
        if self.format.layout == "rgb":
            return cv2.merge(self.planes)
        size = self.format.width, self.format.height
        luma, *chroma = self.planes
        full = cv2.merge([luma, *(cv2.resize(plane, size) for plane in chroma)])
        return cv2.transform(full, _yuv_to_rgb(self.format.matrix))

    def to_display(self) -> np.ndarray:
        """Height x width x 3 RGB in 8 bits, stretched between the format's levels."""
        array = self.to_array()
        black, white = self.format.levels
        if self.format.bits != 8 or (black, white) != (0, 255):
            gain = 255 / (white - black)
            array = cv2.addWeighted(array, gain, array, 0, -black * gain, dtype=cv2.CV_8U)
        return array if array.ndim == 3 else cv2.cvtColor(array, cv2.COLOR_GRAY2RGB)


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture and when it is shown, in seconds from the clip's first frame."""

    time: Fraction
    picture: Picture


def _yuv_to_rgb(matrix: str) -> np.ndarray:
    red, blue = _RED_AND_BLUE_IN_LUMA[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    blue_difference = ([0, 0, 1] - luma) / (2 - 2 * blue)
    red_difference = ([1, 0, 0] - luma) / (2 - 2 * red)
    inverse = np.linalg.inv([219 * luma, 224 * blue_difference, 224 * red_difference]) * 255
    return np.column_stack([inverse, -inverse @ [16, 128, 128]])
