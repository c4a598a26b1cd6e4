"""Choosing the reader for a path."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cleanplate.core.errors import CleanplateError
from cleanplate.core.picture import Picture, PictureFormat, fit
from cleanplate.media.decode.video import VideoSource
from cleanplate.media.source import Source
lazy from cleanplate.media.stills.images import read_header, read_still
lazy from cleanplate.media.stills.sources import PhotoFolder, TiffStack, as_unsigned

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def open_source(path: str | os.PathLike[str]) -> Source:
    """Open a video, a folder of photos or a TIFF stack, or raise `CleanplateError`."""
    path = Path(path)
    with _explained(path):
        if path.is_dir():
            return PhotoFolder(path if path.name else path.resolve())
        if _first_bytes(path).startswith(_TIFF_MARKS):
            return TiffStack(path)
        return VideoSource(path)


def read_picture(path: str | os.PathLike[str], like: PictureFormat) -> Picture:
    """A still image in that format, scaled and cropped to cover it."""
    check_still(Path(path))
    return fit(Picture.from_array(as_unsigned(read_still(Path(path)))), like, cover=True)


def check_still(path: Path) -> None:
    """Raise `CleanplateError` unless this looks like an image."""
    with _explained(path):
        _first_bytes(path)
    read_header(path)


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
