"""A guard against a fault of PyAV 19 on Python 3.11."""

import ctypes
import sys


def make_none_immortal() -> None:
    """Give None the reference count that Python 3.12 gives it, which never runs out.

    PyAV gives up a reference to None that it does not own for every packet and frame. On Python
    3.11 that aborts the process after a few thousand frames.
    """
    if sys.version_info < (3, 12):
        ctypes.c_ssize_t.from_address(id(None)).value = sys.maxsize // 2
