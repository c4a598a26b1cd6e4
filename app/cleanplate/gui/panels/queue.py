"""The list of opened clips, each with its state."""

from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QFrame, QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from cleanplate.gui import wording
from cleanplate.gui.jobs.clips import Clips
from cleanplate.gui.jobs.exports import Export, Exports
from cleanplate.gui.jobs.tasks import Task
from cleanplate.gui.state.clip import Clip, State
from cleanplate.gui.widgets import theme
from cleanplate.gui.widgets.actions import Actions
from cleanplate.gui.widgets.basic import (
    STRETCH,
    button,
    column,
    described,
    holding,
    label,
    row,
    styled,
)


class Status(NamedTuple):
    text: str
    colour: str = "muted"
    fraction: float | None = None
    detail: str = ""


def status_of(clip: Clip, solve: Task | None, export: Export | None) -> Status:
    if solve:
        return Status("Separating", fraction=solve.progress.fraction or 0)
    if clip.state is State.FAILED:
        return Status("Failed", "warning", detail=clip.error)
    if export and export.task:
        return Status("Exporting", fraction=export.task.progress.fraction or 0)
    if export and export.state is State.WAITING:
        return Status("Waiting to export")
    if export and export.state is State.FAILED:
        return Status("Export failed", "warning", detail=export.error)
    exported = (
        export is not None and export.state is State.READY and export.settings == clip.settings
    )
    notes = (
        export.notes
        if export and exported
        else clip.sequence.separation.notes
        if clip.sequence
        else ()
    )
    text = "Exported" if exported else clip.state.value
    if notes:
        return Status(
            f"{text}, with {wording.count(len(notes), 'note')}", "warning", None, "\n".join(notes)
        )
    return Status(text, "success" if exported else "muted")


class QueuePanel(QFrame):
    def __init__(self, actions: Actions, clips: Clips, exports: Exports) -> None:
        super().__init__()
        self._clips, self._exports = clips, exports
        self.list = described(styled(QListWidget(), "queue"), "Queue")
        self.list.setItemDelegate(_Row(self.list))
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(lambda place: clips.select(clips.all[place]))
        add = button("Add…", actions.open.trigger, "link", "Add videos to the queue (Ctrl+O)")
        remove = button("Remove", actions.close_clip.trigger, "link", "Close this clip (Ctrl+W)")
        heading = row(10, label("Queue", "title"), STRETCH, spacing=0)
        layout = column(6, heading, self.list, row(4, add, STRETCH, remove, 4), margins=(6, 8))
        holding(self, layout, "left").setFixedWidth(196)
        self.hide()
        clips.changed.connect(self._refresh)
        exports.changed.connect(self._refresh)

    def _refresh(self) -> None:
        clips = self._clips.all
        self.setVisible(len(clips) > 1)
        self.list.blockSignals(True)
        while self.list.count() > len(clips):
            self.list.takeItem(0)
        self.list.addItems([""] * (len(clips) - self.list.count()))
        for place, clip in enumerate(clips):
            item, status = (
                self.list.item(place),
                status_of(clip, self._clips.task_of(clip), self._exports.latest_for(clip)),
            )
            item.setText(clip.name)
            item.setData(Qt.ItemDataRole.UserRole, list(status))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, status.text)
            item.setToolTip(wording.as_tooltip(f"{clip.path}\n{status.detail}".strip()))
            if clip is self._clips.current and place != self.list.currentRow():
                self.list.setCurrentRow(place)
        self.list.blockSignals(False)


class _Row(QStyledItemDelegate):
    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 24)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        colours, status = theme.colours(), Status(*index.data(Qt.ItemDataRole.UserRole))
        box = QRectF(option.rect).adjusted(0.5, 1.5, -0.5, -1.5)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            focused = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QColor(colours.accent_text if focused else colours.accent_wash))
            painter.setBrush(QColor(colours.accent_wash))
            painter.drawRoundedRect(box, 7, 7)
        text = box.adjusted(10, 8, -10, -8)
        name = " ".join(index.data().splitlines())
        name = option.fontMetrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(text.width()))
        painter.setPen(QColor(colours.text))
        painter.drawText(text, Qt.AlignmentFlag.AlignTop, name)
        painter.setPen(QColor(getattr(colours, status.colour)))
        painter.drawText(text, Qt.AlignmentFlag.AlignBottom, status.text)
        if status.fraction is not None:
            left = text.left() + option.fontMetrics.horizontalAdvance(status.text) + 10
            bar = QRectF(
                left, text.bottom() - option.fontMetrics.height() / 2 - 1, text.right() - left, 3
            )
            painter.fillRect(bar, QColor(colours.line))
            bar.setWidth(bar.width() * status.fraction)
            painter.fillRect(bar, QColor(colours.accent))
        painter.restore()
