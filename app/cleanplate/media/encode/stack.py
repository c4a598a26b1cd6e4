"""Writing a TIFF stack as an ImageJ hyperstack."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from cleanplate.media.source import Recording

# ImageJ reads no BigTIFF. Past this it lists only the first page, and stores the rest after it.
_MOST_LISTED_BYTES = 3 * 2**30
_PAGE_BYTES = 256  # for a page's tags, at most


@contextmanager
def stack_writer(
    path: Path,
    shape: tuple[int, int, int, int],
    dtype: np.dtype,
    recording: Recording,
    reach: float,
) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that adds a frame. `shape` is frames x channels x height x width.

    The stack opens showing the values from -`reach` to `reach`.
    """
    frames, channels, height, width = shape
    # ImageJ holds signed 16-bit values as unsigned ones, and its display range counts those.
    zero = 2**15 if dtype == np.int16 else 0
    facts: dict[str, Any] = {"axes": "TCYX", "min": zero - reach, "max": zero + reach}
    if channels > 1:
        facts |= {"mode": "composite", "Ranges": (facts["min"], facts["max"]) * channels}
    if recording.interval:
        facts["finterval"] = float(recording.interval)
    if recording.unit:
        facts["unit"] = recording.unit
    size = frames * channels * (height * width * dtype.itemsize + _PAGE_BYTES)
    place = tifffile.imwrite(
        path,
        shape=shape,
        dtype=dtype,
        imagej=True,
        bigtiff=False,
        metadata=facts,
        resolution=recording.resolution,
        truncate=size > _MOST_LISTED_BYTES,
        returnoffset=True,
    )
    assert place
    with path.open("r+b") as file:

        def append(frame: np.ndarray) -> None:
            planes = np.moveaxis(np.atleast_3d(frame), 2, 0)
            file.write(np.ascontiguousarray(planes, dtype).data)

        file.seek(place[0])
        yield append
