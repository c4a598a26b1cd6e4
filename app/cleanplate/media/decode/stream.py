"""One video track: its packets on a repaired time line, reachable from any keyframe."""

import itertools
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path
from typing import Final

import av
from av.container import InputContainer

from cleanplate.core.errors import CleanplateError
from cleanplate.core.threads import usable_cores
from cleanplate.media.decode.containers import open_container, read_only
from cleanplate.media.decode.damage import Arrivals, Damage
from cleanplate.media.decode.index import Entry, Index, Lasting
from cleanplate.media.decode.timestamps import DEEPEST_REORDER, Clock, rising
from cleanplate.media.source import MAX_PIXELS, check_count, check_size

_USUAL_RATE = 25
_LONGEST_BROADCAST_GAP = 10  # seconds; FFmpeg's own rule
_MOST_ERRORS_IN_A_ROW = 100
_FRAMES_TO_SETTLE = 12  # after a seek, before shuffled stamps fall into place
# More than FFmpeg would take: frames wait for those they lean on, which leaves cores idle.
_DECODER_THREADS = min(usable_cores() + 4, 16)
_DROP_IN_SILENCE = {"hevc", "vvc"}  # every frame that leans on a lost one
_LASTING: Final = ("palette", "new_extradata")

Stamped = tuple[Fraction, av.VideoFrame]


