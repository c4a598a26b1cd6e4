"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With the home folder for a leading ~ or ~USER. A name such as ~draft.mp4 stays."""
    if os.fspath(path).startswith("~"):
        first, *rest = Path(path).parts
        # Windows makes up a home for any name, and Path.expanduser raises elsewhere.
        home = Path(os.path.expanduser(first))  # noqa: PTH111
        if first == "~" or home.is_dir():
            return home.joinpath(*rest)
    return Path(path)
