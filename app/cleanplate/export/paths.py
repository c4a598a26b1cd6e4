"""Where outputs go, and whether they may go there."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cleanplate.core.errors import CleanplateError
from cleanplate.core.paths import expanded
from cleanplate.core.staging import already_exists, explained
from cleanplate.export.kinds import DEFAULT_KINDS, KINDS, chosen_kinds

_LONGEST_STEM = 220  # bytes; file systems allow names of 255
_SEQUENCE_MEMBER = re.compile(r"frame_\d+\.(png|tif|exr)|\.DS_Store|Thumbs\.db")


def output_paths(
    stem: str, folder: str | os.PathLike[str], kinds: str | Iterable[str] = DEFAULT_KINDS
) -> dict[str, Path]:
    return {kind.name: expanded(folder) / kind.file_name(stem) for kind in chosen_kinds(kinds)}


def unique_stems(inputs: Sequence[Path], taken: Iterable[str] = ()) -> list[str]:
    """A stem for each input: its own, or with -2, -3... where an earlier one has that."""
    stems = [_stem(path) for path in inputs]
    used = set(map(_folded, taken))
    natural = set(map(_folded, stems))
    for index, stem in enumerate(stems):
        number = 1
        while (name := _folded(stems[index])) in used or (number > 1 and name in natural):
            number += 1
            stems[index] = f"{stem}-{number}"
        used.add(name)
    return stems


def named_as_outputs(paths: Sequence[Path]) -> set[Path]:
    """Those that have the name of an export from another of them."""
    stems = {_folded(_stem(path)) for path in paths}
    endings = [kind.file_name("") for kind in KINDS.values()]

    def is_output(name: str) -> bool:
        own = (name.removesuffix(ending) for ending in endings if name.endswith(ending))
        return any(stem in stems or re.sub(r"-\d+$", "", stem) in stems for stem in own)

    return {path for path in paths if is_output(_folded(path.name))}


def existing_outputs(outputs: Mapping[str, Path]) -> list[Path]:
    return [path for path in outputs.values() if os.path.lexists(path)]


class Protected:
    """Inputs, known under any of their names and links. Spares a large batch from asking again."""

    def __init__(self, inputs: Iterable[Path]) -> None:
        self._identities = {_identity(part) for path in inputs for part in _with_parents(path)}

    def covers(self, path: Path) -> bool:
        identity = _identity(path)
        return identity is not None and identity in self._identities


def check_outputs(
    outputs: Mapping[str, Path], inputs: Iterable[Path] | Protected, *, overwrite: bool = False
) -> None:
    """Raise `CleanplateError` unless all the outputs may be written. Creates nothing."""
    protected = inputs if isinstance(inputs, Protected) else Protected(inputs)
    for kind, path in outputs.items():
        with explained(path):
            _check_folder(path.parent)
            if not os.path.lexists(path):
                continue
            if protected.covers(path):
                raise CleanplateError(f"{path} is an input, and an input is never written to.")
            if not overwrite:
                raise already_exists(path)
            is_sequence = kind in KINDS and KINDS[kind].is_folder
            if path.is_dir() and (not is_sequence or _has_other_files(path)):
                raise CleanplateError(f"{path} is a folder of other files, so it is kept.")


def _has_other_files(folder: Path) -> bool:
    return not all(_SEQUENCE_MEMBER.fullmatch(member.name) for member in folder.iterdir())


def _check_folder(folder: Path) -> None:
    nearest = next((path for path in _with_parents(folder) if os.path.lexists(path)), None)
    if nearest is None:
        raise CleanplateError(f"Cannot write to {folder}: there is no such drive.")
    if not nearest.is_dir():
        raise CleanplateError(f"Cannot write to {folder}: {nearest.name} is a file, not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise CleanplateError(f"Cannot write to {folder}: the folder is read-only.")


def _with_parents(path: Path) -> list[Path]:
    real = Path(os.path.realpath(path))
    return [real, *real.parents]


def _identity(path: Path) -> tuple[int, int | str] | None:
    """The same for one file under any of its names and links."""
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network and cloud drives give every file the number 0.
    return status.st_dev, status.st_ino or os.path.normcase(os.path.realpath(path))


def _stem(path: Path) -> str:
    path = Path(os.path.abspath(path))  # noqa: PTH100 (names "." but does not follow links)
    stem = path.name if os.path.isdir(path) else path.stem  # noqa: PTH112 (never raises)
    while len(os.fsencode(stem)) > _LONGEST_STEM:
        stem = stem[:-1]
    return stem


def _folded(stem: str) -> str:
    """macOS and Windows take names that differ only in case or composition for one name."""
    return unicodedata.normalize("NFC", stem).casefold()
