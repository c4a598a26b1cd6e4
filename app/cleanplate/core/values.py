"""The kinds of value that settings take. Each check returns the value in its one stored form."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, fields
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import Any, Literal, get_args

lazy from PIL import ImageColor

from cleanplate.core.errors import CleanplateError
from cleanplate.core.paths import expanded

Quality = Literal["draft", "standard", "best"]


@dataclass(frozen=True)
class Region:
    """A rectangle of the upright picture, as shares (0 to 1) of its width and height."""

    left: float
    top: float
    right: float
    bottom: float

    def __post_init__(self) -> None:
        for side in fields(self):
            set_checked(self, side.name, _share, f"An ignored region's {side.name}")
        if self.left >= self.right or self.top >= self.bottom:
            raise CleanplateError(
                "An ignored region is left, top, right, bottom, with left before right and top "
                f"before bottom, not {astuple(self)}."
            )


def parse_colour(text: str) -> tuple[int, ...] | None:
    """Red, green and blue from a CSS colour such as "green" or "#00b140"."""
    try:
        return tuple(min(value, 255) for value in ImageColor.getrgb(text)[:3])
    except ValueError:
        return None


class _Expected(Exception):
    """Says what a value should have been."""


def set_checked(owner: object, name: str, check: Callable[[Any], object], label: str) -> None:
    value = getattr(owner, name)
    try:
        object.__setattr__(owner, name, check(value))
    except _Expected as expected:
        raise CleanplateError(f"{label} must be {expected}, not {value!r}.") from None


def _is_within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and low <= value <= high  # type: ignore[operator]


@dataclass(frozen=True)
class Number:
    """Checks a number, and tells a control or a help text its limits."""

    low: int
    high: int
    unit: str = ""
    is_whole: bool = False

    def __call__(self, value: Any) -> float:
        if not _is_within(value, self.low, self.high) or (self.is_whole and value != int(value)):
            raise _Expected(f"a {'whole ' * self.is_whole}number from {self.low} to {self.high}")
        return int(value) if self.is_whole or type(value) is int else float(value)


def _share(value: Any) -> float:
    if not _is_within(value, 0, 1):
        raise _Expected("a share of the picture, from 0 to 1")
    return float(value)


def as_switch(value: Any) -> bool:
    if value not in (True, False):
        raise _Expected("true or false")
    return bool(value)


def as_time(value: Any) -> float:
    if isinstance(value, str) and value.count(":") <= 2 and "-" not in value:
        try:
            value = sum(float(part) * 60**i for i, part in enumerate(value.split(":")[::-1]))
        except ValueError:
            value = math.nan
    if not _is_within(value, 0, 1e9):
        raise _Expected("a time from 0 on, in seconds (90.5) or with minutes (1:30.5)")
    return float(value)


def as_rate(value: Any) -> float:
    if isinstance(value, str):
        with suppress(ValueError, ZeroDivisionError):
            value = Fraction(value)
    if not _is_within(value, 1e-5, 1e7):
        raise _Expected("a number of frames a second, such as 24, 23.976 or 1/60")
    return float(value)


def _items(value: Any, expected: str, count: int | None = None) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        items = list(value)
        if count in (None, len(items)):
            return items
    raise _Expected(expected)


def as_stretch(value: Any) -> tuple[float, float]:
    expected = "a start time and a later end time"
    start, end = map(as_time, _items(value, expected, 2))
    if end <= start:
        raise _Expected(expected)
    return start, end


def as_regions(value: Any) -> tuple[Region, ...]:
    expected = "a list of regions, each [left, top, right, bottom]"
    try:
        return tuple(
            item if isinstance(item, Region) else Region(*_items(item, expected, 4))
            for item in _items(value, expected)
        )
    except CleanplateError as error:
        raise CleanplateError(f"ignored_regions: {error}") from None


def as_path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value) or "\0" in str(value):
        raise _Expected("the path of an image")
    return expanded(value)


def as_quality(value: Any) -> str:
    if str(value).lower() not in get_args(Quality):
        raise _Expected("draft, standard or best")
    return str(value).lower()


def as_backdrop(value: Any) -> str:
    if isinstance(value, str) and (value.lower() == "blur" or parse_colour(value)):
        return value.lower()
    if isinstance(value, str | os.PathLike) and Path(value).suffix:
        return str(as_path(value))
    raise _Expected('"blur", a colour such as "green" or "#00b140", or the path of an image')
