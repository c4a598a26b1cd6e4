"""Carrying a clip's sound over to an exported file, in step with its pictures."""

import heapq
import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.stream import Disposition

from cleanplate.media.decode.containers import open_container
from cleanplate.media.decode.sound import Timed, samples_of, timed_packets
from cleanplate.media.decode.stream import as_fraction
from cleanplate.media.decode.video import VideoSource

_BIT_RATE = 96_000  # for each channel
_BLOCK = 4096  # samples that are mixed at a time


class _Track(NamedTuple):
    stream: av.AudioStream
    packets: Iterator[Timed]


@contextmanager
def add_sound(
    output: OutputContainer,
    source: VideoSource,
    start: Fraction,
    length: Fraction,
    *,
    for_editing: bool,
) -> Iterator[Iterator[av.Packet]]:
    """Add the source's sound to `output`, and give its packets.

    An editor gets every track, and uncompressed ones stay so. A player gets one, as AAC.
    """
    source.check_unchanged()
    with ExitStack() as stack:

        def opened(index: int) -> _Track:
            # Each has its own reader, since a file may keep its tracks far apart.
            container = stack.enter_context(open_container(source.path))
            track = container.streams[index]
            assert isinstance(track, av.AudioStream)
            return _Track(track, timed_packets(container, track, source, start, length))

        written = []
        for group in _groups(source, for_editing=for_editing):
            first, *others = map(opened, group)
            if others:
                written.append(_mixed([first, *others], output, length))
            else:
                written.append(
                    _alone(first, output, length, for_editing, is_whole=not source.reader.damage)
                )
        yield heapq.merge(*written, key=lambda packet: packet.time_base * (packet.pts or 0))


def _groups(source: VideoSource, *, for_editing: bool) -> list[list[int]]:
    """For each track to write, the numbers of those that go into it."""
    with open_container(source.path) as container:
        tracks = [t for t in container.streams.audio if t.codec_context and t.codec_context.rate]
        tracks.sort(key=lambda track: not track.disposition & Disposition.default)
        if for_editing or not tracks:
            return [[track.index] for track in tracks]
        # Cameras give each microphone a mono track. Those in another language are alternatives.
        first = tracks[0]
        monos = [
            t.index
            for t in tracks
            if t.codec_context.channels == 1 and t.language == first.language
        ]
        return [sorted(monos) if first.index in monos else [first.index]]


def _alone(
    track: _Track, output: OutputContainer, length: Fraction, for_editing: bool, *, is_whole: bool
) -> Iterator[av.Packet]:
    own = track.stream.codec_context
    head = list(itertools.islice(track.packets, 1))
    packets = itertools.chain(head, track.packets)
    # Only MP4's stamps are exact to the sample, as a copied track needs them to be. A late
    # start needs real silence before it: some players ignore an empty stretch.
    is_aac_in_mp4 = own.name == "aac" and "mp4" in track.stream.container.format.name
    if is_aac_in_mp4 and head and (head[0][0] or 0) <= 0 and is_whole:
        return _copied(packets, _add_copy(output, track.stream))
    if for_editing and own.codec.lossless and not own.codec.lossy:
        stream = _add_pcm(output, own)
    else:
        stream = _add_aac(output, own.rate, {1: "mono", 6: "5.1"}.get(own.channels, "stereo"))
    codec = stream.codec_context
    return _encoded(samples_of(packets, codec.layout, codec.rate), stream, length)


def _mixed(tracks: list[_Track], output: OutputContainer, length: Fraction) -> Iterator[av.Packet]:
    """Mono tracks, left and right by turns."""
    stream = _add_aac(output, tracks[0].stream.codec_context.rate, "stereo")
    sides = np.eye(2)[np.arange(len(tracks)) % 2]
    sides /= np.sqrt(sides.sum(axis=0))
    mono = av.AudioLayout("mono")
    blocks = (
        _in_blocks(samples_of(track.packets, mono, stream.codec_context.rate)) for track in tracks
    )
    rows = itertools.zip_longest(*blocks, fillvalue=np.zeros((_BLOCK, 1)))
    return _encoded((np.hstack(row) @ sides for row in rows), stream, length)


def _in_blocks(chunks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Mono samples in blocks of one length. Silence fills the last."""
    held = np.zeros((0, 1))
    for chunk in chunks:
        held = np.vstack([held, chunk])
        while len(held) >= _BLOCK:
            block, held = held[:_BLOCK], held[_BLOCK:]
            yield block
    yield np.pad(held, ((0, _BLOCK - len(held)), (0, 0)))


def _add_copy(output: OutputContainer, track: av.AudioStream) -> av.AudioStream:
    stream = output.add_stream_from_template(track)
    stream.metadata.clear()
    return stream


def _copied(packets: Iterator[Timed], stream: av.AudioStream) -> Iterator[av.Packet]:
    """What comes before time 0 is hidden by an edit list, which the muxer writes."""
    last = None
    for time, packet in packets:
        stamp = None if time is None else round(time / as_fraction(packet.time_base))
        if stamp is not None and (last is None or stamp > last) and _decodes(packet):
            packet.pts = packet.dts = last = stamp
            packet.stream = stream
            yield packet


def _decodes(packet: av.Packet) -> bool:
    """A browser stops playing at a damaged packet."""
    try:
        packet.decode()
    except av.FFmpegError:
        return False
    return True


def _add_aac(output: OutputContainer, own_rate: int, layout: str) -> av.AudioStream:
    stream = output.add_stream("aac", own_rate if own_rate == 44_100 else 48_000)
    codec = stream.codec_context
    codec.layout = layout
    codec.bit_rate = _BIT_RATE * codec.channels
    codec.options = {"aac_coder": "fast"}
    return stream


def _add_pcm(output: OutputContainer, own: av.AudioCodecContext) -> av.AudioStream:
    name = "pcm_s16le" if own.format and own.format.bits <= 16 else "pcm_s24le"
    wider = {"pcm_f": "pcm_f32le", "pcm_s32": "pcm_s32le"}
    name = next((codec for start, codec in wider.items() if own.name.startswith(start)), name)
    stream = output.add_stream(name, own.rate)
    assert isinstance(stream, av.AudioStream)
    stream.codec_context.layout = own.layout
    return stream


def _encoded(
    chunks: Iterator[np.ndarray], stream: av.AudioStream, length: Fraction
) -> Iterator[av.Packet]:
    codec = stream.codec_context
    written, wanted = 0, round(length * codec.rate)
    for samples in chunks:
        kept = np.nan_to_num(samples[: wanted - written]).reshape(1, -1)
        if kept.size:
            frame = av.AudioFrame.from_ndarray(kept, "dbl", codec.layout.name)
            frame.sample_rate, frame.time_base = codec.rate, Fraction(1, codec.rate)
            frame.pts, written = written, written + frame.samples
            yield from stream.encode(frame)
    yield from stream.encode(None)
