"""The "How it works" panel: what the solver saw, and what it made of it."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from threading import Event
from typing import Any, NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QPolygonF, QShowEvent
from PySide6.QtWidgets import QFrame

from cleanplate.gui import wording
from cleanplate.gui.jobs.tasks import Newest
from cleanplate.gui.state.sequence import FrameSequence
from cleanplate.gui.viewer.player import Player
from cleanplate.gui.widgets import theme
from cleanplate.gui.widgets.basic import described, styled
lazy from cleanplate.gui.viewer import rendering

_MARGIN, _GAP, _LINE = 16, 24, 22
_BARS = 10
_NO_MATRIX = (
    "No one canvas holds these frames, so there is no matrix to split. What moves is told from "
    "the scene by its own motion, and the background comes from the frames that saw it."
)


class _Findings(NamedTuple):
    tiles: list[QImage]
    spectrum: list[float]
    rank: int
    history: Sequence[Any]
    converged: bool


class DiagnosisPanel(QFrame):
    def __init__(self, player: Player) -> None:
        super().__init__()
        tip = (
            "Each frame is shrunk to a small grey picture: one column of a matrix. Robust PCA "
            "splits the matrix into a low-rank part, which is the background, and a sparse part, "
            "which is what moves. The rank grows stage by stage until only noise is left."
        )
        styled(described(self, "How it works", tip), "footer").setFixedHeight(176)
        self.findings: _Findings | None = None
        self._player = player
        self._worker = Newest(self)
        self._worker.produced.connect(self._show)
        player.moved.connect(self._request)
        self.hide()

    def showEvent(self, event: QShowEvent) -> None:
        self._request()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.findings:
            return
        area = QRectF(self.rect()).adjusted(_MARGIN, _LINE + 10, -_MARGIN, -_LINE - 6)
        side = min(area.height(), area.width() / 8)
        tiles = QRectF(area.left(), area.top(), 3 * side + 2 * _GAP, area.height())
        rest = area.width() - tiles.width() - 4 * _GAP
        spectrum = QRectF(tiles.right() + 2 * _GAP, area.top(), 0.45 * rest, area.height())
        rounds = QRectF(QPointF(spectrum.right() + 2 * _GAP, area.top()), area.bottomRight())
        with QPainter(self) as painter:
            self._paint_tiles(painter, tiles, side, self.findings.tiles)
            if not self.findings.history and not self.findings.rank:
                painter.setPen(QColor(theme.colours().muted))
                middle = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(spectrum | rounds, middle, _NO_MATRIX)
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_spectrum(painter, spectrum, self.findings)
            self._paint_rounds(painter, rounds, self.findings)

    def _request(self) -> None:
        if not self._player.sequence:
            self._show(None)
        elif self.isVisible():
            self._worker.request(partial(_diagnose, self._player.sequence, self._player.position))

    def _show(self, findings: _Findings | None) -> None:
        self.findings = findings
        self.update()

    def _paint_tiles(
        self, painter: QPainter, area: QRectF, side: float, tiles: list[QImage]
    ) -> None:
        size = f"{tiles[0].width()} \N{MULTIPLICATION SIGN} {tiles[0].height()}"
        _caption(painter, area, f"What the solver sees, at {size}", "")
        for place, (name, sign) in enumerate((("Frame", "="), ("Low rank", "+"), ("Sparse", ""))):
            box = QRectF(area.left() + place * (side + _GAP), area.bottom() - side, side, side)
            painter.drawImage(box, tiles[place])
            _caption(painter, box, "", name)
            gap = QRectF(box.right(), box.top(), _GAP, side)
            painter.drawText(gap, Qt.AlignmentFlag.AlignCenter, sign)

    def _paint_spectrum(self, painter: QPainter, area: QRectF, findings: _Findings) -> None:
        values = findings.spectrum[: max(_BARS, findings.rank + 2)]
        _caption(painter, area, "Singular values, log scale", f"Rank {findings.rank} chosen")
        width = min(area.width() / max(len(values), 1), 34)
        painter.setPen(Qt.PenStyle.NoPen)
        for place, share in enumerate(_logarithmic(values)):
            colours, height = theme.colours(), share * area.height()
            painter.setBrush(QColor(colours.accent if place < findings.rank else colours.faint))
            bar = QRectF(area.left() + place * width, area.bottom() - height, 0.75 * width, height)
            painter.drawRoundedRect(bar, 2, 2)

    def _paint_rounds(self, painter: QPainter, area: QRectF, findings: _Findings) -> None:
        history, colours = findings.history, theme.colours()
        outcome = "Converged" if findings.converged else "Stopped short"
        summary = f"{outcome} after {wording.count(len(history), 'round')}"
        _caption(painter, area, "Error by round, log scale", summary)
        width, first = area.width() / max(len(history), 1), 0
        for stage, records in groupby(history, lambda record: record.stage):
            rounds = len(list(records))
            band = QRectF(
                area.left() + first * width, area.top(), rounds * width - 2, area.height()
            )
            painter.fillRect(band, QColor(colours.stage))
            name = f"Stage {stage}" if band.width() > 64 else str(stage)
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop
            painter.drawText(band.adjusted(0, 3, -5, 0), corner, name)
            first += rounds
        points = [
            QPointF(
                area.left() + (place + 0.5) * width, area.bottom() - 0.8 * share * area.height()
            )
            for place, share in enumerate(_logarithmic([record.error for record in history]))
        ]
        painter.setPen(QPen(QColor(colours.accent_text), 1.8))
        painter.drawPolyline(QPolygonF(points))
        painter.setBrush(QColor(colours.accent_text))
        for point in points if width > 8 else []:
            painter.drawEllipse(point, 1.6, 1.6)


def _diagnose(sequence: FrameSequence, index: int, superseded: Event) -> Iterator[_Findings]:
    found = sequence.whole.diagnosis(index)
    tiles = rendering.solver_tiles(found.frame, found.low_rank, found.sparse)
    yield _Findings(tiles, list(found.spectrum), found.rank, found.history, found.converged)


def _caption(painter: QPainter, area: QRectF, above: str, below: str) -> None:
    colours = theme.colours()
    for text, top, colour in (
        (above, area.top() - _LINE - 3, colours.text),
        (below, area.bottom() + 1, colours.muted),
    ):
        painter.setPen(QColor(colour))
        strip = QRectF(area.left(), top, area.width() + _GAP, _LINE)
        painter.drawText(strip, Qt.AlignmentFlag.AlignVCenter, text)


def _logarithmic(values: list[float]) -> list[float]:
    """Heights from a tenth to one."""
    floor = max(max(values, default=0) * 1e-9, 1e-30)
    logs = [math.log10(max(value, floor)) for value in values]
    low, high = min(logs, default=0), max(logs, default=0)
    return [0.1 + 0.9 * (log - low) / (high - low) if high > low else 1 for log in logs]
