"""Nikon's ND2 recordings."""

import math
import threading
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from cleanplate.media.source import Recording, check_size, interval_of
from cleanplate.media.stills.series import (
    MOST_CHANNELS,
    MissingExtra,
    Series,
    as_colours,
    partly_used_note,
    planes_by_frame,
    reading,
)

_WITHIN_A_FRAME = "CYXS"  # axes


class Nd2Series(Series):
    def __init__(self, path: Path) -> None:
        try:
            import nd2
        except ImportError:
            raise MissingExtra(path, "a Nikon ND2 file") from None
        self.files = [path]
        self._lock = threading.Lock()
        with reading(path), nd2.ND2File(path) as file:
            sizes = dict(file.sizes)
            check_size(path, sizes["X"], sizes["Y"])
            loops = {axis: n for axis, n in sizes.items() if axis not in _WITHIN_A_FRAME} or {
                "T": 1
            }
            self._planes = planes_by_frame("".join(loops), tuple(loops.values()))[:, 0].tolist()
            self._channels = sizes.get("C", 1)
            self._shape = self._channels, sizes["Y"], sizes["X"], sizes.get("S", 1)
            self._has_slices = len(self._planes) < math.prod(loops.values())
            across, down, _ = file.voxel_size()
            # The old kind of file has no times.
            interval = (
                _interval(file, self._planes) if "T" in loops and not file.is_legacy else None
            )
            self.recording = Recording(interval, (1 / across, 1 / down), "µm")
        self._file = file

    def __len__(self) -> int:
        return len(self._planes)

    def read(self, index: int) -> np.ndarray:
        with self._lock, reading(self.files[0]):
            self._file.open()
            channels = np.array(self._file.read_frame(self._planes[index])).reshape(self._shape)
        # A colour camera's samples are blue, green and red.
        return as_colours([c[..., 2::-1] if c.shape[2] > 2 else c[..., 0] for c in channels])

    def notes(self, unreadable: set[int]) -> list[str]:
        path = self.files[0]
        notes = [f"{path.name} has damaged frames; {len(unreadable)} left out."] * bool(unreadable)
        is_partly_used = self._has_slices or self._channels > MOST_CHANNELS
        return notes + [partly_used_note(path)] * is_partly_used

    def close(self) -> None:
        with self._lock:
            self._file.close()


def _interval(file: Any, planes: list[int]) -> Fraction | None:
    first, last = (
        file.frame_metadata(planes[end]).channels[0].time.relativeTimeMs for end in (0, -1)
    )
    return interval_of((last - first) / 1000 / max(len(planes) - 1, 1))
