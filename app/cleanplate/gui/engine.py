"""The window's one door to the heavy libraries.

Threads that all enter through this module wait on its import lock, rather than meet each other
inside a half-imported NumPy.
"""

from pathlib import Path

from cleanplate.api import separate, warm_up
from cleanplate.compositing import Compositor
from cleanplate.export import save_picture
from cleanplate.job import Job
from cleanplate.sample import write_sample

__all__ = ["Compositor", "draw_sample", "save_picture", "separate", "warm_up"]


def draw_sample(path: Path, job: Job) -> None:
    if not path.exists():
        job.report("Drawing the sample")
        write_sample(path)
