"""One video track: its packets on a repaired time line, reachable from any keyframe."""

import bisect
import itertools
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from cleanplate.errors import CleanplateError
from cleanplate.media.containers import open_container, read_only
from cleanplate.media.source import MAX_PIXELS, check_count, check_size
from cleanplate.media.timestamps import Clock, rising

_USUAL_RATE = 25
_LONGEST_BROADCAST_GAP = 10  # seconds; FFmpeg's own rule
_PACKETS_BETWEEN_ENTRIES = 4  # keeps the index small where every frame is a keyframe

Stamped = tuple[Fraction, av.VideoFrame]


@dataclass(frozen=True, slots=True)
class Entry:
    """A packet at which decoding can start."""

    number: int
    position: int | None
    size: int
    seek_stamp: int | None
    clock: Clock  # as it stood after this packet


class Track:
    """Every reader that goes further than any before it adds to the index of entries.

    So nothing is read ahead of need, and a frame has the same stamp however it is reached.
    """

    def __init__(self, path: Path, stream: av.VideoStream) -> None:
        if stream.codec_context is None:
            raise CleanplateError(f"{path.name} uses a video codec that cannot be decoded.")
        check_size(path, stream.codec_context.width, stream.codec_context.height)
        self.path = path
        self.index = stream.index
        self.tick = as_fraction(stream.time_base)
        rate = as_fraction(stream.guessed_rate or stream.average_rate or _USUAL_RATE)
        self.step = max(1, round(1 / (rate * self.tick)))
        container_format = stream.container.format
        flags = av.format.Flags(container_format.flags)
        # These store the order of decoding only, so a picture is due when the decoder gives it.
        self._by_decoding_time = container_format.name == "avi" or (
            av.format.Flags.no_timestamps in flags
        )
        self._is_broadcast = av.format.Flags.ts_discont in flags
        gap = max(round(_LONGEST_BROADCAST_GAP / self.tick), 10 * self.step)
        self._first_clock = Clock(self.step, gap if self._is_broadcast else None)
        self._lock = threading.Lock()
        self._entries: list[Entry] = []
        self._indexed_to = float("-inf")
        self.last_clock: Clock | None = None  # known once a reader has reached the end
        self.offsets = [0]  # one for each stretch between jumps of the file's own clock
        self.damaged: set[int | None] = set()  # stamps
        self.broke_off = False

    def decode(self, stamp: Fraction | None = None, lead: int = 0) -> Generator[Stamped]:
        """Frames to the end, from at least `lead` frames before the one shown at `stamp`."""
        for entry in self._entries_before(stamp):
            with closing(self._decode_from(entry)) as frames:
                head = list(itertools.islice(frames, lead + 1))
                if entry is None or stamp is None or (len(head) > lead and head[-1][0] <= stamp):
                    while head:
                        yield head.pop(0)
                    yield from frames
                    return

    def has_entry_between(self, low: Fraction, high: Fraction) -> bool:
        self._index_to(high)
        return self._count_entries(low) < self._count_entries(high)

    def keyframes_near(self, stamps: Iterable[Fraction]) -> Generator[Stamped]:
        """The keyframe before each stamp, once each, going by the file's own index."""
        with open_container(self.path) as container:
            stream = self._prepare(container, threads="SLICE")
            seen = set()
            for stamp in stamps:
                with suppress(av.FFmpegError, StopIteration):
                    container.seek(int(stamp), stream=stream)
                    packets = container.demux(stream)
                    packet = next(packet for packet in packets if packet.is_keyframe)
                    raw = self._raw_stamp(packet)
                    if raw is not None and raw not in seen:
                        seen.add(raw)
                        frames = stream.decode(packet) or stream.decode(None)
                        yield Fraction(raw), next(iter(frames))

    def _count_entries(self, stamp: Fraction) -> int:
        return bisect.bisect(self._entries, stamp, key=lambda entry: entry.clock.stamp)

    def _entries_before(self, stamp: Fraction | None) -> Iterator[Entry | None]:
        """The nearest first. None stands for the start of the file."""
        if stamp is not None:
            self._index_to(stamp)
            yield from (self._entries[i] for i in range(self._count_entries(stamp) - 1, 0, -1))
        yield None

    def _index_to(self, stamp: Fraction) -> None:
        if self.last_clock or self._indexed_to > stamp:
            return
        entry = self._entries[-1] if len(self._entries) > 1 else None
        with closing(self._packets(entry)) as packets:
            for _ in packets:
                if self._indexed_to > stamp:
                    break

    def _decode_from(self, entry: Entry | None) -> Generator[Stamped]:
        with closing(self._packets(entry)) as packets:
            frames = self._decoded(packets)
            if entry:
                # Pictures shown before the keyframe may lean on others that we skipped.
                frames = itertools.dropwhile(lambda frame: not frame.key_frame, frames)
            stamped = ((f.dts if self._by_decoding_time else f.pts, f) for f in frames)
            yield from rising(stamped, self.step)

    def _decoded(self, packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame]:
        for packet in packets:
            try:
                frames = packet.decode()
            except av.FFmpegError:
                self.damaged.add(packet.pts)
                continue
            for frame in frames:
                if frame.is_corrupt:
                    self.damaged.add(frame.pts)
                yield frame

    def _packets(self, entry: Entry | None) -> Generator[av.Packet]:
        """Restamped packets from an entry on, then the empty one that drains a decoder."""
        container, packets = self._open_at(entry)
        with container:
            clock = entry.clock if entry else self._first_clock
            for number, packet in enumerate(packets, entry.number if entry else 0):
                if not entry or number > entry.number:
                    before, clock = clock, clock.after(self._raw_stamp(packet), packet.is_keyframe)
                    self._note(number, packet, before, clock)
                packet.pts = clock.stamp
                packet.dts = clock.stamp if self._by_decoding_time else None
                yield packet
            self.last_clock = clock
            drain: av.Packet = av.Packet()
            drain.stream = container.streams[self.index]
            yield drain

    def _note(self, number: int, packet: av.Packet, before: Clock, clock: Clock) -> None:
        check_count(self.path, number + 1)
        with self._lock:
            if clock.stamp <= self._indexed_to:
                return
            self._indexed_to = clock.stamp
            if clock.offset != self.offsets[-1]:
                self.offsets.append(clock.offset)
            if not self._entries or (
                packet.is_keyframe
                and number >= self._entries[-1].number + _PACKETS_BETWEEN_ENTRIES
                and clock.stamp > (before.highest or 0) + self.step // 4
            ):
                seek_stamp = self._raw_stamp(packet)
                self._entries.append(Entry(number, packet.pos, packet.size, seek_stamp, clock))

    def _raw_stamp(self, packet: av.Packet) -> int | None:
        return packet.dts if self._by_decoding_time else packet.pts

    def _open_at(self, entry: Entry | None) -> tuple[InputContainer, Iterator[av.Packet]]:
        if entry and (found := self._seek(entry)):
            return found
        container = open_container(self.path)
        packets = self._demux(container, self._prepare(container))
        # Some files cannot be sought in; passing over packets is still far cheaper than decoding.
        return container, itertools.islice(
            _from_first_keyframe(packets), entry.number if entry else 0, None
        )

    def _seek(self, entry: Entry) -> tuple[InputContainer, Iterator[av.Packet]] | None:
        """Demuxers land near what was asked for, so look for the very packet from there."""
        if entry.position is None or entry.seek_stamp is None:
            return None
        container = open_container(self.path)
        stream = self._prepare(container)
        with suppress(av.FFmpegError):
            if self._is_broadcast:
                earlier = self._entries[self._count_entries(Fraction(entry.clock.stamp)) - 2]
                container.seek(earlier.position or 0, unsupported_byte_offset=True)
            else:
                container.seek(entry.seek_stamp, stream=stream)
            packets = self._demux(container, stream)
            for packet in packets:
                found = packet.pos, packet.size, self._raw_stamp(packet)
                if found == (entry.position, entry.size, entry.seek_stamp):
                    return container, itertools.chain([packet], packets)
                if (packet.pos or 0) > entry.position:
                    break
        container.close()
        return None

    def _prepare(self, container: InputContainer, threads: str = "AUTO") -> av.VideoStream:
        stream = container.streams[self.index]
        assert isinstance(stream, av.VideoStream)
        read_only(container, stream)
        stream.codec_context.thread_type = threads
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        return stream

    def _demux(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
        try:
            yield from (packet for packet in container.demux(stream) if packet.size)
        except av.FFmpegError:
            self.broke_off = True


def _from_first_keyframe(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """What comes before it decodes to smears, unless the file marks no keyframes at all."""
    skipped = []
    for packet in itertools.islice(packets, 1000):
        if packet.is_keyframe:
            skipped = [packet]
            break
        skipped.append(packet)
    yield from skipped
    yield from packets


def as_fraction(ratio: av.AVRational | int) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)
