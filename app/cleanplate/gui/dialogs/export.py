"""Choosing what to export, and where."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QGridLayout, QLineEdit, QWidget

from cleanplate.core.errors import CleanplateError
from cleanplate.core.paths import expanded
from cleanplate.core.settings import DEFINITIONS
from cleanplate.core.values import Quality
from cleanplate.export import (
    DEFAULT_KINDS,
    KINDS,
    Kind,
    check_outputs,
    existing_outputs,
    output_paths,
    unique_stems,
)
from cleanplate.gui import wording
from cleanplate.gui.jobs.clips import Clips
from cleanplate.gui.jobs.exports import Export
from cleanplate.gui.state.clip import Clip, State
from cleanplate.gui.widgets import controls, prompts
from cleanplate.gui.widgets.basic import STRETCH, ElidedLabel, button, column, described, label, row
from cleanplate.gui.widgets.preferences import Preferences

_NAMES_SHOWN = 6


class ExportDialog(QDialog):
    """Once accepted, `exports` holds the work, and every question of replacing is settled."""

    def __init__(self, parent: QWidget, clips: Clips, clip: Clip, queued: list[Export]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.exports: list[Export] = []
        self._clips, self._clip, self._queued = clips, clip, queued
        self._preferences = Preferences()
        self._settings = clip.settings
        self._habit = (
            "photo-kinds" if clip.sequence and not clip.sequence.separation.is_video else "kinds"
        )
        self._usable = [other for other in clips.all if other.state is not State.FAILED]

        self.kinds: dict[str, QCheckBox] = {}
        self.forms: dict[str, QComboBox] = {}
        kinds = self._kinds_grid()
        qualities = {name: name.title() for name in get_args(Quality)}
        quality, backdrop = DEFINITIONS["quality"], DEFINITIONS["backdrop"]
        self.quality = controls.choice(quality.title, quality.description, qualities)
        self.quality.setCurrentIndex(self.quality.findData(clip.settings.quality))
        self.backdrop = controls.BackdropChoice(backdrop.title, backdrop.description, {})
        self.backdrop.edited.connect(self._set_backdrop)
        self._backdrop_label = label(backdrop.title)
        self.folder = described(
            QLineEdit(str(self._preferences.folder("export", clip.folder))), "Folder"
        )
        self.folder.textChanged.connect(self._refresh)
        browse = button("Choose…", self._browse)
        self.everything = controls.switch(
            f"Export all {len(self._usable)} clips, each with its own settings", ""
        )
        self.everything.toggled.connect(self._refresh)
        self.problem = label(role="warning", wrap=True)
        self.summary = ElidedLabel("muted")
        self.export = button("Export", self.accept, "primary")
        self.export.setDefault(True)

        form = QGridLayout()
        form.setHorizontalSpacing(12)
        form.addWidget(label(quality.title), 0, 0)
        choices = row(self.quality, 14, self._backdrop_label, self.backdrop, STRETCH, spacing=12)
        self.backdrop.setMinimumWidth(230)
        form.addLayout(choices, 0, 1)
        form.addWidget(label("Folder"), 1, 0)
        form.addLayout(row(self.folder, browse), 1, 1)
        cancel = button("Cancel", self.reject)
        ending = row(self.summary, 12, cancel, self.export)
        ending.setStretchFactor(self.summary, 1)
        title = label("What would you like?", "title")
        parts = title, kinds, 6, form, self.everything, self.problem, 2, ending
        self.setLayout(column(*parts, spacing=12, margins=(24, 20)))
        self.everything.setVisible(len(self._usable) > 1)
        self.export.setFocus()
        self._refresh()

    def accept(self) -> None:
        try:
            exports = self._plan()
            inputs = self._clips.inputs()
            for export in exports:
                check_outputs(export.outputs, [*inputs, *export.settings.images], overwrite=True)
        except CleanplateError as error:
            self.problem.setText(str(error))
            self.problem.show()
            return
        if not self._settle_replacing(exports):
            return
        self._preferences.set(self._habit, self._chosen_kinds())
        if exports[0].folder != self._clip.folder:
            self._preferences.remember_folder("export", exports[0].folder)
        else:
            self._preferences.set("folders/export", "")  # go on exporting beside each clip
        for export in exports:
            export.clip.adopt("Change Export Settings", export.settings)
        self.exports = exports
        super().accept()

    def _kinds_grid(self) -> QGridLayout:
        listed = [kind for kind in KINDS.values() if not kind.form_of]
        grid, rows = QGridLayout(), (len(listed) + 1) // 2
        grid.setHorizontalSpacing(28)
        grid.setVerticalSpacing(10)
        usual = ["plate"] if self._habit == "photo-kinds" else DEFAULT_KINDS
        remembered = set(self._preferences.get(self._habit, [])) & set(KINDS) or usual
        for place, kind in enumerate(listed):
            forms = {k.name: k.form for k in KINDS.values() if kind.name in (k.name, k.form_of)}
            chosen = next((name for name in forms if name in remembered), None)
            box = self.kinds[kind.name] = controls.switch(kind.title, kind.description)
            box.setToolTip(wording.as_tooltip(kind.file_name(self._clip.path.stem)))
            box.setChecked(bool(chosen))
            box.toggled.connect(self._refresh)
            words = column(box, row(25, label(kind.description, "muted"), spacing=0), spacing=1)
            choices = [self._form_choice(kind, forms, chosen)] if len(forms) > 1 else []
            entry = row(words, STRETCH, *choices)
            grid.addLayout(entry, place % rows, place // rows)
        return grid

    def _form_choice(self, kind: Kind, forms: dict[str, str], chosen: str | None) -> QComboBox:
        tip = "ProRes and pictures keep the source's depth and colour."
        choice = self.forms[kind.name] = controls.choice(f"Format of {kind.title}", tip, forms)
        choice.setMinimumContentsLength(max(map(len, forms.values())))
        choice.setCurrentIndex(choice.findData(chosen or kind.name))
        choice.activated.connect(lambda: self.kinds[kind.name].setChecked(True))
        choice.currentIndexChanged.connect(self._refresh)
        return choice

    def _chosen_kinds(self) -> list[str]:
        ticked = (name for name, box in self.kinds.items() if box.isChecked())
        return [self.forms[name].currentData() if name in self.forms else name for name in ticked]

    def _uses_backdrop(self) -> bool:
        return any(KINDS[name].uses_backdrop for name in self._chosen_kinds())

    def _plan(self) -> list[Export]:
        folder = expanded(self.folder.text())
        if not folder.is_absolute():
            folder = (self._clip.folder or Path.home()) / folder
        stems = unique_stems([clip.path for clip in self._clips.all])
        shared = {"quality": self.quality.currentData()}
        if self._uses_backdrop():
            shared["backdrop"] = self._settings.backdrop
        return [
            Export(
                clip,
                replace(clip.settings, **shared),
                folder,
                stem,
                output_paths(stem, folder, self._chosen_kinds()),
            )
            for clip, stem in zip(self._clips.all, stems, strict=True)
            if clip is self._clip or (self.everything.isChecked() and clip in self._usable)
        ]

    def _settle_replacing(self, exports: list[Export]) -> bool:
        promised = {path for export in self._queued for path in export.outputs.values()}
        names = []
        for export in exports:
            taken = {*existing_outputs(export.outputs), *(promised & {*export.outputs.values()})}
            export.overwrite = bool(taken)
            names += sorted(path.name for path in taken)
        if not names:
            return True
        more = [f"and {len(names) - _NAMES_SHOWN} more"] if len(names) > _NAMES_SHOWN else []
        question = f"Replace {wording.count(len(names), 'file')} in this folder?"
        return prompts.confirm(
            self, question, "\n".join(names[:_NAMES_SHOWN] + more), yes="Replace"
        )

    def _refresh(self) -> None:
        ready = bool(self._chosen_kinds() and self.folder.text().strip())
        self.export.setEnabled(ready)
        self.problem.hide()
        self.backdrop.show_value(self._settings)
        for widget in self.backdrop, self._backdrop_label:
            widget.setVisible(self._uses_backdrop())
        if not ready:
            self.summary.setText(
                "Choose a folder." if self._chosen_kinds() else "Tick at least one."
            )
            return
        first, *rest = [path.name for export in self._plan() for path in export.outputs.values()]
        start, end = self._settings.start, self._settings.end
        marked = "" if (start, end) == (None, None) else ", from in to out"
        self.summary.setText(f"{first}{f' and {len(rest)} more' if rest else ''}{marked}")

    def _set_backdrop(self, backdrop: str) -> None:
        try:
            self._settings = replace(self._settings, backdrop=backdrop)
        except CleanplateError as error:
            self.problem.setText(str(error))
            self.problem.show()
        else:
            self._refresh()

    def _browse(self) -> None:
        if folder := prompts.choose_folder(self, "Export to", expanded(self.folder.text())):
            self.folder.setText(str(folder))
