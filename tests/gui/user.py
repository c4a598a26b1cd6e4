"""Doing to the window what a person does, and looking at what it then shows."""

from fractions import Fraction

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit

from cleanplate.core.picture import Picture, for_video
from cleanplate.gui.jobs.tasks import running_threads
from cleanplate.gui.state.clip import State
from cleanplate.media.encode.video import VideoWriter, h264

WIDTH, HEIGHT, FRAMES, RATE, SIDE, TOP = 192, 128, 80, 20, 28, 50
BURSTS = range(0, 20), range(45, 65)  # when a red square crosses the scene
RED = 230, 30, 30
LEFT_BUTTON, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE = 120_000  # ms; the first separation may compile


def scene():
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    texture = 14 * np.sin(x / 3) * np.cos(y / 4)
    return np.dstack([70 + texture, 110 + x / 4 + texture, 120 + y / 2 + texture]).astype(np.uint8)


def square_left(index):
    return next((8 + 7 * (index - burst.start) for burst in BURSTS if index in burst), None)


def on_square(index):
    """The row and the column of its middle."""
    return TOP + SIDE // 2, square_left(index) + SIDE // 2


def frame(index):
    pixels = scene()
    if (left := square_left(index)) is not None:
        pixels[TOP : TOP + SIDE, left : left + SIDE] = RED
    return pixels


def write_clip(path):
    pictures = [for_video(Picture.from_array(frame(index))) for index in range(FRAMES)]
    times = [Fraction(index, RATE) for index in range(FRAMES)]
    with VideoWriter(path, pictures[0].format, times, h264("standard", cores=1)) as writer:
        for picture in pictures:
            writer.write(picture.planes)
    return path


def rgba(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4).astype(int)


def near(colour, expected, tolerance=14):
    return np.abs(np.subtract(colour[:3], expected[:3], dtype=int)).max() <= tolerance


def press_button(parent, text):
    (button,) = [
        b for b in parent.findChildren(QAbstractButton) if b.isVisible() and b.text() == text
    ]
    QTest.mouseClick(button, LEFT_BUTTON)


def type_into(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def pick_file(path):
    """An answer to a file chooser."""

    def answer(chooser):
        chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        chooser.accept()

    return answer


class User:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.page = window.page
        self.viewer, self.sidebar, self.player = (
            self.page.viewer,
            self.page.sidebar,
            self.page.player,
        )

    @property
    def clip(self):
        return self.window.clips.current

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        """Until nothing is waiting or running, and the last picture has arrived."""
        busy = State.WAITING, State.WORKING
        for _ in range(2):
            self.wait(lambda: not (running_threads() or (self.clip and self.clip.state in busy)))
            QApplication.processEvents()

    def drag_in(self, *urls):
        self._dragged = QMimeData()
        self._dragged.setUrls([u if isinstance(u, QUrl) else QUrl.fromLocalFile(u) for u in urls])
        return self._send_drag(QDragEnterEvent)

    def drop(self, *paths):
        self.drag_in(*paths)
        return self._send_drag(QDropEvent)

    def open(self, *paths):
        self.drop(*paths)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.window.activateWindow()
            self.wait(lambda: QApplication.activeWindow() is self.window)
            chord = QKeySequence(key)[0]
            QTest.keyClick(self.window.focusWidget(), chord.key(), chord.keyboardModifiers())

    def drag(self, widget, start, end):
        QTest.mousePress(widget, LEFT_BUTTON, NO_KEYS, start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT_BUTTON, NO_KEYS, end)

    def scroll(self, widget, point, notches):
        still, no_button = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
        turn = QPoint(0, 120 * notches)
        event = QWheelEvent(point, point, QPoint(), turn, no_button, NO_KEYS, still, False)
        QApplication.sendEvent(widget, event)

    def choose(self, box, key):
        box.setCurrentIndex(box.findData(key))
        box.activated.emit(box.currentIndex())

    def answer(self, *answers):
        """Hand the next dialogs, as each opens, to these functions."""
        answer, *later = answers

        def reply():
            dialog = QApplication.activeModalWidget()
            if later:
                self.answer(*later)
            try:
                answer(dialog)
            except BaseException:
                dialog.reject()
                raise

        seen = QApplication.activeModalWidget()
        watch = QTimer(self.window, interval=5)

        def look():
            if QApplication.activeModalWidget() not in (None, seen):
                watch.stop()
                reply()

        watch.timeout.connect(look)
        watch.start()

    def point(self, row, column, pane=0):
        """Where a pixel of the clip is on the viewer."""
        picture = self.viewer.viewport.place(self.viewer.panes()[pane])
        offset = QPointF(
            (column + 0.5) * picture.width() / WIDTH, (row + 0.5) * picture.height() / HEIGHT
        )
        return (picture.topLeft() + offset).toPoint()

    def sees(self, row, column, pane=0):
        """The colour that is really painted there."""
        self.settle()
        return self.viewer.grab().toImage().pixelColor(self.point(row, column, pane)).getRgb()

    def _send_drag(self, kind):
        either = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        shift = Qt.KeyboardModifier.ShiftModifier  # proposes a move
        event = kind(QPointF(400, 300), either, self._dragged, LEFT_BUTTON, shift)
        QApplication.sendEvent(self.window, event)
        return event
