"""The one way that long work reports progress and is cancelled."""

import signal
import threading
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cleanplate.core.errors import Cancelled

if TYPE_CHECKING:
    from cleanplate.core.picture import Picture

STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


@dataclass(frozen=True)
class Progress:
    """The step under way, in users' words, and the share of the whole call that is done."""

    step: str
    fraction: float | None


class Job:
    """Pass one to a long call to follow it, and to cancel it from any thread.

    The callbacks run in a working thread. `on_preview` receives each better guess at the
    background while a clip is being separated.
    """

    def __init__(
        self,
        on_progress: Callable[[Progress], None] | None = None,
        on_preview: Callable[[Picture], None] | None = None,
    ) -> None:
        self.on_progress = on_progress
        self.on_preview = on_preview
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """Make the call raise `Cancelled` at its next check."""
        self._cancelled.set()

    def relayed(self, on_progress: Callable[[Progress], None]) -> Job:
        """A job for one part of the work: cancelled with this one, but with its own progress."""
        part = copy(self)
        part.on_progress = on_progress
        return part

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    def report(self, step: str, fraction: float | None = None) -> None:
        self.check()
        if self.on_progress:
            self.on_progress(Progress(step, None if fraction is None else min(fraction, 1.0)))
