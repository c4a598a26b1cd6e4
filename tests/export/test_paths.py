import os
from pathlib import Path

import pytest

from cleanplate.core.errors import CleanplateError
from cleanplate.export import KINDS, check_outputs, output_paths, unique_stems


def test_outputs_are_named_for_stem_and_kind():
    names = [path.name for path in output_paths("a.b", "out", "Mask, plate,side-by-side").values()]
    assert names == ["a.b_mask.mp4", "a.b_plate.png", "a.b_side-by-side.mp4"]
    for kinds in ("mask,palte", ""):
        with pytest.raises(CleanplateError, match="not a kind of export"):
            output_paths("a", "out", kinds)


def test_stems_differ_on_every_file_system(tmp_path):
    (tmp_path / "day 1.2").mkdir()
    inputs = [
        "a/clip.mp4",
        "b/Clip.mov",
        "clip-2.mp4",
        "\xe9.mp4",
        "e\u0301.mp4",
        tmp_path / "day 1.2",
    ]
    stems = unique_stems(list(map(Path, inputs)))
    assert stems == ["clip", "Clip-3", "clip-2", "\xe9", "e\u0301-2", "day 1.2"]
    assert unique_stems([Path("clip.mp4")], taken=["clip"]) == ["clip-2"]


def test_the_longest_names_leave_room_for_the_kind():
    for stem in unique_stems([Path("猫" * 83 + ".mp4")] * 2):
        assert len(KINDS["side-by-side"].file_name(stem).encode()) <= 255


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_input_is_protected_under_any_name(tmp_path, link):
    outputs = output_paths("clip", tmp_path, "mask")
    source = tmp_path / "precious.mp4" if link else outputs["mask"]
    source.touch()
    if link:
        link(source, outputs["mask"])
    with pytest.raises(CleanplateError, match="is an input"):
        check_outputs(outputs, [source], overwrite=True)


def test_a_folder_is_replaced_only_if_it_holds_just_an_earlier_export(tmp_path):
    outputs = output_paths("clip", tmp_path, "cutout-png")
    folder = outputs["cutout-png"]
    folder.mkdir()
    (folder / "frame_000000.png").touch()
    check_outputs(outputs, [], overwrite=True)
    with pytest.raises(CleanplateError, match="is an input"):
        check_outputs(outputs, [folder / "frame_000000.png"], overwrite=True)
    (folder / "notes.txt").touch()
    with pytest.raises(CleanplateError, match="other files"):
        check_outputs(outputs, [], overwrite=True)


def test_a_missing_drive_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(os.path, "lexists", lambda _: False)
    with pytest.raises(CleanplateError, match="no such drive"):
        check_outputs(output_paths("clip", tmp_path), [])


def test_a_destination_that_cannot_be_written_is_refused(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(CleanplateError, match="not a folder"):
        check_outputs(output_paths("clip", tmp_path / "file" / "out"), [])
    monkeypatch.setattr(os, "access", lambda *_: False)  # modes do not stop an administrator
    with pytest.raises(CleanplateError, match="read-only"):
        check_outputs(output_paths("clip", tmp_path / "out"), [])
