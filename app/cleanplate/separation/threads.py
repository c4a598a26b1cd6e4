"""Sharing the steps of a fit between the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from cleanplate.job import Job
from cleanplate.parallel import usable_cores

Result = TypeVar("Result")


def each(job: Job, work: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    """`map` on every core, with a check for cancelling before each call."""

    def checked(*values: Any) -> Result:
        job.check()
        return work(*values)

    with ThreadPoolExecutor(usable_cores(), "cleanplate") as pool:
        return list(pool.map(checked, *arguments))
