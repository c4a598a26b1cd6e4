"""What every kind of input offers, and the limits on all of them."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Self

import numpy as np

from cleanplate.core.errors import CleanplateError
from cleanplate.core.picture import Frame, PictureFormat

MAX_SIDE = 16_384  # the most that x264 can write
MAX_PIXELS = 128_000_000
MAX_FRAMES = 20_000_000  # a week at 30 frames a second
_TELEVISION_RATES = {15, 24, 30, 48, 60, 120, 240}  # each also comes a thousandth slower

Seconds = float | Fraction


@dataclass(frozen=True)
class Recording:
    """What a source says of how it was made, for the exports that can say it too."""

    interval: Fraction | None = None  # the usual seconds from one frame to the next
    resolution: tuple[float, float] | None = None  # pixels in a unit, across and down
    unit: str | None = None
    timecode: str | None = None  # of the first frame
    chromaticities: tuple[float, ...] | None = None  # of linear light, as OpenEXR has them


class Source(ABC):
    """A clip of at least two frames. Times are seconds from its first frame, and rise strictly."""

    path: Path
    files: Sequence[Path]  # all that it reads
    recording: Recording
    format: PictureFormat
    is_video: bool
    duration_hint: float | None
    frame_count_hint: int | None

    @abstractmethod
    def frames(self, start: Seconds | None = None, end: Seconds | None = None) -> Generator[Frame]:
        """The frames with start <= time < end. Several calls may run at once."""

    @abstractmethod
    def frame_at(self, time: Seconds) -> Frame:
        """The frame that is shown at that time. Safe to call from any thread."""

    @abstractmethod
    def spread(
        self, count: int, start: Seconds | None = None, end: Seconds | None = None
    ) -> list[Frame]:
        """Up to `count` frames from all over the range, found quickly however long it is."""

    @abstractmethod
    def numbers(self, times: Sequence[Fraction]) -> list[int]:
        """The source's own numbers for some consecutive frames."""

    def values_of(self, frame: Frame) -> np.ndarray:
        """Like `Picture.to_values`, but with nothing rounded."""
        return frame.picture.to_values()

    @abstractmethod
    def check_unchanged(self) -> None:
        """Raise `CleanplateError` if the files are no longer those that were opened."""

    @property
    @abstractmethod
    def notes(self) -> list[str]:
        """What the user should be told about the part that has been read so far."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def exact(time: Seconds) -> Fraction:
    """The fraction that a float stands for, so that 0.12 and `float(frame.time)` hit a frame."""
    return time if isinstance(time, Fraction) else Fraction(time).limit_denominator(10_000_000)


def usual_rate(rate: float) -> Fraction:
    """The fraction that a rate stands for: 29.97 is 30000/1001."""
    television = Fraction(round(rate) * 1000, 1001)
    is_television = round(rate) in _TELEVISION_RATES and abs(rate - television) < 0.005
    return television if is_television else Fraction(rate).limit_denominator(1_000_000)


def interval_of(seconds: float) -> Fraction | None:
    """None if it is not a time that can lie between frames."""
    if not 1e-7 <= seconds <= 1e6:
        return None
    return Fraction(seconds).limit_denominator(max(10_000, round(100 / seconds)))


def check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise too_large_error(path)


def too_large_error(path: Path) -> CleanplateError:
    return CleanplateError(
        f"{path.name} has pictures past the limit of {MAX_SIDE} pixels on a side or "
        f"{MAX_PIXELS // 1_000_000} megapixels."
    )


def check_count(path: Path, count: int) -> None:
    if count > MAX_FRAMES:
        raise CleanplateError(f"{path.name} has more than the limit of {MAX_FRAMES:,} frames.")


def unread_format_error(path: Path, kind: str) -> CleanplateError:
    return CleanplateError(
        f"{path.name} is not {kind}, or is in a format that Cleanplate does not read."
    )


def single_frame_error(path: Path) -> CleanplateError:
    return CleanplateError(
        f"{path.name} has only one frame, and it takes at least two to tell what moves."
    )


def evenly(indices: range, count: int) -> list[int]:
    """Up to `count` of the indices, evenly spaced from the first to the last."""
    count = min(count, len(indices))
    return [indices[i * (len(indices) - 1) // max(count - 1, 1)] for i in range(count)]
