"""Working only on the rows and columns of a proxy in which something happens."""

import numpy as np

from cleanplate.core.kernels import kernel


class Excerpt:
    """The rows and the columns that come within a margin of a mask, closed up.

    Parts that were far apart become neighbours, but with both of their margins between them.
    """

    def __init__(self, mask: np.ndarray, margin: int) -> None:
        self._whole = mask.shape
        self._rows, self._columns = (_runs(marked, margin) for marked in _marked_lines(mask))
        self._shape = [int(runs[:, 1].sum()) for runs in (self._rows, self._columns)]

    def __bool__(self) -> bool:
        return len(self._rows) > 0

    def of(self, image: np.ndarray) -> np.ndarray:
        """That part of a plane or a proxy."""
        part = np.empty((*image.shape[:-2], *self._shape), image.dtype)
        _copy(image.reshape(-1, *self._whole), part.ravel(), self._rows, self._columns, False)
        return part

    @property
    def lines(self) -> list[np.ndarray]:
        """Which rows and which columns it holds."""
        return [
            np.concatenate([np.arange(start, start + length) for start, length in runs.tolist()])
            for runs in (self._rows, self._columns)
        ]

    def put_back(self, part: np.ndarray) -> np.ndarray:
        """A whole plane, empty but for that part."""
        whole = np.zeros(self._whole, part.dtype)
        _copy(whole[None], part.ravel(), self._rows, self._columns, True)
        return whole


@kernel
def _marked_lines(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows and which columns hold any of the mask."""
    height, width = mask.shape
    rows, columns = np.zeros(height, np.uint8), np.zeros(width, np.uint8)
    for y in range(height):
        found = np.uint8(0)
        for x in range(width):
            found = np.uint8(found | mask[y, x])
            columns[x] |= mask[y, x]
        rows[y] = found
    return rows, columns


@kernel
def _runs(marked: np.ndarray, margin: int) -> np.ndarray:
    """The start and length of each run of places near a mark. Unsigned, so that loops vectorise."""
    runs = np.empty((len(marked), 2), np.uint64)
    count = start = stop = 0
    for place in range(len(marked)):
        if marked[place]:
            if count == 0 or place - margin > stop:
                count, start = count + 1, max(place - margin, 0)
            stop = min(place + margin + 1, len(marked))
            runs[count - 1, 0], runs[count - 1, 1] = start, stop - start
    return runs[:count]


@kernel
def _copy(
    whole: np.ndarray, part: np.ndarray, rows: np.ndarray, columns: np.ndarray, back: bool
) -> None:
    at = np.uint64(0)
    for plane in range(len(whole)):
        for band in range(len(rows)):
            for y in range(rows[band, 0], rows[band, 0] + rows[band, 1]):
                for run in range(len(columns)):
                    left, width = columns[run, 0], columns[run, 1]
                    if back:
                        for x in range(width):
                            whole[plane, y, left + x] = part[at + x]
                    else:
                        for x in range(width):
                            part[at + x] = whole[plane, y, left + x]
                    at += width
