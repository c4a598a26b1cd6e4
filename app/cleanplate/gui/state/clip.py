"""One opened file: its settings with their undo history, and its separation."""

import time
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

from cleanplate.core.errors import CleanplateError
from cleanplate.core.job import Job
from cleanplate.core.settings import Settings
from cleanplate.gui.state.footage import Footage
from cleanplate.gui.state.history import History
from cleanplate.gui.state.sequence import ActivitySummary, FrameSequence, untrimmed
lazy from cleanplate.api import Separation
lazy from cleanplate.core.picture import Picture
lazy from cleanplate.gui import engine

_SETTLING_SECONDS = 0.3  # a run of changes to the model starts one solve, not one each


class State(Enum):
    WAITING = "Waiting"
    WORKING = "Working"
    READY = "Ready"
    CANCELLED = "Cancelled"
    FAILED = "Failed"


class Changed(Enum):
    """Which part of a clip is new."""

    STATE = auto()
    SETTINGS = auto()
    PICTURES = auto()
    UNSUMMARISED = auto()
    REFUSAL = auto()


class Clip:
    """When it is READY, `sequence` shows exactly what `settings` would export.

    It starts no work itself: its owner hears of each change, and brings it the results.
    """

    def __init__(self, footage: Footage, on_change: Callable[[Clip, Changed], None]) -> None:
        self.footage = footage
        self.path = footage.path
        self.settings = Settings()
        self.history = History()
        self.state = State.WAITING
        self.error = ""  # why it FAILED
        self.refusal = ""  # why the latest change was not made
        self.preview: Picture | None = None
        self.sequence: FrameSequence | None = None
        self.unsummarised: FrameSequence | None = None  # whose summary is out of date
        self.position = 0
        self._on_change = on_change
        self._solving_for = self.settings
        self._settled_at = 0.0

    @property
    def name(self) -> str:
        return self.path.name or str(self.path)

    @property
    def folder(self) -> Path | None:
        """Where its exports go unless the user has chosen somewhere else."""
        return None if self.footage.is_sample else self.path.parent

    @property
    def is_settling(self) -> bool:
        return time.monotonic() < self._settled_at

    @property
    def can_start(self) -> bool:
        return self.state is State.WAITING and not self.is_settling

    def change(self, action: str, **changes: Any) -> None:
        """Change some settings, as one step that can be undone."""
        try:
            settings = replace(self.settings, **changes)
        except CleanplateError as error:
            self.refuse(str(error))
        else:
            self.adopt(action, settings)

    def adopt(self, action: str, settings: Settings) -> None:
        if settings != self.settings and self._allows(settings):
            self.history.record(action, self.settings, settings)
            self._apply(settings)

    def undo(self) -> None:
        self._apply(self.history.undo())

    def redo(self) -> None:
        self._apply(self.history.redo())

    def refuse(self, reason: str) -> None:
        self.refusal = reason
        self._announce(Changed.REFUSAL, Changed.SETTINGS)

    def start(self) -> Callable[[Job], FrameSequence]:
        """The work to do in a thread. Its outcome goes to `finish` or `fail`."""
        settings = self._solving_for = self.settings
        self.set_state(State.WORKING)
        return lambda job: FrameSequence(self.separate(untrimmed(settings), job))

    def separate(self, settings: Settings, job: Job) -> Separation:
        """Runs in a thread."""
        return engine.separate(self.footage.prepare(job), settings, job=job)

    def set_state(self, state: State) -> None:
        self.state = state
        self._announce(Changed.STATE)

    def restart(self) -> None:
        self.set_state(State.WAITING)

    def cancel(self) -> None:
        """Stop separating, and go back to the settings of the result on show, if there is one."""
        if self.sequence:
            self.adopt("Cancel", self.sequence.separation.settings)
        else:
            self.set_state(State.CANCELLED)

    def release(self) -> None:
        """Give up the result, to save memory. It is made again when it is next needed."""
        self.sequence = self.unsummarised = self.preview = None
        self.restart()
        self._announce(Changed.UNSUMMARISED, Changed.PICTURES)

    def show_preview(self, picture: Picture) -> None:
        if not self.sequence:
            self.preview = picture
            self._announce(Changed.PICTURES)

    def show_summary(self, summary: ActivitySummary) -> None:
        if self.sequence:
            self.sequence.summary, self.unsummarised = summary, None
            self._announce(Changed.SETTINGS, Changed.STATE)

    def finish(self, sequence: FrameSequence) -> None:
        if self.sequence:
            self.position = sequence.index_at(self.sequence.times[self.position])
        else:
            self.position = min(self.position, len(sequence) - 1) or sequence.opening_frame()
        self.sequence, self.unsummarised, self.preview = sequence, None, None
        self._announce(Changed.UNSUMMARISED)
        self._apply(self.settings)

    def fail(self, message: str) -> None:
        if self.sequence:
            self.cancel()
            self.refuse(message)
        else:
            self.error, self.preview = message, None
            self.set_state(State.FAILED)
            self._announce(Changed.PICTURES)

    def _allows(self, settings: Settings) -> bool:
        try:
            if self.sequence:
                self.sequence.with_settings(settings)
        except CleanplateError as error:
            self.refuse(str(error))
            return False
        return True

    def _apply(self, settings: Settings) -> None:
        # In and out points that were set before the clip's length was known may lie past its end.
        self.settings = settings = settings if self._allows(settings) else untrimmed(settings)
        if old := self.sequence:
            new = self.sequence = old.with_settings(settings)
            regions_changed = old.separation.settings.ignored_regions != settings.ignored_regions
            if regions_changed or old.chosen != new.chosen:
                self.unsummarised = new
                self._announce(Changed.UNSUMMARISED)
            self._announce(Changed.PICTURES)
        if self.sequence and not self.sequence.separation.needs_new_solve(settings):
            self.set_state(State.READY)
        elif self.state is State.READY or settings.needs_new_solve(self._solving_for):
            self._settled_at = time.monotonic() + _SETTLING_SECONDS
            self.restart()
        self._announce(Changed.SETTINGS)

    def _announce(self, *parts: Changed) -> None:
        for part in parts:
            self._on_change(self, part)
