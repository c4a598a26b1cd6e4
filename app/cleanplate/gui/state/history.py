"""Undo and redo for a clip's settings."""

import time
from dataclasses import dataclass

from cleanplate.core.settings import Settings

_ONE_GESTURE_SECONDS = 0.8


@dataclass
class _Step:
    action: str
    before: Settings
    after: Settings
    made_at: float


class History:
    """A quick run of changes of one kind, such as a slider's, is undone in one step."""

    def __init__(self) -> None:
        self._done: list[_Step] = []
        self._undone: list[_Step] = []

    @property
    def undo_text(self) -> str:
        return self._done[-1].action if self._done else ""

    @property
    def redo_text(self) -> str:
        return self._undone[-1].action if self._undone else ""

    def record(self, action: str, before: Settings, after: Settings) -> None:
        step = _Step(action, before, after, time.monotonic())
        if self._done and _is_one_gesture(self._done[-1], step):
            step.before = self._done.pop().before
        self._done.append(step)
        self._undone.clear()

    def undo(self) -> Settings:
        self._undone.append(step := self._done.pop())
        return step.before

    def redo(self) -> Settings:
        self._done.append(step := self._undone.pop())
        return step.after


def _is_one_gesture(first: _Step, second: _Step) -> bool:
    return (
        first.action == second.action
        and second.made_at - first.made_at < _ONE_GESTURE_SECONDS
        and len(first.after.ignored_regions) == len(second.after.ignored_regions)
    )
