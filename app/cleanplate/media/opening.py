"""Choosing the reader for a path."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cleanplate.errors import CleanplateError
from cleanplate.media.source import Source
from cleanplate.media.video import VideoSource
from cleanplate.picture import Picture, PictureFormat, fit

# The readers of stills are imported where they are needed: they add 0.1 s to every start.

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def open_source(path: str | os.PathLike[str]) -> Source:
    """Open a video, a folder of photos or a TIFF stack, or raise `CleanplateError`."""
    path = Path(path)
    with _explained(path):
        if path.is_dir():
            from cleanplate.media.photos import PhotoFolder

            return PhotoFolder(path if path.name else path.resolve())
        if _first_bytes(path).startswith(_TIFF_MARKS):
            from cleanplate.media.photos import TiffStack

            return TiffStack(path)
        return VideoSource(path)


def read_picture(path: str | os.PathLike[str], like: PictureFormat) -> Picture:
    """A still image in that format, scaled and cropped to cover it."""
    from cleanplate.media.photos import as_unsigned
    from cleanplate.media.stills import read_still

    check_still(Path(path))
    return fit(Picture.from_array(as_unsigned(read_still(Path(path)))), like, cover=True)


def check_still(path: Path) -> None:
    """Raise `CleanplateError` unless this looks like an image."""
    from cleanplate.media.stills import read_header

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
