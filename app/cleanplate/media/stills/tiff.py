"""The frames of a TIFF stack."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from cleanplate.media.source import check_count, check_size
from cleanplate.media.stills.series import (
    Series,
    as_colours,
    partly_used_note,
    planes_by_frame,
    reading,
)
from cleanplate.media.stills.tiff_pages import pixels_of, recording_of, values_of


class Stack(Series):
    """Its file is open only while a frame is read, since a recording may have thousands."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        with reading(path), tifffile.TiffFile(path) as file:
            self._file, self._first = file, file.pages.first
            check_size(path, self._first.imagewidth, self._first.imagelength)
            self._pages, axes, shape = self._find_pages()
            check_count(path, math.prod(shape))
            self._planes = planes_by_frame(axes, shape)
            self._is_partly_used = self._planes.size < math.prod(shape)
            self._breaks_off = self._pages is not None and self._points_on()
            self.recording = recording_of(file)
            # An OME or Micro-Manager recording names its other files.
            spanned = self._pages if getattr(self._pages, "is_multifile", False) else []
            names = (page.parent.filename for page in spanned if page)
            self.files = list(dict.fromkeys([path, *map(path.with_name, names)]))

    def __len__(self) -> int:
        return len(self._planes)

    def read(self, index: int) -> np.ndarray:
        with reading(self.files[0]), self._lock, _opened(self._file):
            pages = [self._read_page(int(number)) for number in self._planes[index]]
            return as_colours([pixels_of(page, self._first) for page in pages])

    def notes(self, unreadable: set[int]) -> list[str]:
        notes, path = [], self.files[0]
        if self._breaks_off or len(self) - 1 in unreadable:
            notes.append(f"{path.name} is incomplete, and was used as far as it goes.")
        elif unreadable:
            notes.append(f"{path.name} has damaged pages; {len(unreadable)} left out.")
        return notes + [partly_used_note(path)] * self._is_partly_used

    def _points_on(self) -> bool:
        """Whether the last page that can be found points on to another."""
        handle, layout = self._file.filehandle, self._file.tiff
        handle.seek(self._file.pages.next_page_offset or 0)
        return any(handle.read(layout.offsetsize))

    def _find_pages(self) -> tuple[Any, str, tuple[int, ...]]:
        """The pages, and the names and lengths of the axes that they are arranged on."""
        first = self._first
        own = [series for series in self._file.series if _is_in(series, self._file)]
        series = max(own or self._file.series, key=lambda series: series.size)
        extra = series.ndim - first.ndim
        if extra > 0 and series.keyframe.shape == first.shape:
            axes, shape = series.axes[:extra], series.shape[:extra]
            if series.is_truncated or len(series) < math.prod(shape):
                return None, axes, shape
            # A stack that was written a few pages at a time has many series of one shape.
            if sum(other.keyframe.shape == first.shape for other in own) <= 1:
                return series, axes, shape
        claimed = (self._file.imagej_metadata or {}).get("images", 0)
        if claimed > len(self._file.pages) and first.is_final:
            return None, "T", (claimed,)
        pages = [page for page in self._file.pages if page.shape == first.shape]
        return pages, "T", (len(pages),)

    def _read_page(self, number: int) -> np.ndarray:
        if self._pages is not None:
            page = self._pages[number]
            with _opened(page.parent):
                return values_of(page)
        # ImageJ lists only the first page of a large stack, and stores the others right after it.
        first, handle = self._first, self._file.filehandle
        assert first.dtype is not None
        handle.seek(first.dataoffsets[0] + number * first.nbytes)
        values = handle.read_array(self._file.byteorder + first.dtype.char, first.size)
        values = values.reshape(first.shape)
        return np.moveaxis(values, 0, -1) if first.axes.startswith("S") else values


def _is_in(series: tifffile.TiffPageSeries, file: tifffile.TiffFile) -> bool:
    """The files of an OME recording each describe the others' series too."""
    return series.kind != "ome" or any(page and page.parent is file for page in series)


@contextmanager
def _opened(file: tifffile.TiffFile) -> Iterator[None]:
    if not file.filehandle.closed:
        yield
        return
    file.filehandle.open()
    with closing(file.filehandle):
        yield
