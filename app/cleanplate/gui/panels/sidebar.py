"""The settings of the clip on show."""

from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget

from cleanplate.core.settings import DEFINITIONS, Settings
from cleanplate.gui.state.clip import Clip
from cleanplate.gui.state.view import Behind
from cleanplate.gui.viewer.player import Player
from cleanplate.gui.widgets import controls, theme
from cleanplate.gui.widgets.actions import Actions
from cleanplate.gui.widgets.basic import STRETCH, button, column, holding, label, row, styled

_SOURCES = {"clip": "Find it in the clip", "stretch": "From an empty stretch", "image": ""}
_VIEW_ONLY = {Behind.BLACK.value: "Black", Behind.CHECKERBOARD.value: "A checkerboard"}


class Sidebar(QScrollArea):
    def __init__(self, actions: Actions, player: Player) -> None:
        super().__init__(widgetResizable=True)
        self._actions, self._player = actions, player
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        parts = *self._foreground_part(), 6, *self._background_part(), *self._advanced_part()
        panel = holding(QWidget(), column(*parts, STRETCH, margins=(16, 8)))
        self.setWidget(panel)
        styled(self, "right").setFixedWidth(max(256, panel.minimumSizeHint().width() + 10))

    def refresh(self) -> None:
        clip = self._player.clip
        settings = clip.settings if clip else Settings()
        for name, slider in self.sliders.items():
            slider.show_value(getattr(settings, name))
        self.keep_shadows.setChecked(settings.keep_shadows)
        self.steadying.setChecked(settings.steadying)
        behind = self._player.options.behind
        self.behind.show_value(settings, "" if behind is Behind.BACKDROP else behind.value)
        self.draw.setEnabled(self._actions.draw_regions.isEnabled())
        self.draw.setChecked(self._actions.draw_regions.isChecked())
        self.clear.setText(f"Clear {len(settings.ignored_regions)}")
        self.clear.setVisible(bool(settings.ignored_regions))
        self.time_range.show_value(settings.start, settings.end)
        self.stretch.show_value(*(settings.background_stretch or (None, None)))
        self.stretch.setVisible(settings.background_stretch is not None)
        image = settings.background_image
        source = "image" if image else "stretch" if settings.background_stretch else "clip"
        name = f"From {image.name}" if image else "From an image…"
        self.source.setItemText(self.source.findData("image"), name)
        self.source.setCurrentIndex(self.source.findData(source))
        with QSignalBlocker(self.rank), QSignalBlocker(self.solver_size):
            self.rank.setValue(settings.rank or 0)
            self.solver_size.setValue(settings.solver_size)
        with QSignalBlocker(self.frame_rate):
            self.frame_rate.setValue(settings.frame_rate or 0)

    def _foreground_part(self) -> list[Any]:
        self.sliders = {
            "sensitivity": controls.Slider(DEFINITIONS["sensitivity"]),
            "smallest_object": controls.Slider(DEFINITIONS["smallest_object"], reach=200),
            "edge_softness": controls.Slider(DEFINITIONS["edge_softness"], decimals=1),
        }
        for name, slider in self.sliders.items():
            slider.edited.connect(partial(self._set, name))
        self.keep_shadows = self._switch("keep_shadows")
        self.behind = controls.BackdropChoice(
            "Show it on", "What the foreground sits on.", _VIEW_ONLY
        )
        self.behind.edited.connect(self._choose_behind)
        title, tip = _words("ignored_regions")
        self.draw = button(title, self._actions.draw_regions.trigger, tip=f"{tip} (R)")
        self.draw.setCheckable(True)
        self.clear = button("Clear", self._actions.clear_regions.trigger, "link", "Ignore nothing.")
        regions = row(self.draw, self.clear)
        regions.setStretchFactor(self.draw, 1)
        shown_on = row(label("Show on"), self.behind)
        shown_on.setStretchFactor(self.behind, 1)
        heading = label("Foreground", "section")
        return [heading, *self.sliders.values(), self.keep_shadows, 2, regions, shown_on]

    def _background_part(self) -> list[Any]:
        tip = "Where the empty scene comes from."
        self.source = controls.choice("Source of the background", tip, _SOURCES)
        self.source.activated.connect(self._choose_source)
        self.stretch = controls.TimeRange(*_words("background_stretch"))
        self.stretch.edited.connect(self._set_stretch)
        self.steadying = self._switch("steadying")
        tip = "Only this part is separated and exported. I and O set it from the playhead."
        self.time_range = controls.TimeRange("Time range", tip)
        self.time_range.edited.connect(lambda a, b: self._change("Set In and Out", start=a, end=b))
        return [
            label("Background", "section"),
            *(self.source, self.stretch, self.steadying, 6),
            *(label("Time range", "section"), self.time_range, 4),
        ]

    def _advanced_part(self) -> list[Any]:
        self.rank = controls.whole_number(DEFINITIONS["rank"])
        self.rank.valueChanged.connect(lambda rank: self._set("rank", rank or None))
        self.solver_size = controls.whole_number(DEFINITIONS["solver_size"])
        self.solver_size.valueChanged.connect(partial(self._set, "solver_size"))
        self.frame_rate = controls.frame_rate(DEFINITIONS["frame_rate"])
        self.frame_rate.valueChanged.connect(lambda rate: self._set("frame_rate", rate or None))
        rows = []
        for box in self.frame_rate, self.rank, self.solver_size:
            box.setFixedWidth(100)
            rows.append(row(label(box.accessibleName()), STRETCH, box))
        self._advanced = holding(QWidget(), column(*rows))
        self.advanced = button("Advanced", self._fold, "fold")
        self.advanced.setCheckable(True)
        self._fold()
        return [self.advanced, self._advanced]

    def _switch(self, name: str) -> QCheckBox:
        box = controls.switch(*_words(name))
        box.clicked.connect(lambda on: self._set(name, on))
        return box

    def _fold(self) -> None:
        is_open = self.advanced.isChecked()
        theme.set_glyph(self.advanced, "down" if is_open else "right", "muted")
        self._advanced.setVisible(is_open)

    def _set(self, name: str, value: object) -> None:
        self._change(f"Change {name.replace('_', ' ').title()}", **{name: value})

    def _change(self, action: str, **changes: Any) -> None:
        if self._player.clip:
            self._player.clip.change(action, **changes)

    def _choose_behind(self, choice: str) -> None:
        if choice not in _VIEW_ONLY:
            self._set("backdrop", choice)
        self._player.change_options(
            behind=Behind(choice) if choice in _VIEW_ONLY else Behind.BACKDROP
        )
        self.refresh()

    def _choose_source(self) -> None:
        change = partial(self._change, "Change the Background's Source")
        choice, clip = self.source.currentData(), self._player.clip
        if choice == "clip":
            change(background_image=None, background_stretch=None)
        elif choice == "stretch" and clip and not clip.settings.background_stretch:
            change(background_image=None, background_stretch=_second_at_playhead(clip))
        elif choice == "image" and (
            image := controls.choose_image(self, DEFINITIONS["background_image"].title)
        ):
            change(background_image=image, background_stretch=None)
        self.refresh()

    def _set_stretch(self, start: object, end: object) -> None:
        self._change("Change the Empty Stretch", background_stretch=(start or 0, end))


def _words(name: str) -> tuple[str, str]:
    return DEFINITIONS[name].title, DEFINITIONS[name].description


def _second_at_playhead(clip: Clip) -> tuple[float, float]:
    """A first guess at the empty stretch, of two frames at least."""
    if not clip.sequence:
        return 0, 1
    times = clip.sequence.times
    first = min(clip.position, len(times) - 2)
    start = clip.sequence.time_range(first, first)[0] or 0
    return start, round(max(start + 1, times[first + 1] + 0.02), 2)
