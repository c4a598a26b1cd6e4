"""The commands that write something: exports, stills and the settings file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QIODevice, QObject, QSaveFile
from PySide6.QtGui import QGuiApplication, QImage, QImageWriter

from cleanplate.core.errors import CleanplateError
from cleanplate.core.settings_file import save_settings
from cleanplate.export import check_outputs, unique_stems
from cleanplate.gui import wording
from cleanplate.gui.dialogs.export import ExportDialog
from cleanplate.gui.jobs.clips import Clips
from cleanplate.gui.jobs.exports import Export, Exports
from cleanplate.gui.jobs.tasks import Task
from cleanplate.gui.shell.workspace import Workspace
from cleanplate.gui.state.clip import Clip, State
from cleanplate.gui.state.sequence import FrameSequence
from cleanplate.gui.widgets import prompts
from cleanplate.gui.widgets.actions import Actions, bind
from cleanplate.gui.widgets.cards import Message, ProgressCard
from cleanplate.gui.widgets.preferences import Preferences
lazy from cleanplate.gui import engine
lazy from cleanplate.gui.viewer import rendering

_TROUBLES_SHOWN = 3


class Saving(QObject):
    def __init__(
        self, actions: Actions, clips: Clips, exports: Exports, page: Workspace, news: Message
    ) -> None:
        super().__init__(page)
        self._clips, self._exports, self._page, self._news = clips, exports, page, news
        self._preferences = Preferences()
        self.progress = ProgressCard("Exporting", exports.cancel)
        for action, command in {
            actions.export: self._export,
            actions.save_plate: self._save_plate,
            actions.copy_plate: self._copy_plate,
            actions.save_frame: self._save_frame,
            actions.copy_frame: self._copy_frame,
            actions.save_settings: self._save_settings,
        }.items():
            bind({action: partial(self._on_current_clip, command)})
        exports.changed.connect(self._show_progress)
        exports.finished.connect(self._show_outcome)

    def _on_current_clip(self, command: Callable[[Clip], None]) -> None:
        try:
            if self._clips.current:
                command(self._clips.current)
        except CleanplateError as error:
            self._news.warn(str(error))

    def _export(self, clip: Clip) -> None:
        dialog = ExportDialog(self._page, self._clips, clip, self._exports.unfinished)
        if dialog.exec():
            self._news.hide()
            self._exports.add(dialog.exports)
        dialog.deleteLater()

    def _show_progress(self) -> None:
        if not self._exports.unfinished:
            self.progress.hide()
            return
        export, *waiting = self._exports.unfinished
        others = f", then {len(waiting)} more" if waiting else ""
        self.progress.show_task(export.task, f"Exporting {export.clip.name}{others}")

    def _show_outcome(self, batch: list[Export]) -> None:
        done = [export for export in batch if export.state is State.READY]
        files = sum(len(export.outputs) for export in done)
        lines = [f"Exported {wording.count(files, 'file')}."] if done else []
        if any(export.state is State.CANCELLED for export in batch):
            lines.append("The rest was cancelled." if done else "The export was cancelled.")
        troubles = [f"{e.clip.name} was not exported. {e.error}" for e in batch if e.error]
        troubles += [note for export in done for note in export.notes]
        lines += troubles[:_TROUBLES_SHOWN]
        if len(troubles) > _TROUBLES_SHOWN:
            lines.append("The queue's tooltips have the rest.")
        announce = self._news.warn if troubles else self._news.tell
        if done:
            announce(
                "\n".join(lines), "Show in folder", partial(prompts.show_folder, done[-1].folder)
            )
        else:
            announce("\n".join(lines))

    def _save_settings(self, clip: Clip) -> None:
        if path := self._choose(clip, "Save Settings", "settings.toml", prompts.SETTINGS):
            save_settings(clip.settings, path)
            self._saved(path)

    def _save_plate(self, clip: Clip) -> None:
        separation = _finished(clip).separation
        kinds = "Images (*.png *.tif *.tiff *.jpg *.jpeg)"
        if path := self._choose(clip, "Save the Plate", "plate.png", kinds):
            save = lambda: engine.save_picture(separation.plate_picture, path)  # noqa: E731
            self._in_thread(save, lambda _: self._saved(path))

    def _copy_plate(self, clip: Clip) -> None:
        separation = _finished(clip).separation
        self._in_thread(
            lambda: rendering.full_size_image(separation.plate_picture),
            partial(self._copy, "Copied the plate."),
        )

    def _save_frame(self, clip: Clip) -> None:
        draw, ending = self._frame_as_shown(clip), f"frame{clip.position + 1}.png"
        if path := self._choose(clip, "Save This Frame", ending, "Images (*.png *.jpg *.jpeg)"):
            self._in_thread(lambda: _save_image(draw(), path), lambda _: self._saved(path))

    def _copy_frame(self, clip: Clip) -> None:
        self._in_thread(self._frame_as_shown(clip), partial(self._copy, "Copied this frame."))

    def _frame_as_shown(self, clip: Clip) -> Callable[[], QImage]:
        sequence, index = _finished(clip), clip.position
        view = clip.settings, self._page.player.options, self._page.viewer.wipe
        return lambda: rendering.still(sequence.frame(index), *view)

    def _choose(self, clip: Clip, title: str, ending: str, kinds: str) -> Path | None:
        folder = self._preferences.folder("export", clip.folder)
        suggestion = (
            self._preferences.folder("save", folder) / f"{unique_stems([clip.path])[0]}_{ending}"
        )
        path = prompts.choose_new_file(self._page, title, suggestion, kinds)
        if path:
            check_outputs({ending: path}, self._clips.inputs(), overwrite=True)
            self._preferences.remember_folder("save", path.parent)
        return path

    def _in_thread(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        task = Task(lambda job: work(), writes_files=True)
        task.succeeded.connect(then)
        task.failed.connect(self._news.warn)
        task.start()

    def _copy(self, news: str, image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        self._news.tell(news)

    def _saved(self, path: Path) -> None:
        self._news.tell(
            f"Saved {path.name}.", "Show in folder", partial(prompts.show_folder, path.parent)
        )


def _finished(clip: Clip) -> FrameSequence:
    if clip.state is not State.READY or not clip.sequence:
        raise CleanplateError("The background is still being worked out. Try again in a moment.")
    return clip.sequence


def _save_image(image: QImage, path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "jpg", "jpeg"):
        raise CleanplateError(f"{path.name} must end in .png or .jpg.")
    file = QSaveFile(str(path))
    writer = QImageWriter(file, kind.encode())
    writer.setQuality(-1 if kind == "png" else 95)
    if not (file.open(QIODevice.OpenModeFlag.WriteOnly) and writer.write(image) and file.commit()):
        raise CleanplateError(f"Cannot write {path}: {file.errorString()}.")
