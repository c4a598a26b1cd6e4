"""The settings of the clip on show."""

from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from cleanplate.gui import controls, theme
from cleanplate.gui.actions import Actions
from cleanplate.gui.clip import Clip
from cleanplate.gui.look import Behind
from cleanplate.gui.player import Player
from cleanplate.gui.widgets import STRETCH, button, column, holding, label, row, styled
from cleanplate.settings import Settings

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
        behind = self._player.look.behind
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

    def _foreground_part(self) -> list[Any]:
        self.sliders = {
            "sensitivity": controls.Slider(
                "Sensitivity",
                "Higher finds fainter things; lower lets less noise through.",
                top=100,
            ),
            "smallest_object": controls.Slider(
                "Smallest object",
                "Things fewer than this many pixels across are left in the background.",
                top=200,
                limit=16_384,
                unit=" px",
            ),
            "edge_softness": controls.Slider(
                "Edge softness",
                "How gently edges fade. 0 is a hard edge.",
                top=20,
                unit=" px",
                decimals=1,
            ),
        }
        for name, slider in self.sliders.items():
            slider.edited.connect(partial(self._set, name))
        self.keep_shadows = controls.switch("Keep shadows", "Count shadows as foreground.")
        self.keep_shadows.clicked.connect(lambda on: self._set("keep_shadows", on))
        self.behind = controls.BackdropChoice(
            "Show it on", "What the foreground sits on.", _VIEW_ONLY
        )
        self.behind.edited.connect(self._choose_behind)
        tip = "Draw boxes over things that should never count, such as a clock or a tree (R)."
        self.draw = button("Ignore a region", self._actions.draw_regions.trigger, tip=tip)
        self.draw.setCheckable(True)
        self.clear = button("Clear", self._actions.clear_regions.trigger, "link", "Ignore nothing.")
        regions = row(self.draw, self.clear)
        regions.setStretchFactor(self.draw, 1)
        shown_on = row(label("Show on"), self.behind)
        shown_on.setStretchFactor(self.behind, 1)
        title = label("Foreground", "section")
        return [title, *self.sliders.values(), self.keep_shadows, 2, regions, shown_on]

    def _background_part(self) -> list[Any]:
        tip = "Where the empty scene comes from."
        self.source = controls.choice("Source of the background", tip, _SOURCES)
        self.source.activated.connect(self._choose_source)
        self.stretch = controls.TimeRange("Empty stretch", "A stretch that shows the scene empty.")
        self.stretch.edited.connect(self._set_stretch)
        self.steadying = controls.switch("Steady a shaky camera", "Line the frames up first.")
        self.steadying.clicked.connect(lambda on: self._set("steadying", on))
        tip = "Only this part is separated and exported. I and O set it from the playhead."
        self.time_range = controls.TimeRange("Time range", tip)
        self.time_range.edited.connect(lambda a, b: self._change("Set In and Out", start=a, end=b))
        return [
            label("Background", "section"),
            *(self.source, self.stretch, self.steadying, 6),
            *(label("Time range", "section"), self.time_range, 4),
        ]

    def _advanced_part(self) -> list[Any]:
        tip = "How many pictures the background is mixed from. More follow the light better."
        self.rank = controls.whole_number("Rank", tip, 0, 32)
        self.rank.setSpecialValueText("Automatic")
        self.rank.valueChanged.connect(lambda rank: self._set("rank", rank or None))
        tip = "The side of the small grey picture that each frame becomes for the solver."
        self.solver_size = controls.whole_number("Solver size", tip, 16, 256)
        self.solver_size.setSuffix(" px")
        self.solver_size.valueChanged.connect(partial(self._set, "solver_size"))
        rows = []
        for box in self.rank, self.solver_size:
            box.setFixedWidth(100)
            rows.append(row(label(box.accessibleName()), STRETCH, box))
        self._advanced = holding(QWidget(), column(*rows))
        self.advanced = button("Advanced", self._fold, "fold")
        self.advanced.setCheckable(True)
        self._fold()
        return [self.advanced, self._advanced]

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
        self._player.change_look(behind=Behind(choice) if choice in _VIEW_ONLY else Behind.BACKDROP)
        self.refresh()

    def _choose_source(self) -> None:
        change = partial(self._change, "Change the Background's Source")
        choice, clip = self.source.currentData(), self._player.clip
        if choice == "clip":
            change(background_image=None, background_stretch=None)
        elif choice == "stretch" and clip and not clip.settings.background_stretch:
            change(background_image=None, background_stretch=_second_at_playhead(clip))
        elif choice == "image" and (image := controls.choose_image(self, "The empty scene")):
            change(background_image=image, background_stretch=None)
        self.refresh()

    def _set_stretch(self, start: object, end: object) -> None:
        self._change("Change the Empty Stretch", background_stretch=(start or 0, end))


def _second_at_playhead(clip: Clip) -> tuple[float, float]:
    """A first guess at the empty stretch, of two frames at least."""
    if not clip.reel:
        return 0, 1
    times = clip.reel.times
    first = min(clip.position, len(times) - 2)
    start = clip.reel.time_range(first, first)[0] or 0
    return start, round(max(start + 1, times[first + 1] + 0.02), 2)
