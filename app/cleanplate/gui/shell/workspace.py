"""The page that shows a clip: pictures, timeline, settings and queue."""

from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QFrame, QWidget

from cleanplate.gui import wording
from cleanplate.gui.jobs.clips import Clips
from cleanplate.gui.jobs.exports import Exports
from cleanplate.gui.panels.diagnosis import DiagnosisPanel
from cleanplate.gui.panels.queue import QueuePanel
from cleanplate.gui.panels.sidebar import Sidebar
from cleanplate.gui.panels.transport import Transport
from cleanplate.gui.state.clip import Clip, State
from cleanplate.gui.state.view import Behind
from cleanplate.gui.viewer.player import Player
from cleanplate.gui.viewer.viewer import Viewer
from cleanplate.gui.viewer.viewport import Rendering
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
from cleanplate.gui.widgets.cards import Message, ProgressCard

_PAN = {"Left": (80, 0), "Right": (-80, 0), "Up": (0, 80), "Down": (0, -80)}
_DRAWING_HINT = (
    "Drag on the picture to ignore a region, and press Delete to remove one. "
    "Or by keyboard: Enter adds, arrows move, Shift+arrows resize, N picks the next."
)


class Workspace(QWidget):
    def __init__(self, actions: Actions, clips: Clips, exports: Exports, news: Message) -> None:
        super().__init__()
        self._actions, self._clips, self._news = actions, clips, news
        self._notes_shown: tuple[Clip, list[str]] | None = None
        self.player = Player(self)
        self.viewer = Viewer()
        self.sidebar = Sidebar(actions, self.player)
        self.transport = Transport(actions, self.player)
        self.diagnosis = DiagnosisPanel(self.player)
        self.queue = QueuePanel(actions, clips, exports)
        self.notes = Message("note")
        self.progress = ProgressCard("Separating", self._cancel_solve)
        self.trouble = Message()
        self.trouble.dismiss.hide()
        hint, done = label(_DRAWING_HINT, wrap=True), button("Done", actions.draw_regions.trigger)
        strip = row(hint, done, spacing=16, margins=(16, 6))
        strip.setStretchFactor(hint, 1)
        self._hint = holding(QFrame(), strip, "hint")
        self._hint.hide()
        self.cards = column(STRETCH, row(STRETCH, self.trouble, STRETCH), STRETCH, margins=(12, 12))
        self.add_card(self.progress)
        self.viewer.setLayout(self.cards)
        middle = column(
            self.notes, self._hint, self.viewer, self.diagnosis, self.transport, spacing=0
        )
        middle.setStretchFactor(self.viewer, 1)
        body = row(self.queue, middle, self.sidebar, spacing=0)
        self.setLayout(column(self._header(), body, spacing=0))
        # A click on anything but a text field gives the keys back to playback.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._connect()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewer.setFocus()

    def add_card(self, card: QWidget) -> None:
        self.cards.addWidget(card, alignment=Qt.AlignmentFlag.AlignHCenter)

    def _header(self) -> QFrame:
        actions = self._actions
        self.name, self.facts = ElidedLabel("title"), ElidedLabel("muted")
        modes = [action_button(action, "segment") for action in actions.modes.values()]
        segments = holding(QFrame(), row(*modes, spacing=0, margins=(3, 3)), "segments")
        self.zoom = described(label(role="muted"), "Zoom")
        self.zoom.setMinimumWidth(self.fontMetrics().horizontalAdvance("3200%"))
        self.zoom.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.export = button("Export…", actions.export.trigger, "primary", actions.export.toolTip())
        tools = map(action_button, (actions.fit, actions.how_it_works, actions.sidebar))
        left = column(self.name, self.facts, spacing=0)
        right = row(STRETCH, self.zoom, *tools, 10, self.export, spacing=4)
        layout = row(left, segments, right, spacing=16, margins=(16, 6))
        for side in left, right:
            layout.setStretchFactor(side, 1)
        return holding(QFrame(), layout, "header")

    def _connect(self) -> None:
        actions, player, viewer = self._actions, self.player, self.viewer
        bind(
            {
                action: partial(player.change_options, mode=mode)
                for mode, action in actions.modes.items()
            }
        )
        bind(
            {
                action: partial(viewer.pan, QPointF(*_PAN[side]))
                for side, action in actions.pan.items()
            }
        )
        bind(
            {
                actions.zoom_in: partial(viewer.zoom_by, 1.5),
                actions.zoom_out: partial(viewer.zoom_by, 1 / 1.5),
                actions.fit: viewer.fit,
                actions.real_pixels: partial(viewer.zoom_to, 1),
                actions.wipe_left: lambda: viewer.move_wipe(viewer.wipe - 0.05),
                actions.wipe_right: lambda: viewer.move_wipe(viewer.wipe + 0.05),
                actions.clear_regions: partial(self._set_regions, "Clear Regions", ()),
                actions.cancel: self._escape,
            }
        )
        actions.how_it_works.toggled.connect(self.diagnosis.setVisible)
        actions.sidebar.toggled.connect(self.sidebar.setVisible)
        actions.draw_regions.toggled.connect(self._set_drawing)
        viewer.regions.edited.connect(self._set_regions)
        viewer.zoomed.connect(self._follow_zoom)
        player.shown.connect(self._show_rendering)
        player.failed.connect(self._show_failure)
        self._clips.current_changed.connect(self._switch_clip)
        self._clips.changed.connect(self._show_state)
        self._clips.settings_changed.connect(self._show_settings)
        self._clips.pictures_changed.connect(player.refresh)
        self._clips.change_refused.connect(self._news.warn)

    def _switch_clip(self) -> None:
        if clip := self._clips.current:
            self.name.setText(clip.name)
            self.name.setToolTip(wording.as_tooltip(str(clip.path)))
        self._actions.draw_regions.setChecked(False)
        self.player.set_clip(clip)
        self.viewer.fit()
        self._show_settings()

    def _show_settings(self) -> None:
        if clip := self.player.clip:
            self.viewer.regions.set_regions(clip.settings.ignored_regions)
        self.viewer.update()
        self.sidebar.refresh()
        self.transport.refresh()

    def _show_state(self) -> None:
        clip = self._clips.current
        self._actions.enable(has_clip=clip is not None, has_result=bool(clip and clip.sequence))
        self.export.setEnabled(self._actions.export.isEnabled())
        self.sidebar.draw.setEnabled(self._actions.draw_regions.isEnabled())
        if clip is None:
            return
        self.facts.setText(_facts(clip))
        if clip.state in (State.WAITING, State.WORKING):
            self.progress.show_task(self._clips.task_of(clip))
        else:
            self.progress.hide()
        self.viewer.show_placeholders(self.progress.isVisibleTo(self) or clip.sequence is not None)
        if clip.state is State.FAILED:
            self.trouble.warn(clip.error, "Try again", clip.restart)
        elif clip.state is State.CANCELLED:
            self.trouble.warn("Separating was cancelled.", "Start again", clip.restart)
        else:
            self.trouble.hide()
        notes = clip.sequence.separation.notes if clip.sequence else []
        if (clip, notes) != self._notes_shown:
            self._notes_shown = clip, notes
            self.notes.warn("\n".join(notes))
            self.notes.setVisible(bool(notes))

    def _show_rendering(self, shown: Rendering | None) -> None:
        self.viewer.show_rendering(shown, self.player.options)

    def _show_failure(self, message: str) -> None:
        self._news.warn(message)
        if self.player.options.behind is Behind.BACKDROP:  # its image may be what cannot be read
            self.player.change_options(behind=Behind.BLACK)
            self.sidebar.refresh()

    def _follow_zoom(self) -> None:
        zoom = self.viewer.viewport.zoom
        self.zoom.setText(f"{zoom:.0%}" if self.viewer.shown else "")
        self.player.change_options(scale=min(zoom, 1))

    def _set_drawing(self, drawing: bool) -> None:
        self.viewer.regions.active = drawing
        self._hint.setVisible(drawing)
        self.sidebar.draw.setChecked(drawing)
        self.viewer.setFocus()
        self.viewer.update()

    def _set_regions(self, action: str, regions: object) -> None:
        if self.player.clip:
            self.player.clip.change(action, ignored_regions=regions)

    def _escape(self) -> None:
        if self._actions.draw_regions.isChecked():
            self._actions.draw_regions.setChecked(False)
        elif not self.viewer.hasFocus() and self.window().focusWidget():
            self.viewer.setFocus()
        elif self.progress.isVisible():
            self._cancel_solve()
        else:
            self._news.hide()

    def _cancel_solve(self) -> None:
        if self.player.clip:
            self.player.clip.cancel()


def _facts(clip: Clip) -> str:
    if not clip.sequence:
        return clip.state.value
    sequence, format = clip.sequence, clip.sequence.separation.format
    size = f"{format.width} \N{MULTIPLICATION SIGN} {format.height}"
    if not sequence.separation.is_video:
        return f"{size} · {wording.count(len(sequence), 'picture')}"
    found = sequence.summary.chosen_events
    events = wording.count(found, "event") if found else "nothing moves"
    return f"{size} · {wording.clock(sequence.times[-1], 0)} · {events}"
