import os
import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QAccessible, QAction, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSpinBox, QWidget

from cleanplate import gui
from cleanplate.gui import engine, system_libraries, wording
from cleanplate.gui.state.clip import State
from cleanplate.gui.widgets import theme
from gui.user import RED, near, on_square, press_button


def test_the_window_opens_before_any_heavy_library_is_loaded(tmp_path):
    program = """
import sys
from PySide6.QtWidgets import QApplication
import cleanplate.cli
from cleanplate.gui.shell.application import open_window
application = QApplication([])
window = open_window([])
print(window.isVisible(), *({"numpy", "cv2", "av", "numba", "scipy"} & set(sys.modules)))
"""
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment).split() == [
        b"True"
    ]


def test_photos_that_the_finder_opens_together_are_one_clip(tmp_path):
    program = """
import os, sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from cleanplate.gui.shell import application

def open_window(files, opened=application.open_window):
    window = opened(files)
    for name in sys.argv[1:]:
        qApp.sendEvent(qApp, QFileOpenEvent(name))
    report = lambda: print([len(clip.footage.photos) for clip in window.clips.all], flush=True)
    QTimer.singleShot(100, lambda: (report(), os._exit(0)))
    return window

application.open_window = open_window
application.main([])
"""
    command = [sys.executable, "-c", program, tmp_path / "1.jpg", tmp_path / "2.jpg"]
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    assert subprocess.check_output(command, env=environment).strip() == b"[2]"


def test_macos_moves_only_about_and_quit_out_of_their_menus(newcomer):
    actions = [a for menu in newcomer.window.menuBar().actions() for a in menu.menu().actions()]
    roles = {a.text(): a.menuRole().name for a in actions if a.text() and not a.menu()}
    moved = {text: role for text, role in roles.items() if role != "NoRole"}
    assert moved == {"&About Cleanplate": "AboutRole", "&Quit": "QuitRole"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux wheels need system libraries")
def test_missing_libraries_and_a_missing_display_are_explained(monkeypatch, capsys):
    for name in "QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY":
        monkeypatch.delenv(name, raising=False)
    assert gui.run([]) == 1 and "no display" in capsys.readouterr().err
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(system_libraries, "_loads", lambda name: "cursor" not in name)
    monkeypatch.setattr(system_libraries.shutil, "which", lambda name: name == "apt-get")
    assert gui.run([]) == 1 and "sudo apt-get install libxcb-cursor0\n" in capsys.readouterr().err


def test_recent_files_and_the_size_of_the_window_are_remembered(start_app, video):
    first = start_app()
    first.open(video)
    first.window.resize(first.window.minimumSizeHint().expandedTo(QSize(0, 555)))
    first.window.close()
    second = start_app(keep_size=True)
    assert second.window.height() == 555
    press_button(second.window.welcome, "street.mp4")
    assert near(second.sees(*on_square(0), pane=1), RED)


def test_everything_open_at_once_fits_a_small_screen(user, video, tmp_path):
    user.open(tmp_path / ("a very long name " * 12 + ".mp4"), video)
    user.press("PgDown", "H", "R", "Right", "I")
    user.page.notes.warn("A note about the clip. " * 8)
    user.sidebar.advanced.click()
    user.settle()
    needed = user.window.minimumSizeHint()
    assert needed.width() <= 1280 and needed.height() <= 660
    sizes = []
    user.answer(lambda dialog: (sizes.append(dialog.size()), dialog.reject()))
    user.press("Ctrl+E")
    assert sizes[0].width() <= 1280 and sizes[0].height() <= 660


def test_every_control_has_a_name_and_is_reached_with_tab(user):
    user.sidebar.advanced.click()
    controls = {
        widget
        for widget in user.window.findChildren(QWidget)
        if widget.isVisible()
        and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not isinstance(widget.parent(), QAbstractSpinBox)
    }
    reached = set()
    for _ in range(len(controls)):
        user.press("Tab")
        reached.add(user.window.focusWidget())
    assert len(controls) > 25 and reached == controls
    for widget in controls:
        assert QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name), widget


def test_a_focused_control_keeps_its_own_keys(user):
    user.sidebar.sliders["sensitivity"].slider.setFocus()
    user.press("Right")
    assert (user.clip.settings.sensitivity, user.player.position) == (51, 0)
    user.press("Esc", "Right")
    assert (user.clip.settings.sensitivity, user.player.position) == (51, 1)


def test_a_click_outside_a_field_gives_the_keys_back(user):
    user.sidebar.time_range.start.setFocus()
    timeline = user.page.transport.timeline
    spot = timeline.mapTo(user.window, QPoint(round(timeline.x_of(30)), 50))
    QTest.mouseClick(user.window.windowHandle(), Qt.MouseButton.LeftButton, pos=spot)
    user.press("Right")
    assert user.player.position == 31


def test_no_key_has_two_meanings(newcomer):
    keys = [key.toString() for a in newcomer.window.findChildren(QAction) for key in a.shortcuts()]
    assert len(keys) == len(set(keys)) and {"Space", "J", "K", "L", "I", "O"} <= set(keys)


def test_the_theme_changes_every_colour_at_once(newcomer):
    def lightness():
        return newcomer.window.grab().toImage().pixelColor(600, 100).lightness()

    assert lightness() > 200
    newcomer.window.commands.themes["dark"].trigger()
    assert lightness() < 60 and newcomer.window.preferences.get("theme", "") == "dark"
    theme.choose("light")


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_shown_and_the_app_lives_on(newcomer, video, monkeypatch):
    dialog = newcomer.window.unexpected_error
    monkeypatch.setattr(sys, "excepthook", dialog.excepthook)
    with monkeypatch.context() as broken:
        broken.setattr(engine, "separate", lambda *_, **__: 1 / 0)
        newcomer.open(video)
    assert newcomer.clip.state is State.FAILED
    press_button(dialog, "Copy details")
    assert "ZeroDivisionError" in QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().clear()
    press_button(dialog, "Close")
    press_button(newcomer.page, "Try again")
    assert near(newcomer.sees(*on_square(0), pane=1), RED)


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0:00.00"), (59.999, "1:00.00"), (3725.5, "1:02:05.50")]
)
def test_times_read_as_a_clock(seconds, text):
    assert wording.clock(seconds) == text
