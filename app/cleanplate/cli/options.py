"""An option for each setting, made from its definition."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from cleanplate.core.errors import CleanplateError
from cleanplate.core.settings import DEFINITIONS, Definition, Settings
from cleanplate.core.settings_file import load_settings
from cleanplate.core.values import Number

_METAVARS = {
    "start": "TIME",
    "end": "TIME",
    "frame_rate": "RATE",
    "background_image": "FILE",
    "background_stretch": "FROM,TO",
    "quality": "LEVEL",
    "backdrop": "WHAT",
}
_REGION_HELP = "Left, top, right and bottom as shares, such as 0,0,1,0.1. May be repeated."


def option(name: str, metavar: str | None, help: str, *aliases: str) -> Any:
    return typer.Option(
        name, *aliases, metavar=metavar, help=help, show_default=False, readable=False
    )


def with_setting_options(command: Callable[..., None]) -> Callable[..., None]:
    """Spell a command's `**options` out for typer. One that is not given is None."""
    *own, _ = inspect.signature(command).parameters.values()
    added = {name: _annotation(name, setting) for name, setting in DEFINITIONS.items()}
    keyword = inspect.Parameter.KEYWORD_ONLY
    extra = (inspect.Parameter(n, keyword, default=None, annotation=a) for n, a in added.items())
    command.__signature__ = inspect.Signature([*own, *extra])  # type: ignore[attr-defined]
    command.__annotations__ |= added
    return command


def settings_from(file: Path | None, options: dict[str, Any]) -> Settings:
    given = {name: value for name, value in options.items() if value not in (None, [])}
    if "ignored_regions" in given:
        given["ignored_regions"] = [_four_numbers(text) for text in given["ignored_regions"]]
    if "background_stretch" in given:
        given["background_stretch"] = given["background_stretch"].replace("-", ",").split(",")
    if given.keys() & {"background_image", "background_stretch"}:  # either one replaces the file's
        given = {"background_image": None, "background_stretch": None} | given
    return replace(load_settings(file) if file else Settings(), **given)


def _annotation(name: str, setting: Definition) -> Any:
    flag, default = "--" + name.replace("_", "-"), setting.default
    if name == "ignored_regions":
        help = f"{setting.description} {_REGION_HELP}"
        return Annotated[list[str] | None, option("--ignore", "L,T,R,B", help)]
    if isinstance(default, bool):
        help = f"{setting.description} Default: {'yes' if default else 'no'}."
        return Annotated[bool | None, option(f"{flag}/--no-{flag[2:]}", None, help)]
    help = setting.description + ("" if default is None else f" Default: {default}.")
    if isinstance(limits := setting.check, Number):
        number = int if limits.is_whole else float
        return Annotated[number | None, option(flag, f"{limits.low}-{limits.high}", help)]
    return Annotated[str | None, option(flag, _METAVARS[name], help)]


def _four_numbers(text: str) -> list[float]:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise CleanplateError(
            f"--ignore takes four numbers from 0 to 1, such as 0,0,1,0.1, not {text!r}."
        ) from None
    return [left, top, right, bottom]
