"""The pictures: one pane or two, with linked zoom and pan."""

from collections.abc import Callable
from functools import cache

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from cleanplate.gui.state.view import Behind, Mode, ViewOptions
from cleanplate.gui.viewer import regions
from cleanplate.gui.viewer.viewport import Rendering, Viewport
from cleanplate.gui.widgets import theme
from cleanplate.gui.widgets.basic import described

_MARGIN, _GAP, _CAPTION = 16, 12, 26
_CAPTIONS = {
    Mode.SIDE_BY_SIDE: ("Background", "Foreground"),
    Mode.ORIGINAL: ("Original",),
    Mode.OVERLAY: ("Original, with the foreground tinted",),
    Mode.WIPE: ("Original",),
}
_LEFT = Qt.MouseButton.LeftButton


class Viewer(QWidget):
    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        described(self, "Pictures").setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(360, 130)
        self.setMouseTracking(True)
        self.viewport = Viewport()
        self.regions = regions.RegionEditor(self)
        self.shown: Rendering | None = None
        self.wipe = 0.5  # the divider's place, as a share of what is visible
        self._options = ViewOptions()
        self._placeholders = True
        self._drag: Callable[[QPointF], None] | None = None
        self._pointer = QPointF()
        self._pane = QRectF()  # where the drag began

    def show_rendering(self, shown: Rendering | None, options: ViewOptions) -> None:
        self.shown, self._options = shown, options
        if shown:
            self.viewport.picture = shown.size
        self._settle()

    def show_placeholders(self, wanted: bool) -> None:
        """Whether to mark the places of pictures that are still to come."""
        if wanted != self._placeholders:
            self._placeholders = wanted
            self.update()

    def fit(self) -> None:
        self.viewport.fit()
        self._settle()

    def zoom_to(self, zoom: float, point: QPointF | None = None) -> None:
        self.viewport.zoom_to(
            zoom, None if point is None else point - self._pane_at(point).center()
        )
        self._settle()

    def zoom_by(self, factor: float, point: QPointF | None = None) -> None:
        """A step that would pass real pixels stops at them."""
        now, wanted = self.viewport.zoom, self.viewport.zoom * factor
        self.zoom_to(1 if min(now, wanted) < 1 < max(now, wanted) else wanted, point)

    def pan(self, offset: QPointF) -> None:
        self.viewport.pan(offset)
        self.update()

    def move_wipe(self, share: float) -> None:
        self.wipe = min(max(share, 0), 1)
        self.update()

    def panes(self) -> list[QRectF]:
        count = len(_CAPTIONS[self._mode()])
        area = QRectF(self.rect()).adjusted(_MARGIN, _CAPTION + 6, -_MARGIN, -_MARGIN)
        size = QSizeF((area.width() - _GAP * (count - 1)) // count, area.height())
        if count == 1:
            return [area]
        # Tall pictures stay together in the middle.
        if self.viewport.is_fitted:
            fitted = QSizeF(self.viewport.picture).scaled(size, Qt.AspectRatioMode.KeepAspectRatio)
            size.setWidth(max(1, fitted.width()))
        middle = area.center().x()
        lefts = middle - _GAP / 2 - size.width(), middle + _GAP / 2
        return [QRectF(QPointF(left, area.top()), size) for left in lefts]

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self._settle()
        elif isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom_by(1 + event.value(), event.position())
        elif isinstance(event, QKeyEvent) and self.regions.active and event.key() in regions.KEYS:
            if event.type() == QEvent.Type.KeyPress:
                self.regions.key(event)
                self.update()
            event.accept()  # before the menus' shortcuts
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.viewport.is_fitted:
            self.zoom_to(max(1, 2 * self.viewport.zoom), event.position())
        else:
            self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer, self._pane = event.position(), self._pane_at(event.position())
        if event.button() == _LEFT and self.regions.active and self.shown:
            self.regions.press(self._share(self._pointer), self.viewport.place(self._pane))
            self._drag = self._drag_region
        elif event.button() == _LEFT and self._grabs_wipe(self._pointer):
            self._drag = self._drag_wipe
            self._drag(self._pointer)
        else:
            self._drag = lambda point: self.pan(point - self._pointer)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._drag(event.position())
        elif self.regions.active:
            self.setCursor(Qt.CursorShape.CrossCursor)
        elif self._grabs_wipe(event.position()):
            self.setCursor(Qt.CursorShape.SplitHCursor)
        elif self.viewport.is_fitted:
            self.unsetCursor()
        else:
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._pointer = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag == self._drag_region:
            self.regions.release(self.viewport.place(self._pane))
        self._drag = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.colours().stage))
            for number, pane in enumerate(self.panes() if self.shown or self._placeholders else []):
                painter.save()
                self._paint_pane(painter, pane, number)
                painter.restore()

    def _paint_pane(self, painter: QPainter, pane: QRectF, number: int) -> None:
        picture = self.viewport.place(pane)
        visible = picture & pane.adjusted(-1, -1, 1, 1)
        images = self.shown.images if self.shown else ()
        wiping = self._mode() is Mode.WIPE
        strip = QRectF(visible.left(), visible.top() - _CAPTION, visible.width(), _CAPTION - 2)
        middle = Qt.AlignmentFlag.AlignVCenter
        painter.setPen(QColor(theme.colours().muted))
        painter.drawText(strip, middle, _CAPTIONS[self._mode()][number])
        if wiping:
            painter.drawText(strip, middle | Qt.AlignmentFlag.AlignRight, "Background")
        if number >= len(images):
            painter.fillRect(visible, QColor(theme.colours().placeholder))
            return
        painter.setClipRect(visible.toAlignedRect())
        if images[number].hasAlphaChannel():
            checkered = self._options.behind is Behind.CHECKERBOARD
            painter.fillRect(visible, _checkerboard() if checkered else QBrush(QColor("black")))
        self._paint_image(painter, images[number], picture, visible)
        if wiping:
            self._paint_wipe(painter, images[1], picture, visible)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.regions.paint(painter, picture)

    def _paint_image(self, painter: QPainter, image: QImage, whole: QRectF, part: QRectF) -> None:
        to_screen = QTransform.fromTranslate(whole.left(), whole.top())
        to_screen.scale(whole.width() / image.width(), whole.height() / image.height())
        source = to_screen.inverted()[0].mapRect(part).toAlignedRect() & image.rect()
        real_pixels = not self.viewport.is_fitted and self.viewport.zoom >= 2
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not real_pixels)
        painter.drawImage(to_screen.mapRect(QRectF(source)), image, QRectF(source))

    def _paint_wipe(self, painter: QPainter, image: QImage, whole: QRectF, part: QRectF) -> None:
        x = round(part.left() + self.wipe * part.width())
        painter.save()
        painter.setClipRect(QRectF(QPointF(x, part.top()), part.bottomRight()).toAlignedRect())
        self._paint_image(painter, image, whole, part)
        painter.restore()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(QRectF(x - 1, part.top(), 2, part.height()), Qt.GlobalColor.white)
        painter.setPen(QPen(QColor(0, 0, 0, 60), 1))
        painter.setBrush(Qt.GlobalColor.white)
        painter.drawEllipse(QPointF(x, part.center().y()), 15, 15)
        for name, left in ("previous-frame", x - 15), ("next-frame", x - 3):
            arrow = theme.glyph(name, theme.LIGHT.text)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(QRectF(left, part.center().y() - 9, 18, 18), arrow, arrow.rect())

    def _mode(self) -> Mode:
        return self.shown.mode if self.shown else Mode.SIDE_BY_SIDE

    def _settle(self) -> None:
        self.viewport.pixel_ratio = self.devicePixelRatioF()
        self.viewport.pane = self.panes()[0].size()
        self.zoomed.emit()
        self.update()

    def _pane_at(self, point: QPointF) -> QRectF:
        return min(self.panes(), key=lambda pane: abs(pane.center().x() - point.x()))

    def _share(self, point: QPointF) -> QPointF:
        picture = self.viewport.place(self._pane)
        offset = point - picture.topLeft()
        return QPointF(offset.x() / picture.width(), offset.y() / picture.height())

    def _visible(self) -> QRectF:
        pane = self.panes()[0]
        return self.viewport.place(pane) & pane

    def _grabs_wipe(self, point: QPointF) -> bool:
        visible = self._visible()
        near = abs(visible.left() + self.wipe * visible.width() - point.x()) < 18
        return self._mode() is Mode.WIPE and (near or self.viewport.is_fitted)

    def _drag_wipe(self, point: QPointF) -> None:
        visible = self._visible()
        self.move_wipe((point.x() - visible.left()) / visible.width())

    def _drag_region(self, point: QPointF) -> None:
        self.regions.drag(self._share(point))
        self.update()


@cache
def _checkerboard() -> QBrush:
    tile = QImage(20, 20, QImage.Format.Format_RGB32)
    tile.fill(QColor("#c4c7cc"))
    with QPainter(tile) as painter:
        for corner in 0, 10:
            painter.fillRect(corner, corner, 10, 10, QColor("#eceef0"))
    return QBrush(tile)
