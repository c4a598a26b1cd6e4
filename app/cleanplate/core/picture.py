"""Pictures, kept at the depth and in the planes and colour that their decoder gave them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import cv2
import numpy as np

from cleanplate.core.colour import BT2020, Colour
from cleanplate.core.float_coding import FloatCoding
from cleanplate.core.threads import is_huge
lazy from cleanplate.core import colour_table

_RED_AND_BLUE_IN_LUMA = {
    "bt601": (0.299, 0.114),
    "bt709": (0.2126, 0.0722),
    "bt2020": (0.2627, 0.0593),
}
_VIDEO_LEVELS, _NEUTRAL = (16, 235), 128  # of 8-bit Y, and of U and V
_BAND_ROWS = 256

type Shape = tuple[int, int]  # rows, columns
type Levels = tuple[int, int]  # the stored values of black and of white
type Layout = Literal["yuv420", "yuv422", "yuv444", "rgb", "grey"]
type Bits = Literal[8, 16]
type Matrix = Literal["bt601", "bt709", "bt2020"]


class WorkingLevels(NamedTuple):
    black: tuple[int, ...]  # its stored value in each plane
    contrast: int  # the stored steps from there to white


@dataclass(frozen=True)
class PictureFormat:
    """What all the pictures of one clip share. They are upright and their pixels are square.

    Y, U and V have the limited range; in 16 bits their values are 256 times those of 8 bits. Only
    `yuv420` has smaller planes: U and V at half size, rounded up. `yuv422` keeps its own samples in
    the even columns of full-size planes, and their means in between.

    `levels` are the RGB or grey values that a screen shows as black and as white. Dim or flat
    pictures have `working_levels` too, which only the separation goes by.
    """

    width: int
    height: int
    layout: Layout
    bits: Bits = 8
    matrix: Matrix = "bt709"
    levels: Levels = (0, 255)
    working_levels: WorkingLevels | None = None
    colour: Colour = Colour()
    coding: FloatCoding | None = None  # if the source has numbers that 16 bits do not

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def is_yuv(self) -> bool:
        return self.layout.startswith("yuv")

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(f"uint{self.bits}")

    @property
    def plane_shapes(self) -> tuple[Shape, ...]:
        full, half = (self.height, self.width), ((self.height + 1) // 2, (self.width + 1) // 2)
        return {"yuv420": (full, half, half), "grey": (full,)}.get(self.layout, (full,) * 3)

    @property
    def bytes(self) -> int:
        return sum(rows * columns for rows, columns in self.plane_shapes) * self.dtype.itemsize

    @property
    def black(self) -> tuple[int, ...]:
        """Its stored value in each plane, as the separation takes it."""
        return self._working.black

    @property
    def contrast(self) -> int:
        """The stored steps from black to white, as the separation takes them."""
        return self._working.contrast

    @property
    def _working(self) -> WorkingLevels:
        black, white = video_levels(self.bits) if self.is_yuv else self.levels
        rest = _NEUTRAL << self.bits - 8 if self.is_yuv else black
        plain = WorkingLevels((black, rest, rest)[: len(self.plane_shapes)], white - black)
        return self.working_levels or plain


@dataclass(frozen=True, eq=False)
class Picture:
    """One image. Planes are 2-D and C-contiguous, and may be read-only."""

    planes: tuple[np.ndarray, ...]
    format: PictureFormat

    @classmethod
    def from_array(cls, array: np.ndarray) -> Picture:
        """From height x width x 3 RGB or height x width grey, in 8 or 16 bits."""
        height, width = array.shape[:2]
        bits: Bits = 16 if array.dtype == np.uint16 else 8
        layout: Layout = "grey" if array.ndim == 2 else "rgb"
        format = PictureFormat(width, height, layout, bits, levels=full_levels(bits))
        return cls(tuple(cv2.split(array)), format)

    def to_own_array(self) -> np.ndarray:
        """Height x width x 3 RGB, or height x width if grey, at the source's depth and colour."""
        format = self.format
        if not format.is_yuv:
            return self.planes[0] if format.layout == "grey" else cv2.merge(self.planes)
        full = cv2.merge(_with_chroma(self.planes, "yuv444"))
        return cv2.transform(full, _yuv_to_rgb(format.matrix, format.bits))

    def to_array(self) -> np.ndarray:
        """The same in an ordinary screen's colour, so that HDR is tone-mapped."""
        format = self.format
        if format.coding and format.coding.is_light:
            return relevelled(self.to_own_array(), format.levels, full_levels(16), 16)
        return format.colour.to_standard(self.to_own_array())

    def to_values(self) -> np.ndarray:
        """The same in the source's own colour and units, which may be fractions."""
        coding = self.format.coding
        return coding.decoded(self.to_own_array()) if coding else self.to_own_array()

    def to_display(self) -> np.ndarray:
        """Height x width x 3 RGB in 8 bits, stretched between the format's levels."""
        picture = for_video(self) if _takes_table(self.format) else self
        format = picture.format
        array = format.colour.to_standard(picture.to_own_array())
        if format.bits != 8 or format.levels != (0, 255):
            array = relevelled(array, format.levels, (0, 255), 8)
        return array if array.ndim == 3 else cv2.cvtColor(array, cv2.COLOR_GRAY2RGB)


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture and when it is shown, in seconds from the clip's first frame."""

    time: Fraction
    picture: Picture


