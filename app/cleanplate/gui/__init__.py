"""The window. It shows state and starts jobs; the work is done by `cleanplate.api`.

NumPy, OpenCV, PyAV and numba take longer to import than the window takes to open. Only
`engine` and `viewer.rendering` import them, and those are imported lazily, first in a thread.
"""

import os
import sys
from pathlib import Path

from cleanplate.gui import system_libraries
lazy from cleanplate.gui.shell.application import main


def run(files: list[Path]) -> int:
    """Open the window with these files, and return an exit status once it is closed."""
    if obstacle := _obstacle():
        print(obstacle, file=sys.stderr)
        return 1
    return main(files)


def _obstacle() -> str | None:
    """Why Qt would abort on this machine, if it would."""
    if sys.platform != "linux":
        return None
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        platform = chosen.split(";")[0].split(":")[0]
    elif os.environ.get("WAYLAND_DISPLAY"):
        platform = "wayland"
    elif os.environ.get("DISPLAY"):
        platform = "xcb"
    else:
        return "There is no display to open the window on. 'cleanplate separate' works without one."
    missing = system_libraries.missing_libraries(platform)
    return system_libraries.advice(missing) if missing else None
