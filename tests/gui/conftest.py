import threading

import pytest
from PySide6.QtCore import QSettings

from cleanplate import api
from cleanplate.gui import engine
from cleanplate.gui.jobs import tasks
from cleanplate.gui.shell.window import MainWindow
from cleanplate.gui.state import footage
from cleanplate.gui.widgets import theme
from gui.user import User, write_clip


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "street.mp4")


@pytest.fixture(scope="session")
def styled_app(qapp):
    theme.start("light")


@pytest.fixture
def start_app(qtbot, styled_app, tmp_path, monkeypatch):
    """Opens a window that remembers things in this test's own folder."""
    QSettings.setPath(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "config")
    )
    monkeypatch.setattr(footage, "user_cache_path", lambda _: tmp_path / "cache")
    windows = []

    def start(keep_size=False):
        windows.append(window := MainWindow())
        if not keep_size:
            window.resize(1280, 680)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return User(window, qtbot)

    yield start
    for window in windows:
        window.stop_all_work()
        tasks.wait_for_threads()
        window.close()
        window.deleteLater()


@pytest.fixture
def newcomer(start_app):
    return start_app()


@pytest.fixture
def user(newcomer, video):
    """With the clip open and separated."""
    newcomer.open(video)
    return newcomer


class Gate:
    """Holds work at a known point, still able to be cancelled, until it is opened."""

    def __init__(self):
        self.reached, self._open = threading.Event(), threading.Event()

    def open(self):
        self._open.set()

    def before(self, function):
        def held(*arguments, job, **options):
            while not self._open.wait(0.005):
                job.report("Reading the clip", 0.25)
                self.reached.set()
            return function(*arguments, job=job, **options)

        return held


@pytest.fixture
def hold(monkeypatch):
    def hold(what):
        gate, owner = Gate(), {"separate": engine, "export": api.Separation}[what]
        monkeypatch.setattr(owner, what, gate.before(getattr(owner, what)))
        return gate

    return hold
