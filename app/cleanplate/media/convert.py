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
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from cleanplate.media.track import Stamped
from cleanplate.picture import Picture, PictureFormat, fit, levels_of

# FFmpeg's AVColorSpace numbers
_BT709, _UNSPECIFIED = 1, 2
_BT601 = {5, 6}
_HDR = {ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67}
_WIDE_GAMUT = {ColorPrimaries.BT2020, ColorPrimaries.SMPTE431, ColorPrimaries.SMPTE432}
_TONE_MAP = "out_transfer=bt709:out_primaries=bt709:intent=perceptual"


class Converter:
    """Takes its format from a clip's first frame. Safe to use from several threads."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction) -> None:
        self._transpose, self._flip_across, self._flip_down = _orientation(first)
        self._first_size = first.width, first.height
        self._is_anamorphic = pixel_aspect != 1
        # Stretch, never shrink: no detail is lost.
        self._stored = _stored_format(
            first,
            round(first.width * max(pixel_aspect, 1)),
            round(first.height / min(pixel_aspect, 1)),
        )
        self.format = self._stored
        if self._transpose:
            self.format = replace(self.format, width=self.format.height, height=self.format.width)
        self._graphs: dict[tuple[object, ...], av.filter.Graph] = {}
        self._lock = threading.Lock()

    def stretch_for(self, frames: Iterable[av.VideoFrame]) -> None:
        """Choose the display levels of deep greyscale, which seldom fills its range."""
        levels = levels_of([self(frame).planes[0] for frame in frames])
        self.format = replace(self.format, levels=levels)

    def __call__(self, frame: av.VideoFrame) -> Picture:
        size = self._stored.width, self._stored.height
        # A new size with square pixels keeps its own shape; `fit` then adds bars.
        if (frame.width, frame.height) != self._first_size and not self._is_anamorphic:
            size = frame.width, frame.height
        if not self._is_ready(frame, size):
            frame = self._scale(frame, size)
        planes = [self._upright(plane) for plane in plane_views(frame)]
        height, width = planes[0].shape
        picture = Picture(tuple(planes), replace(self.format, width=width, height=height))
        return fit(picture, self.format)

    def _is_ready(self, frame: av.VideoFrame, size: tuple[int, int]) -> bool:
        if (frame.width, frame.height) != size or _needs_tone_map(frame):
            return False
        if self._stored.layout == "grey":
            return (
                _stored_format(frame, *size) == self._stored
                and not (
                    frame.format.is_big_endian or frame.format.bits_per_pixel not in range(8, 17)
                )
                and frame.format.name.startswith("gray")
            )
        return frame.format.name == pixel_format(self._stored) and (
            self._stored.layout == "rgb"
            or (
                frame.color_range != ColorRange.JPEG
                and self._matrix_of(frame) == self.format.matrix
            )
        )

    def _matrix_of(self, frame: av.VideoFrame) -> str:
        if frame.colorspace == _UNSPECIFIED:
            return self.format.matrix
        return (
            "bt601" if frame.colorspace in _BT601 else "bt709" if frame.colorspace == 1 else "auto"
        )

    def _scale(self, frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
        options = f"{size[0]}:{size[1]}:flags=bicubic+accurate_rnd"
        if self._stored.layout == "yuv420":
            options += f":in_color_matrix={self._matrix_of(frame)}"
            options += f":out_color_matrix={self.format.matrix}:out_range=tv"
        if _needs_tone_map(frame):
            options += f":{_TONE_MAP}"
        key = options, *_shape(frame)
        with self._lock:
            if key not in self._graphs:
                filters = ("scale", options), ("format", pixel_format(self._stored))
                self._graphs[key] = _graph(frame, *filters)
            self._graphs[key].vpush(frame)
            return self._graphs[key].vpull()

    def _upright(self, plane: np.ndarray) -> np.ndarray:
        if self._transpose:
            plane = cv2.transpose(plane)
        if self._flip_across or self._flip_down:
            return cv2.flip(
                plane, int(self._flip_across) - 2 * (self._flip_across and self._flip_down)
            )
        return np.ascontiguousarray(plane)


def deinterlaced(frames: Iterable[Stamped]) -> Iterator[Stamped]:
    """One whole picture for each interlaced frame; other frames pass untouched."""
    runs = itertools.groupby(frames, lambda item: item[1].interlaced_frame and _shape(item[1]))
    for interlaced, run in runs:
        yield from _deinterlace(run) if interlaced else run


def _deinterlace(frames: Iterator[Stamped]) -> Iterator[Stamped]:
    graph = None
    stamps: deque[Fraction] = deque()
    for stamp, frame in frames:
        graph = graph or _graph(frame, ("bwdif", "mode=send_frame"))
        stamps.append(stamp)
        graph.vpush(frame)
        if len(stamps) > 1:  # the filter looks one frame ahead
            yield stamps.popleft(), graph.vpull()
    if graph:
        graph.vpush(None)
        yield stamps.popleft(), graph.vpull()


def pixel_format(format: PictureFormat) -> str:
    """FFmpeg's name for the planes of a picture."""
    name = {"yuv420": "yuv420p", "rgb": "gbrp", "grey": "gray"}[format.layout]
    return name if format.bits == 8 else f"{name}16le"


def plane_views(frame: av.VideoFrame) -> list[np.ndarray]:
    """A planar frame's own memory as arrays, in the order Y U V A or R G B A."""
    dtype = np.dtype(np.uint8 if frame.format.components[0].bits <= 8 else np.uint16)
    views = [
        np.ndarray((plane.height, plane.width), dtype, plane, 0, (plane.line_size, dtype.itemsize))
        for plane in frame.planes
    ]
    return [views[2], *views[:2], *views[3:]] if frame.format.is_rgb else views


def _stored_format(frame: av.VideoFrame, width: int, height: int) -> PictureFormat:
    pixels = frame.format
    is_grey = pixels.name.startswith(("gray", "ya", "mono"))
    if (is_grey or pixels.is_rgb or pixels.has_palette) and not _needs_tone_map(frame):
        layout = "grey" if is_grey else "rgb"
        if pixels.components[0].bits > 8:
            return PictureFormat(width, height, layout, 16, levels=(0, 65535))
        is_limited = is_grey and frame.color_range == ColorRange.MPEG
        return PictureFormat(width, height, layout, levels=(16, 235) if is_limited else (0, 255))
    # Players take untagged video for BT.709 from 720p up.
    is_small = frame.width < 1280 and frame.height <= 576
    is_601 = frame.colorspace in _BT601 or (frame.colorspace == _UNSPECIFIED and is_small)
    return PictureFormat(width, height, "yuv420", matrix="bt601" if is_601 else "bt709")


def _needs_tone_map(frame: av.VideoFrame) -> bool:
    return frame.color_trc in _HDR or frame.color_primaries in _WIDE_GAMUT


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to transpose, then flip across, then flip down, to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    # A player shows the stored point (x, y) at (ax + cy, bx + dy).
    a, b, _, c, d, *_ = np.frombuffer(matrix, np.int32).tolist()
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


def _shape(frame: av.VideoFrame) -> tuple[object, ...]:
    return frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range


def _graph(like: av.VideoFrame, *filters: tuple[str, str]) -> av.filter.Graph:
    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        f"video_size={like.width}x{like.height}:pix_fmt={like.format.name}:time_base=1/1000"
        f":colorspace={like.colorspace}:range={like.color_range}",
    )
    steps = [graph.add(name, options) for name, options in filters]
    graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
    return graph
