"""Writing video files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from math import lcm
from pathlib import Path
from statistics import median_low
from typing import Self

import av
import cv2
import numpy as np

from cleanplate.errors import CleanplateError
from cleanplate.media.filters import plane_views
from cleanplate.media.sound import add_sound
from cleanplate.media.source import MAX_SIDE, Source
from cleanplate.media.video import VideoSource
from cleanplate.picture import PictureFormat, doubled

_BT709, _BT601, _LIMITED_RANGE = 1, 6, 1  # FFmpeg's numbers
_FINEST_TIME_SCALE = 120_000  # ticks a second
_MOST_THREADS = 8  # each holds several frames


@dataclass(frozen=True)
class Encoding:
    container: str
    codec: str
    pixels: str
    options: dict[str, str]
    threads: int


def h264(quality: str, cores: int) -> Encoding:
    preset, crf = {
        "draft": ("ultrafast", "26"),
        "standard": ("veryfast", "18"),
        "best": ("medium", "12"),
    }[quality]
    return Encoding("mp4", "libx264", "yuv420p", {"preset": preset, "crf": crf}, cores)


def still_h264(quality: str, cores: int) -> Encoding:
    """For a picture that barely moves, where searching for motion is wasted work."""
    quantiser = {"draft": "26", "standard": "18", "best": "10"}[quality]
    tools = "cabac=1:8x8dct=1:deblock=0,0"  # cheap, and they keep the file small
    options = {"preset": "ultrafast", "qp": quantiser, "x264-params": tools}
    return Encoding("mp4", "libx264", "yuv420p", options, max(cores // 4, 1))


def prores(quality: str, cores: int) -> Encoding:
    """ProRes 4444 has one quality."""
    return Encoding("mov", "prores", "yuva444p10le", {"profile": "4"}, cores)  # 4444


class VideoWriter:
    """Takes one picture for each of `times`, as 8-bit 4:2:0 planes, then alpha if it is kept.

    The file starts at the first of the times, and is finished on leaving the context.
    """

    def __init__(
        self,
        path: Path,
        format: PictureFormat,
        times: Sequence[Fraction],
        encoding: Encoding,
        sound_from: Source | None = None,
    ) -> None:
        if format.width > MAX_SIDE:
            raise CleanplateError(
                f"The video would be {format.width} pixels wide, past the limit of {MAX_SIDE}."
            )
        self._path = path
        self._tick, self._stamps = _timeline(times)
        self._count = 0
        self._container = av.open(
            f"file:{path.absolute()}",
            "w",
            encoding.container,
            container_options={"movflags": "+faststart"},
        )
        step = int(median_low(np.diff(self._stamps[:1000]).tolist()))
        self._stream = self._add_stream(format, encoding, 1 / (step * self._tick))
        codec = self._stream.codec_context
        self._frame = av.VideoFrame(codec.width, codec.height, encoding.pixels)
        _tag_colours(self._frame, format)  # ProRes reads them from here
        self._sound: Iterator[av.Packet] = iter(())
        self._sound_time = Fraction(0)
        self._cleanup = ExitStack()
        if isinstance(sound_from, VideoSource):
            length = int(self._stamps[-1]) * self._tick
            sound = add_sound(self._container, sound_from, times[0], length)
            self._sound = self._cleanup.enter_context(sound)

    def write(self, planes: Sequence[np.ndarray]) -> None:
        frame = self._frame
        frame.make_writable()  # copies it only if the encoder still holds it
        if len(planes) == 4:
            planes = _ten_bit_444(planes)
        for target, plane in zip(plane_views(frame), planes, strict=True):
            height, width = plane.shape
            target[:height, :width] = plane
            target[:height, width:] = plane[:, -1:]
            target[height:] = target[height - 1]
        frame.pts, frame.time_base = int(self._stamps[self._count]), self._tick
        self._count += 1
        self._mux(frame)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            try:
                if not failure:
                    self._mux(None)
                    with _as_os_errors():
                        self._container.mux(list(self._sound))
                        self._container.close()
                    return
            except BaseException:
                self._abandon()
                raise
            self._abandon()

    def _abandon(self) -> None:
        # Deleting first spares us the pass over the whole file that moves its index to the front.
        with suppress(OSError):
            self._path.unlink()
        with suppress(OSError, av.FFmpegError):
            self._container.close()

    def _add_stream(
        self, format: PictureFormat, encoding: Encoding, rate: Fraction
    ) -> av.VideoStream:
        stream = self._container.add_stream(encoding.codec, rate, dict(encoding.options))
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width = format.width + format.width % 2
        codec.height = format.height + format.height % 2
        codec.pix_fmt = encoding.pixels
        stream.time_base = codec.time_base = self._tick
        codec.sample_aspect_ratio = 1
        _tag_colours(codec, format)
        codec.thread_type = "FRAME"
        codec.thread_count = min(encoding.threads, _MOST_THREADS)
        return stream

    def _mux(self, frame: av.VideoFrame | None) -> None:
        with _as_os_errors():
            for packet in self._stream.encode(frame):
                assert packet.pts is not None
                following = self._stamps[np.searchsorted(self._stamps, packet.pts) + 1]
                packet.duration = int(following) - packet.pts
                self._mux_sound_until(packet.pts * self._tick)
                self._container.mux(packet)

    def _mux_sound_until(self, time: Fraction) -> None:
        while self._sound_time <= time and (packet := next(self._sound, None)) is not None:
            self._sound_time = packet.time_base * (packet.pts or 0)
            self._container.mux(packet)


def _tag_colours(target: av.VideoCodecContext | av.VideoFrame, format: PictureFormat) -> None:
    target.colorspace = _BT709 if format.matrix == "bt709" else _BT601
    target.color_primaries = target.color_trc = _BT709
    target.color_range = _LIMITED_RANGE


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """PyAV has classes of its own for a full disk and the like."""
    try:
        yield
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror) from error


def _timeline(times: Sequence[Fraction]) -> tuple[Fraction, np.ndarray]:
    """A tick, and in such ticks the start of each frame and the end of the last."""
    scale = lcm(*{time.denominator for time in times})
    # Exact where that is possible; fine enough for sound and for editors in any case.
    scale = 90_000 if scale > _FINEST_TIME_SCALE else scale * -(-10_000 // scale)
    stamps = np.array([round((time - times[0]) * scale) for time in times])
    order = np.arange(len(stamps))
    stamps = np.maximum.accumulate(stamps - order) + order  # rounding must not merge two frames
    last_length = median_low(np.diff(stamps[-9:]).tolist() or [scale // 25])
    return Fraction(1, scale), np.append(stamps, stamps[-1] + last_length)


def _ten_bit_444(planes: Sequence[np.ndarray]) -> list[np.ndarray]:
    luma, *chroma, alpha = planes
    wide = [doubled(plane * np.uint16(4), luma.shape) for plane in chroma]
    return [luma * np.uint16(4), *wide, cv2.LUT(alpha, _TEN_BIT_ALPHA)]


_TEN_BIT_ALPHA = np.round(np.arange(256) * 1023 / 255).astype(np.uint16)
