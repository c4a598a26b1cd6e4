"""Writing a video that seldom changes, without encoding its repeats.

In H.264 a frame that says "as before" is the same few bytes whatever the picture, apart from a
counter that x264 wraps at 16. So whole turns of that counter are kept from the encoder, and filled
in with frames that it made once for a blank picture.
"""

from collections.abc import Sequence
from functools import cached_property

import av
import numpy as np
from av.video.frame import PictureType

from cleanplate.media.encoding import Encoding, VideoWriter

_TURN = 16
_KEYFRAME_EVERY = 15 * _TURN + 1  # within x264's own 250


def still_h264(quality: str, cores: int) -> Encoding:
    """No search for motion, no B-frames, and one quantiser throughout."""
    quantiser = {"draft": "26", "standard": "18", "best": "10"}[quality]
    tools = "cabac=1:8x8dct=1:deblock=0,0"  # cheap, and they keep the file small
    options = {"preset": "ultrafast", "qp": quantiser, "x264-params": tools}
    return Encoding("mp4", "libx264", "yuv420p", options, max(cores // 2, 1))


class StillVideoWriter(VideoWriter):
    """For `still_h264`. A picture that repeats the one before costs next to nothing."""

    _planes: Sequence[np.ndarray] = ()
    _latest: av.VideoFrame
    _repeats = 0
    _muxed = 0
    _keyframe = 0

    def write(self, planes: Sequence[np.ndarray]) -> None:
        is_key = (self._count + self._repeats) % _KEYFRAME_EVERY == 0
        if not is_key and all(map(_is_same, planes, self._planes)):
            self._repeats += 1
            return
        self._settle_repeats()
        self._planes, self._latest = tuple(planes), self._frame(planes)
        if is_key:
            self._latest.pict_type = PictureType.I
        self._encode(self._latest)
        self._latest.pict_type = PictureType.NONE  # for its repeats

    def _settle_repeats(self) -> None:
        turns, rest = divmod(self._repeats, _TURN)
        for _ in range(rest):
            self._encode(self._latest)
        self._count += turns * _TURN
        self._repeats = 0

    def _drain(self) -> None:
        self._settle_repeats()
        super()._drain()
        self._fill_until(self._count)

    def _mux(self, packet: av.Packet, index: int) -> None:
        self._fill_until(index)
        if packet.is_keyframe:
            self._keyframe = index
        super()._mux(packet, index)
        self._muxed = index + 1

    def _fill_until(self, stop: int) -> None:
        for index in range(self._muxed, stop):
            packet: av.Packet = av.Packet(self._as_before[(index - self._keyframe - 1) % _TURN])
            packet.stream, packet.time_base = self._stream, self._tick
            packet.pts = packet.dts = int(self._stamps[index])
            super()._mux(packet, index)

    @cached_property
    def _as_before(self) -> list[bytes]:
        """The turn that follows a keyframe. Mid-grey is coded exactly, so nothing is touched up."""
        codec = av.CodecContext.create("libx264", "w")
        self._configure(codec)
        grey = self._frame([np.full_like(plane, 128) for plane in self._planes])
        packets = []
        for grey.pts in range(_TURN + 1):
            packets += codec.encode(grey)
        return [bytes(packet) for packet in (packets + codec.encode(None))[1:]]


def _is_same(plane: np.ndarray, other: np.ndarray) -> bool:
    return plane is other or np.array_equal(plane, other)
