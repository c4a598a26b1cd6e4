"""The places in a video track at which decoding can start."""

import bisect
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import av

from cleanplate.media.decode.timestamps import Clock

_PACKETS_BETWEEN_ENTRIES = 4  # keeps the index small where every frame is a keyframe

# What one packet tells the decoder for the sake of all that follow, such as a palette.
Lasting = dict[str, av.packet.PacketSideData]


@dataclass(frozen=True, slots=True)
class Entry:
    """A keyframe's packet."""

    stamp: int  # on the repaired time line; its picture is shown no sooner
    number: int
    position: int | None
    size: int
    file_stamp: int | None
    clock: Clock  # as it stood before this packet
    lasting: Lasting


class Index:
    """Grows as readers pass packets that none has passed before. Safe to share among threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: list[Entry] = []
        self.reach = float("-inf")  # all the entries up to this stamp are known
        self.offsets = [0]  # one for each stretch between jumps of the file's own clock

    def take_table(self, stream: av.VideoStream, clock: Clock) -> None:
        """Take all the entries from an MP4's own table, so that no packet need be read."""
        rows = [(i, row) for i, row in enumerate(stream.index_entries) if row.is_keyframe]
        with self._lock:
            self._entries = []
            for i, row in rows:
                number = i - rows[0][0]
                if not row.is_discard and number >= self._next_number():
                    stamp = row.timestamp
                    self._entries.append(Entry(stamp, number, row.pos, row.size, stamp, clock, {}))
            self.reach = float("inf")

    def note(
        self,
        number: int,
        packet: av.Packet,
        file_stamp: int | None,
        before: Clock,
        after: Clock,
        lasting: Lasting,
    ) -> None:
        with self._lock:
            if after.stamp <= self.reach:
                return
            self.reach = after.stamp
            if after.offset != self.offsets[-1]:
                self.offsets.append(after.offset)
            # Where stamps crowd, frames are nudged apart, and a reader must see all of the crowd.
            is_clear = after.stamp > (before.highest or 0) + after.step // 4
            if packet.is_keyframe and is_clear and number >= self._next_number():
                entry = Entry(
                    after.stamp, number, packet.pos, packet.size, file_stamp, before, lasting
                )
                self._entries.append(entry)

    def entries_before(self, stamp: Fraction | float) -> Iterator[Entry]:
        """The nearest first. The start of the file is not among them."""
        count = bisect.bisect(self._entries, stamp, key=lambda entry: entry.stamp)
        return (self._entries[i] for i in reversed(range(count)))

    def _next_number(self) -> int:
        return (self._entries[-1].number if self._entries else 0) + _PACKETS_BETWEEN_ENTRIES
