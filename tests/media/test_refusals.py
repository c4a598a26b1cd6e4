"""Inputs that cannot be used get one sentence with their name and the cause."""

import socket
import struct
import wave

import av
import numpy as np
import pytest
import tifffile
from PIL import Image

from cleanplate.core.errors import CleanplateError
from cleanplate.media import open_source, source
from cleanplate.media.decode import containers
from media_files import numbered, numbers, write_video


def sound_only(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16_000))


def song_with_a_cover(path):
    with av.open(path, "w") as container:
        sound = container.add_stream("flac", 8000, layout="mono")
        cover = container.add_stream("png", 1, width=96, height=64, pix_fmt="rgb24")
        cover.disposition = av.stream.Disposition.attached_pic
        container.mux(cover.encode(av.VideoFrame.from_ndarray(numbered(1))) + cover.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        silence.sample_rate = 8000
        container.mux(sound.encode(silence) + sound.encode())


def without_index(path):
    data = write_video(path).read_bytes()
    path.write_bytes(data[: data.index(b"moov") - 4])


def one_photo(path):
    path.mkdir()
    Image.fromarray(numbered(1)).save(path / "1.png")


def huge_stack(path):
    tifffile.imwrite(path, np.zeros((2, 8, 8), np.uint8), metadata=None)
    with tifffile.TiffFile(path, mode="r+") as file:
        for name in ("ImageWidth", "ImageLength"):
            file.pages.first.tags[name].overwrite(60_000)


def huge_photos(path):
    path.mkdir()
    for name in "ab":
        Image.new("L", (8, 8)).save(path / f"{name}.bmp")
        data = bytearray((path / f"{name}.bmp").read_bytes())
        data[18:26] = struct.pack("<ii", 60_000, 60_000)
        (path / f"{name}.bmp").write_bytes(data)


def huge_video(side):
    header = f"YUV4MPEG2 W{side} H{side} F25:1 C420\nFRAME\n"
    return lambda path: path.write_bytes(header.encode() + bytes(1000))


BAD = {
    "missing.mp4": (lambda path: None, "does not exist"),
    "empty.mp4": (lambda path: path.touch(), "is empty"),
    "noise.mp4": (
        lambda path: path.write_bytes(np.random.default_rng(0).bytes(5000)),
        "not a video",
    ),
    "letter.txt": (lambda path: path.write_text("Dear all,\n" * 5000), "not a video"),
    "voice.wav": (sound_only, "sound but no video"),
    "song.flac": (song_with_a_cover, "sound but no video"),
    "still.mp4": (lambda path: write_video(path, 1), "only one frame"),
    "photo.jpg": (lambda path: Image.fromarray(numbered(1)).save(path), "only one frame"),
    "page.tif": (lambda path: Image.fromarray(numbered(1)).save(path), "only one frame"),
    "broken.tif": (lambda path: path.write_bytes(b"II*\0" + b"\xff" * 99), "damaged"),
    "unfinished.mp4": (without_index, "no readable index"),
    "nothing": (lambda path: path.mkdir(), "no photos"),
    "lonely": (one_photo, "only one frame"),
    "huge.tif": (huge_stack, "past the limit"),
    "huge.y4m": (huge_video(15_000), "past the limit"),
    "impossible.y4m": (huge_video(60_000), "not a video"),
    "huge photos": (huge_photos, "past the limit"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_input_is_named_with_its_cause(tmp_path, capfd, name):
    make, cause = BAD[name]
    make(tmp_path / name)
    with pytest.raises(CleanplateError, match=cause) as raised:
        open_source(tmp_path / name)
    assert ("b.bmp" if name == "huge photos" else name) in str(raised.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("footage", "cause"),
    [
        (np.zeros((5, 8)), "count x height x width"),
        (np.zeros((5, 3, 8, 8)), "not 5 x 3 x 8 x 8"),
        (np.zeros((1, 8, 8)), "only one frame"),
        (np.zeros((5, 8, 8), complex), "real numbers"),
        (np.array(5), "a path, a list of files or an array"),
        ([np.zeros((8, 8)), np.zeros((8, 9))], "one shape"),
        ([], "at least two"),
        ([__file__, __file__], "not an image"),
        (["missing 1.png", "missing 2.png"], "missing 1.png does not exist"),
    ],
)
def test_a_bad_array_or_list_is_refused_with_its_cause(footage, cause):
    with pytest.raises(CleanplateError, match=cause):
        open_source(footage)


def test_a_format_that_is_not_read_is_not_called_damaged(tmp_path):
    (tmp_path / "camera.seq").write_bytes(
        b"\xed\xfe\0\0" + "Norpix seq".encode("utf-16le") + bytes(9000)
    )
    tifffile.imwrite(tmp_path / "packed.tif", np.zeros((5, 8, 8), np.uint8), metadata=None)
    with tifffile.TiffFile(tmp_path / "packed.tif", mode="r+") as file:
        for page in file.pages:
            page.tags["Compression"].overwrite(tifffile.COMPRESSION.THUNDERSCAN)
    for name in ("camera.seq", "packed.tif"):
        with pytest.raises(CleanplateError, match="a format that Cleanplate does not read"):
            open_source(tmp_path / name)


def test_8k_is_within_the_limits(tmp_path):
    frames = [np.zeros((4320, 8192), np.uint8)] * 2
    with open_source(write_video(tmp_path / "8k.mov", frames, codec="png", pixels="gray")) as clip:
        assert (clip.format.width, clip.format.height) == (8192, 4320)


def test_too_many_frames_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_FRAMES", 30)
    with pytest.raises(CleanplateError, match="limit of 30 frames"):
        list(open_source(write_video(tmp_path / "long.mkv", 40)).frames())


@pytest.mark.parametrize("recognised", [True, False])
def test_a_playlist_opens_no_network_address(tmp_path, monkeypatch, recognised):
    if not recognised:
        monkeypatch.setattr(containers, "_PLAYLIST_MARKS", ())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        path = tmp_path / "list.m3u8"
        path.write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        )
        for name in (path, address):
            with pytest.raises(CleanplateError):
                open_source(name)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("name", ["12:30 cam.mp4", "pipe:0", "100%d [a].mp4", "-猫 é'\";,.mp4"])
def test_a_name_is_just_a_name(tmp_path, monkeypatch, name):
    write_video(tmp_path / "clip.mp4", 3).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    with open_source(name) as clip:
        assert numbers(clip.frames()) == [0, 1, 2]
