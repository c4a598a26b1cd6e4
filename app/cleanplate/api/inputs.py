"""The clips that a batch's arguments stand for."""

import glob
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from cleanplate.core.suffixes import PHOTO_SUFFIXES, VIDEO_SUFFIXES
from cleanplate.export.paths import named_as_outputs


def find_inputs(
    arguments: Sequence[Path], output: Path, on_note: Callable[[str], None]
) -> list[Path]:
    """Expand patterns and folders of videos, and leave out what an earlier run wrote."""
    paths = [path for argument in arguments for path in _matches(argument)]
    contents = {path: _contents_if_videos(path) for path in paths}
    earlier = named_as_outputs([*paths, *chain(*contents.values())])
    # A file that is named is wanted, unless it lies among the outputs, where a shell's * finds it.
    earlier -= {p for p in arguments if os.path.realpath(p.parent) != os.path.realpath(output)}
    found = [clip for path in paths for clip in _clips(path, contents[path], earlier, on_note)]
    if names := [path.name for path in found if path in earlier]:
        more = f" and {len(names) - 3} more" if names[3:] else ""
        on_note(f"Left out, as outputs of an earlier run: {', '.join(names[:3])}{more}.")
    return [path for path in found if path not in earlier]


def _matches(argument: Path) -> list[Path]:
    """Windows' shells leave * and ? to the program. Brackets, and a name that exists, are text."""
    if os.path.lexists(argument):
        return [argument]
    pattern = str(argument).replace("[", "[[]")
    return sorted(map(Path, glob.glob(pattern))) or [argument]  # noqa: PTH207 (may be absolute)


def _contents_if_videos(path: Path) -> list[Path]:
    with suppress(OSError):  # it is a file, or its own task will tell what is wrong
        files = [file for file in path.iterdir() if not file.name.startswith(".")]
        if any(map(_is_video, files)):
            return sorted(files)
    return []


def _is_video(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_SUFFIXES and file.is_file()


def _clips(
    path: Path, contents: list[Path], earlier: set[Path], on_note: Callable[[str], None]
) -> list[Path]:
    """A folder's videos, unless it is mostly photos, which make one clip."""
    if not contents:
        return [path]
    videos = list(filter(_is_video, contents))
    photos = {file for file in contents if file.suffix.lower() in PHOTO_SUFFIXES} - earlier
    new_videos = set(videos) - earlier
    if len(photos) < max(len(new_videos), 2):
        return videos
    if new_videos:
        pattern = path / f"*{min(new_videos).suffix}"
        on_note(f"{path} is taken as a folder of photos. For its videos, name {pattern}.")
    return [path]
