"""The queue: the opened clips, and whose turn it is to be separated."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from cleanplate.gui.jobs.tasks import Task
from cleanplate.gui.state.clip import Changed, Clip, State
from cleanplate.gui.state.footage import Footage

# Results held in memory. Further clips wait until they are looked at or exported.
_HELD = 8
_SETTLING_POLL_MS = 20


class Clips(QObject):
    """The clip on show is separated at once, and the others one after another."""

    changed = Signal()  # the list, or any clip's state or progress
    separated = Signal(object)
    # These four speak of the current clip.
    current_changed = Signal()
    settings_changed = Signal()
    pictures_changed = Signal()
    change_refused = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.all: list[Clip] = []
        self.current: Clip | None = None
        self._by_last_use: list[Clip] = []
        self._solves: dict[Clip, Task] = {}
        self._summaries: dict[Clip, Task] = {}
        self._scheduling = QTimer(self, singleShot=True)
        self._scheduling.timeout.connect(self._schedule)

    def add(self, footage: Footage) -> Clip:
        """What is open already keeps its place, and starts again if it failed or has changed."""
        for clip in self.all:
            if clip.footage == footage:
                changed = footage.modified != clip.footage.modified and not footage.is_sample
                if changed or clip.state in (State.FAILED, State.CANCELLED):
                    clip.footage.modified = footage.modified
                    clip.release()
                return clip
        clip = Clip(footage, self._on_change)
        self.all.append(clip)
        self._by_last_use.insert(0, clip)
        self._on_state_changed()
        return clip

    def task_of(self, clip: Clip) -> Task | None:
        """Its separation, while that runs."""
        return self._solves.get(clip)

    def select(self, clip: Clip | None) -> None:
        if clip is not self.current:
            self.current = clip
            if clip:
                self._by_last_use.sort(key=lambda other: other is clip)
            self.current_changed.emit()
            self._on_state_changed()

    def step(self, places: int) -> None:
        if self.current:
            self.select(self.all[(self.all.index(self.current) + places) % len(self.all)])

    def remove_current(self) -> None:
        if clip := self.current:
            place = self.all.index(clip)
            self.all.remove(clip)
            self._by_last_use.remove(clip)
            self.select(self.all[min(place, len(self.all) - 1)] if self.all else None)
            clip.release()

    def clear(self) -> None:
        while self.current:
            self.remove_current()

    def inputs(self) -> list[Path]:
        """Every file in use, none of which may be written to."""
        return [
            path
            for clip in self.all
            for path in (clip.path, *clip.footage.photos, *clip.settings.images)
        ]

    def _on_change(self, clip: Clip, part: Changed) -> None:
        match part:
            case Changed.STATE:
                if clip.state is not State.WORKING and (task := self._solves.pop(clip, None)):
                    task.cancel()
                self._on_state_changed()
            case Changed.UNSUMMARISED:
                self._summarise(clip)
            case Changed.SETTINGS if clip is self.current:
                self.settings_changed.emit()
            case Changed.PICTURES if clip is self.current:
                self.pictures_changed.emit()
            case Changed.REFUSAL if clip is self.current:
                self.change_refused.emit(clip.refusal)

    def _solve(self, clip: Clip) -> None:
        task = self._solves[clip] = Task(clip.start())
        task.progressed.connect(self.changed)
        task.previewed.connect(clip.show_preview)
        task.succeeded.connect(clip.finish)
        task.succeeded.connect(lambda _: self.separated.emit(clip))
        task.failed.connect(clip.fail)
        task.start()
        self.changed.emit()

    def _summarise(self, clip: Clip) -> None:
        if outdated := self._summaries.pop(clip, None):
            outdated.cancel()
        if sequence := clip.unsummarised:
            task = self._summaries[clip] = Task(lambda job: sequence.summarise())
            task.succeeded.connect(clip.show_summary)
            task.start()

    def _on_state_changed(self) -> None:
        self._scheduling.start(0)
        self.changed.emit()

    def _schedule(self) -> None:
        if any(clip.is_settling for clip in self.all):
            self._scheduling.start(_SETTLING_POLL_MS)
        if self.current and self.current.can_start:
            self._solve(self.current)
        working = [clip for clip in self.all if clip.state is State.WORKING]
        for clip in [clip for clip in working if clip is not self.current][1:]:
            clip.restart()
        held = [clip for clip in self._by_last_use if clip.sequence]
        for clip in held[:-_HELD]:
            clip.release()
        waiting = [
            clip for clip in self.all if clip.can_start and (clip.sequence or len(held) < _HELD)
        ]
        if waiting and not working:
            self._solve(waiting[0])
