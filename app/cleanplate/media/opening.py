"""Choosing the reader for a path, a list of files or an array."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cleanplate.core.errors import CleanplateError
from cleanplate.core.paths import expanded
from cleanplate.core.picture import Picture, PictureFormat
from cleanplate.core.suffixes import PHOTO_SUFFIXES, RAW_SUFFIXES
from cleanplate.media.decode.video import VideoSource
from cleanplate.media.source import Source, single_frame_error
lazy from cleanplate.media.stills.arrays import ArraySeries
lazy from cleanplate.media.stills.folders import FileSeries, photos_in
lazy from cleanplate.media.stills.images import is_light, read_header, read_still
lazy from cleanplate.media.stills.nikon import Nd2Series
lazy from cleanplate.media.stills.sources import StillsSource
lazy from cleanplate.media.stills.storing import picture_in
lazy from cleanplate.media.stills.tiff import Stack

type PathLike = str | os.PathLike[str]
type Footage = PathLike | Iterable[PathLike] | np.ndarray | Iterable[np.ndarray]

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ND2_MARK = b"\xda\xce\xbe\x0a"
_ARRAY_NAME = Path("frames")


def open_source(footage: Footage, frame_rate: float | None = None) -> Source:
    """Open a file, a folder, a list of images or an array of frames, or raise `CleanplateError`.

    `frame_rate` is for all but video, which has its own times.
    """
    if isinstance(footage, str | os.PathLike):
        return _open_path(expanded(footage), frame_rate)
    if not np.iterable(footage):
        raise CleanplateError(f"A clip is a path, a list of files or an array, not {footage!r}.")
    frames: Any = footage if isinstance(footage, np.ndarray) else list(footage)
    if len(frames) and all(isinstance(each, str | os.PathLike) for each in frames):
        return _open_files([expanded(each) for each in frames], frame_rate)
    arrays = frames if isinstance(frames, np.ndarray) else list(map(np.asarray, frames))
    return StillsSource(_ARRAY_NAME, ArraySeries(_ARRAY_NAME, arrays), frame_rate)


def read_picture(path: PathLike, like: PictureFormat) -> Picture:
    """A still image in that format, scaled and cropped to cover it."""
    path = Path(path)
    check_still(path)
    return picture_in(like, read_still(path), is_light=is_light(path), cover=True)


def check_still(path: Path) -> None:
    """Raise `CleanplateError` unless this looks like an image."""
    with _explained(path):
        _first_bytes(path)
    read_header(path)


def _open_path(given: Path, frame_rate: float | None) -> Source:
    with _explained(given):
        # So that it is still found from another working directory.
        path = given.resolve() if given.name in ("", "..") else given.absolute()
        if path.is_dir():
            return StillsSource(path, FileSeries(path, photos_in(path)), frame_rate)
        head = _first_bytes(path)
        if head.startswith(_ND2_MARK) or path.suffix.lower() == ".nd2":  # old ones have no mark
            return StillsSource(path, Nd2Series(path), frame_rate)
        if not head.startswith(_TIFF_MARKS):
            return VideoSource(path, frame_rate)
        if path.suffix.lower() in RAW_SUFFIXES:
            raise single_frame_error(path)
        return StillsSource(path, Stack(path), frame_rate)


def _open_files(files: list[Path], frame_rate: float | None) -> Source:
    if len(files) == 1:
        return _open_path(files[0], frame_rate)
    for file in files:
        with _explained(file):
            file.stat()
        if file.suffix.lower() not in PHOTO_SUFFIXES or not file.is_file():
            raise CleanplateError(
                f"{file.name} is not an image or a TIFF stack, as each of a list of files must "
                "be; videos and folders are separated one by one."
            )
    files = [file.absolute() for file in files]
    folder = files[0].parent
    with _explained(folder):
        return StillsSource(folder, FileSeries(folder, files), frame_rate)


def _first_bytes(path: Path) -> bytes:
    # A pipe or a device cannot be read twice, and opening one may wait for ever.
    if not stat.S_ISREG(path.stat().st_mode):
        raise CleanplateError(f"{path.name} is not an ordinary file.")
    with path.open("rb") as file:
        if head := file.read(4):
            return head
    raise CleanplateError(f"{path.name} is empty.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        is_address = path.parts[0] in ("http:", "https:", "rtsp:", "rtmp:", "ftp:")
        cause = (
            "is a network address; only local files are read" if is_address else "does not exist"
        )
        raise CleanplateError(f"{path} {cause}.") from None
    except OSError as error:
        raise CleanplateError(f"{path.name} cannot be read: {error.strerror}.") from error
