"""Huge arrays wait in the temporary folder, and take memory only while they are in use."""

import mmap
import tempfile
import weakref
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from cleanplate.core.errors import CleanplateError
from cleanplate.core.picture import Picture, PictureFormat


class Parked:
    """Images of one shape. `np.asarray` maps them anew each time, read-only."""

    def __init__(self, images: Sequence[np.ndarray] | np.ndarray) -> None:
        self._shape, self._dtype = (len(images), *images[0].shape), images[0].dtype
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
            weakref.finalize(self, self._file.close)
            self._file.writelines(image.data for image in images)
            self._file.flush()
        except OSError as error:
            raise CleanplateError(
                f"Large pictures need room in the temporary folder: {error.strerror}."
            ) from error

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.array(np.frombuffer(mapped, self._dtype), dtype, copy=copy).reshape(self._shape)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Parked, (np.asarray(self),)


class ParkedPicture(Picture):
    """For planes of one size."""

    _parked: Parked

    def __init__(self, planes: tuple[np.ndarray, ...], format: PictureFormat) -> None:
        vars(self).update(format=format, _parked=Parked(planes))

    @property
    def planes(self) -> tuple[np.ndarray, ...]:
        return tuple(np.asarray(self._parked))
