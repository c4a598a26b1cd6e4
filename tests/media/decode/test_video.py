"""Video files with something unusual about them."""

import struct
import subprocess
import sys
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from cleanplate.media import open_source
from cleanplate.media.decode import video
from cleanplate.media.decode.filters import filter_graph, filtered, plane_views
from media_files import (
    HEIGHT,
    RATE,
    WIDTH,
    numbered,
    numbers,
    packet_places,
    passing_square,
    write_video,
)

COLOURS = np.uint8([[[200, 40, 40], [40, 200, 40], [40, 40, 200], [0, 0, 0], [255, 255, 255]]])


def chart(width=80, height=32):
    return cv2.resize(COLOURS, (width, height), interpolation=cv2.INTER_NEAREST)


def patches(pixels):
    height, width = pixels.shape[:2]
    return pixels[height // 2, width // 10 :: width // 5].astype(int)


def read(path):
    with open_source(path) as source:
        return list(source.frames()), source.notes


def first_picture(path):
    return read(path)[0][0].picture


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_rotation_and_mirroring_are_applied(tmp_path, quarter_turns, mirrored):
    scene = passing_square()[0]
    path = write_video(
        tmp_path / "turned.mp4",
        [scene] * 2,
        prepare=lambda stream: stream.set_display_rotation(90 * quarter_turns, hflip=mirrored),
    )
    shown = np.rot90(scene, quarter_turns)[:, :: -1 if mirrored else 1]
    assert abs(first_picture(path).to_array() - shown.astype(int)).mean() < 6


@pytest.mark.parametrize(
    ("aspect", "turn", "size"),
    [(Fraction(2), 0, (192, 64)), (Fraction(4, 5), 0, (96, 80)), (Fraction(2), 90, (64, 192))],
)
def test_pixels_become_square(tmp_path, aspect, turn, size):
    path = write_video(
        tmp_path / "anamorphic.mp4",
        2,
        tags={"sample_aspect_ratio": aspect},
        prepare=lambda stream: stream.set_display_rotation(turn),
    )
    assert first_picture(path).to_array().shape[1::-1] == size


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv422p10le", "yuv444p"])
@pytest.mark.parametrize("colour_range", [1, 2], ids=["limited", "full"])
@pytest.mark.parametrize("matrix", [1, 6], ids=["bt709", "bt601"])
def test_colours_follow_the_tags(tmp_path, matrix, colour_range, pixels):
    tags = {"colorspace": matrix, "color_range": colour_range}
    path = write_video(tmp_path / "c.mkv", [chart()] * 2, codec="ffv1", pixels=pixels, tags=tags)
    assert abs(patches(first_picture(path).to_display()) - COLOURS[0]).max() <= 3


@pytest.mark.parametrize(("size", "matrix"), [((720, 576), "bt601"), ((1280, 720), "bt709")])
def test_untagged_colour_is_read_as_players_read_it(tmp_path, size, matrix):
    path = write_video(tmp_path / "untagged.avi", [chart(*size)] * 2, codec="mpeg4")
    assert first_picture(path).format.matrix == matrix


@pytest.mark.parametrize(
    ("pixels", "shape", "top"),
    [("gray", (), 255), ("gray12le", (), 4095), ("gray16le", (), 65535), ("bgr0", (3,), 255)],
)
def test_lossless_video_keeps_its_values(tmp_path, pixels, shape, top):
    dtype = np.uint8 if top == 255 else np.uint16
    values = np.random.default_rng(0).integers(0, top, (3, 31, 45, *shape), dtype)
    frames, _ = read(write_video(tmp_path / "exact.mkv", values, codec="ffv1", pixels=pixels))
    assert np.array_equal([frame.picture.to_array() for frame in frames], values)
    assert frames[0].picture.to_display().max() > 250


def test_interlaced_frames_lose_their_combs_and_keep_their_count(tmp_path):
    fields = np.zeros((50, HEIGHT, WIDTH, 3), np.uint8)
    for number, field in enumerate(fields):
        field[:, : 4 + 6 * (number % 14)] = 200
    woven = fields[::2].copy()
    woven[:, 1::2] = fields[1::2, 1::2]
    path = write_video(tmp_path / "fields.ts", woven, options={"flags": "+ildct", "crf": "10"})

    def combing(pixels):
        return abs(np.diff(pixels.astype(int), axis=-3)).mean()

    frames, _ = read(path)
    pictures = np.array([frame.picture.to_array() for frame in frames])
    assert len(frames) == len(woven)
    assert combing(pictures) < combing(woven) / 8
    with open_source(path) as source:
        for index in (20, 10, 11, 24):
            sought = source.frame_at(frames[index].time)
            assert np.array_equal(sought.picture.to_array(), pictures[index])


def test_a_size_that_changes_midway_is_fitted_to_the_first(tmp_path):
    path = tmp_path / "resized.ts"
    for first, size in ((0, (96, 64)), (10, (192, 128)), (20, (64, 64))):
        part = [numbered(number, *size) for number in range(first, first + 10)]
        with path.open("ab") as file:
            file.write(write_video(tmp_path / "part.ts", part).read_bytes())
    frames, _ = read(path)
    assert numbers(frames[:20]) == list(range(20))
    square = frames[25].picture.to_array()
    assert square[:, :14].max() <= 2
    assert abs(square[:, 16:80] - numbered(25, 64, 64).astype(int)).mean() < 12


def test_a_video_keeps_its_own_rate_and_says_so(tmp_path):
    with open_source(write_video(tmp_path / "clip.mp4", 3), frame_rate=10) as source:
        assert [frame.time * RATE for frame in source.frames()] == [0, 1, 2]
        assert "own frame rate" in source.notes[0]


def test_an_edit_list_hides_the_frames_before_it(tmp_path):
    frames, notes = read(write_video(tmp_path / "trimmed.mp4", 30, stamps=range(-4, 26)))
    assert numbers(frames) == list(range(4, 30))
    assert (frames[0].time, notes) == (0, [])


def test_an_edit_list_may_cut_a_stretch_out(tmp_path):
    path = write_video(tmp_path / "cut.mp4", 60, options={"bf": "0", "sc_threshold": "0"})
    data = bytearray(path.read_bytes())
    for name in (b"moov", b"trak", b"edts", b"elst"):  # each grows by one edit
        at = data.rindex(name) - 4
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + 12)
    movie, media = (
        struct.unpack_from(">I", data, data.rindex(n) + 16)[0] for n in (b"mvhd", b"mdhd")
    )
    edits = [
        (movie * count // RATE, media * first // RATE, 1 << 16)
        for first, count in [(3, 12), (27, 30)]
    ]
    data[at + 12 : at + 28] = struct.pack(">7I", 2, *edits[0], *edits[1])
    path.write_bytes(data)
    shown = [*range(3, 15), *range(27, 57)]
    frames, _ = read(path)
    assert numbers(frames) == shown
    assert [frame.time * RATE for frame in frames] == list(range(len(shown)))
    with open_source(path) as source:
        for index in (41, 12, 25, 11, 15):
            assert numbers([source.frame_at(index / RATE)]) == [shown[index]]


@pytest.mark.parametrize(("name", "codec"), [("cut.ts", "libx264"), ("cut.mkv", "mpeg4")])
def test_frames_before_the_first_keyframe_are_dropped(tmp_path, name, codec):
    path = write_video(
        tmp_path / name,
        30,
        codec=codec,
        options={"sc_threshold": "0" if codec == "libx264" else "1000000000"},
        restamp=lambda number, packet: packet if number > 2 else None,
    )
    frames, _ = read(path)
    assert numbers(frames) == list(range(10, 30))
    assert frames[0].time == 0


def test_a_repeated_stamp_loses_no_frame_and_moves_no_other(tmp_path):
    def repeat(number, packet):
        packet.pts = packet.dts = packet.pts - (number in (5, 17))
        return packet

    frames, _ = read(write_video(tmp_path / "repeats.mkv", 20, codec="ffv1", restamp=repeat))
    assert numbers(frames) == list(range(20))
    assert [frame.time for frame in frames] == [Fraction(n, RATE) for n in range(20)]


def test_the_first_moving_track_is_read(tmp_path):
    path = tmp_path / "tracks.mkv"
    with av.open(path, "w") as container:
        tracks = [
            container.add_stream("ffv1", RATE, width=WIDTH * scale, height=HEIGHT * scale)
            for scale in (3, 1, 2)
        ]
        for number in range(5):
            for track, first in zip(tracks, (200, 0, 100), strict=True):
                if number == 0 or track.index > 0:
                    frame = av.VideoFrame.from_ndarray(numbered(first + number))
                    frame.pts = number
                    container.mux(track.encode(frame))
    assert numbers(read(path)[0]) == list(range(5))


def test_a_palette_survives_a_seek(tmp_path):
    path = tmp_path / "indexed.avi"
    palette = np.uint8([[255, 255 - i, 255 - i, 255 - i] for i in range(256)])
    with av.open(path, "w") as container:
        track = container.add_stream("rawvideo", RATE, width=WIDTH, height=HEIGHT, pix_fmt="pal8")
        for number in range(20):
            frame = av.VideoFrame.from_ndarray((255 - numbered(number)[..., 0], palette), "pal8")
            container.mux(track.encode(frame))
    with open_source(path) as source:
        assert np.array_equal(source.frame_at(0.6).picture.to_array(), numbered(15))


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi", "cut.ts", "cut.flv", "cut.wmv"])
def test_a_file_that_ends_early_is_used_as_far_as_it_goes(tmp_path, name):
    muxer = {"movflags": "faststart"} if name == "cut.mp4" else None
    how = {"codec": "wmv2"} if name == "cut.wmv" else {"options": {"bf": "0", "crf": "10"}}
    path = write_video(tmp_path / name, muxer=muxer, **how)
    assert read(path)[1] == []
    path.write_bytes(path.read_bytes()[: packet_places(path)[30][0] + 7])
    frames, notes = read(path)
    assert numbers(frames)[:28] == list(range(28))
    assert 30 - (name == "cut.wmv") <= len(frames) <= 31
    assert notes[0].startswith(f"{name} is incomplete")


def test_sound_that_outlasts_the_pictures_is_not_taken_for_a_cut(tmp_path):
    assert read(write_video(tmp_path / "long.mkv", 10, sound="aac", sound_length=3))[1] == []


@pytest.mark.parametrize("damaged", [(8, 19), (38,)])
def test_damaged_packets_are_skipped_and_counted(tmp_path, damaged):
    path = write_video(tmp_path / "damaged.mp4", options={"x264-params": "keyint=1"})
    data = bytearray(path.read_bytes())
    for number in damaged:
        position, size = packet_places(path)[number]
        data[position : position + size] = b"\xff" * size
    path.write_bytes(data)
    frames, notes = read(path)
    kept = [number for number in range(40) if number not in damaged]
    assert numbers(frames) == kept
    assert [frame.time * RATE for frame in frames] == kept
    assert len(notes) == 1
    assert f"has {len(damaged)} damaged packet" in notes[0]


@pytest.mark.parametrize("name", ["lost.mp4", "lost.mkv", "lost.ts"])
def test_frames_that_lean_on_a_lost_one_are_kept_and_counted(tmp_path, name):
    path = write_video(
        tmp_path / name,
        30,
        codec="libx265",
        options={"x265-params": "log-level=none:keyint=20:scenecut=0:bframes=0"},
        restamp=lambda number, packet: None if number == 5 else packet,
    )
    frames, notes = read(path)
    assert [frame.time * RATE for frame in frames] == [n for n in range(30) if n != 5]
    assert "damaged" in notes[0]


def test_frames_that_a_decoder_swallows_are_counted(tmp_path):
    path = write_video(
        tmp_path / "no-keyframe.mp4",
        100,
        options={"x264-params": "keyint=40:scenecut=0:b-adapt=0"},
        restamp=lambda number, packet: None if number == 40 else packet,
    )
    frames, notes = read(path)
    assert f"has {99 - len(frames)} damaged packets" in notes[0]


@pytest.mark.parametrize(("kind", "red"), [(8, (0, 0)), (9, (0, 1)), (10, (1, 0)), (11, (1, 1))])
def test_a_bayer_mosaic_keeps_its_depth_and_its_colours(tmp_path, kind, red):
    cell = np.full((2, 2), 1001, "<u2")
    cell[red], cell[1 - red[0], 1 - red[1]] = 3001, 201
    header = b"LUCAM-RECORDER" + struct.pack("<7i", 0, kind, 0, 16, 12, 12, 2) + bytes(136)
    (tmp_path / "sky.ser").write_bytes(header + np.tile(cell, (2, 6, 8)).tobytes())
    assert (first_picture(tmp_path / "sky.ser").to_array() == (3001, 1001, 201)).all()


def test_rows_may_be_stored_from_the_bottom_up():
    upright = passing_square()[0][..., 0].copy()
    frame = av.VideoFrame.from_ndarray(upright[::-1].copy(), "gray")
    flipped = filtered(frame, filter_graph(frame, ("vflip", "")))
    assert flipped.planes[0].line_size < 0
    assert np.array_equal(plane_views(flipped)[0], upright)


@pytest.mark.parametrize("name", ["holed.mkv", "holed.avi", "holed.flv"])
def test_packets_that_the_demuxer_passes_over_are_counted(tmp_path, name):
    path = write_video(tmp_path / name, options={"x264-params": "keyint=1"}, sound="mp3")
    places = packet_places(path)
    start, end = places[14][0] - 8 * (name != "holed.flv"), places[16][0] - 20
    data = path.read_bytes()
    path.write_bytes(data[:start] + bytes(end - start) + data[end:])
    frames, notes = read(path)
    assert len(frames) < 40
    assert f"has {40 - len(frames)} damaged packets" in notes[0]


@pytest.mark.parametrize("name", ["long.mp4", "long.mkv", "long.ts"])
def test_a_long_clip_is_spread_over_by_its_keyframes(tmp_path, monkeypatch, name):
    monkeypatch.setattr(video, "_SPREAD_PIXELS", 10 * WIDTH * HEIGHT)
    with open_source(write_video(tmp_path / name, 120, options={"sc_threshold": "0"})) as source:
        frames = source.spread(4)
    found = numbers(frames)
    assert [frame.time * RATE for frame in frames] == found
    assert np.allclose(found, [15, 45, 75, 105], atol=10)


def test_reading_thousands_of_frames_does_not_abort_python(tmp_path):
    path = write_video(tmp_path / "clip.avi", [numbered(0, 16, 16)] * 200, codec="rawvideo")
    script = (
        "import sys; from cleanplate.media import open_source; clip = open_source(sys.argv[1]); "
        "print(sum(1 for _ in range(60) for _ in clip.frames()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path]).strip() == b"12000"
