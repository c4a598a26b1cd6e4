"""Validation, done once at each public function."""

from collections.abc import Collection, Sequence
from numbers import Integral

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike


def as_floats(values: ArrayLike, name: str, ndim: int, *, complex_too: bool = False) -> np.ndarray:
    """`values` as a non-empty array. float32 stays, masked entries become NaN."""
    if scipy.sparse.issparse(values):
        raise ValueError(f"{name} must be a dense array: call its toarray() first.")
    array = np.asarray(values)
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-D, but its shape is {array.shape}.")
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}.")
    if array.dtype.kind == "c" and complex_too:
        return array
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")
    array = array.astype(np.float32 if array.dtype.char in "ef" else np.float64, copy=False)
    return np.where(np.ma.getmask(values), np.nan, array) if np.ma.is_masked(values) else array


def check_finite(array: np.ndarray, name: str) -> None:
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but it holds NaN or infinite values.")


def check_count(value: object, name: str, most: float = np.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        bounds = "of at least 1" if most == np.inf else f"from 1 to {most}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}.")


def check_stopping(tol: float, max_rounds: int) -> None:
    check_count(max_rounds, "max_rounds")
    if not 0 <= tol < 1:
        raise ValueError(f"tol must be at least 0 and under 1, not {tol!r}.")


def check_choice(choice: str, name: str, options: Collection[str]) -> None:
    if choice not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {choice!r}.")


def check_shape(shape: Sequence[int]) -> tuple[int, int]:
    if np.shape(shape) != (2,):
        raise ValueError(f"shape must be (rows, columns), not {shape!r}.")
    for side in shape:
        check_count(side, "Each side in shape")
    return int(shape[0]), int(shape[1])


def check_method_and_rank(
    method: str, methods: Collection[str], rank: int | None, shape: tuple[int, int]
) -> None:
    check_choice(method, "method", methods)
    if rank is not None or method != "trace-norm":
        check_count(rank, "rank", min(shape))
