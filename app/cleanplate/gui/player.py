"""The playhead: turns a clip, a position and a speed into pictures at the right moments."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from cleanplate.gui.clip import Clip
from cleanplate.gui.look import Look, Shot
from cleanplate.gui.reel import Reel
from cleanplate.gui.tasks import Newest
from cleanplate.parallel import mapped_ahead
lazy from cleanplate.gui import rendering

if TYPE_CHECKING:
    from cleanplate.layers import Layers
    from cleanplate.picture import Picture

_TOP_SPEED = 16
_PLAYBACK_THREADS = 2
_SLACK = 0.1  # seconds of lateness to catch up on; a frame after a gap costs more than the next


class Player(QObject):
    """`speed` is 0 when paused, 1 at the clip's own timing, and negative backwards."""

    moved = Signal()
    shown = Signal(object)  # a Shot, or None for nothing
    speed_changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.clip: Clip | None = None
        self.look = Look()
        self.speed = 0
        self.looping = False
        self._run = 0  # tells a frame of this run of playback from a straggler of the last
        self._held: tuple[Reel, int, Layers] | None = None
        self._worker = Newest(self)
        self._worker.produced.connect(self._receive)
        self._worker.failed.connect(self._give_up)

    @property
    def reel(self) -> Reel | None:
        return self.clip.reel if self.clip else None

    @property
    def position(self) -> int:
        return self.clip.position if self.clip else 0

    def set_clip(self, clip: Clip | None) -> None:
        if self.clip:
            self.clip.pictures_changed.disconnect(self._request)
        self.clip, self._held = clip, None
        if clip:
            clip.pictures_changed.connect(self._request)
        self.shown.emit(None)
        self.set_speed(0)

    def change_look(self, **changes: Any) -> None:
        look = replace(self.look, **changes)
        if look != self.look:
            self.look = look
            if not self.speed:  # playback reads it for each frame
                self._request()

    def seek(self, index: int) -> None:
        if self.clip and self.reel:
            self.clip.position = min(max(index, 0), len(self.reel) - 1)
            self.set_speed(0)

    def step(self, frames: int) -> None:
        self.seek(self.position + frames)

    def skip(self, seconds: float) -> None:
        if reel := self.reel:
            index = reel.index_at(reel.times[self.position] + seconds + 1e-6)
            self.seek(max(index, self.position + 1) if seconds > 0 else index)

    def jump_to_event(self, direction: int) -> bool:
        """Go to the start of the next (1) or the previous (-1) event, if there is one."""
        events = self.reel.survey.events[::direction] if self.reel else []
        for first, _ in events:
            if (first - self.position) * direction > 0:
                self.seek(first)
                return True
        return False

    def toggle(self) -> None:
        self.set_speed(0 if self.speed else 1)

    def shuttle(self, direction: int) -> None:
        """Play that way; if it is playing that way already, twice as fast."""
        self.set_speed(direction * min(max(2 * self.speed * direction, 1), _TOP_SPEED))

    def set_speed(self, speed: int) -> None:
        self.speed = speed if self.reel else 0
        if self.speed and self.clip:
            course = self._course()
            if self.position == course[-1]:
                self.clip.position = course[0]
        self.speed_changed.emit()
        self._request()

    def _course(self) -> range:
        """The frames to play, in order: from in to out if the playhead is between them."""
        assert self.clip and self.reel
        marked = self.reel.between(self.clip.settings.start, self.clip.settings.end)
        frames = marked if self.position in marked else range(len(self.reel))
        return frames[:: 1 if self.speed > 0 else -1]

    def _request(self) -> None:
        self._run += 1
        if self.speed and not self.reel:
            self.set_speed(0)
        self.moved.emit()
        if self.reel:
            last = self._course()[-1] if self.speed else self.position
            work = partial(self._play, self.reel, self.position, last, self.speed)
        elif self.clip and self.clip.preview:
            work = partial(self._show_preview, self.clip.preview)
        else:
            self._worker.request(None)
            return
        clip, run = self.clip, self._run
        self._worker.request(lambda superseded: ((clip, run, shot) for shot in work(superseded)))

    def _receive(self, result: tuple[Clip, int, Shot]) -> None:
        clip, run, shot = result
        if clip is not self.clip:
            return
        self.shown.emit(shot)
        if self.speed and run == self._run and shot.index is not None:
            finished = shot.index == self._course()[-1]
            clip.position = shot.index
            self.moved.emit()
            if finished:
                self.set_speed(self.speed if self.looping else 0)

    def _give_up(self, message: str) -> None:
        self.speed = 0
        self.speed_changed.emit()
        self.failed.emit(message)

    # The rest runs in the worker's thread.

    def _show_preview(self, picture: Picture, superseded: Event) -> Iterator[Shot]:
        yield rendering.preview(picture, self.look)

    def _play(
        self, reel: Reel, index: int, last: int, speed: int, superseded: Event
    ) -> Iterator[Shot]:
        """Each frame at its own time. Frames that would come late are left out."""
        yield self._render(reel, index)
        if index == last:
            return
        began, origin = time.monotonic(), reel.times[index]

        def indices(index: int) -> Iterator[int]:
            while index != last:
                due = reel.index_at(origin + (time.monotonic() - began - _SLACK) * speed)
                ahead = max(due, index + 1) if speed > 0 else min(due, index - 1)
                index = min(ahead, last) if speed > 0 else max(ahead, last)
                yield index

        # Two threads would make the decoder seek to and fro, unless their frames are neighbours.
        threads = _PLAYBACK_THREADS if speed == 1 else 1
        with closing(mapped_ahead(partial(self._render, reel), indices(index), threads)) as shots:
            for shot in shots:
                assert shot.index is not None
                moment = began + (reel.times[shot.index] - origin) / speed
                if superseded.wait(moment - time.monotonic()):
                    return
                yield shot

    def _render(self, reel: Reel, index: int) -> Shot:
        held = self._held
        if held is None or held[:2] != (reel, index):
            held = self._held = reel, index, reel.frame(index)
        return rendering.shot(held[2], index, reel.separation.settings, self.look)
