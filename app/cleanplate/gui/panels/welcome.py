"""What the window shows before anything is opened, and over everything during a drag."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from cleanplate.gui.widgets import theme
from cleanplate.gui.widgets.actions import Actions
from cleanplate.gui.widgets.basic import STRETCH, button, column, label, row

_RECENT_SHOWN = 4


class Welcome(QWidget):
    recent_chosen = Signal(Path)

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.lit = False
        icon = label()
        icon.setPixmap(theme.app_icon().pixmap(112, 112))
        self.open = button("Open a video…", actions.open.trigger, "primary")
        self.sample = button("Try a sample", actions.sample.trigger)
        handheld = button("Try a hand-held sample", actions.handheld_sample.trigger)
        photos = button("Open a folder of photos…", actions.open_folder.trigger)
        self._recent_title = label("Recent", "muted")
        self._recent_list = column(spacing=0)
        self.recent: list[QPushButton] = []
        self._cards = column()
        layout = column(
            STRETCH,
            icon,
            6,
            label("Drop a video here", "headline"),
            label("You get the scene with everything that moves taken out,", "muted"),
            -6,
            label("and everything that moves with the scene taken out.", "muted"),
            18,
            row(STRETCH, self.open, photos, self.sample, handheld, STRETCH),
            22,
            self._recent_title,
            self._recent_list,
            STRETCH,
            self._cards,
            margins=(40, 40),
        )
        self.setLayout(layout)
        for text in self.findChildren(QLabel):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def add_card(self, card: QWidget) -> None:
        self._cards.addWidget(card, alignment=Qt.AlignmentFlag.AlignHCenter)

    def show_recent(self, paths: list[Path]) -> None:
        for old in self.recent:
            old.hide()
            old.deleteLater()
        self.recent = []
        for path in paths[:_RECENT_SHOWN]:
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 420)
            link = button(name, partial(self.recent_chosen.emit, path), "link", str(path))
            self._recent_list.addWidget(link, alignment=Qt.AlignmentFlag.AlignCenter)
            self.recent.append(link)
        self._recent_title.setVisible(bool(paths))

    def light_up(self, lit: bool) -> None:
        self.lit = lit
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self) as painter:
            if self.lit:
                _paint_target(painter, self, colours.accent, QColor(colours.accent_wash))
            else:
                _paint_target(painter, self, colours.line, QColor(colours.panel))


class DropVeil(QWidget):
    """Covers an open clip while files are dragged over it."""

    def paintEvent(self, event: QPaintEvent) -> None:
        wash = QColor(theme.colours().accent_wash)
        wash.setAlpha(232)
        with QPainter(self) as painter:
            _paint_target(painter, self, theme.colours().accent, wash)
            font = self.font()
            font.setPixelSize(24)
            painter.setFont(font)
            painter.setPen(QColor(theme.colours().text))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drop to add to the queue")


def _paint_target(painter: QPainter, widget: QWidget, outline: str, fill: QColor) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(outline), 2, Qt.PenStyle.DashLine, Qt.PenCapStyle.RoundCap))
    painter.setBrush(fill)
    painter.drawRoundedRect(QRectF(widget.rect()).adjusted(24, 16, -24, -24), 18, 18)
