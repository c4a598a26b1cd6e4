"""Every command, with its keys, in the order of the menus."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from cleanplate.gui.state.view import Mode
from cleanplate.gui.widgets import theme

_MODE_TIPS = {
    Mode.SIDE_BY_SIDE: "The background beside the foreground",
    Mode.ORIGINAL: "The clip as it is",
    Mode.OVERLAY: "The foreground tinted on the original",
    Mode.WIPE: "Slide between the original and the background",
}


def bind(commands: dict[QAction, Callable[[], object]]) -> None:
    """Unlike `triggered.connect`, never hands a command a `checked` argument."""
    for action, command in commands.items():
        action.triggered.connect(lambda _=False, command=command: command())


class Actions:
    """The parts of the window connect to these, and their buttons show them."""

    def __init__(self, bar: QMenuBar) -> None:
        self._need_clip: list[QAction] = []
        self._need_result: list[QAction] = []
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"))
        self._view_menu(bar.addMenu("&View"))
        self._playback_menu(bar.addMenu("&Playback"))
        help_menu = bar.addMenu("&Help")
        self.sample = _add(help_menu, "Try a &Sample")
        self.handheld_sample = _add(help_menu, "Try a &Hand-held Sample")
        self.about = _add(help_menu, "&About Cleanplate")
        # macOS moves these two to the application's own menu.
        self.about.setMenuRole(QAction.MenuRole.AboutRole)
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)

    def enable(self, *, has_clip: bool, has_result: bool) -> None:
        for action in self._need_clip:
            action.setEnabled(has_clip)
        for action in self._need_result:
            action.setEnabled(has_result)

    def _file_menu(self, menu: QMenu) -> None:
        self.open = _add(menu, "&Open…", "Ctrl+O")
        self.open_folder = _add(menu, "Open a &Folder of Photos…", "Ctrl+Shift+O")
        self.recent = menu.addMenu("Open &Recent")
        self.recent.setToolTipsVisible(True)
        menu.addSeparator()
        self.export = self._on_result(menu, "&Export…", "Ctrl+E")
        self.save_plate = self._on_result(menu, "Save the &Plate…", "Ctrl+S")
        self.save_frame = self._on_result(menu, "Save This Fra&me…", "Ctrl+Shift+S")
        menu.addSeparator()
        self.load_settings = self._on_clip(menu, "&Load Settings…")
        self.save_settings = self._on_clip(menu, "&Save Settings…")
        menu.addSeparator()
        self.previous_clip = self._on_clip(menu, "Pre&vious Clip", "PgUp")
        self.next_clip = self._on_clip(menu, "&Next Clip", "PgDown")
        self.close_clip = self._on_clip(menu, "&Close Clip", "Ctrl+W")
        self.quit = _add(menu, "&Quit", "Ctrl+Q")

    def _edit_menu(self, menu: QMenu) -> None:
        self.undo = _add(menu, "&Undo", "Ctrl+Z")
        self.redo = _add(menu, "&Redo", "Ctrl+Shift+Z", "Ctrl+Y")
        menu.addSeparator()
        self.copy_frame = self._on_result(menu, "&Copy This Frame", "Ctrl+C")
        self.copy_plate = self._on_result(menu, "Copy the &Plate", "Ctrl+Shift+C")
        menu.addSeparator()
        self.draw_regions = self._on_result(menu, "&Draw Ignored Regions", "R")
        self.draw_regions.setCheckable(True)
        self.clear_regions = self._on_clip(menu, "C&lear Ignored Regions")
        menu.addSeparator()
        self.share_settings = self._on_clip(menu, "Use These Settings for &All Clips")
        self.reset_settings = self._on_clip(menu, "Reset &Settings")
        self.cancel = self._on_clip(menu, "Ca&ncel", "Esc")

    def _view_menu(self, menu: QMenu) -> None:
        self.modes: dict[Mode, QAction] = {}
        group = QActionGroup(menu)
        for key, mode in enumerate(Mode, 1):
            action = self.modes[mode] = self._on_result(menu, mode.value, str(key))
            action.setCheckable(True)
            action.setToolTip(f"{_MODE_TIPS[mode]} ({key})")
            group.addAction(action)
        self.modes[Mode.SIDE_BY_SIDE].setChecked(True)
        menu.addSeparator()
        self.zoom_in = self._on_clip(menu, "Zoom &In", "+", "=", "Ctrl++", "Ctrl+=")
        self.zoom_out = self._on_clip(menu, "Zoom &Out", "-", "Ctrl+-")
        self.fit = self._on_clip(menu, "&Fit", "F", "Ctrl+0", glyph="fit")
        self.real_pixels = self._on_clip(menu, "&Real Pixels", "Z", "Ctrl+1")
        move = menu.addMenu("&Move")
        self.pan = {
            side: self._on_clip(move, f"Pan {side}", f"Alt+{side}")
            for side in ("Left", "Right", "Up", "Down")
        }
        self.wipe_left = self._on_result(move, "Wipe Left", "[")
        self.wipe_right = self._on_result(move, "Wipe Right", "]")
        menu.addSeparator()
        self.how_it_works = self._on_result(menu, "&How It Works", "H", glyph="chart")
        self.how_it_works.setCheckable(True)
        self.sidebar = self._on_clip(menu, "&Settings Panel", "S", glyph="sidebar")
        self.sidebar.setCheckable(True)
        self.sidebar.setChecked(True)
        appearance = menu.addMenu("&Theme")
        group = QActionGroup(menu)
        names = {"system": "Follow the &System", "light": "&Light", "dark": "&Dark"}
        self.themes = {key: group.addAction(_add(appearance, name)) for key, name in names.items()}
        for action in self.themes.values():
            action.setCheckable(True)

    def _playback_menu(self, menu: QMenu) -> None:
        add = self._on_result
        self.play = add(menu, "&Play or Pause", "Space")
        self.backwards = add(menu, "Play &Backwards, Then Faster", "J")
        self.pause = add(menu, "Pa&use", "K")
        self.forwards = add(menu, "Play &Forwards, Then Faster", "L")
        self.loop = add(menu, "&Loop", "Ctrl+L")
        self.loop.setCheckable(True)
        menu.addSeparator()
        self.previous_frame = add(menu, "Previous Frame", "Left", ",", glyph="previous-frame")
        self.next_frame = add(menu, "Next Frame", "Right", ".", glyph="next-frame")
        self.second_back = add(menu, "Back One Second", "Shift+Left")
        self.second_on = add(menu, "Forward One Second", "Shift+Right")
        self.previous_event = add(menu, "Previous Event", "Up", glyph="previous-event")
        self.next_event = add(menu, "Next Event", "Down", glyph="next-event")
        self.first_frame = add(menu, "First Frame", "Home")
        self.last_frame = add(menu, "Last Frame", "End")
        menu.addSeparator()
        self.mark_in = add(menu, "Set &In Point", "I", glyph="mark-in")
        self.mark_out = add(menu, "Set &Out Point", "O", glyph="mark-out")
        self.go_to_in = add(menu, "Go to In Point", "Shift+I")
        self.go_to_out = add(menu, "Go to Out Point", "Shift+O")
        self.clear_marks = self._on_clip(menu, "&Clear In and Out", "X")

    def _on_clip(self, menu: QMenu, text: str, *keys: str, glyph: str = "") -> QAction:
        self._need_clip.append(_add(menu, text, *keys, glyph=glyph))
        return self._need_clip[-1]

    def _on_result(self, menu: QMenu, text: str, *keys: str, glyph: str = "") -> QAction:
        self._need_result.append(_add(menu, text, *keys, glyph=glyph))
        return self._need_result[-1]


def _add(menu: QMenu, text: str, *keys: str, glyph: str = "") -> QAction:
    action = QAction(text, menu)
    # Left to guess from the text, macOS would take "Settings Panel" for the preferences.
    action.setMenuRole(QAction.MenuRole.NoRole)
    menu.addAction(action)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.setIconVisibleInMenu(False)
    if keys:
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{action.toolTip()} ({key})")
    if glyph:
        theme.set_glyph(action, glyph)
    return action
