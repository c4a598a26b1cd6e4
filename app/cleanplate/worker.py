"""Making long calls side by side in processes, where they do not queue for Python's lock."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

from cleanplate.job import STOP_SIGNALS, Job, Progress

_INTERVAL = 0.1  # seconds between reports, and between checks for cancelling


class Workers:
    """Gives each call a process to itself: this one if it is free, or else another."""

    def __init__(self) -> None:
        self._here = threading.Lock()
        self._idle: list[_Worker] = []

    def call[Result](self, work: Callable[[Job], Result], job: Job) -> Result:
        """`work` must be picklable, and return its errors.

        Raises `OSError` if its process cannot start, or gives no result.
        """
        if self._here.acquire(blocking=False):
            try:
                return work(job)
            finally:
                self._here.release()
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = _Worker()
        try:
            result = worker.call(work, job)
        except BaseException:
            worker.close()
            raise
        self._idle.append(worker)
        return result

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class _Worker:
    """Takes one call at a time. If this process dies, the call is cancelled and cleans up."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks
        self._line, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,))
        with theirs:
            self._process.start()

    def call[Result](self, work: Callable[[Job], Result], job: Job) -> Result:
        try:
            self._line.send(work)
            while True:
                if job.is_cancelled:
                    self._line.send(None)
                if self._line.poll(_INTERVAL):
                    if not isinstance(message := self._line.recv(), Progress):
                        break
                    if job.on_progress:
                        job.on_progress(message)
        except (EOFError, ConnectionError) as error:
            raise ChildProcessError from error
        if not message:
            raise ChildProcessError
        return message[0]

    def close(self) -> None:
        self._line.close()
        self._process.join()


def _serve(line: Connection) -> None:
    for stop in STOP_SIGNALS:  # a terminal sends them to every process, but the caller decides
        signal.signal(stop, signal.SIG_IGN)
    job = Job()
    with ThreadPoolExecutor(1) as pool:
        with suppress(EOFError, ConnectionError):
            while True:
                if work := line.recv():
                    job = Job(_reporter(line))
                    pool.submit(_answer, line, work, job)
                else:
                    job.cancel()
        job.cancel()


def _answer(line: Connection, work: Callable[[Job], object], job: Job) -> None:
    results = []
    try:
        results.append(work(job))
    finally:
        line.send(results)


def _reporter(line: Connection) -> Callable[[Progress], None]:
    lock, step, due = threading.Lock(), "", 0.0

    def report(progress: Progress) -> None:
        nonlocal step, due
        with lock, suppress(ConnectionError):
            if progress.step != step or time.monotonic() > due:
                step, due = progress.step, time.monotonic() + _INTERVAL
                line.send(progress)

    return report
