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
from av.video.reformatter import ColorRange

from cleanplate.core.colour import UNSPECIFIED, Colour
from cleanplate.core.picture import (
    Bits,
    Layout,
    Matrix,
    Picture,
    PictureFormat,
    fit,
    full_levels,
    relevelled,
    video_levels,
)
from cleanplate.media.decode.filters import depth_of, filter_graph, filtered, plane_views
from cleanplate.media.decode.stream import Stamped

_MATRICES: dict[int, Matrix] = {1: "bt709", 5: "bt601", 6: "bt601", 9: "bt2020"}  # as in H.273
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
        self._stored_layout = self.format.layout  # before it is turned
        if self._transpose and self.format.layout == "yuv422":  # its columns have become rows
            self.format = replace(self.format, layout="yuv444")
        self._graphs: dict[object, Graph] = {}
        self._lock = threading.Lock()

    def __call__(self, frame: av.VideoFrame) -> Picture:
        # If the size changes midway, square pixels keep their shape and `fit` adds bars.
        size = self._size if self._is_anamorphic else (frame.width, frame.height)
        planes = (self._yuv_planes if self.format.is_yuv else self._exact_planes)(frame, size)
        upright = tuple(map(self._upright, planes))
        height, width = upright[0].shape
        return fit(Picture(upright, replace(self.format, width=width, height=height)), self.format)

    def _yuv_planes(self, frame: av.VideoFrame, size: Size) -> list[np.ndarray]:
        matrix, bits = self.format.matrix, self.format.bits
        layout = self._stored_layout
        own = matrix if frame.colorspace == UNSPECIFIED else _MATRICES.get(frame.colorspace, "auto")
        is_full = frame.color_range == ColorRange.JPEG
        if bits == 8:
            wanted, usable = f"{layout}p", {f"{layout}p", f"yuvj{layout[3:]}p"}
        else:
            wanted = f"{layout}p16le"
            usable = set() if is_full else {f"{layout}p10le", f"{layout}p12le", wanted}
        if own != matrix or not _is(frame, size, usable):
            colours = f":in_color_matrix={own}:out_color_matrix={matrix}:out_range=tv"
            planes = self._scaled(frame, size, wanted, colours)
        elif is_full:  # common, and many times slower in FFmpeg's scaler
            pairs = zip(plane_views(frame), _FULL_TO_LIMITED, strict=True)
            planes = [relevelled(plane, *levels, 8) for plane, levels in pairs]
        else:
            shift = bits - depth_of(frame)
            planes = [plane << shift if shift else plane for plane in plane_views(frame)]
        luma, *chroma = planes[:3]
        return [luma, *(_widened(p, size[0]) if layout == "yuv422" else p for p in chroma)]

    def _exact_planes(self, frame: av.VideoFrame, size: Size) -> list[np.ndarray]:
        if frame.format.is_bayer:
            return _demosaiced(frame, size)
        pixels = "gray" if self.format.layout == "grey" else "gbrp"
        if self.format.bits == 16:
            pixels += "16le"
        if _is(frame, size, _DEEP_GREY if pixels == "gray16le" else {pixels}):
            return plane_views(frame)
        return self._scaled(frame, size, pixels)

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


def is_scaled_up(frame: av.VideoFrame) -> bool:
    """Colour of 10 or 12 bits is, to 16. A file of 16 bits may hold fewer that are not."""
    return frame.format.is_rgb and 8 < depth_of(frame) < 16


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
    pixels = frame.format
    bits: Bits = 16 if depth_of(frame) > 8 else 8
    colour = Colour(frame.color_primaries, frame.color_trc)
    if bits == 8 and not colour.needs_converting:  # untagged deep video may be log
        colour = colour.standard
    format = PictureFormat(*size, "rgb", bits, levels=full_levels(bits), colour=colour)
    if pixels.name.startswith(("gray", "ya", "mono")):
        is_limited = bits == 8 and frame.color_range == ColorRange.MPEG
        # Greys have no primaries, and may be measurements that no curve should bend.
        levels = video_levels(8) if is_limited else format.levels
        return replace(format, layout="grey", levels=levels, colour=Colour())
    if pixels.is_rgb or pixels.has_palette:
        return format
    # Players take untagged video for BT.601 up to the size of PAL, and for BT.709 past it.
    is_small = min(size) <= 576 and max(frame.width, frame.height) < 1280
    usual: Matrix = "bt601" if frame.colorspace == UNSPECIFIED and is_small else "bt709"
    return replace(format, layout=_yuv_layout(frame), matrix=_MATRICES.get(frame.colorspace, usual))


def _yuv_layout(frame: av.VideoFrame) -> Layout:
    """The least of ours that holds all of the frame's chroma."""
    if frame.format.chroma_width(4) == 4:
        return "yuv444"
    return "yuv422" if frame.format.chroma_height(4) == 4 else "yuv420"


def _demosaiced(frame: av.VideoFrame, size: Size) -> list[np.ndarray]:
    """FFmpeg's scaler would keep only the upper 8 bits."""
    (mosaic,) = plane_views(frame)
    mosaic = mosaic.byteswap() if frame.format.is_big_endian else np.ascontiguousarray(mosaic)
    pattern = frame.format.name.removeprefix("bayer_")[:4].upper()
    colours = cv2.cvtColor(mosaic, getattr(cv2, f"COLOR_Bayer{pattern}2RGB"))
    return list(cv2.split(cv2.resize(colours, size)))


def _widened(chroma: np.ndarray, width: int) -> np.ndarray:
    """4:2:2 samples stand on the even columns, so they can be taken back exactly."""
    following = cv2.copyMakeBorder(chroma, 0, 0, 0, 1, cv2.BORDER_REPLICATE)[:, 1:]
    pairs = cv2.merge([chroma, cv2.addWeighted(chroma, 0.5, following, 0.5, 0)])
    return pairs.reshape(len(chroma), -1)[:, :width]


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
