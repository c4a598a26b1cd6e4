"""Work that runs in a thread and reports back on the window's thread."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import QCoreApplication, QObject, Qt, Signal, SignalInstance

from cleanplate.core.errors import Cancelled, CleanplateError
from cleanplate.core.job import Job, Progress
from cleanplate.gui import wording

_THREAD_NAME = "cleanplate-window"
_SECONDS_BETWEEN_REPORTS = 0.1

Request = Callable[[threading.Event], Iterator[Any]]


def start_thread(work: Callable[[], object], *, writes_files: bool = False) -> None:
    threading.Thread(target=work, name=_THREAD_NAME, daemon=not writes_files).start()


def running_threads() -> list[threading.Thread]:
    return [thread for thread in threading.enumerate() if thread.name == _THREAD_NAME]


def wait_for_threads(patience: float | None = None) -> bool:
    """Whether they all ended in time. Those that write files are always left to tidy up."""
    for thread in running_threads():
        thread.join(patience if thread.daemon else None)
    return not running_threads()


class Task(QObject):
    """Calls `work(job)` in a thread. Once it is cancelled, it sends no more signals.

    `failed` carries a sentence for the user. An error that is not meant for users is then raised
    as well, on the window's thread, so that it reaches the dialog for unexpected errors.
    """

    progressed = Signal()
    previewed = Signal(object)
    succeeded = Signal(object)
    failed = Signal(str)
    _posted = Signal(object)

    def __init__(self, work: Callable[[Job], Any], *, writes_files: bool = False) -> None:
        # With a parent it is deleted on the window's thread, whichever thread lets go of it last.
        super().__init__(QCoreApplication.instance())
        self.progress = Progress("Getting ready", None)
        self._writes_files = writes_files
        self._work = work
        self._job = Job(self._on_progress, self._on_preview)
        self._cancelled = False
        self._last_report = 0.0
        self._first_fraction: tuple[float, float] | None = None
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(self) -> None:
        start_thread(self._run, writes_files=self._writes_files)

    def cancel(self) -> None:
        self._cancelled = True
        self._job.cancel()

    def time_left(self) -> str:
        """In words; empty until there is enough to go on."""
        if self._first_fraction is None or self.progress.fraction is None:
            return ""
        since, first = self._first_fraction
        elapsed, gained = time.monotonic() - since, self.progress.fraction - first
        if elapsed < 0.4 or gained <= 0:
            return ""
        return wording.time_left(elapsed / gained * (1 - self.progress.fraction))

    def _run(self) -> None:
        try:
            result = self._work(self._job)
        except Cancelled:
            pass
        except Exception as error:
            self._posted.emit(partial(_report, error, self.failed))
        else:
            self._posted.emit(lambda: self.succeeded.emit(result))
        self.deleteLater()

    def _on_progress(self, progress: Progress) -> None:
        now, new_step = time.monotonic(), progress.step != self.progress.step
        # Work in several parts counts from nothing again in each.
        if progress.fraction is not None and progress.fraction < (self.progress.fraction or 0):
            self._first_fraction = None
        if self._first_fraction is None and progress.fraction:
            self._first_fraction = now, progress.fraction
        self.progress = progress
        if new_step or now - self._last_report > _SECONDS_BETWEEN_REPORTS:
            self._last_report = now
            self._posted.emit(self.progressed.emit)

    def _on_preview(self, picture: object) -> None:
        self._posted.emit(lambda: self.previewed.emit(picture))

    def _deliver(self, call: Callable[[], None]) -> None:
        if not self._cancelled:
            call()


class Newest(QObject):
    """Serves only the newest request, in one thread: a waiting request is dropped by the next.

    A request is a generator function, whose yields arrive through `produced`. It is given an
    event that is set once there is a newer request.
    """

    produced = Signal(object)
    failed = Signal(str)
    _raised = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._lock = threading.Lock()
        self._waiting: Request | None = None
        self._serving = False
        self._superseded = threading.Event()
        self._raised.connect(self._fail, Qt.ConnectionType.QueuedConnection)

    def request(self, request: Request | None) -> None:
        with self._lock:
            self._waiting = request
            self._superseded.set()
            if request and not self._serving:
                self._serving = True
                start_thread(self._serve)

    def _serve(self) -> None:
        while request := self._take():
            try:
                for result in request(self._superseded):
                    self.produced.emit(result)
            except Exception as error:
                self._raised.emit(error)

    def _take(self) -> Request | None:
        with self._lock:
            request, self._waiting = self._waiting, None
            self._serving = request is not None
            self._superseded.clear()
            return request

    def _fail(self, error: Exception) -> None:
        _report(error, self.failed)


def _report(error: Exception, failed: SignalInstance) -> None:
    if isinstance(error, CleanplateError):
        failed.emit(str(error))
    else:
        failed.emit("Something unexpected went wrong.")
        raise error
