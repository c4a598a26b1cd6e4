"""Colours, symbols and the style sheet, in light or dark as the system asks."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, QRectF, Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication

_INSTALLED_ASSETS = Path(__file__).parents[1] / "assets"
ASSETS = _INSTALLED_ASSETS if _INSTALLED_ASSETS.is_dir() else Path(__file__).parents[4] / "assets"


@dataclass(frozen=True)
class Colours:
    panel: str
    stage: str
    placeholder: str
    control: str
    hover: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_text: str
    accent_wash: str
    warning: str
    warning_wash: str
    success: str
    on_accent: str = "#ffffff"


LIGHT = Colours(
    panel="#f9fafb",
    stage="#e9ebef",
    placeholder="#dde0e6",
    control="#ffffff",
    hover="#e4e7ec",
    line="#d5d9e0",
    text="#1c2027",
    muted="#5d6573",
    faint="#a3a9b4",
    accent="#2c68e8",
    accent_text="#2159cf",
    accent_wash="#dfe9fd",
    warning="#9a5b00",
    warning_wash="#fcf0d8",
    success="#15804f",
)
DARK = Colours(
    panel="#202329",
    stage="#15171b",
    placeholder="#22252b",
    control="#2c3038",
    hover="#383d47",
    line="#393e48",
    text="#e9ebef",
    muted="#9da5b3",
    faint="#5f6672",
    accent="#3470ee",
    accent_text="#7eaaff",
    accent_wash="#23324f",
    warning="#f2b955",
    warning_wash="#3a301c",
    success="#55cf94",
)
_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_choice, _current = "system", LIGHT


def colours() -> Colours:
    return _current


def start(choice: str) -> None:
    QApplication.setStyle("Fusion")
    QGuiApplication.styleHints().colorSchemeChanged.connect(lambda _: choose(_choice))
    choose(choice)


def choose(choice: str) -> None:
    """Use the "light", "dark" or "system" colours in every window."""
    global _choice, _current
    _choice = choice
    hints, wanted = QGuiApplication.styleHints(), _SCHEMES.get(choice)
    hints.setColorScheme(wanted or Qt.ColorScheme.Unknown)  # for title bars and native dialogs
    _current = DARK if (wanted or hints.colorScheme()) == Qt.ColorScheme.Dark else LIGHT
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(_palette(_current))
    template = Template((ASSETS / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(template.substitute(asdict(_current), assets=ASSETS.as_posix()))
    for window in application.topLevelWidgets():
        for target in window.findChildren(QObject):
            if isinstance(target, QAction | QAbstractButton) and target.property("glyph"):
                set_glyph(target, *target.property("glyph"))


def set_glyph(target: QAction | QAbstractButton, name: str, colour: str = "text") -> None:
    """Give it a symbol from glyphs.svg, in the named colour of whichever theme is in use."""
    target.setProperty("glyph", [name, colour])
    icon = QIcon(glyph(name, getattr(_current, colour)))
    icon.addPixmap(glyph(name, _current.faint), QIcon.Mode.Disabled)
    target.setIcon(icon)


@cache
def glyph(name: str, colour: str, size: int = 72) -> QPixmap:
    drawing = (ASSETS / "glyphs.svg").read_text(encoding="utf-8").replace("currentColor", colour)
    renderer = QSvgRenderer(drawing.encode())
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.scale(size / 24, size / 24)
        renderer.render(painter, name, QRectF(renderer.boundsOnElement(name)))
    return pixmap


def app_icon() -> QIcon:
    return QIcon(str(ASSETS / "icon.svg"))


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.control), QColor(colours.panel))
    for part, colour in {
        role.Base: colours.control,
        role.AlternateBase: colours.panel,
        role.PlaceholderText: colours.muted,
        role.Highlight: colours.accent,
        role.Accent: colours.accent,
        role.HighlightedText: colours.on_accent,
    }.items():
        palette.setColor(part, QColor(colour))
    for part in role.Text, role.WindowText, role.ButtonText:
        palette.setColor(part, QColor(colours.text))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(colours.faint))
    return palette
