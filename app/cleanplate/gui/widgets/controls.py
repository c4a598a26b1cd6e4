"""Controls for single settings. Each signals `edited` for the user's changes only."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QColorDialog,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QSlider,
    QSpinBox,
    QStyle,
    QStyledItemDelegate,
    QWidget,
)

from cleanplate.core.settings import Definition, Settings
from cleanplate.core.values import parse_colour
from cleanplate.gui import wording
from cleanplate.gui.widgets import prompts
from cleanplate.gui.widgets.basic import STRETCH, column, described, label, row, styled
from cleanplate.gui.widgets.preferences import Preferences

_GREEN_SCREEN = "#00b140"
_HANDLE = 16  # pixels, as in style.qss


class Slider(QWidget):
    """A setting's slider. Its number can also be typed, past the slider's `reach` too."""

    edited = Signal(float)

    def __init__(self, setting: Definition, *, reach: int = 0, decimals: int = 0) -> None:
        super().__init__()
        name, tip, limits = setting.title, setting.description, setting.limits
        self._steps_per_unit = 10**decimals
        self.slider = _unscrolled(described(_JumpingSlider(Qt.Orientation.Horizontal), name, tip))
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.setMaximum((reach or limits.high) * self._steps_per_unit)
        self.number = _typed(
            QDoubleSpinBox(decimals=decimals, minimum=limits.low, maximum=limits.high), name, tip
        )
        styled(self.number, "value").setAlignment(Qt.AlignmentFlag.AlignRight)
        self.number.setSuffix(f" {limits.unit}".rstrip())
        heading = row(described(label(name), name, tip), STRETCH, self.number)
        self.setLayout(column(heading, self.slider, spacing=0))
        self.slider.valueChanged.connect(lambda step: self.edited.emit(step / self._steps_per_unit))
        self.number.valueChanged.connect(self.edited)

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self.slider), QSignalBlocker(self.number):
            self.slider.setValue(round(value * self._steps_per_unit))
            self.number.setValue(value)


class TimeRange(QWidget):
    """Two times to type, such as 1:30.5. An empty one is given as None."""

    edited = Signal(object, object)

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self.start = described(QLineEdit(placeholderText="Start"), f"{name}: start", tip)
        self.end = described(QLineEdit(placeholderText="End"), f"{name}: end", tip)
        self._values: tuple[float | None, float | None] = None, None
        self.setLayout(row(self.start, label("to", "muted"), self.end))
        for field in self.start, self.end:
            field.editingFinished.connect(self._commit)

    def show_value(self, start: float | None, end: float | None) -> None:
        self._values = start, end
        for field, value in (self.start, start), (self.end, end):
            field.setText("" if value is None else wording.clock(value))

    def _commit(self) -> None:
        """A time that was not touched keeps its exact value, not the rounded one on show."""
        if self.start.isModified() or self.end.isModified():
            typed = [
                (field.text().strip().replace(",", ".") or None) if field.isModified() else value
                for field, value in zip((self.start, self.end), self._values, strict=True)
            ]
            self.show_value(*self._values)
            self.edited.emit(*typed)


class BackdropChoice(QComboBox):
    """Some extras, then the choices of `Settings.backdrop`. Gives an extra's key or a backdrop."""

    edited = Signal(str)

    def __init__(self, name: str, tip: str, extras: dict[str, str]) -> None:
        super().__init__()
        self._shown, self._settings = "", Settings()
        _filled(self, name, tip, extras | {"colour": "", "image": "", "blur": "The scene, blurred"})
        self.activated.connect(self._choose)

    def show_value(self, settings: Settings, extra: str = "") -> None:
        self._settings, self._shown = settings, extra
        image, colour = settings.backdrop_image, settings.backdrop != "blur"
        key = "image" if image else "colour" if colour else "blur"
        self.setItemText(self.findData("image"), f"Image: {image.name}" if image else "An image…")
        name = f"Colour: {settings.backdrop}" if key == "colour" else "A colour…"
        self.setItemText(self.findData("colour"), name)
        self.setCurrentIndex(self.findData(extra or key))

    def _choose(self) -> None:
        choice = self.currentData()
        self.show_value(self._settings, self._shown)
        if choice == "colour":
            known = self._settings.backdrop != "blur" and parse_colour(self._settings.backdrop)
            current = QColor(*known) if known else QColor(_GREEN_SCREEN)
            colour = QColorDialog.getColor(current, self, "Backdrop colour")
            choice = colour.name() if colour.isValid() else ""
        elif choice == "image":
            choice = str(choose_image(self, "Backdrop image") or "")
        if choice:
            self.edited.emit(choice)


def choose_image(parent: QWidget, title: str) -> Path | None:
    preferences = Preferences()
    path = prompts.choose_file(parent, title, preferences.folder("images"), prompts.IMAGES)
    if path:
        preferences.remember_folder("images", path.parent)
    return path


def choice(name: str, tip: str, options: dict[str, str]) -> QComboBox:
    """The keys of `options` are the items' data."""
    return _filled(QComboBox(), name, tip, options)


def switch(name: str, tip: str) -> QCheckBox:
    box = described(QCheckBox(name), name, tip)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return box


def whole_number(setting: Definition) -> QSpinBox:
    """For a setting that may be None, the value under the lowest stands for that."""
    limits = setting.limits
    box = QSpinBox(minimum=limits.low, maximum=limits.high, suffix=f" {limits.unit}".rstrip())
    if setting.default is None:
        box.setMinimum(limits.low - 1)
        box.setSpecialValueText("Automatic")
    return _typed(box, setting.title, setting.description)


def frame_rate(setting: Definition) -> QDoubleSpinBox:
    """0 stands for None."""
    box = QDoubleSpinBox(decimals=3, maximum=100_000)
    box.setSpecialValueText("Automatic")
    return _typed(box, setting.title, setting.description)


def _filled(box: QComboBox, name: str, tip: str, options: dict[str, str]) -> QComboBox:
    _unscrolled(described(box, name, tip)).setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(10)
    box.setItemDelegate(QStyledItemDelegate(box))  # the default one ignores the style sheet
    for key, text in options.items():
        box.addItem(text, key)
    return box


def _typed[Widget: QWidget](box: Widget, name: str, tip: str) -> Widget:
    assert isinstance(box, QAbstractSpinBox)
    box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
    box.setKeyboardTracking(False)
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return _unscrolled(described(box, name, tip))


class _JumpingSlider(QSlider):
    """A click beside the handle brings it there, where Qt's would move it by a page."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        travel, place = self.width() - _HANDLE, round(event.position().x()) - _HANDLE // 2
        if abs(place - travel * self.value() / self.maximum()) > _HANDLE / 2:
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), place, travel))
        super().mousePressEvent(event)


class _WheelGuard(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False


def _unscrolled[Widget: QWidget](widget: Widget) -> Widget:
    """Scrolling the panel must not change the setting that passes under the pointer."""
    widget.installEventFilter(_WheelGuard(widget))
    return widget
