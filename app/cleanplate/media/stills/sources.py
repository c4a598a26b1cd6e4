"""Any series of images as a source of frames."""

import itertools
import math
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import numpy as np

from cleanplate.core.errors import CleanplateError
from cleanplate.core.parking import ParkedPicture
from cleanplate.core.picture import Frame, PictureFormat
from cleanplate.core.threads import is_huge, mapped_ahead, usable_cores
from cleanplate.media.changes import Watch
from cleanplate.media.levels import LEVEL_FRAMES, with_levels
from cleanplate.media.source import Seconds, Source, evenly, exact, single_frame_error, usual_rate
from cleanplate.media.stills.series import Series, UnreadableImage
from cleanplate.media.stills.storing import own_picture, picture_in

_USUAL_RATE = Fraction(25)
_PIXELS_AT_ONCE = 40_000_000
_SAMPLE_PIXELS = 250_000


class StillsSource(Source):
    """Shown at a steady rate. An image that cannot be read is left out."""

    is_video = False

    def __init__(self, path: Path, series: Series, frame_rate: float | None) -> None:
        self.path, self._series = path, series
        self._count = self.frame_count_hint = len(series)
        if self._count < 2:
            raise single_frame_error(path)
        self.recording = series.recording
        if frame_rate:
            self.recording = replace(self.recording, interval=1 / usual_rate(frame_rate))
        self._rate = 1 / self.recording.interval if self.recording.interval else _USUAL_RATE
        self.duration_hint = float(self._count / self._rate)
        self.files = series.files
        self._watch = Watch(series.files)
        self._unreadable: dict[int, UnreadableImage] = {}
        self.format = self._find_format()
        self._threads = min(usable_cores(), max(_PIXELS_AT_ONCE // self.format.pixels, 1))
        self._cached_frame = lru_cache(2)(self._frame)

    def frames(self, start: Seconds | None = None, end: Seconds | None = None) -> Generator[Frame]:
        return self._frames(self._indices(start, end))

    def frame_at(self, time: Seconds) -> Frame:
        index = self._index_at(time)
        nearest = itertools.chain(range(index, -1, -1), range(index + 1, self._count))
        frame = next(filter(None, map(self._cached_frame, nearest)), None)
        if frame is None:
            raise CleanplateError(f"{self.path.name} can no longer be read.")
        return frame

    def spread(
        self, count: int, start: Seconds | None = None, end: Seconds | None = None
    ) -> list[Frame]:
        return list(self._frames(evenly(self._indices(start, end), count)))

    def values_of(self, frame: Frame) -> np.ndarray:
        values = super().values_of(frame)
        if not self.format.coding:
            return values
        stored = self._readable([self._index_at(frame.time)])
        return next((pixels for pixels in stored if pixels.shape == values.shape), values)

    def numbers(self, times: Sequence[Fraction]) -> list[int]:
        numbers = self._series.numbers or range(self._count)
        return [numbers[self._index_at(time)] for time in times]

    def check_unchanged(self) -> None:
        self._watch.check()

    def close(self) -> None:
        self._cached_frame.cache_clear()
        self._series.close()

    @property
    def notes(self) -> list[str]:
        notes, coding = self._series.notes(set(self._unreadable)), self.format.coding
        if coding and not coding.is_light and (coding.gain, coding.offset) != (1, 0):
            notes.append(
                f"The values of {self.path.name} were brought into 16 bits as "
                f"value x {coding.gain:.12g} {coding.offset:+.12g}."
            )
        return notes

    def _find_format(self) -> PictureFormat:
        series = self._series
        first = next(self._readable(range(self._count)), None)
        if first is None:
            raise self._unreadable[0]
        width, height = series.size or first.shape[1::-1]
        step = math.isqrt(width * height // _SAMPLE_PIXELS) + 1
        shape = math.ceil(height / step), math.ceil(width / step)
        first = _thinned(first, shape)

        @lru_cache(1)
        def samples() -> list[np.ndarray]:
            others = self._readable(evenly(range(1, self._count), LEVEL_FRAMES - 1))
            return [first, *(_thinned(pixels, shape) for pixels in others)]

        small = own_picture(first, samples, is_light=series.is_light).format
        if series.has_colour:
            small = replace(small, layout="rgb")
        small = with_levels(
            picture_in(small, first),
            lambda: [picture_in(small, pixels) for pixels in samples()],
            fills_range=series.fills_range,
        )
        return replace(small, width=width, height=height)

    def _index_at(self, time: Seconds) -> int:
        return min(max(math.floor(exact(min(time, 1e9)) * self._rate), 0), self._count - 1)

    def _indices(self, start: Seconds | None, end: Seconds | None) -> range:
        first = math.ceil(exact(max(start or 0, 0)) * self._rate)
        stop = None if end is None else math.ceil(exact(end) * self._rate)
        return range(self._count)[first:stop]

    def _frames(self, indices: Iterable[int]) -> Generator[Frame]:
        with closing(mapped_ahead(self._frame, indices, self._threads)) as frames:
            yield from filter(None, frames)

    def _frame(self, index: int) -> Frame | None:
        for pixels in self._readable([index]):
            picture = picture_in(self.format, pixels)
            if is_huge(self.format.pixels):
                picture = ParkedPicture(picture.planes, self.format)
            return Frame(index / self._rate, picture)
        return None

    def _readable(self, indices: Iterable[int]) -> Generator[np.ndarray]:
        for index in indices:
            self._watch.check(self._series.files_at(index))
            try:
                yield self._series.read(index)
            except UnreadableImage as error:
                self._unreadable[index] = UnreadableImage(str(error))  # without its frames' memory


def _thinned(pixels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Some of the pixels, each with its own value and noise."""
    pairs = zip(shape, pixels.shape, strict=False)
    return pixels[np.ix_(*(np.arange(new) * old // new for new, old in pairs))]
