"""A source that changes after the solve is noticed."""

import os

import cv2
import pytest

import cleanplate
from cleanplate import CleanplateError
from media_files import numbered, passing_square, write_video

_, FRAMES, _ = passing_square(8)


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    for number, frame in enumerate(FRAMES):
        cv2.imwrite(str(tmp_path / "photos" / f"{number}.png"), frame)
    return tmp_path / "photos"


def test_a_replaced_video_is_not_exported_or_shown(tmp_path):
    path = write_video(tmp_path / "clip.avi", FRAMES, codec="rawvideo")
    before = path.stat()
    with cleanplate.separate(path) as result:
        write_video(path, FRAMES[::-1], codec="rawvideo")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert path.stat().st_size == before.st_size
        for use in (lambda: result.export(tmp_path / "out", ["mask"]), lambda: result.frame(3)):
            with pytest.raises(CleanplateError, match=r"clip\.avi has changed"):
                use()
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize("how", ["changed", "been moved or deleted"])
def test_a_photo_that_is_changed_or_gone_is_named(photos, how):
    with cleanplate.separate(photos) as result:
        (photos / "4.png").unlink()
        if how == "changed":
            cv2.imwrite(str(photos / "4.png"), numbered(1))
        with pytest.raises(CleanplateError, match=rf"4\.png has {how}"):
            list(result.frames())


def test_an_array_that_is_written_to_is_noticed():
    frames = FRAMES.copy()
    with cleanplate.separate(frames) as result:
        frames[4] = 0
        with pytest.raises(CleanplateError, match="Frame 4 of the array has changed"):
            list(result.frames())


def test_a_recording_that_goes_on_is_still_the_same(tmp_path):
    path = write_video(tmp_path / "live.ts", FRAMES)
    with cleanplate.separate(path) as result:
        path.write_bytes(path.read_bytes() * 2)
        assert len(list(result.frames())) == len(FRAMES)


@pytest.mark.parametrize("name", ["clip.mp4", "photos", ["photos/0.png", "photos/5.png"]])
def test_a_relative_path_outlives_the_working_directory(photos, monkeypatch, name):
    write_video(photos.parent / "clip.mp4", FRAMES)
    monkeypatch.chdir(photos.parent)
    with cleanplate.separate(name) as result:
        monkeypatch.chdir(photos)
        assert len(list(result.frames())) == len(result)
