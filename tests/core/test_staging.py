import os
from pathlib import Path

import pytest

from cleanplate.core.errors import CleanplateError
from cleanplate.core.staging import staged

OLD = {"a.mp4": "old", "pictures/1.png": "old", "z.csv": "old"}


def write(folder):
    paths = [folder / name for name in ("a.mp4", "b.png", "pictures", "z.csv")]
    with staged(paths, overwrite=True) as (first, second, pictures, last):
        pictures.mkdir()
        for file in first, second, pictures / "2.png", last:
            file.write_text("new")


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pictures").mkdir()
    for name, text in OLD.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_an_overwrite_replaces_files_and_folders(folder):
    write(folder)
    assert contents(folder) == dict.fromkeys(["a.mp4", "b.png", "pictures/2.png", "z.csv"], "new")


@pytest.mark.parametrize("held", ["a.mp4", "b.png", "pictures", "z.csv"])
def test_one_name_that_is_held_leaves_all_the_old_outputs(folder, monkeypatch, held):
    def replace_as_on_windows(source, target, replace=os.replace):
        if held in (Path(source).name, Path(target).name):
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_as_on_windows)
    with pytest.raises(CleanplateError, match=f"{held}: it is open in another program"):
        write(folder)
    assert contents(folder) == OLD
