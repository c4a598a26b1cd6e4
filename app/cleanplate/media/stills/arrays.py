"""Frames that are already in memory."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cleanplate.core.errors import CleanplateError
from cleanplate.media.changes import changed_error
from cleanplate.media.source import check_size
from cleanplate.media.stills.series import MOST_CHANNELS, Series, as_colours


class ArraySeries(Series):
    """They are not copied, so a memory map can be as large as its disk."""

    def __init__(self, name: Path, frames: np.ndarray | Sequence[np.ndarray]) -> None:
        distinct = frames[:1] if isinstance(frames, np.ndarray) else frames
        forms = {(frame.shape, frame.dtype) for frame in distinct}
        if len(forms) != 1:
            raise CleanplateError("Give at least two frames, all of one shape and type.")
        shape, dtype = forms.pop()
        if len(shape) < 2 or shape[2:] not in [(), (1,), (2,), (3,), (4,)] or 0 in shape:
            raise CleanplateError(
                "Frames must be count x height x width, with or without a last axis of up to 4 "
                f"channels, not {' x '.join(map(str, (len(frames), *shape)))}."
            )
        if dtype.kind not in "buif":
            raise CleanplateError(f"Frames must hold real numbers, not {dtype}.")
        check_size(name, *shape[:2])
        self._frames = frames
        self._checksums: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._frames)

    def read(self, index: int) -> np.ndarray:
        frame = self._frames[index]
        pixels = np.array(frame, frame.dtype.newbyteorder("="), order="C")
        checksum = zlib.crc32(pixels.data)
        if self._checksums.setdefault(index, checksum) != checksum:
            raise changed_error(f"Frame {index} of the array")
        if pixels.dtype == bool:
            pixels = pixels * np.uint8(255)
        if pixels.ndim == 2 or pixels.shape[2] == MOST_CHANNELS:
            return pixels
        return as_colours(np.unstack(pixels, axis=2))