def full_levels(bits: int) -> Levels:
    return 0, 2**bits - 1


def video_levels(bits: int) -> Levels:
    """Of Y."""
    return _VIDEO_LEVELS[0] << bits - 8, _VIDEO_LEVELS[1] << bits - 8


def fit(picture: Picture, like: PictureFormat, *, cover: bool = False) -> Picture:
    """The picture in another format, undistorted: between black bars, or cropped to cover it."""
    old = picture.format
    if old == like:
        return picture
    if is_huge(old.pixels) and not old.is_yuv and old.plane_shapes[0] == like.plane_shapes[0]:
        return _fit_in_bands(picture, like)
    array = _resized(picture.to_own_array(), like.width, like.height, cover)
    if old.colour != like.colour:
        array = old.colour.to_standard(array)
    if array.ndim == 2 and like.is_yuv and not like.colour.needs_converting:
        return _grey_as_yuv(array, old.levels, like)
    # Stored values of one depth stay as they are: they may be measurements.
    if old.bits != like.bits or (like.is_yuv and old.levels != like.levels):
        array = relevelled(array, old.levels, like.levels, like.bits)
    if array.ndim == 3 and like.layout == "grey":
        array = cv2.cvtColor(array, cv2.COLOR_RGB2GRAY)
    elif array.ndim == 2 and like.layout != "grey":
        array = cv2.cvtColor(array, cv2.COLOR_GRAY2RGB)
    if old.colour != like.colour:
        array = like.colour.from_standard(array)
    if not like.is_yuv:
        return Picture(tuple(cv2.split(array)), like)
    forward = np.linalg.inv(np.vstack([_yuv_to_rgb(like.matrix, like.bits), [0, 0, 0, 1]]))[:3]
    return Picture(_with_chroma(cv2.split(cv2.transform(array, forward)), like.layout), like)


def video_format(format: PictureFormat) -> PictureFormat:
    """The format that `for_video` gives."""
    keeps_matrix = format.is_yuv and not format.colour.needs_converting
    matrix = format.matrix if keeps_matrix else "bt709"
    return PictureFormat(
        format.width, format.height, "yuv420", matrix=matrix, colour=format.colour.standard
    )


def for_video(picture: Picture) -> Picture:
    """The picture as it is displayed, in the 8-bit 4:2:0 planes that any player takes."""
    old, new = picture.format, video_format(picture.format)
    if old == new or not old.is_yuv:
        return fit(picture, new)
    planes = _with_chroma(picture.planes, "yuv420")
    if _takes_table(old):
        table = _table_for(old.matrix, old.colour)
        return Picture(colour_table.looked_up([_at_depth(p, 16) for p in planes], table), new)
    return Picture(tuple(_at_depth(plane, 8) for plane in planes), new)


def editing_format(format: PictureFormat) -> PictureFormat:
    """YUV that loses none of a format's depth, chroma or colour."""
    if format.is_yuv:
        return format
    matrix: Matrix = "bt2020" if format.colour.primaries == BT2020 else "bt709"
    return PictureFormat(
        format.width, format.height, "yuv444", 16, matrix, full_levels(16), colour=format.colour
    )


