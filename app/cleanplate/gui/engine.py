"""The window's one door to the heavy libraries.

Threads that all enter through this module wait on its import lock, rather than meet each other
inside a half-imported NumPy.
"""

from cleanplate.api import separate, warm_up
from cleanplate.api.sample import write_sample
from cleanplate.export import save_picture
from cleanplate.export.compositing import Compositor

__all__ = ["Compositor", "save_picture", "separate", "warm_up", "write_sample"]
