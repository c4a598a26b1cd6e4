"""A sound track's packets and samples, in step with a range of the pictures."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer

from cleanplate.media.decode.containers import read_only
from cleanplate.media.decode.stream import as_fraction
from cleanplate.media.decode.video import VideoSource

_TOLERATED_DRIFT = Fraction(1, 40)  # seconds
_LEAD_IN = Fraction(1, 10)  # seconds; a packet of sound leans on the one before

Timed = tuple[Fraction | None, av.Packet]
Samples = tuple[Fraction | None, np.ndarray]


def timed_packets(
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


def samples_of(packets: Iterator[Timed], layout: av.AudioLayout, rate: int) -> Iterator[np.ndarray]:
    """Chunks of samples x channels, from time 0 on."""
    return _gapless(_resampled(packets, layout, rate), rate)


def _resampled(packets: Iterator[Timed], layout: av.AudioLayout, rate: int) -> Iterator[Samples]:
    runs = itertools.groupby(
        _decoded(packets), lambda item: (item[1].format.name, item[1].layout.name, item[1].rate)
    )
    for _, run in runs:
        resampler = av.AudioResampler("dbl", layout, rate)
        for time, frame in itertools.chain(run, [(None, None)]):
            for resampled in resampler.resample(frame):
                yield time, resampled.to_ndarray().reshape(-1, layout.nb_channels)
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
    """Silence fills the gaps, and what overlaps is dropped."""
    position = 0
    for time, samples in chunks:
        gap = 0 if time is None else round(time * rate) - position
        if position and abs(gap) < _TOLERATED_DRIFT * rate:
            gap = 0
        for done in range(0, gap, rate):
            yield np.zeros((min(rate, gap - done), samples.shape[1]))
        samples = samples[max(-gap, 0) :]
        position += max(gap, 0) + len(samples)
        yield samples
