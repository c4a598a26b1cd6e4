"""Separating many inputs, where a bad one does not stop the rest."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from cleanplate.api.workers import Workers
from cleanplate.core.errors import Cancelled, CleanplateError
from cleanplate.core.job import Job, Progress
from cleanplate.core.settings import Settings
from cleanplate.core.threads import usable_cores
from cleanplate.export.paths import Protected, check_outputs, output_paths, unique_stems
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
        keep: Iterable[Path] = (),
    ) -> None:
        """No output replaces an input, or any of `keep`."""
        self._protected = Protected([*inputs, *keep, *settings.images])
        self.tasks = list(map(Task, inputs, unique_stems(inputs), strict=True))
        self._order = _Order(folder, list(kinds), settings, overwrite)
        self._jobs = {task: Job() for task in self.tasks}

    def cancel(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def run(
        self,
        on_progress: Callable[[Task, Progress], None],
        on_finish: Callable[[Task], None],
        at_once: int | None = None,
    ) -> None:
        """Settle every output's name first, then work. `on_progress` runs in working threads."""
        self._check_outputs()
        for task in self.tasks:
            self._jobs[task].on_progress = partial(on_progress, task)
            if task.error:
                on_finish(task)
        queue = [task for task in self.tasks if not task.error]
        running: dict[Future[Task], _Running] = {}
        with Workers(at_once or _MOST_AT_ONCE) as executor:
            for task in queue:
                _wait_for_room(
                    running, at_once or usable_cores(), at_once or _MOST_AT_ONCE, on_finish
                )
                job = self._jobs[task]
                if job.is_cancelled:
                    task.status = "cancelled"
                    on_finish(task)
                    continue
                cores = 1 if at_once or task is queue[-1] else _cores_for(task.input)
                on_progress(task, Progress("Starting", None))
                future = executor.submit(self._order.carry_out, task, job=job)
                running[future] = _Running(task, cores, time.perf_counter())
            _wait_for_room(running, 1, 1, on_finish)

    def _check_outputs(self) -> None:
        order = self._order
        for task in self.tasks:
            try:
                outputs = output_paths(task.stem, order.folder, order.kinds)
                check_outputs(outputs, self._protected, overwrite=order.overwrite)
            except CleanplateError as error:
                task.status, task.error = "failed", str(error)


class _Running(NamedTuple):
    task: Task
    cores: float
    began: float


def _wait_for_room(
    running: dict[Future[Task], _Running], cores: int, calls: int, on_finish: Callable[[Task], None]
) -> None:
    """Finish tasks until fewer than so many cores and calls are in use."""
    while sum(each.cores for each in running.values()) >= cores or len(running) >= calls:
        # On Windows, a wait with no timeout keeps Ctrl-C's handler from running.
        for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
            task, _, began = running.pop(future)
            try:
                vars(task).update(vars(future.result()))
            except BrokenExecutor, OSError:
                task.status = "failed"
                task.error = (
                    f"{task.input.name} was stopped by the system, perhaps for lack of memory."
                )
            task.seconds = round(time.perf_counter() - began, 2)
            on_finish(task)


def _cores_for(path: Path) -> float:
    # What is wrong with an input is told by its own task.
    with suppress(Exception), open_source(path) as source:
        cores = source.format.pixels / _PIXELS_A_CORE
        return min(max(cores, _FEWEST_CORES), _MOST_CORES)
    return _MOST_CORES
