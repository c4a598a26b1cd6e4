"""Decoded frames to upright pictures with square pixels, in a clip's one format."""

import itertools
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from cleanplate.core.picture import Picture, PictureFormat, fit, levels_of, relevelled
from cleanplate.media.decode.filters import filter_graph, filtered, plane_views
from cleanplate.media.decode.stream import Stamped
lazy from cleanplate.media.decode import tonemap

_MATRICES = {1: "bt709", 5: "bt601", 6: "bt601"}  # by FFmpeg's AVColorSpace
_UNSPECIFIED = 2
_HDR = {ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67}
_WIDE_GAMUT = {ColorPrimaries.BT2020, ColorPrimaries.SMPTE431, ColorPrimaries.SMPTE432}
_DEEP_GREY = {f"gray{bits}le" for bits in (9, 10, 12, 14, 16)}
_FULL_TO_LIMITED = ((0, 255), (16, 235)), *[((0.5, 255.5), (16, 240))] * 2

Size = tuple[int, int]


class Converter:
    """Takes its format from a clip's first frame. Safe to use from several threads."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction) -> None:
        self._transpose, self._flip = _orientation(first)
        self._is_anamorphic = pixel_aspect != 1
        # Stretch, never shrink: no detail is lost.
        self._size = (
            round(first.width * max(float(pixel_aspect), 1)),
            round(first.height / min(float(pixel_aspect), 1)),
        )
        self.format = _format_for(first, self._size[::-1] if self._transpose else self._size)
        self._graphs: dict[object, Graph] = {}
        self._tables: dict[object, np.ndarray] = {}
        self._lock = threading.Lock()

    def stretch_for(self, frames: Iterable[av.VideoFrame]) -> None:
        """Choose the display levels of deep greyscale, which seldom fills its range."""
        levels = levels_of([self(frame).planes[0] for frame in frames])
        self.format = replace(self.format, levels=levels)

    def __call__(self, frame: av.VideoFrame) -> Picture:
        # If the size changes midway, square pixels keep their shape and `fit` adds bars.
        size = self._size if self._is_anamorphic else (frame.width, frame.height)
        is_yuv = self.format.layout == "yuv420"
        planes = self._yuv_planes(frame, size) if is_yuv else self._exact_planes(frame, size)
        upright = tuple(map(self._upright, planes))
        height, width = upright[0].shape
        return fit(Picture(upright, replace(self.format, width=width, height=height)), self.format)

    def _yuv_planes(self, frame: av.VideoFrame, size: Size) -> list[np.ndarray]:
        if _needs_tone_map(frame):
            return self._tone_mapped(frame, size)
        matrix = self.format.matrix
        own = (
            matrix if frame.colorspace == _UNSPECIFIED else _MATRICES.get(frame.colorspace, "auto")
        )
        if own != matrix or not _is(frame, size, {"yuv420p", "yuvj420p"}):
            colours = f":in_color_matrix={own}:out_color_matrix={matrix}:out_range=tv"
            return self._scaled(frame, size, "yuv420p", colours)
        planes = plane_views(frame)
        if frame.color_range == ColorRange.JPEG:  # common, and many times slower in FFmpeg's scaler
            pairs = zip(planes, _FULL_TO_LIMITED, strict=True)
            return [relevelled(plane, *levels, 8) for plane, levels in pairs]
        return planes

    def _exact_planes(self, frame: av.VideoFrame, size: Size) -> list[np.ndarray]:
        pixels = "gray" if self.format.layout == "grey" else "gbrp"
        if self.format.bits == 16:
            pixels += "16le"
        if _is(frame, size, _DEEP_GREY if pixels == "gray16le" else {pixels}):
            return plane_views(frame)
        return self._scaled(frame, size, pixels)

    def _tone_mapped(self, frame: av.VideoFrame, size: Size) -> list[np.ndarray]:
        tags = frame.color_trc, frame.color_primaries, *_shape(frame)
        if tags not in self._tables:
            self._tables[tags] = tonemap.table_for(frame)
        is_ready = _is(frame, size, {"yuv420p10le"})
        planes = plane_views(frame) if is_ready else self._scaled(frame, size, "yuv420p10le")
        return tonemap.tone_map(planes, self._tables[tags])

    def _scaled(
        self, frame: av.VideoFrame, size: Size, pixels: str, colours: str = ""
    ) -> list[np.ndarray]:
        key = size, pixels, *_shape(frame)
        with self._lock:
            if key not in self._graphs:
                # Dither would be noise to the separation.
                scale = f"{size[0]}:{size[1]}:flags=bicubic+accurate_rnd:sws_dither=none{colours}"
                self._graphs[key] = filter_graph(frame, ("scale", scale), ("format", pixels))
            return plane_views(filtered(frame, self._graphs[key]))

    def _upright(self, plane: np.ndarray) -> np.ndarray:
        if self._transpose:
            plane = cv2.transpose(plane)
        return np.ascontiguousarray(plane) if self._flip is None else cv2.flip(plane, self._flip)


def set_up_for(frame: av.VideoFrame) -> str | None:
    """What converting this frame will wait for, if anything."""
    if not _needs_tone_map(frame):
        return None
    return None if tonemap.is_ready_for(frame) else "Preparing this kind of HDR (first time only)"


def deinterlaced(frames: Iterable[Stamped]) -> Iterator[Stamped]:
    """One whole picture for each interlaced frame; other frames pass untouched."""
    runs = itertools.groupby(frames, lambda item: item[1].interlaced_frame and _shape(item[1]))
    for interlaced, run in runs:
        yield from _deinterlace(run) if interlaced else run


def _deinterlace(frames: Iterator[Stamped]) -> Iterator[Stamped]:
    graph = None
    stamps: deque[Fraction] = deque()
    for stamp, frame in frames:
        graph = graph or filter_graph(frame, ("bwdif", "mode=send_frame"))
        stamps.append(stamp)
        graph.vpush(frame)
        if len(stamps) > 1:  # the filter looks one frame ahead
            yield stamps.popleft(), graph.vpull()
    if graph:
        graph.vpush(None)
        yield stamps.popleft(), graph.vpull()


def _format_for(frame: av.VideoFrame, size: Size) -> PictureFormat:
    if _needs_tone_map(frame):
        return PictureFormat(*size, "yuv420")
    pixels = frame.format
    is_grey = pixels.name.startswith(("gray", "ya", "mono"))
    if is_grey or pixels.is_rgb or pixels.has_palette:
        format = PictureFormat(*size, "grey" if is_grey else "rgb")
        if pixels.components[0].bits > 8:
            return replace(format, bits=16, levels=(0, 65535))
        is_limited = is_grey and frame.color_range == ColorRange.MPEG
        return replace(format, levels=(16, 235)) if is_limited else format
    # Players take untagged video for BT.601 up to the size of PAL, and for BT.709 past it.
    is_small = min(size) <= 576 and max(frame.width, frame.height) < 1280
    is_601 = _MATRICES.get(frame.colorspace) == "bt601" or (
        frame.colorspace == _UNSPECIFIED and is_small
    )
    return PictureFormat(*size, "yuv420", matrix="bt601" if is_601 else "bt709")


def _needs_tone_map(frame: av.VideoFrame) -> bool:
    is_special = frame.color_trc in _HDR or frame.color_primaries in _WIDE_GAMUT
    return is_special and not frame.format.is_rgb


def _orientation(frame: av.VideoFrame) -> tuple[bool, int | None]:
    """Whether to transpose, and then OpenCV's code for a flip, to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, None
    # A player shows the stored point (x, y) at (ax + cy, bx + dy).
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
    transpose = abs(b) > abs(a)
    across, down = (c < 0, b < 0) if transpose else (a < 0, d < 0)
    return transpose, {(True, False): 1, (False, True): 0, (True, True): -1}.get((across, down))


def _is(frame: av.VideoFrame, size: Size, pixel_formats: set[str]) -> bool:
    return (frame.width, frame.height) == size and frame.format.name in pixel_formats


def _shape(frame: av.VideoFrame) -> tuple[object, ...]:
    return frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