def _at_depth(plane: np.ndarray, bits: int) -> np.ndarray:
    """A plane of Y, U or V in so many bits."""
    old = 8 * plane.itemsize
    return plane if old == bits else relevelled(plane, (0, 2**old), (0, 2**bits), bits)


def evened(plane: np.ndarray) -> np.ndarray:
    """With its last row or column repeated, if it has an odd number of them."""
    down, across = (side % 2 for side in plane.shape)
    if down or across:
        return cv2.copyMakeBorder(plane, 0, down, 0, across, cv2.BORDER_REPLICATE)
    return plane


def halved(plane: np.ndarray) -> np.ndarray:
    """A full-size plane at the size of U and V."""
    return cv2.resize(evened(plane), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def for_each_plane(matte: np.ndarray, format: PictureFormat) -> list[np.ndarray]:
    """A full-size plane at the size of each of a format's planes."""
    small = halved(matte) if format.layout == "yuv420" else matte
    return [matte, small, small][: len(format.plane_shapes)]


def doubled(plane: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """U or V at the full size, which is `shape`."""
    return cv2.resize(plane, None, fx=2, fy=2)[: shape[0], : shape[1]]


def relevelled(
    array: np.ndarray, old: tuple[float, float], new: tuple[float, float], bits: int
) -> np.ndarray:
    gain = (new[1] - new[0]) / (old[1] - old[0])
    depth = cv2.CV_8U if bits == 8 else cv2.CV_16U
    return cv2.addWeighted(array, gain, array, 0, new[0] - old[0] * gain, dtype=depth)


def _fit_in_bands(picture: Picture, like: PictureFormat) -> Picture:
    """Spares the several whole copies that the steps of `fit` would make."""
    bands, planes = [], picture.planes
    for top in range(0, like.height, _BAND_ROWS):
        band = tuple(plane[top : top + _BAND_ROWS] for plane in planes)
        old, new = (replace(format, height=len(band[0])) for format in (picture.format, like))
        bands.append(fit(Picture(band, old), new).planes)
    return Picture(tuple(map(np.vstack, zip(*bands, strict=True))), like)


def _with_chroma(planes: Sequence[np.ndarray], layout: Layout) -> tuple[np.ndarray, ...]:
    luma, u, v = planes
    if (u.shape == luma.shape) != (layout == "yuv420"):
        return luma, u, v
    return luma, *(halved(p) if layout == "yuv420" else doubled(p, luma.shape) for p in (u, v))


def _grey_as_yuv(grey: np.ndarray, levels: Levels, like: PictureFormat) -> Picture:
    if levels != full_levels(8 * grey.itemsize):
        grey = np.clip(grey, *levels)
    neutral = np.full(like.plane_shapes[1], _NEUTRAL << like.bits - 8, like.dtype)
    luma = relevelled(grey, levels, video_levels(like.bits), like.bits)
    return Picture((luma, neutral, neutral), like)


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


def _takes_table(format: PictureFormat) -> bool:
    return format.is_yuv and format.colour.needs_converting


@lru_cache(2)
def _table_for(matrix: Matrix, colour: Colour) -> np.ndarray:
    planes = colour_table.lattice()
    rows, columns = planes[0].shape
    own = PictureFormat(columns, rows, "yuv444", 16, matrix, full_levels(16), colour=colour)
    shown = replace(video_format(own), layout="yuv444")
    return colour_table.table_of(fit(Picture(planes, own), shown).planes)


@cache
def _yuv_to_rgb(matrix: Matrix, bits: int) -> np.ndarray:
    red, blue = _RED_AND_BLUE_IN_LUMA[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    blue_difference = ([0, 0, 1] - luma) / (2 - 2 * blue)
    red_difference = ([1, 0, 0] - luma) / (2 - 2 * red)
    step = 2 ** (bits - 8)
    forward = step * np.array([219 * luma, 224 * blue_difference, 224 * red_difference])
    inverse = np.linalg.inv(forward) * (2**bits - 1)
    if bits == 8:
        inverse = np.round(inverse * 1024) / 1024  # as OpenCV will, or greys would gain a tint
    return np.column_stack([inverse, -inverse @ [16, 128, 128] * step])
