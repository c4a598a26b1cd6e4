import shutil

import pytest
from PIL import Image
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDragLeaveEvent, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QLabel

from cleanplate.gui import engine
from cleanplate.gui.jobs import clips
from cleanplate.gui.jobs.tasks import running_threads
from cleanplate.gui.state.clip import State
from gui.user import FRAMES, RED, frame, near, on_square, pick_file, press_button, scene


def test_a_drop_shows_the_background_beside_the_foreground(newcomer, video):
    event = newcomer.drop(video)
    assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
    assert near(newcomer.sees(*on_square(0), pane=0), scene()[on_square(0)])
    assert near(newcomer.sees(*on_square(0), pane=1), RED)
    assert near(newcomer.sees(10, 150, pane=1), (0, 0, 0), 0)


def test_the_empty_window_lights_up_for_files_but_not_for_links(newcomer, video):
    welcome = newcomer.window.welcome
    calm = welcome.grab().toImage()
    assert not newcomer.drag_in(QUrl("https://example.com/clip.mp4")).isAccepted()
    assert newcomer.drag_in(video).isAccepted()
    assert welcome.grab().toImage() != calm
    QApplication.sendEvent(newcomer.window, QDragLeaveEvent())
    assert welcome.grab().toImage() == calm


def test_file_open_separates_the_chosen_file(newcomer, video):
    newcomer.answer(pick_file(video))
    newcomer.press("Ctrl+O")
    assert near(newcomer.sees(*on_square(0), pane=1), RED)


def test_the_sample_is_drawn_and_has_three_events(newcomer):
    press_button(newcomer.window, "Try a sample")
    newcomer.settle()
    assert len(newcomer.clip.sequence.summary.events) == 3
    assert newcomer.window.preferences.recent_files() == []


def test_a_first_background_shows_before_the_work_is_done(newcomer, video, monkeypatch, hold):
    def previewing(path, settings, *, job):
        job.on_preview(plate)
        return held(path, settings, job=job)

    plate = engine.separate(video).plate_picture
    hold("separate")
    held = engine.separate
    monkeypatch.setattr(engine, "separate", previewing)
    newcomer.drop(video)
    newcomer.wait(lambda: newcomer.viewer.shown)
    painted = newcomer.viewer.grab().toImage().pixelColor(newcomer.point(*on_square(0)))
    assert newcomer.clip.state is State.WORKING
    assert near(painted.getRgb(), scene()[on_square(0)])


def test_cancel_stops_the_work_and_it_can_be_started_again(newcomer, video, hold):
    gate = hold("separate")
    newcomer.drop(video)
    newcomer.wait(lambda: newcomer.page.progress.step.text() == "Reading the clip")
    press_button(newcomer.page.progress, "Cancel")
    newcomer.settle()
    assert newcomer.clip.state is State.CANCELLED
    gate.open()
    press_button(newcomer.page, "Start again")
    assert near(newcomer.sees(*on_square(0), pane=1), RED)


def test_closing_during_a_job_ends_its_thread(newcomer, video, hold):
    gate = hold("separate")
    newcomer.drop(video)
    newcomer.wait(gate.reached.is_set)
    assert newcomer.window.close()
    newcomer.wait(lambda: not running_threads())


def test_a_bad_file_gets_a_sentence_and_does_not_stop_the_queue(newcomer, video, tmp_path):
    (bad := tmp_path / "notes.mp4").write_text("not a video")
    newcomer.open(bad, video)
    newcomer.wait(lambda: newcomer.window.clips.all[1].state is State.READY)
    assert newcomer.page.trouble.isVisible() and "notes.mp4" in newcomer.page.trouble.text.text()
    rows = map(newcomer.page.queue.list.item, range(2))
    states = [row.data(Qt.ItemDataRole.AccessibleDescriptionRole) for row in rows]
    assert states == ["Failed", "Ready"]
    newcomer.press("PgDown")
    assert near(newcomer.sees(*on_square(0), pane=1), RED)
    assert not newcomer.page.trouble.isVisible()


def test_the_notes_of_a_separation_are_shown(newcomer, video, tmp_path):
    whole = video.read_bytes()
    (cut_short := tmp_path / "short.mp4").write_bytes(whole[: len(whole) * 9 // 10])
    newcomer.open(cut_short)
    assert newcomer.page.notes.isVisible() and "incomplete" in newcomer.page.notes.text.text()


def test_photos_dropped_together_are_one_clip(newcomer, tmp_path):
    photos = [tmp_path / f"IMG_{index}.PNG" for index in range(0, 20, 4)]
    for index, path in enumerate(photos):
        Image.fromarray(frame(4 * index)).save(path)
    newcomer.open(*photos[:-1])
    assert len(newcomer.clip.sequence) == len(photos) - 1
    assert [clip.path for clip in newcomer.window.clips.all] == [tmp_path]
    assert near(newcomer.sees(*on_square(0)), scene()[on_square(0)])


def test_a_file_that_has_changed_is_read_again(newcomer, video, tmp_path):
    path, whole = tmp_path / "take.mp4", video.read_bytes()
    path.write_bytes(whole[: len(whole) * 9 // 10])
    newcomer.open(path)
    assert len(newcomer.clip.sequence) < FRAMES
    path.write_bytes(whole)
    newcomer.open(path)
    assert len(newcomer.window.clips.all) == 1 and len(newcomer.clip.sequence) == FRAMES


def test_a_long_queue_holds_few_results_and_remakes_them(newcomer, video, tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "_HELD", 2)
    newcomer.open(*(shutil.copy(video, str(tmp_path / f"{n}.mp4")) for n in range(3)))
    queue = newcomer.window.clips.all
    newcomer.wait(lambda: queue[1].sequence)
    newcomer.press("PgUp")
    assert near(newcomer.sees(*on_square(0), pane=1), RED)
    assert [clip.sequence is not None for clip in queue] == [True, False, True]


@pytest.mark.skipif("sys.platform == 'win32'", reason="Windows allows no such name")
def test_a_file_name_is_shown_as_it_is(newcomer, video, tmp_path):
    name = "<b>R&D [*] <img src=x>.mp4"
    newcomer.open(shutil.copy(video, str(tmp_path / name)))
    window = newcomer.window
    assert window.windowHandle().title().startswith(name)
    assert name in QTextDocumentFragment.fromHtml(newcomer.page.name.toolTip()).toPlainText()
    window.commands.recent.aboutToShow.emit()
    assert window.commands.recent.actions()[0].text() == name.replace("&", "&&")
    with_text = [label for label in window.findChildren(QLabel) if label.pixmap().isNull()]
    assert {label.textFormat() for label in with_text} == {Qt.TextFormat.PlainText}
