"""The settings that the window, the command and Python share."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, fields
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, Literal, get_args

lazy from PIL import ImageColor

from cleanplate.errors import CleanplateError

Quality = Literal["draft", "standard", "best"]

_MODEL_SETTINGS = (
    "steadying",
    "start",
    "end",
    "background_image",
    "background_stretch",
    "rank",
    "solver_size",
)


@dataclass(frozen=True)
class Region:
    """A rectangle of the upright picture, as shares (0 to 1) of its width and height."""

    left: float
    top: float
    right: float
    bottom: float

    def __post_init__(self) -> None:
        for side in fields(self):
            _set_checked(self, side.name, _share, f"An ignored region's {side.name}")
        if self.left >= self.right or self.top >= self.bottom:
            raise CleanplateError(
                "An ignored region is left, top, right, bottom, with left before right and top "
                f"before bottom, not {astuple(self)}."
            )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a clip is separated and exported. Times are seconds from the first frame.

    A wrong value raises `CleanplateError`. Lists are taken for tuples and regions, and text for
    paths and for times such as "1:30".
    """

    # These shape the matte, and need no new solve.
    sensitivity: float = 50  # 0 to 100
    smallest_object: float = 0  # pixels across; 0 drops only noise
    edge_softness: float = 1  # pixels, 0 (hard) to 20
    keep_shadows: bool = False
    ignored_regions: tuple[Region, ...] = ()

    # These shape the model of the background.
    steadying: bool = True
    start: float | None = None
    end: float | None = None
    background_image: Path | None = None
    background_stretch: tuple[float, float] | None = None
    rank: int | None = None
    solver_size: int = 64

    # These shape the exported files.
    quality: Quality = "standard"
    backdrop: str = "blur"  # "blur", a colour, or the path of an image

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.default is not None or getattr(self, field.name) is not None:
                _set_checked(self, field.name, _CHECKS[field.name], field.name)
        if self.end is not None and self.end <= (self.start or 0):
            raise CleanplateError(f"end ({self.end:g}) must be after start ({self.start or 0:g}).")
        if self.background_image and self.background_stretch:
            raise CleanplateError("Give background_image or background_stretch, not both.")

    def needs_new_solve(self, other: Settings) -> bool:
        """Whether the two differ in what shapes the model of the background."""
        return any(getattr(self, name) != getattr(other, name) for name in _MODEL_SETTINGS)

    @property
    def backdrop_image(self) -> Path | None:
        is_image = self.backdrop != "blur" and parse_colour(self.backdrop) is None
        return Path(self.backdrop) if is_image else None

    @property
    def images(self) -> list[Path]:
        """The files that these settings read."""
        return [path for path in (self.background_image, self.backdrop_image) if path]


def parse_colour(text: str) -> tuple[int, ...] | None:
    """Red, green and blue from a CSS colour such as "green" or "#00b140"."""
    try:
        return tuple(min(value, 255) for value in ImageColor.getrgb(text)[:3])
    except ValueError:
        return None


class _Expected(Exception):
    """Says what a value should have been."""


def _set_checked(owner: object, name: str, check: Callable[[Any], object], label: str) -> None:
    value = getattr(owner, name)
    try:
        object.__setattr__(owner, name, check(value))
    except _Expected as expected:
        raise CleanplateError(f"{label} must be {expected}, not {value!r}.") from None


def _is_within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and low <= value <= high  # type: ignore[operator]


def _number(low: float, high: float, value: Any) -> float:
    if not _is_within(value, low, high):
        raise _Expected(f"a number from {low} to {high}")
    return value if type(value) is int else float(value)


def _share(value: Any) -> float:
    if not _is_within(value, 0, 1):
        raise _Expected("a share of the picture, from 0 to 1")
    return float(value)


def _whole_number(low: int, high: int, value: Any) -> int:
    if not _is_within(value, low, high) or value != int(value):
        raise _Expected(f"a whole number from {low} to {high}")
    return int(value)


def _switch(value: Any) -> bool:
    if value not in (True, False):
        raise _Expected("true or false")
    return bool(value)


def _time(value: Any) -> float:
    if isinstance(value, str) and value.count(":") <= 2 and "-" not in value:
        try:
            value = sum(float(part) * 60**i for i, part in enumerate(value.split(":")[::-1]))
        except ValueError:
            value = math.nan
    if not _is_within(value, 0, 1e9):
        raise _Expected("a time from 0 on, in seconds (90.5) or with minutes (1:30.5)")
    return float(value)


def _items(value: Any, expected: str, count: int | None = None) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        items = list(value)
        if count in (None, len(items)):
            return items
    raise _Expected(expected)


def _stretch(value: Any) -> tuple[float, float]:
    expected = "a start time and a later end time"
    start, end = map(_time, _items(value, expected, 2))
    if end <= start:
        raise _Expected(expected)
    return start, end


def _regions(value: Any) -> tuple[Region, ...]:
    expected = "a list of regions, each [left, top, right, bottom]"
    try:
        return tuple(
            item if isinstance(item, Region) else Region(*_items(item, expected, 4))
            for item in _items(value, expected)
        )
    except CleanplateError as error:
        raise CleanplateError(f"ignored_regions: {error}") from None


def _path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value) or "\0" in str(value):
        raise _Expected("the path of an image")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path.expanduser rejects "~draft.png")


def _quality(value: Any) -> str:
    if str(value).lower() not in get_args(Quality):
        raise _Expected("draft, standard or best")
    return str(value).lower()


def _backdrop(value: Any) -> str:
    if isinstance(value, str) and (value.lower() == "blur" or parse_colour(value)):
        return value.lower()
    if isinstance(value, str | os.PathLike) and Path(value).suffix:
        return str(_path(value))
    raise _Expected('"blur", a colour such as "green" or "#00b140", or the path of an image')


_CHECKS: dict[str, Callable[[Any], object]] = {
    "sensitivity": partial(_number, 0, 100),
    "smallest_object": partial(_number, 0, 16_384),
    "edge_softness": partial(_number, 0, 20),
    "keep_shadows": _switch,
    "ignored_regions": _regions,
    "steadying": _switch,
    "start": _time,
    "end": _time,
    "background_image": _path,
    "background_stretch": _stretch,
    "rank": partial(_whole_number, 1, 32),
    "solver_size": partial(_whole_number, 16, 256),
    "quality": _quality,
    "backdrop": _backdrop,
}
