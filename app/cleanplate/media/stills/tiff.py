"""Reading TIFF images and stacks."""

import logging
import math
import threading
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from cleanplate.media.source import check_count, check_size

# It logs what is wrong with a file, which our notes and errors say more plainly.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class Stack:
    """The frames of a TIFF file. Two or three channels become red, green and blue."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._file = tifffile.TiffFile(path)
        try:
            self._first = self._file.pages.first
            check_size(path, self._first.imagewidth, self._first.imagelength)
            self._pages, axes, shape = self._find_pages()
            check_count(path, math.prod(shape))
            self._numbers, self.is_partly_used = _page_numbers(axes, shape)
        except BaseException:
            self._file.close()
            raise

    def __len__(self) -> int:
        return len(self._numbers)

    def read(self, index: int) -> np.ndarray:
        with self._lock:
            pages = [self._read_page(int(number)) for number in self._numbers[index]]
        channels = [_pixels(page, self._first) for page in pages]
        if len(channels) == 1 or channels[0].ndim == 3:
            return channels[0]
        return np.dstack([*channels, np.zeros_like(channels[0])][:3])

    def breaks_off(self) -> bool:
        """Whether the last page that can be found points on to another."""
        with self._lock:
            if self._pages is None:
                return False
            handle, layout = self._file.filehandle, self._file.tiff
            handle.seek(self._file.pages.next_page_offset or 0)
            return any(handle.read(layout.offsetsize))

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _find_pages(self) -> tuple[Any, str, tuple[int, ...]]:
        """The pages, and the names and lengths of the axes that they are arranged on."""
        first = self._first
        series = max(self._file.series, key=lambda series: series.size)
        extra = series.ndim - first.ndim
        if extra > 0 and series.keyframe.shape == first.shape:
            axes, shape = series.axes[:extra], series.shape[:extra]
            if series.is_truncated or len(series) < math.prod(shape):
                return None, axes, shape
            # A stack that was written a few pages at a time has many series of one shape.
            if sum(other.keyframe.shape == first.shape for other in self._file.series) == 1:
                return series, axes, shape
        claimed = (self._file.imagej_metadata or {}).get("images", 0)
        if claimed > len(self._file.pages) and first.is_final:
            return None, "T", (claimed,)
        pages = [page for page in self._file.pages if page.shape == first.shape]
        return pages, "T", (len(pages),)

    def _read_page(self, number: int) -> np.ndarray:
        if self._pages is not None:
            return self._pages[number].asarray()
        # ImageJ lists only the first page of a large stack, and stores the others right after it.
        first, handle = self._first, self._file.filehandle
        assert first.dtype is not None
        handle.seek(first.dataoffsets[0] + number * first.nbytes)
        values = handle.read_array(self._file.byteorder + first.dtype.char, first.size)
        return values.reshape(first.shape)


def read_header(path: Path) -> tuple[tuple[int, int], bool]:
    """The upright size, and whether there is colour."""
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        size = page.imagewidth, page.imagelength
        check_size(path, *size)
        has_colour = page.samplesperpixel > 2 or page.photometric == tifffile.PHOTOMETRIC.PALETTE
        return size[::-1] if _orientation(page) > 4 else size, has_colour


def read_first_page(path: Path) -> np.ndarray:
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        check_size(path, page.imagewidth, page.imagelength)
        return _pixels(page.asarray(), page)


def _page_numbers(axes: str, shape: tuple[int, ...]) -> tuple[np.ndarray, bool]:
    """The pages of each frame's channels, and whether that leaves any out."""
    numbers = np.arange(math.prod(shape)).reshape(shape)
    time = axes.index("T") if "T" in axes else next((i for i, a in enumerate(axes) if a != "C"), 0)
    chosen = [slice(3) if axis == "C" else slice(1) for axis in axes]
    chosen[time] = slice(None)
    used = np.moveaxis(numbers[tuple(chosen)], time, 0).reshape(shape[time], -1)
    return used, used.size < numbers.size


def _pixels(values: np.ndarray, page: tifffile.TiffPage) -> np.ndarray:
    if values.dtype == bool:
        values = values * np.uint8(255)
    if "S" in page.axes:
        values = np.moveaxis(values, page.axes.index("S"), -1)
        values = values[..., :3] if values.shape[-1] > 2 else values[..., 0]
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
        values = (page.colormap.T >> 8).astype(np.uint8)[values]
    elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and values.dtype.kind == "u":
        values = ~values
    orientation = _orientation(page)
    if orientation > 4:
        values = values.swapaxes(0, 1)
    down, across = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return np.ascontiguousarray(values[:: -1 if down else 1, :: -1 if across else 1])


def _orientation(page: tifffile.TiffPage) -> int:
    return int(page.tags.valueof("Orientation", 1))
