"""Separating many inputs, where a bad one does not stop the rest."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from cleanplate.errors import Cancelled, CleanplateError
from cleanplate.export.paths import Protected, check_outputs, output_paths, unique_stems
from cleanplate.job import Job, Progress
from cleanplate.parallel import usable_cores
from cleanplate.settings import Settings

_CORES_PER_CLIP = 4  # about what one clip's decoder, renderer and encoders keep busy
_MOST_AT_ONCE = 8


@dataclass(eq=False)
class Task:
    """One input, and what became of it."""

    input: Path
    stem: str
    status: Literal["waiting", "done", "failed", "cancelled"] = "waiting"
    outputs: dict[str, Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    frames: int = 0
    seconds: float = 0


class Batch:
    def __init__(
        self,
        inputs: Sequence[Path],
        folder: Path,
        kinds: Iterable[str],
        settings: Settings,
        *,
        overwrite: bool = False,
    ) -> None:
        self.tasks = list(map(Task, inputs, unique_stems(inputs)))
        self._folder = folder
        self._kinds = list(kinds)
        self._settings = settings
        self._overwrite = overwrite
        self._jobs = {task: Job() for task in self.tasks}
        self._reporting = threading.Lock()

    def cancel(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def run(
        self,
        on_progress: Callable[[Task, Progress], None],
        on_finish: Callable[[Task], None],
        at_once: int | None = None,
    ) -> None:
        """Settle every output's name first, then work. The callbacks run in working threads."""
        self._check_outputs()
        for task in self.tasks:
            self._jobs[task].on_progress = partial(on_progress, task)
            if task.error:
                on_finish(task)
        at_once = at_once or min(max(usable_cores() // _CORES_PER_CLIP, 1), _MOST_AT_ONCE)
        with ThreadPoolExecutor(at_once) as pool:
            running = [pool.submit(self._run, t, on_finish) for t in self.tasks if not t.error]
            # On Windows, a wait with no timeout keeps Ctrl-C's handler from running.
            while wait(running, timeout=0.2).not_done:
                pass
        for future in running:
            future.result()

    def _check_outputs(self) -> None:
        inputs = [*(task.input for task in self.tasks), *self._settings.images]
        protected = Protected(inputs)
        for task in self.tasks:
            try:
                outputs = output_paths(task.stem, self._folder, self._kinds)
                check_outputs(outputs, protected, overwrite=self._overwrite)
            except CleanplateError as error:
                task.status, task.error = "failed", str(error)

    def _run(self, task: Task, on_finish: Callable[[Task], None]) -> None:
        began = time.perf_counter()
        try:
            self._separate(task, self._jobs[task])
            task.status = "done"
        except Cancelled:
            task.status = "cancelled"
        except CleanplateError as error:
            task.status, task.error = "failed", str(error)
        except MemoryError:
            task.status, task.error = "failed", f"{task.input.name} needs more memory than is free."
        except Exception as error:
            task.status = "failed"
            task.error = f"{task.input.name} met an unexpected error: {error!r}."
        task.seconds = round(time.perf_counter() - began, 2)
        with self._reporting:
            on_finish(task)

    def _separate(self, task: Task, job: Job) -> None:
        job.report("Starting")
        # Loading these takes most of a second, which a refused command need not wait for.
        from cleanplate.api import separate
        from cleanplate.media import check_still

        for image in self._settings.images:
            check_still(image)
        with closing(separate(task.input, self._settings, job=job)) as separation:
            task.outputs = separation.export(
                self._folder, self._kinds, stem=task.stem, overwrite=self._overwrite, job=job
            )
            task.frames, task.notes = len(separation), list(separation.notes)
