"""Questions and file choosers."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from cleanplate.core.suffixes import VIDEO_SUFFIXES
from cleanplate.gui.widgets.basic import STRETCH, button, column, label, row

_VIDEOS = " ".join(suffix[1:] for suffix in VIDEO_SUFFIXES)
_PHOTOS = "png jpg jpeg heic tif tiff bmp webp"


def _filter(name: str, suffixes: str) -> str:
    patterns = " ".join(f"*.{suffix} *.{suffix.upper()}" for suffix in suffixes.split())
    return f"{name} ({patterns});;All files (*)"


CLIPS = _filter("Videos and photos", f"{_VIDEOS} {_PHOTOS}")
IMAGES = _filter("Images", _PHOTOS)
SETTINGS = "Cleanplate settings (*.toml)"
_BRIEF = QFileDialog.Option.HideNameFilterDetails


def confirm(parent: QWidget, question: str, detail: str, *, yes: str, no: str = "Cancel") -> bool:
    """Enter and Escape both give the safe answer."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Cleanplate")
    refuse = button(no, dialog.reject, "primary")
    refuse.setDefault(True)
    buttons = row(STRETCH, button(yes, dialog.accept), refuse)
    texts = label(question, "title"), label(detail, "muted", wrap=True)
    dialog.setLayout(column(*texts, 10, buttons, margins=(24, 20)))
    dialog.setMinimumWidth(420)
    refuse.setFocus()
    agreed = dialog.exec()
    dialog.deleteLater()
    return bool(agreed)


def choose_files(parent: QWidget, title: str, folder: Path, kinds: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(folder), kinds, options=_BRIEF)
    return [Path(name) for name in names]


def choose_file(parent: QWidget, title: str, folder: Path, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(folder), kinds, options=_BRIEF)
    return Path(name) if name else None


def choose_folder(parent: QWidget, title: str, folder: Path) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(folder))
    return Path(name) if name else None


def choose_new_file(parent: QWidget, title: str, suggestion: Path, kinds: str) -> Path | None:
    """The suffix is added before the chooser asks about replacing a file, not after."""
    chooser = QFileDialog(parent, title, str(suggestion.parent), kinds)
    chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    chooser.setDefaultSuffix(suggestion.suffix)
    chooser.selectFile(suggestion.name)
    chosen = Path(chooser.selectedFiles()[0]) if chooser.exec() else None
    chooser.deleteLater()
    return chosen


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
