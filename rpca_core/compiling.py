"""Compiling with numba, once for each computer, however the package was installed."""

import warnings
from collections.abc import Callable
from typing import Any

import numba
lazy import platformdirs


def cached_jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with its cache on disk, even where numba itself finds no folder for that."""
    jit = numba.njit(cache=True, **options)

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return jit(function)
        except RuntimeError:  # both the package and the home are read-only, as in a container
            # numba runs what it finds in its cache, so no other user may be able to write there.
            with warnings.catch_warnings(action="ignore", category=platformdirs.RuntimeDirWarning):
                folder = platformdirs.user_runtime_dir("numba", ensure_exists=True)
            numba.config.CACHE_DIR = folder  # type: ignore[attr-defined]
            return jit(function)

    return decorate
