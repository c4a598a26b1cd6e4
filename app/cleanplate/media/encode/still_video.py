"""Writing a video that seldom changes, without encoding its repeats.

In H.264 a frame that says "as before" is the same few bytes whatever the picture, apart from a
counter. So repeats are kept from the encoder and filled in with one such frame, which it made for a
blank picture, and every frame's counter is set to its true place. That is rehearsed first; if this
x264 lays its frames out in another way, it encodes them all.
"""

from collections.abc import Sequence
from functools import cached_property

import av
import numpy as np
from av.video.frame import PictureType

from cleanplate.media.encode.video import Encoding, VideoWriter

_KEYFRAME_EVERY = 250  # x264's own limit
# How x264 starts a P-frame: start code, unit type, first block, slice type and parameter set.
# The counter (frame_num) takes the next four bits.
_P_FRAME = 0x00000001_41 << 7 | 0b1_00110_1
_START_CODE = b"\0\0\1"  # of each unit; a frame in several slices has a counter in each
_HEAD_BYTES, _COUNTER_BITS, _BITS_AFTER_COUNTER = 7, 4, 5


def still_h264(quality: str, cores: int) -> Encoding:
    """No search for motion, no B-frames, and one quantiser throughout."""
    quantiser = {"draft": "26", "standard": "18", "best": "10"}[quality]
    tools = "cabac=1:8x8dct=1:deblock=0,0"  # cheap, and they keep the file small
    options = {"preset": "ultrafast", "qp": quantiser, "x264-params": tools}
    return Encoding("mp4", "libx264", "yuv420p", options, max(cores // 2, 1))


class StillVideoWriter(VideoWriter):
    """For `still_h264`. A picture that repeats the one before costs next to nothing."""

    _planes: Sequence[np.ndarray] = ()
    _muxed = 0
    _keyframe = 0

    def write(self, planes: Sequence[np.ndarray]) -> None:
        if self._as_before is None:
            return super().write(planes)
        is_key = self._count % _KEYFRAME_EVERY == 0
        if not is_key and all(map(_is_same, planes, self._planes, strict=False)):
            self._count += 1
            return
        self._planes, frame = tuple(planes), self._frame(planes)
        if is_key:
            frame.pict_type = PictureType.I
        self._encode(frame)

    def _drain(self) -> None:
        super()._drain()
        if self._as_before:
            self._fill_until(self._count)

    def _mux(self, packet: av.Packet, index: int) -> None:
        if self._as_before is None:
            return super()._mux(packet, index)
        self._fill_until(index)
        if packet.is_keyframe:
            self._keyframe = index
            super()._mux(packet, index)
        else:
            self._mux_p_frame(bytes(packet), index)
        self._muxed = index + 1

    def _fill_until(self, stop: int) -> None:
        assert self._as_before
        for index in range(self._muxed, stop):
            self._mux_p_frame(self._as_before, index)

    def _mux_p_frame(self, data: bytes, index: int) -> None:
        packet: av.Packet = av.Packet(_numbered(data, index - self._keyframe))
        packet.stream, packet.time_base = self._stream, self._tick
        packet.pts = packet.dts = int(self._stamps[index])
        super()._mux(packet, index)

    @cached_property
    def _as_before(self) -> bytes | None:
        """Mid-grey is coded exactly, so its repeat touches nothing up."""
        codec = av.CodecContext.create("libx264", "w")
        self._configure(codec)
        grey = self._frame([np.full(shape, 128, np.uint8) for shape in self._format.plane_shapes])
        packets = []
        for grey.pts in range(3):
            packets += codec.encode(grey)
        *_, first, second = map(bytes, packets + codec.encode(None))
        counts_as_known = all(_numbered(data, n) == data for n, data in ((1, first), (2, second)))
        return first if counts_as_known and first.count(_START_CODE) == 1 else None


def _numbered(p_frame: bytes, counter: int) -> bytes:
    after = int.from_bytes(p_frame[:_HEAD_BYTES]) % (1 << _BITS_AFTER_COUNTER)
    head = (_P_FRAME << _COUNTER_BITS | counter % 2**_COUNTER_BITS) << _BITS_AFTER_COUNTER | after
    return head.to_bytes(_HEAD_BYTES) + p_frame[_HEAD_BYTES:]


def _is_same(plane: np.ndarray, other: np.ndarray) -> bool:
    return plane is other or np.array_equal(plane, other)
