"""A guard against a fault of PyAV 19 on Python 3.11."""

import ctypes
import sys

# Some extensions count in the lower 32 bits alone, so those too must be far from wrapping.
_IMMORTAL = (sys.maxsize + 1) // 2 | 3 << 30


def make_none_immortal() -> None:
    """Give None a reference count that never runs out, as Python 3.12 does.

    PyAV gives up a reference to None that it does not own for every packet and frame. On Python
    3.11 that aborts the process after a few thousand frames.
    """
    if sys.version_info < (3, 12):
        ctypes.c_ssize_t.from_address(id(None)).value = _IMMORTAL
