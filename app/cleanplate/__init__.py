"""Split a video into its background and its foreground.

import cleanplate

with cleanplate.separate("street.mp4") as result:
    result.export("out", ["background", "foreground", "plate"])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cleanplate.errors import Cancelled, CleanplateError
from cleanplate.job import Job, Progress
from cleanplate.settings import Region, Settings
from cleanplate.settings_file import load_settings, save_settings

if TYPE_CHECKING:
    from cleanplate.api import Layers, Separation, separate

__all__ = [
    "Cancelled",
    "CleanplateError",
    "Job",
    "Layers",
    "Progress",
    "Region",
    "Separation",
    "Settings",
    "load_settings",
    "save_settings",
    "separate",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the window and `--help` do not wait for the numerical libraries.
    if name in __all__:
        return getattr(import_module("cleanplate.api"), name)
    raise AttributeError(f"module 'cleanplate' has no attribute {name!r}")
