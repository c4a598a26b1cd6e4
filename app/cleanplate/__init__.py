"""Split a video into its background and its foreground.

import cleanplate

with cleanplate.separate("street.mp4") as result:
    result.export("out", ["background", "foreground", "plate"])
"""

from cleanplate.errors import Cancelled, CleanplateError
from cleanplate.job import Job, Progress
from cleanplate.settings import Region, Settings
from cleanplate.settings_file import load_settings, save_settings

# Lazy, so that the window and `--help` do not wait for the numerical libraries.
lazy from cleanplate.api import Layers, Separation, separate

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
