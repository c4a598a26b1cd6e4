from dataclasses import fields

import pytest
from PIL import Image
from PySide6.QtCore import QPoint

from cleanplate.core.settings import Settings
from cleanplate.core.settings_file import load_settings, save_settings
from cleanplate.core.values import Region
from cleanplate.gui import engine
from cleanplate.gui.state.clip import State
from gui.user import FRAMES, RATE, RED, near, on_square, pick_file, scene, type_into

BLACK = 0, 0, 0


def test_a_slider_changes_the_picture_with_no_new_solve(user, monkeypatch):
    monkeypatch.delattr(engine, "separate")
    for size in 20, 60, 100:
        user.sidebar.sliders["smallest_object"].slider.setValue(size)
    assert near(user.sees(*on_square(0), pane=1), BLACK)
    user.press("Ctrl+Z")
    assert near(user.sees(*on_square(0), pane=1), RED)
    assert user.sidebar.sliders["smallest_object"].number.value() == 0


def test_a_slider_goes_where_it_is_clicked(user):
    slider = user.sidebar.sliders["sensitivity"].slider
    spot = QPoint(slider.width() * 9 // 10, 10)
    user.drag(slider, spot, spot)
    assert user.clip.settings.sensitivity == pytest.approx(92, abs=3)


def test_regions_are_drawn_moved_removed_and_undone(user):
    user.press("R")
    user.settle()
    user.drag(user.viewer, user.point(40, 2), user.point(90, 48))
    assert user.clip.settings.ignored_regions[0].right == pytest.approx(0.25, abs=0.01)
    user.press("Esc")
    assert near(user.sees(*on_square(0), pane=1), BLACK)
    user.press("R")
    user.settle()
    user.drag(user.viewer, user.point(60, 20, pane=1), user.point(60, 191, pane=1))
    assert user.clip.settings.ignored_regions[0].right == 1
    user.press("Del")
    assert user.clip.settings.ignored_regions == ()
    user.press("Esc", "Ctrl+Z", "Ctrl+Z")
    assert near(user.sees(*on_square(0), pane=1), BLACK)


def test_ignoring_all_that_moves_empties_the_timeline(user):
    assert "2 events" in user.page.facts.text()
    user.press("R")
    user.settle()
    user.drag(user.viewer, user.point(20, -3), user.point(110, 194))
    user.settle()
    assert "nothing moves" in user.page.facts.text()


def test_a_click_draws_no_region_and_the_keyboard_can(user):
    user.press("R")
    user.drag(user.viewer, user.point(40, 20), user.point(40, 20))
    assert user.clip.settings.ignored_regions == ()
    user.press("Return", "Right", "Shift+Down")
    assert user.clip.settings.ignored_regions == (Region(0.41, 0.4, 0.61, 0.61),)
    assert user.player.position == 0


def test_in_and_out_choose_exactly_those_frames_and_keep_the_timeline(user):
    user.player.seek(7)
    user.press("I")
    user.player.seek(58)
    user.press("O")
    assert user.clip.state is State.READY  # with no new solve
    sequence = user.clip.sequence
    assert [time * RATE for time in sequence.separation.times] == list(range(7, 59))
    assert len(sequence) == FRAMES and user.player.position == 58
    assert near(user.sees(*on_square(58), pane=1), RED)
    user.press("Home")
    assert near(user.sees(*on_square(0), pane=1), RED)
    user.press("X")
    assert user.clip.state is State.READY and len(user.clip.sequence.separation) == FRAMES


def test_the_out_handle_can_be_dragged(user):
    timeline = user.page.transport.timeline
    handle = QPoint(round(timeline.x_of(FRAMES - 1)) + 3, 50)
    user.drag(timeline, handle, QPoint(round(timeline.x_of(39)), 50))
    assert (user.clip.settings.start, user.clip.settings.end) == (None, 2)


def test_every_setting_can_be_changed_in_the_window(user, tmp_path):
    side, changed = user.sidebar, set()

    def note():
        now, default = user.clip.settings, Settings()
        changed.update(
            f.name for f in fields(now) if getattr(now, f.name) != getattr(default, f.name)
        )

    user.window.clips.settings_changed.connect(note)
    Image.fromarray(scene()).save(picture := tmp_path / "empty.png")
    side.advanced.click()
    for field in *(slider.number for slider in side.sliders.values()), side.rank:
        type_into(field, "3")
    type_into(side.solver_size, "32")
    type_into(side.frame_rate, "24")
    type_into(side.time_range.start, "0,5")
    type_into(side.time_range.end, "0:03.5")
    side.keep_shadows.click()
    side.steadying.click()
    user.choose(side.source, "stretch")
    for box in side.source, side.behind:
        user.answer(pick_file(picture))
        user.choose(box, "image")
    user.press("R", "Return", "Esc")
    user.settle()
    assert user.clip.sequence.separation.settings == user.clip.settings
    assert (user.clip.settings.start, user.clip.settings.end) == (0.5, 3.5)
    assert {field.name for field in fields(Settings)} - changed == {"quality"}  # set on export


def test_a_mistyped_time_is_explained_and_changes_nothing(user):
    type_into(user.sidebar.time_range.start, "soon")
    assert "soon" in user.window.news.text.text()
    assert user.clip.settings == Settings() and user.sidebar.time_range.start.text() == ""


def test_a_solve_that_fails_or_is_cancelled_puts_the_settings_back(user, hold):
    type_into(user.sidebar.time_range.start, "9:00")
    user.settle()
    assert user.window.news.isVisible() and user.clip.settings == Settings()
    gate = hold("separate")
    user.sidebar.steadying.click()
    user.wait(gate.reached.is_set)
    user.press("Esc")
    assert user.clip.state is State.READY and user.sidebar.steadying.isChecked()


def test_settings_changed_during_the_first_solve_are_honoured(newcomer, video, hold):
    gate = hold("separate")
    newcomer.drop(video)
    newcomer.wait(gate.reached.is_set)
    newcomer.sidebar.steadying.click()
    newcomer.sidebar.sliders["sensitivity"].slider.setValue(70)
    gate.open()
    newcomer.settle()
    assert newcomer.clip.sequence.separation.settings == Settings(steadying=False, sensitivity=70)


def test_the_settings_file_is_shared_with_the_command(user, tmp_path):
    settings = Settings(
        sensitivity=61.5, ignored_regions=[(0, 0, 0.5, 0.25)], start=1, quality="best"
    )
    save_settings(settings, tmp_path / "in.toml")
    user.open(tmp_path / "in.toml")
    assert user.clip.sequence.separation.settings == settings
    user.answer(pick_file(tmp_path / "out"))
    user.window.commands.save_settings.trigger()
    assert load_settings(tmp_path / "out.toml") == settings
    (tmp_path / "bad.toml").write_text("sensitivty = 3")
    user.open(tmp_path / "bad.toml")
    assert "sensitivty" in user.window.news.text.text() and user.clip.settings == settings
