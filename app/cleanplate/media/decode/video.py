"""A video file as a source of frames."""

import itertools
import threading
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import av

from cleanplate.core.errors import CleanplateError
from cleanplate.core.picture import Frame
from cleanplate.media.changes import Watch
from cleanplate.media.decode.completeness import ends_early
from cleanplate.media.decode.containers import moving_picture_tracks, open_container
from cleanplate.media.decode.convert import Converter, deinterlaced, is_scaled_up
from cleanplate.media.decode.stream import Stamped, StreamReader, as_fraction
from cleanplate.media.levels import LEVEL_FRAMES, with_levels
from cleanplate.media.source import (
    Recording,
    Seconds,
    Source,
    check_size,
    evenly,
    exact,
    single_frame_error,
)

_RECENT_PIXELS = 24 * 1920 * 1080  # kept for stepping back
_SPREAD_PIXELS = 120 * 1920 * 1080  # decoded in search of a spread where keyframes are few


class VideoSource(Source):
    is_video = True

    def __init__(self, path: Path, frame_rate: float | None = None) -> None:
        self._is_rate_unused = frame_rate is not None
        self.path, self.files = path, [path]
        self._watch = Watch(self.files)
        with open_container(path) as container:
            stream, self.reader, (self.origin, first) = _first_moving_track(path, container)
            pixel_aspect = as_fraction(stream.sample_aspect_ratio or 1)
            self.duration_hint = _claimed_duration(stream)
            self.frame_count_hint = stream.frames or None
            timecode = _timecode(stream)
        if self.duration_hint and not self.frame_count_hint:
            self.frame_count_hint = round(
                self.duration_hint / (self.reader.step * self.reader.tick)
            )
        self.recording = Recording(1 / self.reader.rate, timecode=timecode)
        self._convert = Converter(first, pixel_aspect)
        self.format = self._convert.format
        check_size(path, self.format.width, self.format.height)
        self._lead = int(first.interlaced_frame)  # deinterlacing looks at the frame before
        self.format = self._convert.format = with_levels(
            self._convert(first),
            lambda: [frame.picture for frame in self.spread(LEVEL_FRAMES)],
            fills_range=is_scaled_up(first),
        )
        self._lock = threading.Lock()
        self._cursor: Generator[Stamped] | None = None
        kept = min(max(_RECENT_PIXELS // self.format.pixels, 3), 64)
        self._recent: deque[Stamped] = deque(maxlen=kept)

    def frames(self, start: Seconds | None = None, end: Seconds | None = None) -> Generator[Frame]:
        self.check_unchanged()
        with closing(self._between(start, end)) as frames:
            yield from map(self._frame, frames)

    def frame_at(self, time: Seconds) -> Frame:
        self.check_unchanged()
        stamp = self._stamp(max(time, 0))
        with self._lock:
            recent = self._recent
            if (
                not (self._cursor and recent)
                or stamp < recent[0][0]
                or self._is_far(recent[-1][0], stamp)
            ):
                self._drop_cursor()
                self._cursor = self._decode(stamp)
            while (not recent or recent[-1][0] < stamp) and (item := next(self._cursor, None)):
                recent.append(item)
            shown = next((item for item in reversed(recent) if item[0] <= stamp), recent[0])
        return self._frame(shown)

    def spread(
        self, count: int, start: Seconds | None = None, end: Seconds | None = None
    ) -> list[Frame]:
        self.check_unchanged()
        return [self._frame(item) for item in self._spread(count, start, end)]

    def numbers(self, times: Sequence[Fraction]) -> list[int]:
        self.check_unchanged()
        first = self.reader.count_before(self._stamp(times[0]))
        return list(range(first, first + len(times)))

    def check_unchanged(self) -> None:
        self._watch.check()

    @property
    def notes(self) -> list[str]:
        notes = []
        track = self.reader
        if track.last_stamp is not None and self._is_incomplete:
            length = float((track.last_stamp + track.step - self.origin) * track.tick)
            notes.append(
                f"{self.path.name} is incomplete: it breaks off after {length:.1f} s, "
                "and was used as far as it goes."
            )
        if damaged := len(track.damage):
            packets = "1 damaged packet" if damaged == 1 else f"{damaged} damaged packets"
            notes.append(f"{self.path.name} has {packets}, skipped or patched over.")
        if self._is_rate_unused:
            notes.append(f"{self.path.name} is a video, so it keeps its own frame rate.")
        return notes

    def close(self) -> None:
        with self._lock:
            self._drop_cursor()

    @cached_property
    def _is_incomplete(self) -> bool:
        return self.reader.damage.breaks_off or ends_early(self.reader)

    def _drop_cursor(self) -> None:
        if self._cursor:
            self._cursor.close()
        self._cursor = None
        self._recent.clear()

    def _is_far(self, reached: Fraction, wanted: Fraction) -> bool:
        """Whether seeking beats decoding on."""
        near = reached + 8 * self.reader.step
        return wanted > near and self.reader.has_entry_between(near, wanted)

    def _decode(self, stamp: Fraction | None) -> Generator[Stamped]:
        with closing(self.reader.decode(stamp, self._lead)) as frames:
            yield from deinterlaced(frames)

    def _between(self, start: Seconds | None, end: Seconds | None) -> Generator[Stamped]:
        low = self._stamp(start) if start else None
        high = None if end is None else self._stamp(end)
        with closing(self._decode(low)) as frames:
            for stamp, frame in frames:
                if high is not None and stamp >= high:
                    return
                if low is None or stamp >= low:
                    yield stamp, frame

    def _spread(self, count: int, start: Seconds | None, end: Seconds | None) -> list[Stamped]:
        budget = max(min(_SPREAD_PIXELS // self.format.pixels, 1000), 2)
        low = self._stamp(start or 0)
        high = self._stamp(min(end or 1e9, self.duration_hint or 1e9))
        found: dict[Fraction, av.VideoFrame] = {}
        if self.duration_hint and high - low > budget * self.reader.step:
            targets = (low + (high - low) * (2 * i + 1) / (2 * count) for i in range(count))
            keyframes = self.reader.keyframes_near(targets)
            for item in keyframes:
                if low <= item[0] < high:
                    found.update(deinterlaced([item]))
        if 2 * len(found) <= count:
            with closing(self._between(start, end)) as frames:
                found.update(_thinned(itertools.islice(frames, budget), count - len(found)))
        return sorted(found.items())

    def _stamp(self, time: Seconds) -> Fraction:
        return self.origin + exact(min(time, 1e12)) / self.reader.tick

    def _frame(self, item: Stamped) -> Frame:
        return Frame((item[0] - self.origin) * self.reader.tick, self._convert(item[1]))


def _first_moving_track(
    path: Path, container: av.container.InputContainer
) -> tuple[av.VideoStream, StreamReader, Stamped]:
    most = 0
    streams = moving_picture_tracks(container)
    for stream in streams:
        track = StreamReader(path, stream)
        with closing(track.decode()) as frames:
            head = list(itertools.islice(frames, 2))
        if len(head) == 2:
            return stream, track, head[0]
        most = max(most, len(head))
    if most:
        raise single_frame_error(path)
    if streams:
        codec = streams[0].codec_context.name
        raise CleanplateError(f"No frame of {path.name} can be read by the {codec} decoder.")
    if container.streams.audio:
        raise CleanplateError(f"{path.name} has sound but no video.")
    raise CleanplateError(f"{path.name} has no video in it.")


def _claimed_duration(stream: av.VideoStream) -> float | None:
    if stream.duration:
        return float(stream.duration * as_fraction(stream.time_base))
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
    return container.duration / av.time_base if container.duration else None


def _timecode(stream: av.VideoStream) -> str | None:
    container = stream.container
    tags = [
        stream.metadata,
        container.metadata,
        *(data.metadata for data in container.streams.data),
    ]
    return next((each[name] for each in tags for name in each if name.lower() == "timecode"), None)


def _thinned(items: Iterable[Stamped], count: int) -> list[Stamped]:
    """Up to `count` evenly spaced items, with no more than twice that many held at once."""
    kept: list[Stamped] = []
    stride = 1
    for number, item in enumerate(items):
        if number % stride == 0:
            kept.append(item)
        if len(kept) > 2 * count:
            kept, stride = kept[::2], 2 * stride
    return [kept[i] for i in evenly(range(len(kept)), count)]
