import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import pytest

from cleanplate.job import Job, Progress
from cleanplate.worker import Workers


@contextmanager
def busy_workers():
    """This process has a call already, so the next goes to another."""
    begun, done = threading.Event(), threading.Event()
    with closing(Workers()) as workers, ThreadPoolExecutor(1) as pool:
        pool.submit(workers.call, lambda _: (begun.set(), done.wait()), Job())
        begun.wait()
        try:
            yield workers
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


def crash(_):
    os._exit(1)


def test_a_lone_call_starts_no_process_and_another_process_is_used_again():
    assert Workers().call(process_of, Job()) == os.getpid()
    with busy_workers() as workers:
        assert workers.call(process_of, Job()) == workers.call(process_of, Job()) != os.getpid()


def test_a_call_reports_and_is_cancelled_without_harm_to_the_next():
    heard = []
    job = Job(lambda progress: (heard.append(progress), job.cancel()))
    with busy_workers() as workers:
        assert workers.call(wait_for_cancel, job) == "cancelled"
        assert workers.call(process_of, Job())
    assert heard == [Progress("Waiting", 0.5)]


def test_a_crash_fails_its_own_call_alone():
    with busy_workers() as workers:
        with pytest.raises(ChildProcessError):
            workers.call(crash, Job())
        assert workers.call(process_of, Job())


def call_and_die(mark):
    with busy_workers() as workers:
        workers.call(partial(wait_for_cancel, mark=Path(mark)), Job(crash))


def call_and_interrupt_all():
    signal.signal(signal.SIGINT, lambda *_: job.cancel())
    job = Job(lambda _: os.killpg(0, signal.SIGINT))
    with busy_workers() as workers:
        print(workers.call(wait_for_cancel, job), end="")


def run_alone(call, *arguments):
    """Waits for the other process too, since that shares the pipes."""
    script = f"import sys, test_worker; test_worker.{call.__name__}(*sys.argv[1:])"
    command = sys.executable, "-c", script, *arguments
    folder = Path(__file__).parent
    return subprocess.run(command, capture_output=True, cwd=folder, start_new_session=True)


def test_a_call_is_cancelled_when_its_caller_dies(tmp_path):
    assert run_alone(call_and_die, tmp_path / "mark").stderr == b""
    assert (tmp_path / "mark").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_reaches_a_call_only_through_its_job():
    done = run_alone(call_and_interrupt_all)
    assert (done.stdout, done.stderr) == (b"cancelled", b"")
