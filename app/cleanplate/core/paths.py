"""Paths as users type them."""

import os
from pathlib import Path

# Only for picking videos out of a folder. A file that is named is read whatever its suffix.
VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".mpg", ".mpeg", ".m2v"),
    *(".mts", ".m2ts", ".ts", ".vob", ".mxf", ".flv", ".3gp", ".ogv", ".dv", ".y4m", ".gif"),
    *(".h264", ".h265", ".hevc", ".mjpeg", ".ser", ".cine", ".nd2"),
)


def expanded(path: str | os.PathLike[str]) -> Path:
    """With the home folder for a leading ~ or ~USER. A name such as ~draft.mp4 stays."""
    if os.fspath(path).startswith("~"):
        first, *rest = Path(path).parts
        # Windows makes up a home for any name, and Path.expanduser raises elsewhere.
        home = Path(os.path.expanduser(first))  # noqa: PTH111
        if first == "~" or home.is_dir():
            return home.joinpath(*rest)
    return Path(path)
