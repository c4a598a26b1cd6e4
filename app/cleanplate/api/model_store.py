"""Keeping a long recording's models on disk, so that memory does not grow with its length."""

import pickle
import tempfile
import threading
import weakref
from collections import OrderedDict
from typing import IO

from cleanplate.core.errors import CleanplateError

_AT_HAND = 2  # the two models that blend at a seam


class ModelStore[Item]:
    """A list whose least recently used items wait in a private temporary file."""

    def __init__(self) -> None:
        self._at_hand: OrderedDict[int, Item] = OrderedDict()
        self._offsets: dict[int, int] = {}
        self._count = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def append(self, item: Item) -> None:
        with self._lock:
            self._hold(self._count, item, most=1)
            self._count += 1

    def __getitem__(self, index: int) -> Item:
        with self._lock:
            if index not in self._at_hand:
                assert self._file
                self._file.seek(self._offsets[index])
                self._hold(index, pickle.load(self._file), _AT_HAND)
            self._at_hand.move_to_end(index)
            return self._at_hand[index]

    def _hold(self, index: int, item: Item, most: int) -> None:
        self._at_hand[index] = item
        while len(self._at_hand) > most:
            oldest, spare = self._at_hand.popitem(last=False)
            if oldest not in self._offsets:
                self._offsets[oldest] = self._store(spare)

    def _store(self, item: Item) -> int:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the store)
                weakref.finalize(self, self._file.close)
            offset = self._file.seek(0, 2)
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise CleanplateError(
                f"A long recording needs room in the temporary folder: {error.strerror}."
            ) from error
        return offset
