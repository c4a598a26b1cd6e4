"""Writing under a temporary name, so that a final name always means a complete file."""

import errno
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cleanplate.core.errors import CleanplateError


@contextmanager
def staged(paths: Sequence[Path], *, overwrite: bool) -> Iterator[list[Path]]:
    """Give a path to write a file or folder at for each of `paths`, and rename them on success."""
    partials = [_partial(path) for path in paths]
    folders = {path.parent for path in paths}
    try:
        with explained(paths[0] if len(paths) == 1 else paths[0].parent):
            for folder in folders:
                folder.mkdir(parents=True, exist_ok=True)
            yield partials
            for partial in partials:
                _flush_to_disk(partial)
            for path in paths:
                if not overwrite and os.path.lexists(path):
                    raise already_exists(path)
            _publish(partials, paths)
    finally:
        for partial in partials:
            _remove(partial)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into a sentence."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = os.strerror(error.errno).lower() if error.errno else str(error)
        raise CleanplateError(
            f"Cannot write to {path}: {'the disk is full' if is_full else cause}."
        ) from error


def already_exists(path: Path) -> CleanplateError:
    return CleanplateError(f"{path} already exists; choose another folder, or use --overwrite.")


def _partial(path: Path) -> Path:
    # Not hidden: what a killed process leaves behind should be easy to find and delete.
    return path.with_name(f"cleanplate-{os.urandom(6).hex()}.partial")


def _flush_to_disk(path: Path) -> None:
    """Some file systems report a full disk only now, and a power cut must not undo the rename."""
    for file in path.iterdir() if path.is_dir() else [path]:
        with file.open("r+b") as opened:
            os.fsync(opened.fileno())


def _publish(partials: Sequence[Path], paths: Sequence[Path]) -> None:
    """Give all their final names, or none: Windows refuses to move a file that is open."""
    # Only a single file can be replaced in one step. Otherwise the old ones are first set aside.
    in_one_step = len(paths) == 1 and not partials[0].is_dir()
    old = {path: _partial(path) for path in paths if os.path.lexists(path) and not in_one_step}
    with ExitStack() as undo:
        for source, target in (*old.items(), *zip(partials, paths, strict=True)):
            try:
                source.replace(target)
            except PermissionError as error:
                raise CleanplateError(
                    f"Cannot replace {source if source in old else target}: it is open in another "
                    "program, or protected. Nothing was changed."
                ) from error
            undo.callback(target.replace, source)
        undo.pop_all()
    for path in old.values():
        _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
