"""The queue: the opened clips, and whose turn it is to be separated."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from cleanplate.gui.clip import Clip, State
from cleanplate.gui.opening import Footage

# Results held in memory. Further clips wait until they are looked at or exported.
_HELD = 8


class Clips(QObject):
    """The clip on show is separated at once, and the others one after another."""

    changed = Signal()  # the list, or any clip's state or progress
    current_changed = Signal()
    separated = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.all: list[Clip] = []
        self.current: Clip | None = None
        self._by_last_use: list[Clip] = []
        self._scheduling = QTimer(self, singleShot=True, interval=0)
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
        clip = Clip(footage, self)
        clip.state_changed.connect(self._on_state_changed)
        clip.progressed.connect(self.changed)
        clip.separated.connect(self.separated)
        self.all.append(clip)
        self._by_last_use.insert(0, clip)
        self._on_state_changed()
        return clip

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
            clip.deleteLater()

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

    def _on_state_changed(self) -> None:
        self._scheduling.start()
        self.changed.emit()

    def _schedule(self) -> None:
        if self.current and self.current.can_start:
            self.current.start()
        working = [clip for clip in self.all if clip.state is State.WORKING]
        for clip in [clip for clip in working if clip is not self.current][1:]:
            clip.stop()
        held = [clip for clip in self._by_last_use if clip.reel]
        for clip in held[:-_HELD]:
            clip.release()
        waiting = [clip for clip in self.all if clip.can_start and (clip.reel or len(held) < _HELD)]
        if waiting and not working:
            waiting[0].start()
