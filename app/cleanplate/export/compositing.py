"""The foreground over a backdrop, for the preview and for the exported files alike."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.layers import Layers
from cleanplate.core.picture import (
    Picture,
    PictureFormat,
    fit,
    for_each_plane,
    for_video,
    halved,
    video_format,
)
from cleanplate.core.values import parse_colour
from cleanplate.media import read_picture

_BLUR = 1 / 80  # standard deviation, as a share of the picture's longer side
_BLUR_PIXELS = 3  # the same, in pixels of the small copy that is really blurred
_STRETCH = 256  # pixels; the frame is not read where so many in a row are transparent
_HALF = np.uint16(127)


class Compositor:
    """Lays a clip's foreground over "blur", a colour, an image's path, or a picture.

    The result is in `video_format(format)`, so a backdrop keeps its colour behind a grey clip.
    """

    def __init__(self, backdrop: str | Picture, format: PictureFormat) -> None:
        self._backdrop = None if backdrop == "blur" else still(backdrop, video_format(format))
        self._blurred = lru_cache(1)(_blurred)

    def __call__(self, layers: Layers) -> Picture:
        backdrop = self._backdrop or self._blurred(layers.background_picture)
        return composite(for_video(layers.subject_picture), layers.matte, backdrop)


def composite(front: Picture, matte: np.ndarray, back: Picture) -> Picture:
    """`front` where the matte is 255 and `back` where it is 0. They share one 8-bit format."""
    mattes = for_each_plane(matte, front.format)
    return Picture(tuple(map(_blend, front.planes, mattes, back.planes, strict=True)), front.format)


def _blend(front: np.ndarray, matte: np.ndarray, back: np.ndarray) -> np.ndarray:
    blended = back.copy()
    _blend_into(blended.ravel(), front.ravel(), matte.ravel())
    return blended


@kernel
def _blend_into(back: np.ndarray, front: np.ndarray, matte: np.ndarray) -> None:
    for start in range(0, back.size, _STRETCH):
        stretch = range(np.uint64(start), np.uint64(min(start + _STRETCH, back.size)))
        shown = np.uint8(0)
        for i in stretch:
            shown = np.uint8(shown | matte[i])
        if shown:
            for i in stretch:
                # Held in 16 bits, so that a vector instruction takes four times as many pixels.
                total = np.uint16(front[i] * matte[i] + back[i] * np.uint8(~matte[i]) + _HALF)
                back[i] = total // np.uint16(255)


def still(backdrop: str | Picture, format: PictureFormat) -> Picture:
    """A colour, an image's path or a picture, made to cover that format."""
    if isinstance(backdrop, Picture):
        return fit(backdrop, format, cover=True)
    if colour := parse_colour(backdrop):
        return fit(Picture.from_array(np.full((2, 2, 3), colour, np.uint8)), format, cover=True)
    return read_picture(Path(backdrop), format)


def _blurred(picture: Picture) -> Picture:
    picture = for_video(picture)
    return replace(picture, planes=tuple(map(_blur, picture.planes)))


def _blur(plane: np.ndarray) -> np.ndarray:
    sigma = max(plane.shape) * _BLUR
    small = plane
    while sigma > _BLUR_PIXELS:
        small, sigma = halved(small), sigma / 2
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma), plane.shape[::-1])
