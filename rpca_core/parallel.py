"""Compiled kernels on plain threads.

numba's own thread pool aborts when two threads enter it at once, so kernels only release the GIL
and are shared out from here.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise

import numba
import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller below finds it)
from threadpoolctl import ThreadpoolController

from rpca_core.compiling import cached_jit

_THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
# Waking a thread costs about as much as visiting this many entries.
_ENTRIES_PER_THREAD = 100_000

# Sums may be reordered, which lets them vectorise, but NaN keeps its meaning. numba's cache sees
# only a kernel's own file: after editing one that others call, delete __pycache__.
kernel = cached_jit(
    nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"}
)


def read_only(array: np.ndarray) -> np.ndarray:
    """A C-ordered read-only view, so that one compiled kernel serves every caller's array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def in_parallel[T](work: Callable[[int, int], T], count: int, entries: int) -> list[T]:
    """Call `work(start, stop)` on shares of `range(count)`, a job that visits `entries` in all."""
    shares = max(1, min(_THREADS, count, entries // _ENTRIES_PER_THREAD))
    first, *others = pairwise(count * share // shares for share in range(shares + 1))
    futures = [_pool(os.getpid(), _THREADS).submit(work, *share) for share in others]
    return [work(*first), *(future.result() for future in futures)]


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """One pool of each size for each process: threads do not survive a fork."""
    return ThreadPoolExecutor(size, thread_name_prefix="rpca_core")


_blas = ThreadpoolController().select(user_api="blas")
_blas_limit = ExitStack()
_blas_lock = threading.Lock()
_blas_users = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread, as its idle workers spin on the cores that the kernels need.

    The limit is process-wide, so the first solver in sets it and the last one out lifts it. Both
    do so on one thread: threadpoolctl ignores any other than the one that set the limit.
    """
    global _blas_users
    keeper = _pool(os.getpid(), 1)
    with _blas_lock:
        if _blas_users == 0:
            keeper.submit(lambda: _blas_limit.enter_context(_blas.limit(limits=1))).result()
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                keeper.submit(_blas_limit.close).result()


def product(tall: np.ndarray, wide: np.ndarray) -> np.ndarray:
    """`tall @ wide`, leaving no BLAS thread spinning."""
    out = np.empty((len(tall), wide.shape[1]), np.result_type(tall, wide))
    with serial_blas():
        in_parallel(lambda a, b: np.matmul(tall[a:b], wide, out=out[a:b]), len(out), out.size)
    return out
