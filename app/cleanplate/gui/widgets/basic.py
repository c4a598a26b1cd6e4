"""Small parts that the panels are made of."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from cleanplate.gui import wording

STRETCH = None  # in a row or a column: the place that takes up the spare room
Part = QWidget | QLayout | int | None


def styled[Widget: QWidget](widget: Widget, role: str) -> Widget:
    """Give it one of the looks in style.qss."""
    widget.setProperty("role", role)
    return widget


def described[Widget: QWidget](widget: Widget, name: str, tip: str = "") -> Widget:
    """Name it for screen readers, and explain it to everyone."""
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(tip)
    if tip:
        widget.setToolTip(wording.as_tooltip(tip))
    return widget


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that shows any text as it is, never as HTML."""
    widget = styled(QLabel(text), role)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    return widget


class ElidedLabel(QLabel):
    """A plain label that gives up its middle rather than widen the window."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        styled(self, role).setTextFormat(Qt.TextFormat.PlainText)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(text: str, on_click: Callable[[], object], role: str = "", tip: str = "") -> QPushButton:
    widget = described(styled(QPushButton(wording.as_caption(text)), role), text, tip)
    widget.setAutoDefault(False)
    # A click must not take the focus, or Space would press the button again instead of playing.
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: on_click())
    return widget


def action_button(action: QAction, role: str = "") -> QToolButton:
    widget = styled(QToolButton(), role)
    widget.setDefaultAction(action)
    widget.setAccessibleName(action.text().replace("&", ""))
    widget.setIconSize(QSize(20, 20))
    return widget


def row(*parts: Part, spacing: int = 8, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    """Lay out widgets and layouts from left to right. A number is a gap."""
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 8, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def holding[Widget: QWidget](widget: Widget, layout: QLayout, role: str = "") -> Widget:
    widget.setLayout(layout)
    return styled(widget, role)


def _filled(
    layout: QBoxLayout, parts: tuple[Part, ...], spacing: int, margins: tuple[int, int]
) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins, *margins)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
