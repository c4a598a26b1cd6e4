"""The cards that float over the pictures, for progress and for news, and the strip of notes."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QToolButton

from cleanplate.gui.jobs.tasks import Task
from cleanplate.gui.widgets import theme
from cleanplate.gui.widgets.basic import ElidedLabel, button, column, described, holding, label, row

_BAR_STEPS = 1000
_GLANCE_MS = 3500


class ProgressCard(QFrame):
    def __init__(self, name: str, on_cancel: Callable[[], None]) -> None:
        super().__init__()
        self.step, self.time_left = ElidedLabel(), label(role="muted")
        self.bar = described(QProgressBar(textVisible=False), name)
        self.cancel = button("Cancel", on_cancel)
        status = column(row(self.step, None, self.time_left), self.bar, spacing=6)
        holding(self, row(status, self.cancel, spacing=16, margins=(14, 9)), "card")
        self.setFixedWidth(440)
        self.hide()

    def show_task(self, task: Task | None, subject: str = "") -> None:
        fraction = task.progress.fraction if task else None
        self.step.setText(subject or (task.progress.step if task else "Getting ready"))
        self.time_left.setText(task.time_left() if task else "")
        self.bar.setMaximum(0 if fraction is None else _BAR_STEPS)
        self.bar.setValue(round((fraction or 0) * _BAR_STEPS))
        self.show()


class Message(QFrame):
    """A sentence or a few, with a symbol, perhaps a button, and a way to close it."""

    def __init__(self, role: str = "card") -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.action = button("", lambda: self._on_action())
        self.dismiss = described(QToolButton(), "Dismiss")
        self.dismiss.clicked.connect(self.hide)
        theme.set_glyph(self.dismiss, "close", "muted")
        self._symbol = label()
        self._symbol.setFixedSize(20, 20)
        self._symbol.setScaledContents(True)
        self._on_action: Callable[[], object] = self.hide
        self._expiry = QTimer(self, singleShot=True, interval=_GLANCE_MS)
        self._expiry.timeout.connect(self.hide)
        layout = row(
            self._symbol, self.text, self.action, self.dismiss, spacing=10, margins=(12, 8)
        )
        layout.setStretchFactor(self.text, 1)
        holding(self, layout, role)
        if role == "card":
            self.setFixedWidth(440)
        self.hide()

    def tell(
        self, text: str, action: str = "", on_action: Callable[[], object] | None = None
    ) -> None:
        """Good news. It goes away by itself unless it has a button."""
        self._show(text, "done", theme.colours().success, action, on_action)
        if not action:
            self._expiry.start()

    def warn(
        self, text: str, action: str = "", on_action: Callable[[], object] | None = None
    ) -> None:
        self._show(text, "note", theme.colours().warning, action, on_action)

    def _show(
        self,
        text: str,
        glyph: str,
        colour: str,
        action: str,
        on_action: Callable[[], object] | None,
    ) -> None:
        self._expiry.stop()
        self._symbol.setPixmap(theme.glyph(glyph, colour, round(20 * self.devicePixelRatioF())))
        self._on_action = on_action or self.hide
        self.text.setText(text)
        self.action.setText(action)
        self.action.setAccessibleName(action)
        self.action.setVisible(bool(action))
        self.show()
