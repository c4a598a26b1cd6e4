"""How the package's compiled loops are built."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from numba.core import event

from rpca_core.compiling import cached_jit

# Each loop is serial and releases the GIL; whole frames are shared out between threads.
kernel = cached_jit(nogil=True, fastmath=True, error_model="numpy")


class _CompileListener(event.Listener):
    def __init__(self, notify: Callable[[], None]) -> None:
        self._notify = notify

    def on_start(self, _: event.Event) -> None:
        self._notify()

    def on_end(self, _: event.Event) -> None:
        pass


def on_compiling(notify: Callable[[], None]) -> AbstractContextManager:
    """Within this context, call `notify` whenever a loop is not in the cache and must be built."""
    return event.install_listener("numba:compile", _CompileListener(notify))
