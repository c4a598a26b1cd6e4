import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from cleanplate.api.workers import Workers
from cleanplate.core.job import Job, Progress


@contextmanager
def busy_workers():
    """This process has a call already, so the next goes to another."""
    begun, done = threading.Event(), threading.Event()
    with Workers(2) as workers:
        workers.submit(lambda job: (begun.set(), done.wait()), job=Job())
        begun.wait()
        try:
            yield lambda work, job: workers.submit(work, job=job).result()
        finally:
            done.set()


def process_of(job):
    job.check()
    return os.getpid()


def wait_for_cancel(job, mark=None):
    job.report("Waiting", 0.5)
    for _ in range(3000):
        if job.is_cancelled:
            return mark.touch() if mark else "cancelled"
        time.sleep(0.01)


def crash(job):
    os._exit(1)


def test_a_lone_call_starts_no_process_and_another_process_is_used_again():
    assert Workers(1).submit(process_of, job=Job()).result() == os.getpid()
    with busy_workers() as call:
        assert call(process_of, Job()) == call(process_of, Job()) != os.getpid()


def test_a_call_reports_and_is_cancelled_without_harm_to_the_next():
    heard = []
    job = Job(lambda progress: (heard.append(progress), job.cancel()))
    with busy_workers() as call:
        assert call(wait_for_cancel, job) == "cancelled"
        assert call(process_of, Job())
    assert heard == [Progress("Waiting", 0.5)]


def test_a_crash_fails_its_own_call_alone():
    with busy_workers() as call:
        with pytest.raises(BrokenExecutor):
            call(crash, Job())
        assert call(process_of, Job())


def call_and_die(mark):
    with busy_workers() as call:
        call(partial(wait_for_cancel, mark=Path(mark)), Job(crash))


def call_and_interrupt_all():
    signal.signal(signal.SIGINT, lambda *_: job.cancel())
    job = Job(lambda _: os.killpg(0, signal.SIGINT))
    with busy_workers() as call:
        print(call(wait_for_cancel, job), end="")


def run_alone(call, *arguments):
    """Waits for the other process too, since that shares the pipes."""
    script = f"import sys, test_workers; test_workers.{call.__name__}(*sys.argv[1:])"
    command = sys.executable, "-c", script, *arguments
    folder = Path(__file__).parent
    return subprocess.run(command, capture_output=True, cwd=folder, start_new_session=True)


def test_a_call_is_cancelled_when_its_caller_dies(tmp_path):
    assert b"Traceback" not in run_alone(call_and_die, tmp_path / "mark").stderr
    assert (tmp_path / "mark").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_reaches_a_call_only_through_its_job():
    done = run_alone(call_and_interrupt_all)
    assert (done.stdout, done.stderr) == (b"cancelled", b"")