class StreamReader:
    """A frame has the same stamp however it is reached, and nothing is read ahead of need."""

    def __init__(self, path: Path, stream: av.VideoStream) -> None:
        if stream.codec_context is None:
            raise CleanplateError(f"{path.name} uses a video codec that cannot be decoded.")
        check_size(path, stream.codec_context.width, stream.codec_context.height)
        self.path = path
        self.number, self._codec = stream.index, stream.codec_context.name
        self.tick = as_fraction(stream.time_base)
        self.rate = rate = as_fraction(stream.guessed_rate or stream.average_rate or _USUAL_RATE)
        self.step = max(1, round(1 / (rate * self.tick)))
        self._frames_a_tick = rate * self.tick
        container_format = stream.container.format
        flags = av.format.Flags(container_format.flags)
        # These store the order of decoding only, so a picture is due when the decoder gives it.
        self._by_decoding_time = container_format.name == "avi" or (
            av.format.Flags.no_timestamps in flags
        )
        self._is_broadcast = av.format.Flags.ts_discont in flags
        gap = max(round(_LONGEST_BROADCAST_GAP / self.tick), 10 * self.step)
        # An MP4's table lists every frame by its length, so its clock cannot jump.
        self._has_table = "mp4" in container_format.name and stream.frames > 0
        self._first_clock = Clock(
            self.step,
            reorders=stream.codec_context.has_b_frames and not self._by_decoding_time,
            may_jump=not self._has_table,
            longest_gap=gap if self._is_broadcast else None,
        )
        self._is_shuffled = False
        self.index = Index()
        self.damage = Damage(stream)
        self.last_stamp: int | None = None  # known once a reader has reached the end
        self._first_stamp: int | None = None

    def decode(self, stamp: Fraction | None = None, lead: int = 0) -> Generator[Stamped]:
        """Frames to the end, from at least `lead` frames before the one shown at `stamp`."""
        last = None
        with closing(self._decode(stamp, lead, "AUTO")) as frames:
            for last, frame in frames:
                yield last, frame
        # Damage near the end makes a threaded decoder drop the frames that it still holds.
        if last is None or last + self.step <= (self.last_stamp or 0):
            # It also blames the wrong packets, so these are counted afresh.
            entry = next(self._entries_before(last))
            self.damage.stamps = {
                at for at in list(self.damage.stamps) if entry and at < entry.stamp
            }
            with closing(self._decode(last, 0, "SLICE")) as frames:
                yield from (item for item in frames if last is None or item[0] > last)

    def has_entry_between(self, low: Fraction, high: Fraction) -> bool:
        entry = next(self._entries_before(high))
        return entry is not None and entry.stamp > low

    def count_before(self, stamp: Fraction) -> int:
        """How many frames are shown before that one. None is decoded."""
        count = 0
        with closing(self._packets(None)) as packets:
            for packet in packets:
                if packet.pts is None or packet.pts > stamp + DEEPEST_REORDER * self.step:
                    break
                count += packet.pts < stamp and not packet.is_discard
        return count

    def keyframes_near(self, stamps: Iterable[Fraction]) -> Generator[Stamped]:
        """The keyframe before each stamp, once each, going by the file's own index."""
        with open_container(self.path) as container:
            stream = self._stream(container)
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

    def _decode(self, stamp: Fraction | None, lead: int, threads: str) -> Generator[Stamped]:
        if self._is_shuffled:
            lead += _FRAMES_TO_SETTLE
        for entry in self._entries_before(stamp):
            with closing(self._decode_from(entry, threads)) as frames:
                head = list(itertools.islice(frames, lead + 1))
                if entry is None or stamp is None or (len(head) > lead and head[-1][0] <= stamp):
                    while head:
                        yield head.pop(0)
                    yield from frames
                    return

    def _entries_before(self, stamp: Fraction | None) -> Iterator[Entry | None]:
        """The nearest first. None stands for the start of the file."""
        if stamp is not None:
            self._index_to(stamp)
            yield from self.index.entries_before(stamp)
        yield None

    def _index_to(self, stamp: Fraction) -> None:
        if self.index.reach > stamp:
            return
        if self._has_table:
            with open_container(self.path) as container:
                self.index.take_table(self._stream(container), self._first_clock)
        elif self.last_stamp is None:
            with closing(self._packets(next(self.index.entries_before(stamp), None))) as packets:
                for _ in packets:
                    if self.index.reach > stamp:
                        break

    def _decode_from(self, entry: Entry | None, threads: str) -> Generator[Stamped]:
        with closing(self._packets(entry, threads)) as packets:
            stamped = self._stamped(self._decoded(packets, is_midway=entry is not None))
            if entry:  # there is nothing to count on from
                stamped = itertools.dropwhile(lambda item: item[0] is None, stamped)
            yield from rising(stamped, self.step)

    def _stamped(
        self, frames: Iterator[av.VideoFrame]
    ) -> Iterator[tuple[int | None, av.VideoFrame]]:
        before = None
        for frame in frames:
            stamp = frame.dts if self._by_decoding_time else frame.pts
            self._is_shuffled |= stamp is not None and before is not None and stamp < before
            before = stamp
            yield stamp, frame

    def _decoded(self, packets: Iterator[av.Packet], is_midway: bool) -> Iterator[av.VideoFrame]:
        # Pictures shown before a keyframe may lean on others that a seek has passed over.
        is_sound = not is_midway
        arrivals = Arrivals(self.damage, self._codec)
        for packet in packets:
            try:
                frames = packet.decode()
            except av.FFmpegError:
                arrivals.is_followed = False  # or the packet would count twice
                if is_sound:
                    self.damage.stamps.add(
                        self.last_stamp or 0 if packet.pts is None else packet.pts
                    )
                continue
            arrivals.note(packet, frames)
            for frame in frames:
                if is_sound := is_sound or frame.key_frame:
                    if frame.is_corrupt:
                        self.damage.stamps.add(frame.pts or 0)
                    yield frame

    def _packets(self, entry: Entry | None, threads: str = "SLICE") -> Generator[av.Packet]:
        """Restamped packets from an entry on, then the empty one that drains a decoder."""
        container, packets = self._open_at(entry)
        with container:
            codec = self._stream(container).codec_context
            codec.thread_type, codec.thread_count = threads, _DECODER_THREADS
            lasting = entry.lasting if entry else {}
            clock = entry.clock if entry else self._first_clock
            pairs = itertools.pairwise(itertools.chain(packets, [av.Packet()]))
            for number, (packet, following) in enumerate(pairs, entry.number if entry else 0):
                check_count(self.path, number + 1)
                self.damage.breaks_off |= packet.is_corrupt and not following.size
                if entry and number == entry.number:
                    _attach(lasting, packet)
                lasting = _lasting_after(packet, lasting)
                if not packet.is_discard:  # hidden by an edit list, but others lean on it
                    raw, before = self._raw_stamp(packet), clock
                    next_raw = None if following.is_discard else self._raw_stamp(following)
                    clock = clock.after(raw, next_raw, packet.is_keyframe)
                    if not self._has_table:
                        self.index.note(number, packet, raw, before, clock, lasting)
                    self._tally(number, clock, is_end=not following.size)
                    packet.pts = clock.stamp
                    packet.dts = clock.stamp if self._by_decoding_time else None
                yield packet
            self.last_stamp = clock.highest
            drain: av.Packet = av.Packet()
            drain.stream = container.streams[self.number]
            yield drain

    def _tally(self, number: int, clock: Clock, *, is_end: bool) -> None:
        if self._first_stamp is None:
            self._first_stamp = clock.stamp
        # Only before a keyframe has every frame up to its time been stored.
        if (is_end or clock.stamp == clock.keyframe) and (clock.highest or 0) >= self.index.reach:
            expected = round(((clock.highest or 0) - self._first_stamp) * self._frames_a_tick) + 1
            self.damage.count_lost(number + 1, expected, is_end=is_end)

    def _raw_stamp(self, packet: av.Packet) -> int | None:
        return packet.dts if self._by_decoding_time else packet.pts

    def _open_at(self, entry: Entry | None) -> tuple[InputContainer, Iterator[av.Packet]]:
        if entry and (found := self._seek(entry)):
            return found
        container = open_container(self.path)
        packets = self._demux(container, self._stream(container))
        # Some files cannot be sought in; passing over packets is still far cheaper than decoding.
        return container, itertools.islice(
            _from_first_keyframe(packets), entry.number if entry else 0, None
        )

    def _seek(self, entry: Entry) -> tuple[InputContainer, Iterator[av.Packet]] | None:
        """Demuxers land near what was asked for, so look for the very packet from there."""
        if entry.position is None or entry.file_stamp is None:
            return None
        container = open_container(self.path)
        stream = self._stream(container)
        with suppress(av.FFmpegError):
            if self._is_broadcast:
                earlier = next(self.index.entries_before(entry.stamp - 1), None)
                container.seek((earlier and earlier.position) or 0, unsupported_byte_offset=True)
            else:
                container.seek(entry.file_stamp, stream=stream)
            packets = self._demux(container, stream)
            lasting: Lasting = {}
            for packet in packets:
                lasting = _lasting_after(packet, lasting)
                is_in_place = (packet.pos, packet.size) == (entry.position, entry.size)
                if is_in_place and entry.file_stamp in (packet.pts, packet.dts):
                    _attach(lasting, packet)
                    return container, itertools.chain([packet], packets)
                if (packet.pos or 0) > entry.position:
                    break
        container.close()
        return None

    def _stream(self, container: InputContainer) -> av.VideoStream:
        stream = container.streams[self.number]
        assert isinstance(stream, av.VideoStream)
        if not self.damage.needs_all_tracks:
            read_only(container, stream)
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        if self._codec in _DROP_IN_SILENCE:
            stream.codec_context.flags |= av.codec.context.Flags.output_corrupt
        return stream

    def _demux(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
        errors, reached = 0, None
        while errors < _MOST_ERRORS_IN_A_ROW:
            try:
                for packet in container.demux():
                    if packet.size:
                        reached = self.damage.check_place(packet, reached)
                    if packet.size and packet.stream_index == stream.index:
                        errors = 0
                        yield packet
                break
            except av.FFmpegError:
                errors += 1
        self.damage.breaks_off |= errors > 0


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


def _lasting_after(packet: av.Packet, before: Lasting) -> Lasting:
    new = {kind: packet.get_sidedata(kind) for kind in _LASTING if packet.has_sidedata(kind)}
    return before | new if new else before


def _attach(lasting: Lasting, packet: av.Packet) -> None:
    for side_data in lasting.values():
        packet.set_sidedata(side_data)


def as_fraction(ratio: av.AVRational | int) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)
