"""The scrubber: a graph of how much moves, with events, cuts, and the in and out points."""

from bisect import bisect_left
from itertools import pairwise

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from cleanplate.gui import wording
from cleanplate.gui.state.sequence import FrameSequence
from cleanplate.gui.widgets import theme
from cleanplate.gui.widgets.basic import described

_SIDE, _RULER, _EVENT_LANE, _GRIP = 8, 20, 9, 7
_FEWEST_FRAMES_IN_VIEW = 20
_QUIET = 0.002  # the graph's full height is at least this share, so noise does not look busy


class Timeline(QWidget):
    sought = Signal(int)
    marked = Signal(int, int)  # the first and the last frame between in and out

    def __init__(self) -> None:
        super().__init__()
        tip = (
            "How much moves. Drag to scrub, scroll to zoom; the handles are the in and out points."
        )
        described(self, "Timeline", tip).setFixedHeight(82)
        self.setMouseTracking(True)
        self._sequence: FrameSequence | None = None
        self._position = 0
        self._marks = [0, 0]
        self._span = 0.0, 1.0  # the seconds in view
        self._dragged_mark: int | None = None
        self._hover: int | None = None
        self._graph: tuple[object, QPixmap] | None = None

    def show_sequence(self, sequence: FrameSequence | None, position: int, marked: range) -> None:
        if sequence and not (self._sequence and sequence.times is self._sequence.times):
            self._span, self._hover = (sequence.times[0], sequence.times[-1]), None
        if sequence and position != self._position:
            start, end = self._span
            if not start <= sequence.times[position] <= end:
                self._look_at(sequence, sequence.times[position] - (end - start) / 10, end - start)
        self._sequence, self._position = sequence, position
        if self._dragged_mark is None:
            self._marks = [marked.start, marked.stop - 1]
        self.update()

    def x_of(self, index: int) -> float:
        assert self._sequence
        return self._x_of_time(self._sequence.times[min(max(index, 0), len(self._sequence) - 1)])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_mark = self._mark_at(event.position())
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._sequence:
            return
        index = self._hover = self._index_at(event.position().x())
        if event.buttons() & Qt.MouseButton.LeftButton:
            if self._dragged_mark == 0:
                index = self._marks[0] = min(index, self._marks[1] - 1)
            elif self._dragged_mark == 1:
                index = self._marks[1] = max(index, self._marks[0] + 1)
            self.sought.emit(index)
        elif self._mark_at(event.position()) is None:
            self.unsetCursor()
        else:
            self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragged_mark is not None:
            self._dragged_mark = None
            self.marked.emit(*self._marks)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self._sequence:
            return
        start, end = self._span
        times, anchor = self._sequence.times, self._time_at(event.position().x())
        whole = times[-1] - times[0]
        length = (end - start) / 1.4 ** (event.angleDelta().y() / 120)
        length = min(max(length, whole * _FEWEST_FRAMES_IN_VIEW / len(times)), whole)
        start = anchor - (anchor - start) * length / (end - start)
        self._look_at(self._sequence, start - length * event.angleDelta().x() / 1200, length)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, track = theme.colours(), self._track()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.stage))
            painter.drawRoundedRect(track, 5, 5)
            if not self._sequence:
                return
            painter.drawPixmap(0, 0, self._cached_graph(self._sequence))
            self._paint_marks(painter)
            x = self.x_of(self._position)
            painter.setBrush(QColor(colours.text))
            painter.drawRect(QRectF(x - 0.75, track.top() - 2, 1.5, track.height() + 2))
            painter.drawEllipse(QPointF(x, track.top() - 1), 4, 4)
            if self._hover is not None:
                self._paint_hover(painter, self._sequence, self._hover)

    def _paint_marks(self, painter: QPainter) -> None:
        track, veil = self._track(), QColor(theme.colours().panel)
        veil.setAlpha(185)
        left, right = map(self.x_of, self._marks)
        painter.fillRect(track & QRectF(0, 0, max(left, 0), self.height()), veil)
        painter.fillRect(track & QRectF(right, 0, self.width() + abs(right), self.height()), veil)
        painter.setBrush(QColor(theme.colours().faint))
        for x in left - _GRIP + 1, right + 1:
            painter.drawRoundedRect(QRectF(x, track.top(), _GRIP - 2, track.height()), 2.5, 2.5)

    def _paint_hover(self, painter: QPainter, sequence: FrameSequence, index: int) -> None:
        text = f"{sequence.name_of(index)} · {sequence.summary.activity[index]:.1%} moves"
        width, x = self.fontMetrics().horizontalAdvance(text) + 14, self.x_of(index)
        tag = QRectF(min(max(x - width / 2, 0), self.width() - width), 0, width, _RULER - 3)
        painter.setBrush(QColor(theme.colours().text))
        painter.drawRoundedRect(tag, 5, 5)
        painter.fillRect(QRectF(x, _RULER, 1, self.height()), QColor(theme.colours().faint))
        painter.setPen(QColor(theme.colours().panel))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)

    def _cached_graph(self, sequence: FrameSequence) -> QPixmap:
        key = sequence.summary, self._span, self.size(), self.devicePixelRatioF(), theme.colours()
        if self._graph is None or self._graph[0] != key:
            pixmap = QPixmap(self.size() * self.devicePixelRatioF())
            pixmap.setDevicePixelRatio(self.devicePixelRatioF())
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_ruler(painter, sequence)
                painter.setClipRect(self._track())
                self._paint_activity(painter, sequence)
                self._paint_events_and_cuts(painter, sequence)
            self._graph = key, pixmap
        return self._graph[1]

    def _paint_ruler(self, painter: QPainter, sequence: FrameSequence) -> None:
        painter.setPen(QColor(theme.colours().muted))
        for time, text in ticks(sequence, *self._span, most=self.width() // 80).items():
            x = self._x_of_time(time)
            if _SIDE <= x < self.width() - self.fontMetrics().horizontalAdvance(text) - 5:
                painter.fillRect(QRectF(round(x), 6, 1, _RULER - 6), QColor(theme.colours().line))
                painter.drawText(QPointF(x + 5, _RULER - 7), text)

    def _paint_activity(self, painter: QPainter, sequence: FrameSequence) -> None:
        """Each column shows its busiest frame, so that a short event in a long clip shows."""
        track = self._track().adjusted(0, 5, 0, -_EVENT_LANE)
        columns = range(int(track.left()), int(track.right()) + 2, 2)
        inner = (bisect_left(sequence.times, self._time_at(x)) for x in columns)
        edges = sorted({0, *inner, len(sequence) - 1, len(sequence)})
        peaks = {
            first: float(sequence.summary.activity[first:stop].max())
            for first, stop in pairwise(edges)
        }
        # A few huge peaks, such as a hand before the lens, are cut off to leave room for the rest.
        moving = sorted(peak for peak in peaks.values() if peak > 0) or [0]
        tallest = max(min(moving[-1], 3 * moving[len(moving) * 9 // 10]), _QUIET)
        outline = [
            QPointF(
                self.x_of(first), track.bottom() - track.height() * min(peak / tallest, 1) ** 0.7
            )
            for first, peak in peaks.items()
        ]
        fill = QColor(theme.colours().accent_text)
        fill.setAlpha(120)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        ends = [QPointF(point.x(), track.bottom() + 1) for point in (outline[-1], outline[0])]
        painter.drawPolygon(QPolygonF(outline + ends))

    def _paint_events_and_cuts(self, painter: QPainter, sequence: FrameSequence) -> None:
        track = self._track()
        painter.setBrush(QColor(theme.colours().accent_text))
        spans = {(round(self.x_of(a)), round(self.x_of(b))) for a, b in sequence.summary.events}
        for left, right in spans:
            bar = QRectF(left, track.bottom() - _EVENT_LANE + 3, max(right - left, 2), 3.5)
            painter.drawRoundedRect(bar & track, 1.5, 1.5)
        painter.setPen(QPen(QColor(theme.colours().warning), 1.5, Qt.PenStyle.DashLine))
        for x in {round(self.x_of(cut)) for cut in sequence.summary.cuts}:
            painter.drawLine(QPointF(x, track.top()), QPointF(x, track.bottom()))

    def _track(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_SIDE, _RULER, -_SIDE, 0)

    def _look_at(self, sequence: FrameSequence, start: float, length: float) -> None:
        start = max(min(start, sequence.times[-1] - length), sequence.times[0])
        self._span = start, start + length

    def _x_of_time(self, time: float) -> float:
        start, end = self._span
        return _SIDE + (time - start) / (end - start) * (self.width() - 2 * _SIDE)

    def _time_at(self, x: float) -> float:
        start, end = self._span
        return start + (x - _SIDE) / (self.width() - 2 * _SIDE) * (end - start)

    def _index_at(self, x: float) -> int:
        assert self._sequence
        before = self._sequence.index_at(self._time_at(x))
        return min(before, before + 1, key=lambda index: abs(self.x_of(index) - x))

    def _mark_at(self, point: QPointF) -> int | None:
        """The handles lie just outside the frames that they take in."""
        if self._sequence and point.y() >= _RULER:
            for number, outwards in (0, -1), (1, 1):
                if 0 < (point.x() - self.x_of(self._marks[number])) * outwards <= _GRIP + 1:
                    return number
        return None


_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30)
_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 360, 1440)
_TIME_STEPS = (*_SECONDS, *(60 * minutes for minutes in _MINUTES))
_COUNT_STEPS = tuple(digit * 10**power for power in range(7) for digit in (1, 2, 5))


def ticks(sequence: FrameSequence, start: float, end: float, most: int) -> dict[float, str]:
    """Labels by time: round times for a video, and round numbers for pictures."""
    if sequence.separation.is_video:
        step = next((step for step in _TIME_STEPS if (end - start) / step <= most), end - start)
        times = (number * step for number in range(int(start / step), int(end / step) + 1))
        return {time: wording.clock(time, int(step < 1)) for time in times}
    first, last = sequence.index_at(start), sequence.index_at(end)
    stride = next(step for step in _COUNT_STEPS if (last - first) / step <= most)
    numbers = range(max(first // stride, 1) * stride, last + 2, stride)
    return {sequence.times[number - 1]: f"{number:,}" for number in numbers}
