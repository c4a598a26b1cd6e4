"""Threads behind short queues, so that stages overlap and memory stays bounded."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_WAITING = 3  # items queued beyond those being worked on


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def in_background(
    work: Callable[[Item], None], threads: int = 1
) -> Iterator[Callable[[Item], None]]:
    """Give a function that queues an item for `work`, and raises any error of an earlier one.

    One thread keeps the order. Leaving waits for the queue, or drops it after an error.
    """
    pending: deque[Future[None]] = deque()

    def submit(item: Item) -> None:
        if len(pending) >= threads + _WAITING:
            pending.popleft().result()
        pending.append(pool.submit(work, item))

    with _pool(threads) as pool:
        yield submit
        for future in pending:
            future.result()


def mapped_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result]:
    """Like `map`, with the next few results worked out meanwhile."""
    pending: deque[Future[Result]] = deque()
    with _pool(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def with_head_start(items: Iterator[Item], count: int) -> Iterator[Iterator[Item]]:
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
