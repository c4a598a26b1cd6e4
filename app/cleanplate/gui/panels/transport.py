"""The timeline with its buttons, and the commands of the Playback menu."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout

from cleanplate.gui import wording
from cleanplate.gui.panels.timeline import Timeline
from cleanplate.gui.viewer.player import Player
from cleanplate.gui.widgets import theme
from cleanplate.gui.widgets.actions import Actions, bind
from cleanplate.gui.widgets.basic import (
    STRETCH,
    ElidedLabel,
    action_button,
    button,
    column,
    described,
    holding,
    label,
    row,
)


class Transport(QFrame):
    def __init__(self, actions: Actions, player: Player) -> None:
        super().__init__()
        self._actions, self._player = actions, player
        self.timeline = Timeline()
        self.time = described(label(role="title"), "Time")
        self.frame = described(ElidedLabel("muted"), "Frame")
        self.marks = described(ElidedLabel("muted"), "In and out points")
        self._clear = button("Clear", actions.clear_marks.trigger, "link", "Use the whole clip (X)")
        self.play = action_button(actions.play, "play")
        self.play.setFixedSize(34, 34)
        steps = (
            actions.previous_event,
            actions.previous_frame,
            actions.next_frame,
            actions.next_event,
        )
        buttons = [action_button(action) for action in steps]
        marking = action_button(actions.mark_in), action_button(actions.mark_out)
        for mark, text in zip(marking, ("In", "Out"), strict=True):
            mark.defaultAction().setIconText(text)
            mark.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        controls = QGridLayout()
        controls.addLayout(row(8, self.time, self.frame, STRETCH), 0, 0)
        controls.addLayout(row(*buttons[:2], 4, self.play, 4, *buttons[2:], spacing=2), 0, 1)
        controls.addLayout(row(STRETCH, self.marks, self._clear, *marking, 4, spacing=2), 0, 2)
        for side in 0, 2:
            controls.setColumnStretch(side, 1)
        controls.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        holding(self, column(self.timeline, controls, margins=(8, 8)), "footer")
        self._connect(actions, player)
        self._show_speed()

    def refresh(self) -> None:
        sequence, position, marked = self._player.sequence, self._player.position, self._marked()
        self.timeline.show_sequence(sequence, position, marked)
        settings = self._player.clip.settings if self._player.clip else None
        has_marks = settings is not None and (settings.start, settings.end) != (None, None)
        self._clear.setVisible(has_marks)
        if not sequence:
            for text in self.time, self.frame, self.marks:
                text.setText("")
            return
        speed = self._player.speed
        shuttling = "" if speed in (0, 1) else f" · {speed}\N{MULTIPLICATION SIGN}"
        number = f"Frame {position + 1:,} " if sequence.separation.is_video else ""
        self.time.setText(sequence.name_of(position))
        self.frame.setText(f"{number}of {len(sequence):,}{shuttling}")
        self.marks.setText(f"{wording.count(len(marked), 'frame')} marked" if has_marks else "")

    def _connect(self, actions: Actions, player: Player) -> None:
        bind(
            {
                actions.play: player.toggle,
                actions.backwards: partial(player.shuttle, -1),
                actions.pause: partial(player.set_speed, 0),
                actions.forwards: partial(player.shuttle, 1),
                actions.previous_frame: partial(player.step, -1),
                actions.next_frame: partial(player.step, 1),
                actions.second_back: partial(player.skip, -1),
                actions.second_on: partial(player.skip, 1),
                actions.previous_event: partial(player.jump_to_event, -1),
                actions.next_event: partial(player.jump_to_event, 1),
                actions.first_frame: partial(player.seek, 0),
                actions.last_frame: lambda: player.seek(self._last_frame()),
                actions.mark_in: self._mark_in,
                actions.mark_out: self._mark_out,
                actions.go_to_in: lambda: player.seek(self._marked().start),
                actions.go_to_out: lambda: player.seek(self._marked().stop - 1),
                actions.clear_marks: self._clear_marks,
                actions.loop: lambda: setattr(player, "looping", actions.loop.isChecked()),
            }
        )
        self.timeline.sought.connect(player.seek)
        self.timeline.marked.connect(self._mark)
        player.moved.connect(self.refresh)
        player.speed_changed.connect(self._show_speed)

    def _show_speed(self) -> None:
        theme.set_glyph(self._actions.play, "pause" if self._player.speed else "play", "on_accent")

    def _last_frame(self) -> int:
        return len(self._player.sequence or ()) - 1

    def _marked(self) -> range:
        clip = self._player.clip
        return (
            clip.sequence.between(clip.settings.start, clip.settings.end)
            if clip and clip.sequence
            else range(0)
        )

    def _mark_in(self) -> None:
        """An in point past the out point takes the out point away, as editors do."""
        first, last = self._player.position, self._marked().stop - 1
        self._mark(first, last if last > first else self._last_frame())

    def _mark_out(self) -> None:
        first, last = self._marked().start, self._player.position
        self._mark(first if first < last else 0, last)

    def _mark(self, first: int, last: int) -> None:
        clip = self._player.clip
        if not (clip and clip.sequence):
            return
        if first >= last:
            clip.refuse("In and out must take in at least two frames.")
            return
        start, end = clip.sequence.time_range(first, last)
        clip.change("Set In and Out", start=start, end=end)

    def _clear_marks(self) -> None:
        if self._player.clip:
            self._player.clip.change("Clear In and Out", start=None, end=None)
