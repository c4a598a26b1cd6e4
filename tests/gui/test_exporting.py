import shutil

import numpy as np
from PIL import Image
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication

from cleanplate.export import KINDS
from cleanplate.media import open_source
from gui.user import FRAMES, RED, WIDTH, near, on_square, pick_file, press_button, rgba, scene


def export(user, folder, *kinds, then=(), everything=False):
    def fill_in(dialog):
        offered = (box.itemData(i) for box in dialog.forms.values() for i in range(box.count()))
        assert {*dialog.kinds, *offered} == set(KINDS)
        dialog.folder.setText(str(folder))
        dialog.everything.setChecked(everything)
        for name, box in dialog.kinds.items() if kinds else ():
            box.setChecked(name in kinds)
        for name in (name for name in kinds if KINDS[name].form_of):
            dialog.kinds[KINDS[name].form_of].setChecked(True)
            dialog.forms[KINDS[name].form_of].setCurrentText(KINDS[name].form)
        press_button(dialog, "Export")
        if dialog.isVisible():
            user.problem = dialog.problem.text()
            dialog.reject()

    user.answer(fill_in, *then)
    user.press("Ctrl+E")


def finish(user):
    user.wait(lambda: not user.window.exports.unfinished)
    user.settle()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_chosen_format_is_written_and_remembered(user, tmp_path):
    export(user, tmp_path / "first", "background-prores")
    export(user, tmp_path / "second")
    finish(user)
    assert names(tmp_path / "first") == names(tmp_path / "second") == ["street_background.mov"]


def test_export_writes_the_files_and_offers_their_folder(user, tmp_path, monkeypatch):
    export(user, out := tmp_path / "out")
    finish(user)
    assert names(out) == ["street_background.mp4", "street_foreground.mp4", "street_plate.png"]
    with open_source(out / "street_foreground.mp4") as source:
        frames = [frame.picture.to_array() for frame in source.frames()]
    assert len(frames) == FRAMES and near(frames[5][on_square(5)], RED)
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    press_button(user.window.news, "Show in folder")
    assert opened == [QUrl.fromLocalFile(out)]


def test_the_export_is_what_was_previewed_when_it_was_asked_for(user, tmp_path, hold):
    softness = user.sidebar.sliders["edge_softness"].slider
    softness.setValue(60)
    user.settle()
    previewed = rgba(user.viewer.shown.images[1])[..., 3]
    gate = hold("export")
    export(user, tmp_path, "cutout-png")
    user.wait(gate.reached.is_set)
    softness.setValue(0)
    user.wait(lambda: not np.array_equal(rgba(user.viewer.shown.images[1])[..., 3], previewed))
    gate.open()
    finish(user)
    first = min((tmp_path / "street_cutout-png").iterdir())
    assert np.array_equal(np.array(Image.open(first))[..., 3], previewed)


def test_a_file_is_replaced_only_after_a_yes(user, tmp_path):
    (old := tmp_path / "street_plate.png").write_text("mine")
    export(user, tmp_path, "plate", then=[lambda question: press_button(question, "Cancel")])
    finish(user)
    assert old.read_text() == "mine"
    export(user, tmp_path, "plate", then=[lambda question: press_button(question, "Replace")])
    finish(user)
    assert near(np.array(Image.open(old))[on_square(0)], scene()[on_square(0)])


def test_an_unusable_folder_is_named_before_any_work(user, video):
    export(user, video / "inside", "plate")
    assert "street.mp4 is a file" in user.problem and not user.window.exports.unfinished


def test_clips_with_one_name_export_side_by_side(user, video, tmp_path):
    user.open(shutil.copy(video, str(tmp_path)))
    export(user, out := tmp_path / "out", "plate", everything=True)
    finish(user)
    assert names(out) == ["street-2_plate.png", "street_plate.png"]


def test_quitting_during_an_export_asks_first_and_leaves_no_part_file(user, tmp_path, hold):
    gate = hold("export")
    (out := tmp_path / "out").mkdir()
    export(user, out)
    user.wait(gate.reached.is_set)
    user.answer(lambda question: press_button(question, "Keep exporting"))
    assert not user.window.close() and user.window.exports.unfinished
    user.answer(lambda question: press_button(question, "Quit"))
    assert user.window.close()
    user.settle()
    assert names(out) == []


def test_the_plate_and_the_frame_are_copied_and_saved_at_full_size(user, tmp_path):
    user.press("Ctrl+Shift+C")
    user.settle()
    plate = user.clip.sequence.separation.plate
    assert np.array_equal(rgba(QGuiApplication.clipboard().image())[..., :3], plate)
    user.answer(pick_file(tmp_path / "plate"))
    user.press("Ctrl+S")
    user.settle()
    assert np.array_equal(np.array(Image.open(tmp_path / "plate.png")), plate)

    user.choose(user.sidebar.behind, "checkerboard")
    user.answer(pick_file(tmp_path / "frame.png"))
    user.press("Ctrl+Shift+S", "Ctrl+C")
    user.settle()
    saved = np.array(Image.open(tmp_path / "frame.png"))
    assert np.array_equal(saved[:, WIDTH:, 3], user.clip.sequence.frame(0).matte)
    assert np.array_equal(rgba(QGuiApplication.clipboard().image()), saved)
    QGuiApplication.clipboard().clear()
