"""Counting what is wrong with a track, including what its demuxer passes over in silence."""

from collections import deque

import av

from cleanplate.media.decode.timestamps import DEEPEST_REORDER

_BACK_TO_BACK = {"matroska,webm", "flv"}  # formats whose packets follow each other closely
_FRAME_A_PACKET = {"h264", "hevc", "vvc"}  # others have packets that are not meant to be shown
_USUAL_SLACK = 200  # bytes of headers between two of their packets


class Damage:
    def __init__(self, stream: av.VideoStream) -> None:
        name = stream.container.format.name
        self.needs_all_tracks = name in _BACK_TO_BACK or name == "mpegts"
        self._is_back_to_back = name in _BACK_TO_BACK
        self._listed = len(stream.index_entries) if name == "avi" else 0
        self.stamps: set[int] = set()  # of packets that did not decode cleanly
        self.breaks_off = False
        self._has_holes = False
        self._lost = 0

    def __len__(self) -> int:
        return len(self.stamps) + self._lost

    def check_place(self, packet: av.Packet, reached: int | None) -> int | None:
        """Look for a hole before a packet of any track. Returns the position that it reaches."""
        self._has_holes |= packet.is_corrupt
        if not self._is_back_to_back or packet.pos is None:
            return None
        self._has_holes |= reached is not None and packet.pos > reached + _USUAL_SLACK
        if packet.has_sidedata("matroska_block_additional"):
            return None
        return max(packet.pos, reached or 0) + packet.size  # laced packets share one position

    def count_lost(self, found: int, expected: int, *, is_end: bool) -> None:
        """A gap in time is a loss only where bytes are amiss too; else the rate just varies."""
        if self._listed and is_end:
            self._lost = max(self._listed - found, 0)
        elif self._has_holes:
            self._lost = max(expected - found, 0)


class Arrivals:
    """Follows one run of a decoder, which may take a packet and never give its frame."""

    def __init__(self, damage: Damage, codec: str) -> None:
        self._damage, self.is_followed = damage, codec in _FRAME_A_PACKET
        self._sent: deque[int] = deque()
        self._arrived: set[int] = set()
        self._first: int | None = None

    def note(self, packet: av.Packet, frames: list[av.VideoFrame]) -> None:
        for frame in frames:
            self.is_followed &= not frame.interlaced_frame  # each field may have a packet
        if not self.is_followed:
            return
        if packet.pts is not None and not packet.is_discard:
            self._sent.append(packet.pts)
        self._arrived.update(frame.pts for frame in frames if frame.pts is not None)
        if self._first is None:
            self._first = min(self._arrived, default=None)
        while len(self._sent) > (DEEPEST_REORDER if packet.size else 0):
            stamp = self._sent.popleft()
            # What is shown before the first frame leans on packets that were passed over.
            if stamp not in self._arrived and self._first is not None and stamp > self._first:
                self._damage.stamps.add(stamp)
            self._arrived.discard(stamp)
