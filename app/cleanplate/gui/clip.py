"""One opened file: its settings with their undo history, and its separation."""

import time
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from cleanplate.errors import CleanplateError
from cleanplate.gui.opening import Footage
from cleanplate.gui.reel import Reel, Survey
from cleanplate.gui.tasks import Task
from cleanplate.job import Job
from cleanplate.settings import Settings
lazy from cleanplate.gui import engine

if TYPE_CHECKING:
    from cleanplate.api import Separation
    from cleanplate.picture import Picture

_SETTLING_MS = 300  # a run of changes to the model starts one solve, not one each
_ONE_GESTURE_SECONDS = 0.8


class State(Enum):
    WAITING = "Waiting"
    WORKING = "Working"
    READY = "Ready"
    CANCELLED = "Cancelled"
    FAILED = "Failed"


class Clip(QObject):
    """When it is READY, `reel` shows exactly what `settings` would export."""

    state_changed = Signal()
    progressed = Signal()
    settings_changed = Signal()
    pictures_changed = Signal()
    separated = Signal(object)  # this clip
    change_refused = Signal(str)

    def __init__(self, footage: Footage, parent: QObject) -> None:
        super().__init__(parent)
        self.footage = footage
        self.path = footage.path
        self.settings = Settings()
        self.history = QUndoStack(self)
        self.state = State.WAITING
        self.error = ""
        self.task: Task | None = None
        self.preview: Picture | None = None
        self.reel: Reel | None = None
        self.position = 0
        self._solving_for = self.settings
        self._surveying: Task | None = None
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._settling.timeout.connect(self.state_changed)

    @property
    def name(self) -> str:
        return self.path.name or str(self.path)

    @property
    def folder(self) -> Path | None:
        """Where its exports go unless the user has chosen somewhere else."""
        return None if self.footage.is_sample else self.path.parent

    @property
    def can_start(self) -> bool:
        return self.state is State.WAITING and not self._settling.isActive()

    def change(self, action: str, **changes: Any) -> None:
        """Change some settings, as one step that can be undone."""
        try:
            settings = replace(self.settings, **changes)
        except CleanplateError as error:
            self.change_refused.emit(str(error))
            self.settings_changed.emit()
        else:
            self.adopt(action, settings)

    def adopt(self, action: str, settings: Settings) -> None:
        if settings != self.settings:
            self.history.push(_Change(self, action, settings))

    def start(self) -> None:
        settings = self._solving_for = self.settings
        earlier = self.reel
        self.task = Task(lambda job: Reel(self.separate(settings, job), earlier))
        self.task.progressed.connect(self.progressed)
        self.task.previewed.connect(self._show_preview)
        self.task.succeeded.connect(self._finish)
        self.task.failed.connect(self._fail)
        self.task.start()
        self.state = State.WORKING
        self.state_changed.emit()

    def stop(self, state: State = State.WAITING) -> None:
        if self.task:
            self.task.cancel()
        self.task, self.state = None, state
        self.state_changed.emit()

    def cancel(self) -> None:
        """Stop separating, and go back to the settings of the result on show, if there is one."""
        if self.reel:
            self.adopt("Cancel", self.reel.separation.settings)
        else:
            self.stop(State.CANCELLED)

    def release(self) -> None:
        """Give up the result, to save memory. It is made again when it is next needed."""
        self._stop_surveying()
        self.reel = self.preview = None
        self.stop()
        self.pictures_changed.emit()

    def apply(self, settings: Settings) -> None:
        self.settings = settings
        if self.reel:
            old, self.reel = self.reel, self.reel.with_settings(settings)
            regions_changed = old.separation.settings.ignored_regions != settings.ignored_regions
            if regions_changed or old.chosen != self.reel.chosen:
                self._survey_again(self.reel)
            self.pictures_changed.emit()
        if self.reel and not self.reel.separation.needs_new_solve(settings):
            self.stop(State.READY)
        elif self.state is State.READY or settings.needs_new_solve(self._solving_for):
            self._settling.start()
            self.stop()
        self.settings_changed.emit()

    def separate(self, settings: Settings, job: Job) -> Separation:
        """Runs in a thread."""
        return engine.separate(self.footage.prepare(job), settings, job=job)

    def _survey_again(self, reel: Reel) -> None:
        def show(survey: Survey) -> None:
            if self.reel:
                self.reel.survey = survey
                self.settings_changed.emit()
                self.state_changed.emit()

        self._stop_surveying()
        self._surveying = Task(lambda job: reel.take_survey())
        self._surveying.succeeded.connect(show)
        self._surveying.start()

    def _stop_surveying(self) -> None:
        if self._surveying:
            self._surveying.cancel()

    def _show_preview(self, picture: Picture) -> None:
        if not self.reel:
            self.preview = picture
            self.pictures_changed.emit()

    def _finish(self, reel: Reel) -> None:
        if self.reel:
            self.position = reel.index_at(self.reel.times[self.position])
        else:
            self.position = min(self.position, len(reel) - 1) or reel.opening_frame()
        self._stop_surveying()
        self.reel, self.preview = reel, None
        self.apply(self.settings)
        self.separated.emit(self)

    def _fail(self, message: str) -> None:
        if self.reel:
            self.cancel()
            self.change_refused.emit(message)
        else:
            self.error, self.preview = message, None
            self.stop(State.FAILED)
            self.pictures_changed.emit()


class _Change(QUndoCommand):
    """A quick run of changes of one kind, such as a slider's, is undone in one step."""

    def __init__(self, clip: Clip, action: str, settings: Settings) -> None:
        super().__init__(action)
        self._clip, self._before, self._after = clip, clip.settings, settings
        self._made_at = time.monotonic()

    def id(self) -> int:
        return 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        assert isinstance(other, _Change)
        same_regions = len(other._after.ignored_regions) == len(self._after.ignored_regions)
        soon = other._made_at - self._made_at < _ONE_GESTURE_SECONDS
        if other.text() != self.text() or not (soon and same_regions):
            return False
        self._after, self._made_at = other._after, other._made_at
        return True

    def redo(self) -> None:
        self._clip.apply(self._after)

    def undo(self) -> None:
        self._clip.apply(self._before)
