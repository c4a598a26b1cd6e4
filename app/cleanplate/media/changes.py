"""Noticing that a clip's files are no longer those that were opened."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from cleanplate.core.errors import CleanplateError

_END_BYTES = 1 << 16


class Watch:
    """A file that has only grown, as a recording in progress does, counts as the same."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._states = {file: _state(file) for file in files}
        # Reading the ends of all of a folder's photos would be slow.
        self._ends = {file: _ends(file, self._states[file][0]) for file in files[:1]}

    def check(self, files: Iterable[Path] | None = None) -> None:
        """Raise `CleanplateError` if one of those files, or of all, has changed."""
        for file in self._states if files is None else files:
            try:
                if not self._is_same(file):
                    raise changed_error(file.name)
            except FileNotFoundError:
                raise changed_error(file.name, "been moved or deleted") from None
            except OSError as error:
                raise CleanplateError(f"{file.name} cannot be read: {error.strerror}.") from error

    def _is_same(self, file: Path) -> bool:
        old, new = self._states[file], _state(file)
        if file not in self._ends:
            return new == old
        return (new == old or new[0] > old[0]) and _ends(file, old[0]) == self._ends[file]


def changed_error(name: str, how: str = "changed") -> CleanplateError:
    return CleanplateError(f"{name} has {how} since the clip was opened; open the clip again.")


def _state(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _ends(file: Path, size: int) -> int:
    length = min(size, _END_BYTES)
    with file.open("rb") as opened:
        head = opened.read(length)
        opened.seek(size - length)
        return zlib.crc32(head + opened.read(length))
