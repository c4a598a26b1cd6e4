"""Folders of photos and TIFF stacks as sources of frames."""

import math
import os
import re
import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from cleanplate.errors import CleanplateError
from cleanplate.media.source import Seconds, Source, check_count, evenly, exact, single_frame_error
from cleanplate.media.stills import PHOTO_SUFFIXES, read_still
from cleanplate.picture import Frame, Picture, PictureFormat, fit, levels_of

_RATE = 25
_PIXELS_AHEAD = 50_000_000


class PhotoFolder(Source):
    is_video = False

    def __init__(self, path: Path) -> None:
        self.path = path
        files = (f for f in path.iterdir() if f.suffix.lower() in PHOTO_SUFFIXES)
        self._files = sorted(files, key=lambda f: [int(p) if p.isdecimal() else p for p in re.split(r"(\d+)", f.name.lower())])
        self.format = Picture.from_array(read_still(self._files[0])).format
        self.frame_count_hint = len(self._files)
        self.duration_hint = len(self._files) / _RATE

    def _frame(self, i: int) -> Frame:
        return Frame(Fraction(i, _RATE), fit(Picture.from_array(read_still(self._files[i])), self.format))

    def _range(self, start, end) -> range:
        return range(len(self._files))[math.ceil(exact(start or 0) * _RATE) : None if end is None else math.ceil(exact(end) * _RATE)]

    def frames(self, start=None, end=None):
        yield from map(self._frame, self._range(start, end))

    def frame_at(self, time):
        return self._frame(min(int(exact(time) * _RATE), len(self._files) - 1))

    def spread(self, count, start=None, end=None):
        return [self._frame(i) for i in evenly(self._range(start, end), count)]

    @property
    def notes(self) -> list[str]:
        return []

    def close(self) -> None:
        pass
