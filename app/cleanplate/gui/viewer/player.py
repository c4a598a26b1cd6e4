"""The playhead: turns a clip, a position and a speed into pictures at the right moments."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from cleanplate.core.threads import mapped_ahead
from cleanplate.gui.jobs.tasks import Newest
from cleanplate.gui.state.clip import Clip
from cleanplate.gui.state.sequence import FrameSequence
from cleanplate.gui.state.view import ViewOptions
from cleanplate.gui.viewer.viewport import Rendering
lazy from cleanplate.gui.viewer import rendering

if TYPE_CHECKING:
    from cleanplate.core.layers import Layers
    from cleanplate.core.picture import Picture

_TOP_SPEED = 16
_PLAYBACK_THREADS = 2
_SLACK = 0.1  # seconds of lateness to catch up on; a frame after a gap costs more than the next


class Player(QObject):
    """`speed` is 0 when paused, 1 at the clip's own timing, and negative backwards."""

    moved = Signal()
    shown = Signal(object)  # a Rendering, or None for nothing
    speed_changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.clip: Clip | None = None
        self.options = ViewOptions()
        self.speed = 0
        self.looping = False
        self._run = 0  # tells a frame of this run of playback from a straggler of the last
        self._held: tuple[FrameSequence, int, Layers] | None = None
        self._worker = Newest(self)
        self._worker.produced.connect(self._receive)
        self._worker.failed.connect(self._give_up)

    @property
    def sequence(self) -> FrameSequence | None:
        return self.clip.sequence if self.clip else None

    @property
    def position(self) -> int:
        return self.clip.position if self.clip else 0

    def set_clip(self, clip: Clip | None) -> None:
        self.clip, self._held = clip, None
        self.shown.emit(None)
        self.set_speed(0)

    def change_options(self, **changes: Any) -> None:
        options = replace(self.options, **changes)
        if options != self.options:
            self.options = options
            if not self.speed:  # playback reads it for each frame
                self.refresh()

    def seek(self, index: int) -> None:
        if self.clip and self.sequence:
            self.clip.position = min(max(index, 0), len(self.sequence) - 1)
            self.set_speed(0)

    def step(self, frames: int) -> None:
        self.seek(self.position + frames)

    def skip(self, seconds: float) -> None:
        if sequence := self.sequence:
            index = sequence.index_at(sequence.times[self.position] + seconds + 1e-6)
            self.seek(max(index, self.position + 1) if seconds > 0 else index)

    def jump_to_event(self, direction: int) -> bool:
        """Go to the start of the next (1) or the previous (-1) event, if there is one."""
        events = self.sequence.summary.events[::direction] if self.sequence else []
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
        self.speed = speed if self.sequence else 0
        if self.speed and self.clip:
            course = self._course()
            if self.position == course[-1]:
                self.clip.position = course[0]
        self.speed_changed.emit()
        self.refresh()

    def _course(self) -> range:
        """The frames to play, in order: from in to out if the playhead is between them."""
        assert self.clip and self.sequence
        marked = self.sequence.between(self.clip.settings.start, self.clip.settings.end)
        frames = marked if self.position in marked else range(len(self.sequence))
        return frames[:: 1 if self.speed > 0 else -1]

    def refresh(self) -> None:
        self._run += 1
        if self.speed and not self.sequence:
            self.set_speed(0)
        self.moved.emit()
        if self.sequence:
            last = self._course()[-1] if self.speed else self.position
            work = partial(self._play, self.sequence, self.position, last, self.speed)
        elif self.clip and self.clip.preview:
            work = partial(self._show_preview, self.clip.preview)
        else:
            self._worker.request(None)
            return
        clip, run = self.clip, self._run
        self._worker.request(lambda superseded: ((clip, run, shown) for shown in work(superseded)))

    def _receive(self, result: tuple[Clip, int, Rendering]) -> None:
        clip, run, shown = result
        if clip is not self.clip:
            return
        self.shown.emit(shown)
        if self.speed and run == self._run and shown.index is not None:
            finished = shown.index == self._course()[-1]
            clip.position = shown.index
            self.moved.emit()
            if finished:
                self.set_speed(self.speed if self.looping else 0)

    def _give_up(self, message: str) -> None:
        self.speed = 0
        self.speed_changed.emit()
        self.failed.emit(message)

    # The rest runs in the worker's thread.

    def _show_preview(self, picture: Picture, superseded: Event) -> Iterator[Rendering]:
        yield rendering.preview(picture, self.options)

    def _play(
        self, sequence: FrameSequence, index: int, last: int, speed: int, superseded: Event
    ) -> Iterator[Rendering]:
        """Each frame at its own time. Frames that would come late are left out."""
        yield self._render(sequence, index)
        if index == last:
            return
        began, origin = time.monotonic(), sequence.times[index]

        def indices(index: int) -> Iterator[int]:
            while index != last:
                due = sequence.index_at(origin + (time.monotonic() - began - _SLACK) * speed)
                ahead = max(due, index + 1) if speed > 0 else min(due, index - 1)
                index = min(ahead, last) if speed > 0 else max(ahead, last)
                yield index

        # Two threads would make the decoder seek to and fro, unless their frames are neighbours.
        threads = _PLAYBACK_THREADS if speed == 1 else 1
        with closing(
            mapped_ahead(partial(self._render, sequence), indices(index), threads)
        ) as renderings:
            for shown in renderings:
                assert shown.index is not None
                moment = began + (sequence.times[shown.index] - origin) / speed
                if superseded.wait(moment - time.monotonic()):
                    return
                yield shown

    def _render(self, sequence: FrameSequence, index: int) -> Rendering:
        held = self._held
        if held is None or held[:2] != (sequence, index):
            held = self._held = sequence, index, sequence.frame(index)
        return rendering.render(held[2], index, sequence.separation.settings, self.options)
