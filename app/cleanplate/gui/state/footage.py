"""What the user means by a handful of dropped or named files."""

import os
import shutil
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

lazy from platformdirs import user_cache_path

from cleanplate.core.job import Job
from cleanplate.core.suffixes import PHOTO_SUFFIXES, TIFF_SUFFIXES
lazy from cleanplate.gui import engine


@dataclass
class Footage:
    """A video, a stack or a folder; or, with `photos`, only those photos of the folder."""

    path: Path
    photos: frozenset[Path] = frozenset()
    modified: int = field(default=0, compare=False)

    @property
    def is_sample(self) -> bool:
        return self.path in (sample_path(), sample_path(handheld=True))

    def prepare(self, job: Job) -> Path:
        """The path to separate. Runs in a thread."""
        if self.is_sample and not self.path.exists():
            engine.write_sample(self.path, job, handheld=self.path != sample_path())
        if not self.photos:
            return self.path
        folder = Path(self._scratch.name, self.path.name)
        folder.mkdir(exist_ok=True)
        for photo in self.photos:
            job.check()
            _link(photo, folder / photo.name)
        return folder

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="cleanplate-")


def is_settings_file(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def footage_in(paths: list[Path]) -> list[Footage]:
    """Several photos from one folder are one clip: a single photo has no background."""
    absolute = (Path(os.path.abspath(path)) for path in paths)  # noqa: PTH100 (keeps links' names)
    groups: dict[tuple[Path, bool], list[Path]] = {}
    for path in dict.fromkeys(absolute):
        if _is_photo(path):
            groups.setdefault((path.parent, True), []).append(path)
        elif not is_settings_file(path):
            groups[path, False] = [path]
    return [
        Footage(place, frozenset(members), max(map(_modified, members)))
        if len(members) > 1
        else Footage(members[0], modified=_modified(members[0]))
        for (place, _), members in groups.items()
    ]


def sample_path(*, handheld: bool = False) -> Path:
    name = "Sample street, hand-held.mp4" if handheld else "Sample street.mp4"
    return user_cache_path("cleanplate") / name


def _is_photo(path: Path) -> bool:
    """A TIFF can be a whole clip by itself."""
    return path.suffix.lower() in PHOTO_SUFFIXES - TIFF_SUFFIXES


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0  # separating it will name the cause


def _link(original: Path, link: Path) -> None:
    if not os.path.lexists(link):
        # Windows lets only administrators make links.
        (shutil.copyfile if os.name == "nt" else os.symlink)(original, link)
