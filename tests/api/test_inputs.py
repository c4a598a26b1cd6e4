import os
from pathlib import Path

import pytest

from cleanplate.api.inputs import find_inputs

OUTPUTS = "a_background.mp4 a_plate.png a-2_mask.mp4 a-2_plate.png a_cutout.mov a_cutout-png/1.png"


@pytest.fixture
def find(tmp_path, monkeypatch):
    def find(files, arguments, output="."):
        for file in map(Path, files.split()):
            file.parent.mkdir(exist_ok=True)
            file.touch()
        notes = []
        found = find_inputs(list(map(Path, arguments.split())), Path(output), notes.append)
        return " ".join(path.as_posix() for path in found), " ".join(notes)

    monkeypatch.chdir(tmp_path)
    return find


@pytest.mark.parametrize(
    ("files", "arguments", "expected"),
    [
        ("cage2.avi cage1.avi cat.avi", "cage*.avi", "cage1.avi cage2.avi"),
        ("d1/a.avi d2/a.avi", "d?/a.avi", "d1/a.avi d2/a.avi"),
        ("a[1].avi a1.avi", "a[1].avi a[1]*", "a[1].avi a[1].avi"),
        ("a1.avi", "a[1].avi b*.avi", "a[1].avi b*.avi"),
        ("d/b.MOV d/a.mp4 d/._a.mp4 d/a.srt d/poster.jpg", "d", "d/a.mp4 d/b.MOV"),
        ("d/1.jpg d/2.jpg d/notes.txt", "d", "d"),
        ("d/1.jpg d/2.jpg d/d_background.mp4 d/d_mask.mp4 d/d_cutout.mov", "d", "d"),
        ("ski_mask.mp4 a.mp4", ".", "a.mp4 ski_mask.mp4"),
        ("a.mp4 d/a_mask.mp4", "a.mp4 d/a_mask.mp4", "a.mp4 d/a_mask.mp4"),
        ("a_mask.mp4 a.mp4", "a_mask.mp4", "a_mask.mp4"),
    ],
)
def test_patterns_and_folders_stand_for_their_clips(find, files, arguments, expected):
    assert find(files, arguments) == (expected, "")


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_a_name_with_a_star_in_it_is_that_file(find):
    assert find("a*.avi ab.avi", "a*.avi")[0] == "a*.avi"


@pytest.mark.parametrize("arguments", [".", "*", "*.m??", "a.mov a.mp4 a_background.mp4"])
def test_the_outputs_of_an_earlier_run_are_left_out(find, arguments):
    found, notes = find(f"a.mp4 a.mov {OUTPUTS}", arguments)
    assert found == "a.mov a.mp4"
    assert "earlier run" in notes


def test_so_is_a_folder_of_them(find):
    assert find("a.mp4 out/a_mask.mp4 out/a_plate.png", "*", "out")[0] == "a.mp4"


def test_photos_with_a_video_among_them_are_one_clip(find):
    found, notes = find("d/1.heic d/2.heic d/2.mov", "d")
    assert found == "d"
    assert "*.mov" in notes
