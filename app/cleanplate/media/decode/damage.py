"""Counting what is wrong with a track, including what its demuxer passes over in silence."""

import av

_BACK_TO_BACK = {"matroska,webm", "flv"}  # formats whose packets follow each other closely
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
