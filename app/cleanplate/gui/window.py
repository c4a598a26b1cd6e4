"""The main window: opening files, the menus that concern the whole app, and closing."""

from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QKeyEvent,
    QUndoGroup,
)
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QMainWindow, QMessageBox, QStackedWidget

from cleanplate.errors import CleanplateError
from cleanplate.gui import dialogs, opening, theme, wording
from cleanplate.gui.actions import Actions, bind
from cleanplate.gui.cards import Message
from cleanplate.gui.clip import Clip
from cleanplate.gui.clips import Clips
from cleanplate.gui.exports import Exports
from cleanplate.gui.preferences import Preferences
from cleanplate.gui.saving import Saving
from cleanplate.gui.welcome import DropVeil, Welcome
from cleanplate.gui.workspace import Workspace
from cleanplate.settings import Settings
from cleanplate.settings_file import load_settings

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
        self.unexpected_error = dialogs.UnexpectedError(self)
        self._history = QUndoGroup(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.page)
        self.setCentralWidget(self._pages)
        self._veil = DropVeil(self)
        self._veil.hide()
        self.setAcceptDrops(True)
        self._connect()
        self._show_page()
        self._show_history()
        self.commands.enable(has_clip=False, has_result=False)
        self.commands.themes.get(
            self.preferences.get("theme", ""), self.commands.themes["system"]
        ).setChecked(True)
        if not self.restoreGeometry(self.preferences.get("geometry", QByteArray())):
            self.resize(self.screen().availableSize().boundedTo(QSize(1280, 720)) - QSize(0, 40))

    def open_paths(self, paths: list[Path]) -> None:
        """A settings file among them applies to the others, or if it is alone to the open clip."""
        clips = [self.clips.add(footage) for footage in opening.footage_in(paths)]
        if clips:
            self.news.hide()
            self.clips.select(clips[0])
        for path in filter(opening.is_settings_file, paths):
            self._load_settings(path, clips)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if opening.dropped_paths(event.mimeData()):
            _accept_as_copy(event)
            self._light_up(True)

    def dragMoveEvent(self, event: QDropEvent) -> None:
        _accept_as_copy(event)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._light_up(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self._light_up(False)
        _accept_as_copy(event)
        self.open_paths(opening.dropped_paths(event.mimeData()))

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
        if self.exports.unfinished and not dialogs.confirm(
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
                actions.sample: lambda: self.open_paths([opening.sample_path()]),
                actions.load_settings: self._choose_settings,
                actions.previous_clip: partial(self.clips.step, -1),
                actions.next_clip: partial(self.clips.step, 1),
                actions.close_clip: self.clips.remove_current,
                actions.quit: self.close,
                actions.undo: self._history.undo,
                actions.redo: self._history.redo,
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
        self._history.undoTextChanged.connect(self._show_history)
        self._history.redoTextChanged.connect(self._show_history)

    def _show_page(self) -> None:
        clip = self.clips.current
        self._history.setActiveStack(clip.history if clip else None)  # type: ignore[arg-type]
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
        history, undo, redo = self._history, self.commands.undo, self.commands.redo
        undo.setText(f"&Undo {history.undoText()}".strip())
        redo.setText(f"&Redo {history.redoText()}".strip())
        undo.setEnabled(bool(history.undoText()))
        redo.setEnabled(bool(history.redoText()))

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
        self.open_paths(dialogs.choose_files(self, "Open", folder, dialogs.CLIPS))

    def _choose_folder(self) -> None:
        start = self.preferences.folder("open")
        if folder := dialogs.choose_folder(self, "Open a Folder of Photos", start):
            self.open_paths([folder])

    def _choose_settings(self) -> None:
        folder = self.preferences.folder("save")
        if path := dialogs.choose_file(self, "Load Settings", folder, dialogs.SETTINGS):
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
        assert self.clips.current
        shared = self.clips.current.settings
        for clip in self.clips.all:
            own = clip.settings
            stretch = None if shared.background_image else own.background_stretch
            settings = replace(shared, start=own.start, end=own.end, background_stretch=stretch)
            clip.adopt("Use Shared Settings", settings)
        self.news.tell(f"These settings now apply to {wording.count(len(self.clips.all), 'clip')}.")

    def _reset_settings(self) -> None:
        assert self.clips.current
        self.clips.current.adopt("Reset Settings", Settings())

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
