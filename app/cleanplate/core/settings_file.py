"""Settings as a versioned TOML file."""

import difflib
import os
import tomllib
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

lazy import tomlkit

from cleanplate.core.errors import CleanplateError
from cleanplate.core.paths import expanded
from cleanplate.core.settings import DEFINITIONS, Settings
from cleanplate.core.staging import staged

VERSION = 1
_LARGEST_FILE = 1_000_000  # bytes


def load_settings(path: str | os.PathLike[str]) -> Settings:
    """Keys that are left out keep their defaults. Paths count from the file's own folder."""
    path = expanded(path)
    try:
        settings = _from_table(_read_table(path))
    except CleanplateError as error:
        raise CleanplateError(f"{path.name}: {error}") from None
    return _with_paths_from(path.absolute().parent, settings)


def save_settings(settings: Settings, path: str | os.PathLike[str]) -> None:
    """Write the file, or replace it in one step."""
    table = asdict(_with_paths_from(Path.cwd(), settings))
    table["ignored_regions"] = [astuple(region) for region in settings.ignored_regions]
    document = tomlkit.document().add("version", tomlkit.item(VERSION))
    for name, value in table.items():
        if value is not None:
            item = tomlkit.item(str(value) if isinstance(value, Path) else value)
            document.add(name, item.comment(DEFINITIONS[name].description))
    with staged([expanded(path)], overwrite=True) as (partial,):
        partial.write_text(tomlkit.dumps(document), encoding="utf-8")


def _read_table(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LARGEST_FILE + 1)
        if len(text) > _LARGEST_FILE:
            raise CleanplateError("this is far too large to be a settings file.")
        if not text.strip():
            raise CleanplateError("the file is empty.")
        return tomllib.loads(text)
    except OSError as error:
        raise CleanplateError(f"the settings cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise CleanplateError("a settings file must be text saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise CleanplateError(_syntax_message(text, str(error))) from None


def _syntax_message(text: str, error: str) -> str:
    """The parser gives only a line's number; the line itself names the key."""
    lines = text.rstrip().split("\n")
    quoted = (line for n, line in enumerate(lines, 1) if f"at line {n}," in error)
    line = next(quoted, lines[-1]).strip()[:80]
    hint = " Put a Windows path in single quotes." if "\\" in line else ""
    return f"the line {line!r} is not valid TOML: {error}.{hint}"


def _from_table(table: dict[str, Any]) -> Settings:
    version = table.pop("version", VERSION)
    if type(version) is not int:
        raise CleanplateError(f"version must be the number {VERSION}, not {version!r}.")
    if version != VERSION:
        raise CleanplateError(f"version is {version}, and this Cleanplate reads only {VERSION}.")
    names = list(DEFINITIONS)
    for key in table:
        if key not in names:
            close = difflib.get_close_matches(key.lower(), [*names, "version"], n=1)
            hint = f"did you mean {close[0]}?" if close else f"they are {', '.join(names)}."
            raise CleanplateError(f"{key!r} is not a setting; {hint}")
    return Settings(**table)


def _with_paths_from(folder: Path, settings: Settings) -> Settings:
    if settings.background_image:
        settings = replace(settings, background_image=folder / settings.background_image)
    if settings.backdrop_image:
        settings = replace(settings, backdrop=str(folder / settings.backdrop_image))
    return settings
