"""Writing video files."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil
from pathlib import Path
from statistics import median_low
from typing import Self

import av
import cv2
import numpy as np

from cleanplate.core.errors import CleanplateError
from cleanplate.core.picture import PictureFormat, doubled, evened, relevelled
from cleanplate.core.threads import is_huge
from cleanplate.media.decode.video import VideoSource
from cleanplate.media.encode.level import state_level
from cleanplate.media.encode.sound import add_sound
from cleanplate.media.encode.timing import evened_out, timecode_after, timeline
from cleanplate.media.source import MAX_SIDE, Source

_MATRICES, _LIMITED_RANGE = {"bt709": 1, "bt601": 6, "bt2020": 9}, 1  # FFmpeg's numbers
_PRORES_TRANSFER_AT = 23  # in a frame's header
_MOST_PIXELS_WITH_ALPHA = 16_000_000  # past it, a count of bits overflows in the quicker encoder
_LAMBDA = 118  # FFmpeg's units in a step of the quantiser
_MOST_THREADS = 8  # each holds several frames


@dataclass(frozen=True)
class Encoding:
    container: str
    codec: str
    pixels: str
    options: dict[str, str]
    threads: int
    thread_type: str = "FRAME"

    @property
    def is_for_editing(self) -> bool:
        return self.container == "mov"


def h264(quality: str, cores: int) -> Encoding:
    preset, crf = {
        "draft": ("ultrafast", "26"),
        "standard": ("veryfast", "18"),
        "best": ("medium", "12"),
    }[quality]
    # On flat black any motion fits, so x264's look-ahead spreads a subject's all over the picture
    # and then searches it all. Each of its threads takes a band, and the spread stops at the edge.
    options = {"preset": preset, "crf": crf, "x264-params": "lookahead-threads=4"}
    return Encoding("mp4", "libx264", "yuv420p", options, cores)


def _frame_by_frame(encoding: Encoding) -> Encoding:
    """x264 would hold dozens of frames, which at the size of photos is gigabytes."""
    options = encoding.options | {"tune": "zerolatency", "refs": "1", "subq": "0"}
    return replace(encoding, options=options, thread_type="SLICE")


def prores(format: PictureFormat, cores: int, *, alpha: bool = False) -> Encoding:
    """422 HQ, or 4444 for alpha and for full chroma. Each has one quality."""
    if alpha and format.pixels > _MOST_PIXELS_WITH_ALPHA:
        options = {"profile": "4", "global_quality": str(2 * _LAMBDA)}  # a fixed quantiser is quick
        return Encoding("mov", "prores_ks", "yuva444p10le", options, cores, "SLICE")
    if alpha or format.layout == "yuv444":
        pixels = "yuva444p10le" if alpha else "yuv444p10le"
        return Encoding("mov", "prores", pixels, {"profile": "4"}, cores)
    return Encoding("mov", "prores", "yuv422p10le", {"profile": "3"}, cores)


class VideoWriter:
    """Takes one picture for each of `times`, as the planes of a YUV format, then any alpha.

    The file starts at the first of the times, and is finished on leaving the context. It takes
    its sound from `source`, and a MOV its timecode too.
    """

    def __init__(
        self,
        path: Path,
        format: PictureFormat,
        times: Sequence[Fraction],
        encoding: Encoding,
        source: Source | None = None,
        *,
        sound: bool = True,
    ) -> None:
        if format.width > MAX_SIDE:
            raise CleanplateError(
                f"The video would be {format.width} pixels wide, past the limit of {MAX_SIDE}."
            )
        self._path = path
        self._tick, self._stamps = timeline(
            evened_out(times, source.recording.interval if source else None)
        )
        self._sizes = array("I")  # of the packets
        self._count = 0
        self._container = av.open(
            f"file:{path.absolute()}",
            "w",
            encoding.container,
            container_options={"movflags": "+faststart"},
        )
        step = int(median_low(np.diff(self._stamps[:1000]).tolist()))
        if encoding.codec == "libx264" and is_huge(format.pixels):
            encoding = _frame_by_frame(encoding)
        self._format, self._encoding, self._rate = format, encoding, 1 / (step * self._tick)
        stream = self._container.add_stream(encoding.codec, self._rate)
        assert isinstance(stream, av.VideoStream)
        stream.time_base = self._tick
        self._configure(stream.codec_context)
        self._stream = stream
        self._sound: Iterator[av.Packet] = iter(())
        self._sound_time = Fraction(0)
        self._cleanup = ExitStack()
        if source and encoding.is_for_editing:
            self._add_timecode(source, times[0])
        if sound and isinstance(source, VideoSource):
            length = int(self._stamps[-1]) * self._tick
            self._sound = self._cleanup.enter_context(
                add_sound(
                    self._container, source, times[0], length, for_editing=encoding.is_for_editing
                )
            )

    def write(self, planes: Sequence[np.ndarray]) -> None:
        """The planes are not copied, so they must not change afterwards."""
        self._encode(self._frame(planes))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            try:
                if not failure:
                    with _as_os_errors():
                        self._drain()
                        self._container.mux(list(self._sound))
                        self._container.close()
                    if self._encoding.codec == "libx264":
                        self._state_level()
                    return
            except BaseException:
                self._abandon()
                raise
            self._abandon()

    def _add_timecode(self, source: Source, start: Fraction) -> None:
        first, interval = source.recording.timecode, source.recording.interval
        rate = 1 / interval if interval else self._rate
        if first and (timecode := timecode_after(first, round(start * rate), rate)):
            self._stream.metadata["timecode"] = timecode

    def _state_level(self) -> None:
        blocks = ceil(self._format.width / 16) * ceil(self._format.height / 16)
        times = self._stamps[: len(self._sizes) + 1] * float(self._tick)
        state_level(self._path, blocks, times, self._sizes)

    def _abandon(self) -> None:
        # Deleting first spares us the pass over the whole file that moves its index to the front.
        with suppress(OSError):
            self._path.unlink()
        with suppress(OSError, av.FFmpegError):
            self._container.close()

    def _configure(self, codec: av.VideoCodecContext) -> None:
        codec.options = dict(self._encoding.options)
        codec.width = self._format.width + self._format.width % 2
        codec.height = self._format.height + self._format.height % 2
        codec.pix_fmt = self._encoding.pixels
        codec.time_base, codec.framerate = self._tick, self._rate
        codec.sample_aspect_ratio = 1
        _tag_colours(codec, self._format)
        codec.thread_type = self._encoding.thread_type
        is_single = self._encoding.thread_type == "FRAME" and is_huge(self._format.pixels)
        codec.thread_count = 1 if is_single else min(self._encoding.threads, _MOST_THREADS)

    def _frame(self, planes: Sequence[np.ndarray]) -> av.VideoFrame:
        if self._encoding.pixels == "yuv420p":
            planes = [evened(planes[0]), *planes[1:]]
        else:
            planes = _ten_bit(planes, self._format, is_422="422" in self._encoding.pixels)
        # DLPack shares only writable arrays.
        shared = tuple(np.require(plane, requirements=["C", "W"]) for plane in planes)
        frame = av.VideoFrame.from_dlpack(shared, self._encoding.pixels)
        _tag_colours(frame, self._format)  # ProRes reads them from here
        return frame

    def _encode(self, frame: av.VideoFrame) -> None:
        frame.pts, frame.time_base = int(self._stamps[self._count]), self._tick
        self._count += 1
        with _as_os_errors():
            self._mux_all(self._stream.encode(frame))

    def _drain(self) -> None:
        self._mux_all(self._stream.encode(None))

    def _mux_all(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            assert packet.pts is not None
            self._mux(packet, int(np.searchsorted(self._stamps, packet.pts)))

    def _mux(self, packet: av.Packet, index: int) -> None:
        start, end = self._stamps[index : index + 2].tolist()
        packet.duration = end - start
        if self._encoding.codec == "prores" and (transfer := self._format.colour.transfer) < 256:
            memoryview(packet)[_PRORES_TRANSFER_AT] = transfer  # the encoder blanks most of them
        self._sizes.append(packet.size)
        self._mux_sound_until(start * self._tick)
        self._container.mux(packet)

    def _mux_sound_until(self, time: Fraction) -> None:
        while self._sound_time <= time and (packet := next(self._sound, None)) is not None:
            self._sound_time = packet.time_base * (packet.pts or 0)
            self._container.mux(packet)


def _tag_colours(target: av.VideoCodecContext | av.VideoFrame, format: PictureFormat) -> None:
    target.colorspace = _MATRICES[format.matrix]
    target.color_primaries, target.color_trc = format.colour.primaries, format.colour.transfer
    target.color_range = _LIMITED_RANGE


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """PyAV has classes of its own for a full disk and the like."""
    try:
        yield
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror) from error


def _ten_bit(
    planes: Sequence[np.ndarray], format: PictureFormat, *, is_422: bool
) -> list[np.ndarray]:
    luma, *chroma = (relevelled(plane, (0, 2**format.bits), (0, 1024), 16) for plane in planes[:3])
    luma = evened(luma)
    if format.layout != "yuv420":
        chroma = [evened(plane)[:, :: 1 + is_422] for plane in chroma]
    elif is_422:
        chroma = [cv2.resize(plane, None, fx=1, fy=2) for plane in chroma]
    else:
        chroma = [doubled(plane, luma.shape) for plane in chroma]
    alpha = [cv2.LUT(evened(plane), _TEN_BIT_ALPHA) for plane in planes[3:]]
    # The largest 16-bit values round up to 1024.
    return [*(np.minimum(plane, 1023) for plane in (luma, *chroma)), *alpha]


_TEN_BIT_ALPHA = np.round(np.arange(256) * 1023 / 255).astype(np.uint16)
