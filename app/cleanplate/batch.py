"""Separating many inputs, where a bad one does not stop the rest."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from cleanplate.errors import Cancelled, CleanplateError
from cleanplate.export.paths import Protected, check_outputs, output_paths, unique_stems
from cleanplate.job import Job, Progress
from cleanplate.parallel import usable_cores
from cleanplate.settings import Settings
from cleanplate.worker import Workers
lazy from cleanplate.api import separate
lazy from cleanplate.media import check_still, open_source

_MOST_AT_ONCE = 8
# About how many cores one clip keeps busy: Python's lock holds small pictures back.
_PIXELS_A_CORE, _FEWEST_CORES, _MOST_CORES = 450_000, 1.5, 4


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


@dataclass(frozen=True)
class _Order:
    """What to do with every input."""

    folder: Path
    kinds: list[str]
    settings: Settings
    overwrite: bool

    def carry_out(self, task: Task, job: Job) -> Task:
        try:
            self._separate(task, job)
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
        return task

    def _separate(self, task: Task, job: Job) -> None:
        for image in self.settings.images:
            check_still(image)
        with closing(separate(task.input, self.settings, job=job)) as separation:
            task.outputs = separation.export(
                self.folder, self.kinds, stem=task.stem, overwrite=self.overwrite, job=job
            )
            task.frames, task.notes = len(separation), list(separation.notes)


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
        self.tasks = list(map(Task, inputs, unique_stems(inputs), strict=True))
        self._order = _Order(folder, list(kinds), settings, overwrite)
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
        queue = [task for task in self.tasks if not task.error]
        room = at_once or usable_cores()
        claims: dict[Future[None], float] = {}
        with closing(Workers()) as workers, ThreadPoolExecutor(at_once or _MOST_AT_ONCE) as pool:
            for task in queue:
                _wait_for_room(claims, room)
                is_moot = at_once or task is queue[-1] or self._jobs[task].is_cancelled
                claim = 1 if is_moot else _cores_for(task.input)
                claims[pool.submit(self._run, task, workers, on_finish)] = claim
            _wait_for_room(claims, 1)

    def _check_outputs(self) -> None:
        order = self._order
        protected = Protected([*(task.input for task in self.tasks), *order.settings.images])
        for task in self.tasks:
            try:
                outputs = output_paths(task.stem, order.folder, order.kinds)
                check_outputs(outputs, protected, overwrite=order.overwrite)
            except CleanplateError as error:
                task.status, task.error = "failed", str(error)

    def _run(self, task: Task, workers: Workers, on_finish: Callable[[Task], None]) -> None:
        began, job = time.perf_counter(), self._jobs[task]
        try:
            job.report("Starting")
            vars(task).update(vars(workers.call(partial(self._order.carry_out, task), job)))
        except Cancelled:
            task.status = "cancelled"
        except OSError:
            task.status = "failed"
            task.error = f"{task.input.name} was stopped by the system, which may be out of memory."
        task.seconds = round(time.perf_counter() - began, 2)
        with self._reporting:
            on_finish(task)


def _wait_for_room(claims: dict[Future[None], float], room: float) -> None:
    while sum(claims.values()) >= room:
        # On Windows, a wait with no timeout keeps Ctrl-C's handler from running.
        for finished in wait(claims, timeout=0.2, return_when=FIRST_COMPLETED).done:
            del claims[finished]
            finished.result()


def _cores_for(path: Path) -> float:
    # What is wrong with an input is told by its own task.
    with suppress(Exception), open_source(path) as source:
        cores = source.format.pixels / _PIXELS_A_CORE
        return min(max(cores, _FEWEST_CORES), _MOST_CORES)
    return _MOST_CORES
