"""Split a video into its background and its foreground.

import cleanplate

with cleanplate.separate("street.mp4") as result:
    result.export("out", ["background", "foreground", "plate"])
"""

from cleanplate.core.errors import Cancelled, CleanplateError
from cleanplate.core.job import Job, Progress
from cleanplate.core.settings import Settings
from cleanplate.core.settings_file import load_settings, save_settings
from cleanplate.core.values import Region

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
