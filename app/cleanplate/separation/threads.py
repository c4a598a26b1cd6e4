"""Sharing the steps of a fit between the cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from cleanplate.job import Job
from cleanplate.parallel import usable_cores


def each[Result](job: Job, work: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    """`map` on every core, with a check for cancelling before each call."""

    def checked(*values: Any) -> Result:
        job.check()
        return work(*values)

    return list(_pool(os.getpid()).map(checked, *arguments))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, as threads do not survive a fork. New threads would hoard memory."""
    return ThreadPoolExecutor(usable_cores(), "cleanplate")
