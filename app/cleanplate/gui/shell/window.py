"""The main window: opening files, the menus that concern the whole app, and closing."""

from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QMimeData, QSize, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QKeyEvent,
)
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QMainWindow, QMessageBox, QStackedWidget

from cleanplate.core.errors import CleanplateError
from cleanplate.core.settings import Settings
from cleanplate.core.settings_file import load_settings
from cleanplate.gui import wording
from cleanplate.gui.dialogs.unexpected_error import UnexpectedError
from cleanplate.gui.jobs.clips import Clips
from cleanplate.gui.jobs.exports import Exports
from cleanplate.gui.panels.welcome import DropVeil, Welcome
from cleanplate.gui.shell.saving import Saving
from cleanplate.gui.shell.workspace import Workspace
from cleanplate.gui.state import footage
from cleanplate.gui.state.clip import Clip
from cleanplate.gui.state.history import History
from cleanplate.gui.widgets import prompts, theme
from cleanplate.gui.widgets.actions import Actions, bind
from cleanplate.gui.widgets.cards import Message
from cleanplate.gui.widgets.preferences import Preferences

_CONTROL_KEYS = {
    getattr(Qt.Key, f"Key_{name}")
    for name in ("Space", "Left", "Right", "Up", "Down", "Home", "End", "PageUp", "PageDown")
}


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        self.commands = Actions(self.menuBar())
        self.clips = Clips(self)
        self.exports = Exports(self.clips)
        self.news = Message()
        self.welcome = Welcome(self.commands)
        self.page = Workspace(self.commands, self.clips, self.exports, self.news)
        self.saving = Saving(self.commands, self.clips, self.exports, self.page, self.news)
        self.unexpected_error = UnexpectedError(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.page)
        self.setCentralWidget(self._pages)
        self._veil = DropVeil(self)
        self._veil.hide()
        self.setAcceptDrops(True)
        self._connect()
        self._show_page()
        self.commands.enable(has_clip=False, has_result=False)
        self.commands.themes.get(
            self.preferences.get("theme", ""), self.commands.themes["system"]
        ).setChecked(True)
        if not self.restoreGeometry(self.preferences.get("geometry", QByteArray())):
            self.resize(self.screen().availableSize().boundedTo(QSize(1280, 720)) - QSize(0, 40))

    def open_paths(self, paths: list[Path]) -> None:
        """A settings file among them applies to the others, or if it is alone to the open clip."""
        clips = [self.clips.add(found) for found in footage.footage_in(paths)]
        if clips:
            self.news.hide()
            self.clips.select(clips[0])
        for path in filter(footage.is_settings_file, paths):
            self._load_settings(path, clips)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_paths(event.mimeData()):
            _accept_as_copy(event)
            self._light_up(True)

    def dragMoveEvent(self, event: QDropEvent) -> None:
        _accept_as_copy(event)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._light_up(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self._light_up(False)
        _accept_as_copy(event)
        self.open_paths(_dropped_paths(event.mimeData()))

    def event(self, event: QEvent) -> bool:
        # A control that was reached with Tab gets its usual keys, before the playback shortcuts.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            on_control = self.focusWidget() not in (None, self.page.viewer)
            if on_control and event.key() in _CONTROL_KEYS:
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        typing = isinstance(self.focusWidget(), QLineEdit | QAbstractSpinBox)
        if typing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.page.viewer.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.exports.unfinished and not prompts.confirm(
            self,
            "An export is still running. Quit anyway?",
            "Files that are not finished will not be kept.",
            yes="Quit",
            no="Keep exporting",
        ):
            event.ignore()
            return
        self.preferences.set("geometry", self.saveGeometry())
        self.stop_all_work()

    def stop_all_work(self) -> None:
        self.exports.cancel()
        self.clips.clear()

    def _connect(self) -> None:
        actions = self.commands
        bind(
            {
                actions.open: self._choose_files,
                actions.open_folder: self._choose_folder,
                actions.sample: lambda: self.open_paths([footage.sample_path()]),
                actions.handheld_sample: lambda: self.open_paths(
                    [footage.sample_path(handheld=True)]
                ),
                actions.load_settings: self._choose_settings,
                actions.previous_clip: partial(self.clips.step, -1),
                actions.next_clip: partial(self.clips.step, 1),
                actions.close_clip: self.clips.remove_current,
                actions.quit: self.close,
                actions.undo: lambda: self._current().undo(),
                actions.redo: lambda: self._current().redo(),
                actions.share_settings: self._share_settings,
                actions.reset_settings: self._reset_settings,
                actions.about: self._about,
            }
        )
        bind({action: partial(self._choose_theme, name) for name, action in actions.themes.items()})
        actions.recent.aboutToShow.connect(self._fill_recent_menu)
        self.welcome.recent_chosen.connect(lambda path: self.open_paths([path]))
        self.clips.current_changed.connect(self._show_page)
        self.clips.separated.connect(self._remember)
        self.clips.settings_changed.connect(self._show_history)

    def _current(self) -> Clip:
        """For commands that are enabled only while a clip is open."""
        assert self.clips.current
        return self.clips.current

    def _show_page(self) -> None:
        clip = self.clips.current
        self._show_history()
        self.setWindowTitle(
            wording.as_title(f"{clip.name} \N{EN DASH} Cleanplate") if clip else "Cleanplate"
        )
        in_queue = self.page.queue.list.hasFocus()
        page = self.page if clip else self.welcome
        self._pages.setCurrentWidget(page)
        for card in self.saving.progress, self.news:
            hidden = card.isHidden()
            page.add_card(card)
            card.setHidden(hidden)
        if not clip:
            self.welcome.show_recent(self.preferences.recent_files())
            self.welcome.setFocus()
        elif not in_queue:
            self.page.viewer.setFocus()

    def _show_history(self) -> None:
        history = self.clips.current.history if self.clips.current else History()
        undo, redo = self.commands.undo, self.commands.redo
        undo.setText(f"&Undo {history.undo_text}".strip())
        redo.setText(f"&Redo {history.redo_text}".strip())
        undo.setEnabled(bool(history.undo_text))
        redo.setEnabled(bool(history.redo_text))

    def _light_up(self, lit: bool) -> None:
        self.welcome.light_up(lit)
        self._veil.setGeometry(self._pages.geometry())
        self._veil.setVisible(lit and self.clips.current is not None)
        self._veil.raise_()

    def _remember(self, clip: Clip) -> None:
        if not (clip.footage.is_sample or clip.footage.photos):
            self.preferences.remember_file(clip.path)
            self.preferences.remember_folder("open", clip.path.parent)

    def _fill_recent_menu(self) -> None:
        menu, paths = self.commands.recent, self.preferences.recent_files()
        menu.clear()
        for path in paths:
            action = menu.addAction(wording.as_caption(path.name))
            action.setToolTip(wording.as_tooltip(str(path)))
            bind({action: partial(self.open_paths, [path])})
        menu.addSeparator()
        forget = menu.addAction("&Clear the List")
        forget.setEnabled(bool(paths))
        bind({forget: self._forget_recent})

    def _forget_recent(self) -> None:
        self.preferences.set("recent", [])
        self.welcome.show_recent([])

    def _choose_files(self) -> None:
        folder = self.preferences.folder("open")
        self.open_paths(prompts.choose_files(self, "Open", folder, prompts.CLIPS))

    def _choose_folder(self) -> None:
        start = self.preferences.folder("open")
        if folder := prompts.choose_folder(self, "Open a Folder of Photos", start):
            self.open_paths([folder])

    def _choose_settings(self) -> None:
        folder = self.preferences.folder("save")
        if path := prompts.choose_file(self, "Load Settings", folder, prompts.SETTINGS):
            self._load_settings(path, [])

    def _load_settings(self, path: Path, clips: list[Clip]) -> None:
        if not self.clips.current:
            self.news.warn("Open a video first, or drop it together with the settings.")
            return
        try:
            settings = load_settings(path)
        except CleanplateError as error:
            self.news.warn(str(error))
            return
        for clip in clips or [self.clips.current]:
            clip.adopt("Load Settings", settings)
        self.news.tell(f"Loaded the settings in {path.name}.")

    def _share_settings(self) -> None:
        """Times belong to one clip, so each keeps its own."""
        shared = self._current().settings
        for clip in self.clips.all:
            own = clip.settings
            stretch = None if shared.background_image else own.background_stretch
            settings = replace(shared, start=own.start, end=own.end, background_stretch=stretch)
            clip.adopt("Use Shared Settings", settings)
        self.news.tell(f"These settings now apply to {wording.count(len(self.clips.all), 'clip')}.")

    def _reset_settings(self) -> None:
        self._current().adopt("Reset Settings", Settings())

    def _choose_theme(self, name: str) -> None:
        self.preferences.set("theme", name)
        theme.choose(name)

    def _about(self) -> None:
        summary = "Splits a video into its background and its foreground with robust PCA."
        QMessageBox.about(
            self, "About Cleanplate", f"Cleanplate {version('cleanplate')}\n\n{summary}"
        )


def _accept_as_copy(event: QDropEvent) -> None:
    """Accepting a proposed move would tell the file manager to delete the original."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()


def _dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
