"""Sharing work between threads, behind short queues so that memory stays bounded."""

import ctypes
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from itertools import batched, islice
from typing import Any

from cleanplate.core.job import Job

_WAITING = 3  # bundles queued beyond those being worked on
_HUGE_PIXELS = 10_000_000
_BUNDLE_PIXELS, _LARGEST_BUNDLE = 1_300_000, 16


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def is_huge(pixels: int) -> bool:
    """Whether frames of that size, more than 4K's, are too large to keep in queues."""
    return pixels > _HUGE_PIXELS


def bundle_for(pixels: int) -> int:
    """How many frames of that size to hand to a thread at a time, so that waking it is worth it."""
    return min(max(_BUNDLE_PIXELS // pixels, 1), _LARGEST_BUNDLE)


@contextmanager
def in_background[Item](
    work: Callable[[Item], None], threads: int = 1, bundle: int = 1
) -> Iterator[Callable[[Item], None]]:
    """Give a function that queues an item for `work`, and raises any error of an earlier one.

    One thread keeps the order. Leaving waits for the queue, or drops it after an error.
    """
    pending: deque[Future[list[None]]] = deque()
    gathered: list[Item] = []

    def submit(item: Item) -> None:
        gathered.append(item)
        if len(gathered) == bundle:
            if len(pending) >= threads + _WAITING:
                pending.popleft().result()
            pending.append(pool.submit(_each, work, gathered.copy()))
            gathered.clear()

    with _pool(threads) as pool:
        yield submit
        pending.append(pool.submit(_each, work, gathered))
        for future in pending:
            future.result()


def in_background_unless_huge[Item](
    work: Callable[[Item], None], pixels: int, threads: int = 1, bundle: int = 1
) -> AbstractContextManager[Callable[[Item], None]]:
    return nullcontext(work) if is_huge(pixels) else in_background(work, threads, bundle)


def mapped_ahead[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, bundle: int = 1
) -> Generator[Result]:
    """Like `map`, with the next few results worked out meanwhile, if there are any threads."""
    if not threads:
        yield from map(work, items)
        return
    pending: deque[Future[list[Result]]] = deque()
    with _pool(threads) as pool:
        for gathered in batched(items, bundle, strict=False):
            pending.append(pool.submit(_each, work, gathered))
            if len(pending) > threads:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _each[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    return [work(item) for item in items]


@contextmanager
def with_head_start[Item](items: Iterator[Item], count: int) -> Iterator[Iterator[Item]]:
    """The same items, of which the first `count` are fetched in the background from now on."""

    def resumed() -> Iterator[Item]:
        while head:
            yield from head.popleft().result()
        yield from items

    with _pool(1) as pool:
        head = deque(pool.submit(list, islice(items, 1)) for _ in range(count))
        yield resumed()


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(threads, "cleanplate")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def each[Result](job: Job, work: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    """`map` on every core, with a check for cancelling before each call."""

    def checked(*values: Any) -> Result:
        job.check()
        return work(*values)

    return list(_shared_pool(os.getpid()).map(checked, *arguments))


@cache
def _shared_pool(process: int) -> ThreadPoolExecutor:
    """One for each process, as threads do not survive a fork. New threads would hoard memory."""
    return ThreadPoolExecutor(usable_cores(), "cleanplate")


def release_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread, so the next stage cannot reuse it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
