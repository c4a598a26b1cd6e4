"""Numbered images, wherever they are kept: in files, in a stack or in an array."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from cleanplate.core.errors import CleanplateError
from cleanplate.media.source import Recording, too_large_error, unread_format_error

MOST_CHANNELS = 3


class UnreadableImage(CleanplateError):
    pass


class MissingExtra(CleanplateError):
    def __init__(self, path: Path, kind: str) -> None:
        super().__init__(
            f"{path.name} is {kind}, which is read only once the extra cleanplate[formats] is "
            "installed."
        )


class Series(ABC):
    files: Sequence[Path] = ()
    recording = Recording()
    numbers: Sequence[int] | None = None  # of the frames, if they have their own
    size: tuple[int, int] | None = None  # the commonest, if the first image may not have it
    has_colour = False  # although the first image may not
    is_light = False  # whether the values are linear light
    fills_range = False  # whether white is the largest value, however dark the pictures are

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int) -> np.ndarray:
        """Upright grey or RGB, in any type of number. Raises `UnreadableImage`."""

    def files_at(self, index: int) -> Sequence[Path]:
        return self.files[:1]

    def notes(self, unreadable: set[int]) -> list[str]:
        return []

    def close(self) -> None:  # noqa: B027 (most hold nothing open)
        pass


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Image libraries raise errors of every class at a damaged file."""
    try:
        yield
    except CleanplateError, MemoryError:
        raise
    except Image.DecompressionBombError:
        raise too_large_error(path) from None
    except (NotImplementedError, UnidentifiedImageError) as error:
        raise UnreadableImage(str(unread_format_error(path, "an image"))) from error
    except Exception as error:
        raise UnreadableImage(f"{path.name} is too damaged to read.") from error


def as_colours(channels: Sequence[np.ndarray]) -> np.ndarray:
    """One channel is grey; two or more become red, green and blue."""
    if len(channels) == 1:
        return channels[0]
    # A channel may have been saved in the colour that it is shown in.
    greys = [channel.max(axis=2) if channel.ndim == 3 else channel for channel in channels]
    return np.dstack([*greys, np.zeros_like(greys[0])][:MOST_CHANNELS])


def planes_by_frame(axes: str, shape: tuple[int, ...]) -> np.ndarray:
    """For planes on such axes, the numbers of each frame's channels in the first slice."""
    numbers = np.arange(math.prod(shape)).reshape(shape)
    time = axes.index("T") if "T" in axes else next((i for i, a in enumerate(axes) if a != "C"), 0)
    chosen = [slice(MOST_CHANNELS) if axis == "C" else slice(1) for axis in axes]
    chosen[time] = slice(None)
    return np.moveaxis(numbers[tuple(chosen)], time, 0).reshape(shape[time], -1)


def partly_used_note(path: Path) -> str:
    return f"Only the first slice and up to three channels of {path.name} were used."
