"""Drawing, moving and resizing the ignored regions. Points are shares of the picture."""

from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QKeyEvent, QPainter, QPen

from cleanplate.core.values import Region

_COLOUR = QColor("#ffc043")
_GRIP = 8  # screen pixels within which a corner is caught
_KEY_STEP = 0.01
_ARROWS = {
    Qt.Key.Key_Left: QPointF(-_KEY_STEP, 0),
    Qt.Key.Key_Right: QPointF(_KEY_STEP, 0),
    Qt.Key.Key_Up: QPointF(0, -_KEY_STEP),
    Qt.Key.Key_Down: QPointF(0, _KEY_STEP),
}
_REMOVING = Qt.Key.Key_Delete, Qt.Key.Key_Backspace
_ADDING = Qt.Key.Key_Return, Qt.Key.Key_Enter
KEYS = (*_ARROWS, *_REMOVING, *_ADDING, Qt.Key.Key_N)


class RegionEditor(QObject):
    edited = Signal(str, object)  # what was done, and the regions after it

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.active = False
        self._boxes: list[QRectF] = []
        self._regions: tuple[Region, ...] = ()
        self._chosen: int | None = None
        self._fixed_corner: QPointF | None = None  # while drawing or resizing
        self._grasp = QPointF()  # while moving: from the box's corner to the pointer

    def set_regions(self, regions: tuple[Region, ...]) -> None:
        self._regions = regions
        self._boxes = [QRectF(QPointF(r.left, r.top), QPointF(r.right, r.bottom)) for r in regions]
        if self._chosen is not None and self._chosen >= len(regions):
            self._chosen = None

    def press(self, point: QPointF, picture: QRectF) -> None:
        for index, box in reversed(list(enumerate(self._boxes))):
            corners = _corners(box)
            for corner, opposite in zip(corners, reversed(corners), strict=True):
                gap = _on_screen(corner, picture) - _on_screen(point, picture)
                if gap.manhattanLength() <= 1.5 * _GRIP:
                    self._chosen, self._fixed_corner = index, opposite
                    return
            if box.contains(point):
                self._chosen, self._fixed_corner, self._grasp = index, None, point - box.topLeft()
                return
        self._fixed_corner, self._chosen = _inside(point), len(self._boxes)
        self._boxes.append(QRectF(self._fixed_corner, self._fixed_corner))

    def drag(self, point: QPointF) -> None:
        if self._chosen is None:
            return
        if self._fixed_corner is None:
            self._move_to(point - self._grasp)
        else:
            self._boxes[self._chosen] = QRectF(self._fixed_corner, _inside(point)).normalized()

    def release(self, picture: QRectF) -> None:
        if self._chosen is None:
            return
        box = self._boxes[self._chosen]
        if min(box.width() * picture.width(), box.height() * picture.height()) < 3:
            self.set_regions(self._regions)  # a click, not a drag
        else:
            self._commit("Draw Region" if len(self._boxes) > len(self._regions) else "Move Region")

    def key(self, event: QKeyEvent) -> None:
        """Enter adds a region, N chooses the next, arrows move it, with Shift resize it."""
        key = Qt.Key(event.key())
        if key in _ADDING:
            self._chosen = len(self._boxes)
            self._boxes.append(QRectF(0.4, 0.4, 0.2, 0.2))
            self._commit("Draw Region")
        elif key == Qt.Key.Key_N and self._boxes:
            self._chosen = 0 if self._chosen is None else (self._chosen + 1) % len(self._boxes)
        elif self._chosen is None:
            return
        elif key in _REMOVING:
            del self._boxes[self._chosen]
            self._chosen = None
            self._commit("Remove Region")
        elif key in _ARROWS:
            box = self._boxes[self._chosen]
            if not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._move_to(box.topLeft() + _ARROWS[key])
            else:
                resized = QRectF(box.topLeft(), _inside(box.bottomRight() + _ARROWS[key]))
                if min(resized.width(), resized.height()) > _KEY_STEP / 2:
                    self._boxes[self._chosen] = resized
            self._commit("Move Region")

    def paint(self, painter: QPainter, picture: QRectF) -> None:
        for index, box in enumerate(self._boxes):
            shape = QRectF(
                _on_screen(box.topLeft(), picture), _on_screen(box.bottomRight(), picture)
            )
            chosen = self.active and index == self._chosen
            if self.active:
                painter.fillRect(shape, QColor(0, 0, 0, 70))
                painter.fillRect(shape, QBrush(_COLOUR, Qt.BrushStyle.BDiagPattern))
            style = Qt.PenStyle.SolidLine if self.active else Qt.PenStyle.DashLine
            painter.setPen(QPen(_COLOUR, 2 if chosen else 1, style))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(shape)
            if chosen:
                painter.setBrush(Qt.GlobalColor.white)
                for corner in _corners(shape):
                    painter.drawEllipse(corner, _GRIP / 2, _GRIP / 2)

    def _move_to(self, corner: QPointF) -> None:
        assert self._chosen is not None
        box = self._boxes[self._chosen]
        box.moveTopLeft(_inside(corner, 1 - box.width(), 1 - box.height()))

    def _commit(self, action: str) -> None:
        regions = tuple(
            Region(*(round(share, 5) for share in (b.left(), b.top(), b.right(), b.bottom())))
            for b in self._boxes
        )
        if regions != self._regions:
            self.edited.emit(action, regions)


def _corners(box: QRectF) -> list[QPointF]:
    return [box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight()]


def _inside(point: QPointF, right: float = 1, bottom: float = 1) -> QPointF:
    return QPointF(min(max(point.x(), 0), right), min(max(point.y(), 0), bottom))


def _on_screen(point: QPointF, picture: QRectF) -> QPointF:
    return picture.topLeft() + QPointF(point.x() * picture.width(), point.y() * picture.height())
