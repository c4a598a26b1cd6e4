"""Exports, which run one after another while the user goes on looking."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from cleanplate.core.job import Job
from cleanplate.core.settings import Settings
from cleanplate.gui.jobs.clips import Clips
from cleanplate.gui.jobs.tasks import Task
from cleanplate.gui.state.clip import Clip, State

if TYPE_CHECKING:
    from cleanplate.api import Separation


@dataclass(eq=False)
class Export:
    """The settings are those of the moment it was asked for, whatever is changed afterwards."""

    clip: Clip
    settings: Settings
    folder: Path
    stem: str
    outputs: dict[str, Path]
    overwrite: bool = False
    state: State = State.WAITING
    task: Task | None = None
    error: str = ""
    notes: tuple[str, ...] = ()

    def run(self, separation: Separation | None, job: Job) -> tuple[str, ...]:
        if separation is None:
            separation = self.clip.separate(self.settings, job)
        kinds = list(self.outputs)
        separation.export(self.folder, kinds, stem=self.stem, overwrite=self.overwrite, job=job)
        return tuple(separation.notes)


class Exports(QObject):
    changed = Signal()
    finished = Signal(list)  # the exports since the queue was last idle

    def __init__(self, clips: Clips) -> None:
        super().__init__(clips)
        self._all: list[Export] = []
        self._batch: list[Export] = []
        clips.changed.connect(self._schedule)

    @property
    def unfinished(self) -> list[Export]:
        return [export for export in self._batch if export.state in (State.WAITING, State.WORKING)]

    def latest_for(self, clip: Clip) -> Export | None:
        return next((export for export in reversed(self._all) if export.clip is clip), None)

    def add(self, exports: list[Export]) -> None:
        self._all += exports
        self._batch += exports
        self._schedule()
        self.changed.emit()

    def cancel(self) -> None:
        for export in self.unfinished:
            if export.task:
                export.task.cancel()
            export.state, export.task = State.CANCELLED, None
        self._move_on()

    def _schedule(self) -> None:
        if not self.unfinished:
            return
        export = self.unfinished[0]
        # A solve that is under way is worth waiting for.
        if export.state is State.WORKING or export.clip.state is State.WORKING:
            return
        separation = export.clip.sequence.separation if export.clip.sequence else None
        if separation is not None and not separation.needs_new_solve(export.settings):
            separation = separation.with_settings(export.settings)
        else:
            separation = None
        export.state = State.WORKING
        export.task = Task(partial(export.run, separation), writes_files=True)
        export.task.progressed.connect(self.changed)
        export.task.succeeded.connect(partial(self._succeed, export))
        export.task.failed.connect(partial(self._fail, export))
        export.task.start()
        self.changed.emit()

    def _succeed(self, export: Export, notes: tuple[str, ...]) -> None:
        export.state, export.task, export.notes = State.READY, None, notes
        self._move_on()

    def _fail(self, export: Export, error: str) -> None:
        export.state, export.task, export.error = State.FAILED, None, error
        self._move_on()

    def _move_on(self) -> None:
        if self._batch and not self.unfinished:
            batch, self._batch = self._batch, []
            self.finished.emit(batch)
        self._schedule()
        self.changed.emit()
