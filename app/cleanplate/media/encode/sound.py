"""Carrying a clip's sound over to an exported file, in step with its pictures."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Disposition

from cleanplate.media.decode.containers import open_container, read_only
from cleanplate.media.decode.stream import as_fraction
from cleanplate.media.decode.video import VideoSource

_BIT_RATE = 96_000  # for each channel
_TOLERATED_DRIFT = Fraction(1, 40)  # seconds
_LEAD_IN = Fraction(1, 10)  # seconds; a packet of sound leans on the one before

Timed = tuple[Fraction | None, av.Packet]
Samples = tuple[Fraction | None, np.ndarray]


@contextmanager
def add_sound(
    output: OutputContainer, source: VideoSource, start: Fraction, length: Fraction
) -> Iterator[Iterator[av.Packet]]:
    """Add an AAC track to `output` if the source has sound, and give that track's packets."""
    with open_container(source.path) as container:
        tracks = [t for t in container.streams.audio if t.codec_context and t.codec_context.rate]
        if not tracks:
            yield iter(())
            return
        track = min(tracks, key=lambda track: not track.disposition & Disposition.default)
        packets = _timed_packets(container, track, source, start, length)
        head = list(itertools.islice(packets, 1))
        packets = itertools.chain(head, packets)
        # Only MP4's stamps are exact to the sample, as a copied track needs them to be. A late
        # start needs real silence before it: some players ignore an empty stretch.
        is_aac_in_mp4 = track.codec_context.name == "aac" and "mp4" in container.format.name
        if is_aac_in_mp4 and head and (head[0][0] or 0) <= 0 and not source.reader.damage:
            yield _copied(packets, _add_copy(output, track))
        else:
            yield _encoded(packets, _add_encoder(output, track), length)


def _timed_packets(
    container: InputContainer,
    track: av.AudioStream,
    source: VideoSource,
    start: Fraction,
    length: Fraction,
) -> Iterator[Timed]:
    """The packets of the range, with their times in the exported file."""
    read_only(container, track)
    tick = as_fraction(track.time_base)
    # Where the file's clock jumps, sound and pictures jump alike.
    shifts = [
        (offset - source.origin) * source.reader.tick - start
        for offset in source.reader.index.offsets
    ]
    stretch, last = 0, None
    with suppress(av.FFmpegError):  # the pictures' reader reports a file that breaks off
        for packet in container.demux(track):
            time = None if packet.pts is None else packet.pts * tick + shifts[stretch]
            if time is not None and last is not None and stretch + 1 < len(shifts):
                jumped = time + shifts[stretch + 1] - shifts[stretch]
                if abs(jumped - last) < abs(time - last):
                    stretch, time = stretch + 1, jumped
            last = last if time is None else time
            if last is not None and last >= length:
                return
            if packet.size and (last is None or last + (packet.duration or 0) * tick > -_LEAD_IN):
                yield time, packet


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


def _add_encoder(output: OutputContainer, track: av.AudioStream) -> av.AudioStream:
    rate = track.codec_context.rate if track.codec_context.rate == 44_100 else 48_000
    channels = track.codec_context.channels
    stream = output.add_stream("aac", rate)
    codec = stream.codec_context
    codec.layout = {1: "mono", 6: "5.1"}.get(channels, "stereo")
    codec.bit_rate = _BIT_RATE * codec.channels
    codec.options = {"aac_coder": "fast"}
    return stream


def _encoded(
    packets: Iterator[Timed], stream: av.AudioStream, length: Fraction
) -> Iterator[av.Packet]:
    codec = stream.codec_context
    written, wanted = 0, round(length * codec.rate)
    for samples in _gapless(_resampled(packets, codec), codec.rate):
        kept = np.ascontiguousarray(samples[:, : wanted - written])
        if kept.size:
            frame = av.AudioFrame.from_ndarray(np.nan_to_num(kept), "fltp", codec.layout.name)
            frame.sample_rate, frame.time_base = codec.rate, Fraction(1, codec.rate)
            frame.pts, written = written, written + frame.samples
            yield from stream.encode(frame)
    yield from stream.encode(None)


def _resampled(packets: Iterator[Timed], codec: av.AudioCodecContext) -> Iterator[Samples]:
    runs = itertools.groupby(
        _decoded(packets), lambda item: (item[1].format.name, item[1].layout.name, item[1].rate)
    )
    for _, run in runs:
        resampler = av.AudioResampler("fltp", codec.layout, codec.rate)
        for time, frame in itertools.chain(run, [(None, None)]):
            for resampled in resampler.resample(frame):
                yield time, resampled.to_ndarray()
                time = None


def _decoded(packets: Iterator[Timed]) -> Iterator[tuple[Fraction | None, av.AudioFrame]]:
    for time, packet in packets:
        with suppress(av.FFmpegError):  # a damaged packet becomes silence
            for frame in packet.decode():
                # A decoder that drops its warm-up samples moves the frame's stamp on.
                if time is not None and frame.pts is not None:
                    time += (frame.pts - packet.pts) * as_fraction(packet.time_base)
                frame.pts = None
                yield time, frame
                time = None


def _gapless(chunks: Iterator[Samples], rate: int) -> Iterator[np.ndarray]:
    """Samples from time 0 on: silence fills the gaps, and what overlaps is dropped."""
    position = 0
    for time, samples in chunks:
        gap = 0 if time is None else round(time * rate) - position
        if position and abs(gap) < _TOLERATED_DRIFT * rate:
            gap = 0
        for done in range(0, gap, rate):
            yield np.zeros((len(samples), min(rate, gap - done)), np.float32)
        samples = samples[:, max(-gap, 0) :]
        position += max(gap, 0) + samples.shape[1]
        yield samples
