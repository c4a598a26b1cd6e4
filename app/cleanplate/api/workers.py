"""Making long calls side by side in processes, where they do not queue for Python's lock."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from multiprocessing.queues import SimpleQueue
from typing import Any

from cleanplate.core.job import STOP_SIGNALS, Job, Progress

_POLL_SECONDS = 0.1  # between reports, and between checks for cancelling


class Workers(Executor):
    """Gives each call a process to itself: this one if it is free, or else another.

    A call's keyword `job` is followed and cancelled wherever it runs. If its process dies, that
    call alone fails, with `BrokenExecutor`.
    """

    def __init__(self, most: int) -> None:
        self._threads = ThreadPoolExecutor(most, "cleanplate")
        self._here = threading.Lock()
        self._idle: list[_Worker] = []

    def submit[Result](
        self, work: Callable[..., Result], /, *arguments: Any, **options: Any
    ) -> Future[Result]:
        return self._threads.submit(self._call, work, *arguments, **options)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._threads.shutdown(wait, cancel_futures=cancel_futures)
        while self._idle:
            self._idle.pop().pool.shutdown(wait)

    def _call[Result](self, work: Callable[..., Result], *arguments: Any, job: Job) -> Result:
        if self._here.acquire(blocking=False):
            try:
                return work(*arguments, job=job)
            finally:
                self._here.release()
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = _Worker()
        try:
            result = worker.call(work, arguments, job)
        except BaseException:
            worker.pool.shutdown()
            raise
        self._idle.append(worker)
        return result


class _Worker:
    """A pool of one, since a pool that loses a process fails all of its calls."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks
        self._reports: SimpleQueue[Progress] = context.SimpleQueue()
        self._cancelled = context.RawValue("b")  # no lock, which a killed process could keep
        self.pool = ProcessPoolExecutor(1, context, _set_up, (self._reports, self._cancelled))

    def call[Result](self, work: Callable[..., Result], arguments: tuple, job: Job) -> Result:
        self._cancelled.value = job.is_cancelled
        future, is_done = self.pool.submit(_run, work, arguments), False
        while not is_done:
            is_done = bool(wait([future], _POLL_SECONDS).done)
            while not self._reports.empty():
                progress = self._reports.get()
                if job.on_progress:
                    job.on_progress(progress)
            self._cancelled.value |= job.is_cancelled
        return future.result()


# The rest runs in a worker's process.


class _RemoteJob(Job):
    def __init__(self, reports: SimpleQueue[Progress], cancelled: Any) -> None:
        super().__init__(self._send)
        self.running = threading.Lock()
        self._reports, self._flag = reports, cancelled
        self._step, self._due = "", 0.0

    def cancel(self) -> None:
        self._flag.value = True

    @property
    def is_cancelled(self) -> bool:
        return bool(self._flag.value)

    def _send(self, progress: Progress) -> None:
        if progress.step != self._step or time.monotonic() > self._due:
            self._step, self._due = progress.step, time.monotonic() + _POLL_SECONDS
            self._reports.put(progress)


_job: _RemoteJob


def _set_up(reports: SimpleQueue[Progress], cancelled: Any) -> None:
    global _job
    _job = _RemoteJob(reports, cancelled)
    for stop in STOP_SIGNALS:  # a terminal sends them to every process, but the caller decides
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_end_with_caller, daemon=True).start()


def _run[Result](work: Callable[..., Result], arguments: tuple) -> Result:
    with _job.running:
        return work(*arguments, job=_job)


def _end_with_caller() -> None:
    """If the caller dies, let the call clean up. The pool would keep this process for ever."""
    caller = multiprocessing.parent_process()
    assert caller
    caller.join()
    _job.cancel()
    with _job.running:
        os._exit(1)
