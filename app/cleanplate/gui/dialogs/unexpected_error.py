"""What a fault in the program shows."""

import platform
import traceback

from PySide6 import __version__ as qt_version
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from cleanplate.gui.widgets.basic import STRETCH, button, column, described, label, row


class UnexpectedError(QDialog):
    """Gathers every error that comes while it is open, so that a repeating one cannot pile up."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Unexpected error")
        self.details = described(QPlainTextEdit(readOnly=True), "Details")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.details.setTabChangesFocus(True)
        copy = button("Copy details", self._copy)
        self.setLayout(
            column(
                label("Something went wrong that should not have", "title"),
                label("You can go on working. The details below help to find the cause.", "muted"),
                self.details,
                row(copy, STRETCH, button("Close", self.accept, "primary")),
                spacing=10,
                margins=(20, 18),
            )
        )
        self.resize(640, 380)

    def excepthook(self, _kind: object, error: BaseException, _trace: object) -> None:
        traceback.print_exception(error)
        if not self.isVisible():
            system = f"{platform.platform()}, Python {platform.python_version()}, Qt {qt_version}"
            self.details.setPlainText(system)
        trace = "".join(traceback.format_exception(error)).strip()
        if trace not in self.details.toPlainText():
            self.details.appendPlainText(f"\n{trace}")
        self.show()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.details.toPlainText())
