"""Folders of photos and TIFF stacks as sources of frames."""

import itertools
import math
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import numpy as np

from cleanplate.core.errors import CleanplateError
from cleanplate.core.picture import Frame, Picture, fit
from cleanplate.core.threads import mapped_ahead, usable_cores
from cleanplate.media.levels import LEVEL_FRAMES, with_levels
from cleanplate.media.source import Seconds, Source, check_count, evenly, exact, single_frame_error
from cleanplate.media.stills.images import (
    PHOTO_SUFFIXES,
    DamagedImage,
    Header,
    read_header,
    read_still,
    reading,
)
from cleanplate.media.stills.tiff import Stack

_RATE = 25
_PIXELS_AT_ONCE = 60_000_000
_HEADERS_SURVEYED = 1000
_LEVEL_SAMPLES = 8


class _Stills(Source):
    """Numbered images, shown at a steady rate. One that cannot be read is left out."""

    is_video = False

    def __init__(self, path: Path, count: int, *, has_colour: bool = False) -> None:
        self.path = path
        self._count = self.frame_count_hint = count
        self.duration_hint = count / _RATE
        self._unreadable: set[int] = set()
        self._scale = 1.0, 0.0  # gain and offset that bring other types into 16 bits
        first = next(self._readable(range(count)), None)
        if first is None:
            raise CleanplateError(f"{path.name} is too damaged to read: no frame of it decodes.")
        samples = [first]
        if first.dtype != np.uint8:
            samples += self._readable(evenly(range(1, count), _LEVEL_SAMPLES))
            self._scale = _scale_for(samples)
        self.format = Picture.from_array(self._stored(first)).format
        if has_colour:
            self.format = replace(self.format, layout="rgb")
        self._threads = min(usable_cores(), max(_PIXELS_AT_ONCE // math.prod(first.shape[:2]), 1))
        self._cached_frame = lru_cache(2)(self._frame)
        pictures = [frame.picture for frame in self.spread(LEVEL_FRAMES)]
        self.format = with_levels(self.format, pictures, fills_range=False)

    @abstractmethod
    def _read(self, index: int) -> np.ndarray:
        """Raises `DamagedImage`."""

    def frames(self, start: Seconds | None = None, end: Seconds | None = None) -> Generator[Frame]:
        return self._frames(self._indices(start, end))

    def frame_at(self, time: Seconds) -> Frame:
        index = min(max(math.floor(exact(min(time, 1e9)) * _RATE), 0), self._count - 1)
        nearest = itertools.chain(range(index, -1, -1), range(index + 1, self._count))
        frame = next(filter(None, map(self._cached_frame, nearest)), None)
        if frame is None:
            raise CleanplateError(f"{self.path.name} can no longer be read.")
        return frame

    def spread(
        self, count: int, start: Seconds | None = None, end: Seconds | None = None
    ) -> list[Frame]:
        return list(self._frames(evenly(self._indices(start, end), count)))

    def close(self) -> None:
        self._cached_frame.cache_clear()

    @property
    def notes(self) -> list[str]:
        if self._scale == (1, 0):
            return []
        gain, offset = self._scale
        return [
            f"The values of {self.path.name} were brought into 16 bits as "
            f"value x {gain:.6g} {offset:+.6g}."
        ]

    def _indices(self, start: Seconds | None, end: Seconds | None) -> range:
        first = math.ceil(exact(max(start or 0, 0)) * _RATE)
        return range(self._count)[first : None if end is None else math.ceil(exact(end) * _RATE)]

    def _frames(self, indices: Iterable[int]) -> Generator[Frame]:
        with closing(mapped_ahead(self._frame, indices, self._threads)) as frames:
            yield from filter(None, frames)

    def _frame(self, index: int) -> Frame | None:
        for pixels in self._readable([index]):
            picture = fit(Picture.from_array(self._stored(pixels)), self.format)
            return Frame(Fraction(index, _RATE), picture)
        return None

    def _readable(self, indices: Iterable[int]) -> Generator[np.ndarray]:
        for index in indices:
            try:
                yield self._read(index)
            except DamagedImage:
                self._unreadable.add(index)

    def _stored(self, pixels: np.ndarray) -> np.ndarray:
        return as_unsigned(pixels, self._scale)


class PhotoFolder(_Stills):
    def __init__(self, path: Path) -> None:
        files = _photos_in(path)
        headers = _survey(files)
        if not headers:
            raise CleanplateError(
                f"{path.name} is a folder with no photos in it; videos are named one by one."
            )
        self._size = Counter(header.size for header in headers.values()).most_common(1)[0][0]
        fitting = {file: header for file, header in headers.items() if self._fits(header.size)}
        self._left_out = {files[i] for i in _surveyed(files)} - fitting.keys()
        self._files = [file for file in files if file not in self._left_out]
        if len(self._files) < 2 and self._left_out:
            raise CleanplateError(f"{path.name} has no two readable photos of the same shape.")
        if len(self._files) < 2:
            raise single_frame_error(path)
        has_colour = any(header.has_colour for header in fitting.values())
        super().__init__(path, len(self._files), has_colour=has_colour)
        self.format = replace(self.format, width=self._size[0], height=self._size[1])

    @property
    def notes(self) -> list[str]:
        left_out = self._left_out | {self._files[index] for index in self._unreadable}
        if not left_out:
            return super().notes
        names = [file.name for file in sorted(left_out, key=_numeric_order)]
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        note = f"Left out of {self.path.name}, as damaged or of another shape: {listed}."
        return [note, *super().notes]

    def _read(self, index: int) -> np.ndarray:
        pixels = read_still(self._files[index])
        if not self._fits((pixels.shape[1], pixels.shape[0])):
            raise DamagedImage
        return pixels

    def _fits(self, size: tuple[int, int]) -> bool:
        """The same view at another size does; a thumbnail or a picture on its side does not."""
        across, down = size[0] / self._size[0], size[1] / self._size[1]
        return abs(across / down - 1) < 0.02 and across > 0.3


class TiffStack(_Stills):
    def __init__(self, path: Path) -> None:
        with reading(path):
            self._stack = Stack(path)
        try:
            if len(self._stack) < 2:
                raise single_frame_error(path)
            super().__init__(path, len(self._stack))
        except BaseException:
            self._stack.close()
            raise
        self._breaks_off = self._stack.breaks_off()

    @property
    def notes(self) -> list[str]:
        notes = super().notes
        name = self.path.name
        if self._breaks_off or self._count - 1 in self._unreadable:
            notes.append(f"{name} is incomplete, and was used as far as it goes.")
        elif self._unreadable:
            notes.append(f"{name} has damaged pages; {len(self._unreadable)} left out.")
        if self._stack.is_partly_used:
            notes.append(f"Only the first slice and up to three channels of {name} were used.")
        return notes

    def close(self) -> None:
        super().close()
        self._stack.close()

    def _read(self, index: int) -> np.ndarray:
        with reading(self.path):
            return self._stack.read(index)


def as_unsigned(pixels: np.ndarray, scale: tuple[float, float] | None = None) -> np.ndarray:
    """8 or 16 bits from any type of number."""
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    gain, offset = scale or _scale_for([pixels])
    values = np.nan_to_num(pixels.astype(np.float64) * gain + offset)
    return values.clip(0, 65535).round().astype(np.uint16)


def _scale_for(samples: list[np.ndarray]) -> tuple[float, float]:
    if samples[0].dtype == np.uint16:
        return 1, 0
    values = [sample[np.isfinite(sample)] for sample in samples]
    low = min(float(value.min(initial=0)) for value in values)
    high = max(float(value.max(initial=0)) for value in values)
    if all((value == value.round()).all() for value in values) and high - low < 2**16:
        return 1, 0 if low == 0 else (2**16 - low - high) // 2
    # Frames that were not sampled may reach further, so half of the range is kept spare.
    gain = 2**15 / (high - low)
    return gain, 0 if low == 0 else 2**14 - low * gain


def _photos_in(folder: Path) -> list[Path]:
    own_output = re.compile(
        rf"{re.escape(folder.resolve().name)}(-\d+)?_(plate|panorama|difference)"
    )
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in PHOTO_SUFFIXES
        and not file.name.startswith(".")
        and not own_output.fullmatch(file.stem)
        and file.is_file()
    ]
    check_count(folder, len(files))
    return sorted(files, key=_numeric_order)


def _numeric_order(file: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], file.name


def _surveyed(files: list[Path]) -> list[int]:
    return evenly(range(len(files)), _HEADERS_SURVEYED)


def _survey(files: list[Path]) -> dict[Path, Header]:
    headers, refusal = {}, None
    for index in _surveyed(files):
        try:
            headers[files[index]] = read_header(files[index])
        except CleanplateError as error:
            refusal = error
    if refusal and not headers:
        raise refusal
    return headers
