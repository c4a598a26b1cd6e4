"""What the panes show, and the zoom and pan that they share."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QImage

from cleanplate.gui.state.view import Mode

_CLOSEST = 32


@dataclass(frozen=True)
class Rendering:
    """What to put on screen. `index` is None for an early guess at the background."""

    mode: Mode
    images: tuple[QImage, ...]
    size: QSize  # of the clip; the images may be smaller
    index: int | None = None


class Viewport:
    """Places a picture in a pane. Zoom is in device pixels, so 1 shows the clip's real pixels."""

    def __init__(self) -> None:
        self.picture = QSize(16, 9)
        self.pane = QSizeF(16, 9)
        self.pixel_ratio = 1.0
        self._zoom: float | None = None
        self._centre = QPointF(0.5, 0.5)  # the share of the picture that is mid-pane

    @property
    def is_fitted(self) -> bool:
        return self._zoom is None

    @property
    def zoom(self) -> float:
        return self._zoom or self._fitting_zoom()

    def fit(self) -> None:
        self._zoom, self._centre = None, QPointF(0.5, 0.5)

    def zoom_to(self, zoom: float, offset: QPointF | None = None) -> None:
        """Keep still the point that is this far from the middle of the pane."""
        fitting = self._fitting_zoom()
        zoom = min(max(zoom, min(fitting, 1)), max(fitting, _CLOSEST))
        if abs(zoom / fitting - 1) < 0.02 and zoom != 1:
            self.fit()
            return
        offset = offset or QPointF()
        self._shift(-offset)
        self._zoom = zoom
        self.pan(offset)

    def pan(self, offset: QPointF) -> None:
        self._shift(offset)
        self._centre = self._bounded_centre()

    def place(self, pane: QRectF) -> QRectF:
        """Where the whole picture goes. Its edges lie on device pixels, which keeps it sharp."""
        size, centre, ratio = self._size(), self._bounded_centre(), self.pixel_ratio
        left = pane.center().x() - centre.x() * size.width()
        top = pane.center().y() - centre.y() * size.height()
        return QRectF(QPointF(round(left * ratio) / ratio, round(top * ratio) / ratio), size)

    def _fitting_zoom(self) -> float:
        across = self.pane.width() / self.picture.width()
        return self.pixel_ratio * min(across, self.pane.height() / self.picture.height())

    def _size(self) -> QSizeF:
        return QSizeF((self.picture * self.zoom).expandedTo(QSize(1, 1))) / self.pixel_ratio

    def _shift(self, offset: QPointF) -> None:
        size = self._size()
        self._centre -= QPointF(offset.x() / size.width(), offset.y() / size.height())

    def _bounded_centre(self) -> QPointF:
        def bounded(share: float, pane: float, picture: float) -> float:
            margin = min(pane / picture / 2, 0.5)
            return min(max(share, margin), 1 - margin)

        size = self._size()
        return QPointF(
            bounded(self._centre.x(), self.pane.width(), size.width()),
            bounded(self._centre.y(), self.pane.height(), size.height()),
        )
