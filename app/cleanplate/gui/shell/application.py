"""Starting and ending the app."""

import gc
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from cleanplate.gui.jobs import tasks
from cleanplate.gui.shell.window import MainWindow
from cleanplate.gui.widgets import theme
from cleanplate.gui.widgets.preferences import Preferences
lazy from cleanplate.gui import engine


class Application(QApplication):
    """macOS names the files from the Finder and the Dock in events, not in arguments."""

    files_opened = Signal(list)

    def __init__(self, arguments: list[str]) -> None:
        self._files: list[Path] = []
        super().__init__(arguments)

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QFileOpenEvent) and event.file()):
            return super().event(event)
        # Each file has its own event, but photos that come together are one clip.
        if not self._files:
            QTimer.singleShot(0, self, self._hand_over_files)
        self._files.append(Path(event.file()))
        return True

    def _hand_over_files(self) -> None:
        files, self._files = self._files, []
        self.files_opened.emit(files)


def main(files: list[Path]) -> int:
    application = _connect_to_display()
    window = open_window(files)
    application.files_opened.connect(window.open_paths)
    _end_on_signals(application)
    status = application.exec()
    window.hide()
    window.stop_all_work()
    if not tasks.wait_for_threads(patience=1):
        # The compiler cannot be interrupted, and shutting Python down under it would crash.
        window.preferences.flush()
        os._exit(status)
    return status


def open_window(files: list[Path]) -> MainWindow:
    """Show the window, then start loading the libraries that do the work."""
    QApplication.setApplicationName("cleanplate")
    QApplication.setDesktopFileName("cleanplate")
    QApplication.setWindowIcon(theme.app_icon())
    theme.start(Preferences().get("theme", "system"))
    # Painting takes the interpreter's lock many times, and waits this long for it each time.
    sys.setswitchinterval(0.0005)
    window = MainWindow()
    sys.excepthook = window.unexpected_error.excepthook
    window.open_paths(files)
    window.show()
    QTimer.singleShot(0, window, lambda: tasks.start_thread(_warm_up))
    return window


def _connect_to_display() -> Application:
    """Qt's own answer to a display that it cannot use is to abort."""

    def explain(kind: QtMsgType, _context: object, message: str) -> None:
        if kind != QtMsgType.QtFatalMsg:
            warnings.append(message)
            return
        cause = warnings[0].strip() if warnings else message
        print(f"The window cannot be opened: {cause}.", file=sys.stderr, flush=True)
        os._exit(1)

    warnings: list[str] = []
    qInstallMessageHandler(explain)
    application = Application(sys.argv)  # macOS repeats any that Qt does not know of as events
    qInstallMessageHandler(None)
    return application


def _warm_up() -> None:
    """A full garbage collection over the compiler's objects would stall the window for 0.1 s."""
    usual = gc.get_threshold()
    gc.set_threshold(*usual[:2], 1_000_000)
    try:
        engine.warm_up()
    finally:
        gc.freeze()
        gc.set_threshold(*usual)


def _end_on_signals(application: QApplication) -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda received, _: application.exit(128 + received))
    # Python runs a handler only when it next runs any code.
    heartbeat = QTimer(application, interval=200)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
