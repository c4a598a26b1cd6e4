"""What the user means by a handful of dropped or named files."""

import os
from collections import Counter
from pathlib import Path

from PySide6.QtCore import QMimeData, QMimeDatabase, QStandardPaths

# One such file can be a whole clip by itself.
_MAY_HOLD_FRAMES = {"image/gif", "image/tiff", "image/apng"}


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def is_settings_file(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def clip_paths(paths: list[Path]) -> list[Path]:
    """Several photos from one folder stand for that folder: one photo has no background."""
    paths = [Path(os.path.abspath(path)) for path in paths if not is_settings_file(path)]  # noqa: PTH100
    photos = Counter(path.parent for path in paths if _is_photo(path))
    clips = (path.parent if photos[path.parent] > 1 and _is_photo(path) else path for path in paths)
    return list(dict.fromkeys(clips))


def sample_path() -> Path:
    cache = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.CacheLocation)
    return Path(cache) / "Sample street.mp4"


def video_filter() -> str:
    """For file choosers: the names of every kind of video that the system knows, and stacks."""
    kinds = [kind for kind in QMimeDatabase().allMimeTypes() if kind.name().startswith("video/")]
    suffixes = {"wmv", "mxf", "gif", "tif", "tiff"}.union(*(kind.suffixes() for kind in kinds))
    patterns = " ".join(f"*.{suffix} *.{suffix.upper()}" for suffix in sorted(suffixes))
    return f"Videos and stacks ({patterns});;All files (*)"


def _is_photo(path: Path) -> bool:
    by_name = QMimeDatabase.MatchMode.MatchExtension
    kind = QMimeDatabase().mimeTypeForFile(str(path), by_name).name()
    return kind.startswith("image/") and kind not in _MAY_HOLD_FRAMES
