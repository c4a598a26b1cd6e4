"""Starting and ending the app."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from cleanplate.gui import tasks, theme
from cleanplate.gui.preferences import Preferences
from cleanplate.gui.window import MainWindow


def main(files: list[Path]) -> int:
    application = QApplication(sys.argv[:1])
    window = open_window(files)
    _end_on_signals(application)
    status = application.exec()
    window.hide()
    window.stop_all_work()
    tasks.wait_for_threads()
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


def _warm_up() -> None:
    from cleanplate.gui import engine

    engine.warm_up()
    gc.freeze()  # or every full collection walks the compiler's objects, and stalls the window


def _end_on_signals(application: QApplication) -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda received, _: application.exit(128 + received))
    # Python runs a handler only when it next runs any code.
    heartbeat = QTimer(application, interval=200)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
