"""Choosing the reader for a path."""

import os
from pathlib import Path

from cleanplate.media.photos import PhotoFolder
from cleanplate.media.source import Source
from cleanplate.media.stills import read_still
from cleanplate.media.video import VideoSource
from cleanplate.picture import Picture, PictureFormat, fit


def open_source(path: str | os.PathLike[str]) -> Source:
    path = Path(path)
    return PhotoFolder(path) if path.is_dir() else VideoSource(path)


def read_picture(path: str | os.PathLike[str], like: PictureFormat) -> Picture:
    return fit(Picture.from_array(read_still(Path(path))), like, cover=True)
