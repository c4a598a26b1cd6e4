"""One contract, for every kind of source."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import cv2
import numpy as np
import pytest
import tifffile

from cleanplate.media import open_source
from media_files import RATE, numbered, numbers, write_video

COUNT = 40
UNEVEN = [n + 7 * (n > 12) + 30 * (n > 25) for n in range(COUNT)]
B_FRAMES = {"x264-params": "b-adapt=0:bframes=3:scenecut=0"}
OPEN_GOP = {"x264-params": "b-adapt=0:bframes=3:scenecut=0:open-gop=1"}


def photos(path):
    path.mkdir()
    for number in range(COUNT):
        cv2.imwrite(str(path / f"shot {number}.png"), numbered(number))


def stack(path):
    tifffile.imwrite(path, np.array([numbered(number)[..., 0] for number in range(COUNT)]))


def stacks(path):
    path.mkdir()
    for first in range(0, COUNT, 8):
        pages = [numbered(number) for number in range(first, first + 8)]
        tifffile.imwrite(path / f"part {first}.tif", np.array(pages))


def joined(path):
    """Two recordings end to end, each with a clock that starts afresh."""
    for part in (range(15), range(15, COUNT)):
        piece = write_video(path.with_name("part.ts"), list(map(numbered, part)), options=B_FRAMES)
        with path.open("ab") as file:
            file.write(piece.read_bytes())


def shown_as_stored(_, packet):
    packet.pts = packet.dts = packet.dts + 2
    return packet


def video(**how):
    return lambda path: write_video(path, COUNT, **how)


MAKERS = {
    "plain.mp4": video(options=B_FRAMES),
    "open-gop.mp4": video(options=OPEN_GOP),
    "open-gop.ts": video(options=OPEN_GOP),
    "uneven.mp4": video(options=B_FRAMES, stamps=UNEVEN),
    "uneven.mkv": video(options=B_FRAMES, stamps=UNEVEN),
    "fragmented.mp4": video(muxer={"movflags": "frag_keyframe+empty_moov"}),
    "shuffled-stamps.mkv": video(options=B_FRAMES, restamp=shown_as_stored),
    "late.mkv": video(stamps=range(500, 500 + COUNT)),
    "late.mp4": video(stamps=range(500, 500 + COUNT)),
    "no-duration.webm": video(codec="libvpx-vp9", muxer={"live": "1"}, options={"cpu-used": "8"}),
    "no-stamps.h264": video(options=B_FRAMES),
    "b-frames.avi": video(codec="mpeg4", tags={"max_b_frames": 2}),
    "h264.avi": video(options=B_FRAMES),
    "program.mpg": video(codec="mpeg2video", tags={"max_b_frames": 2}),
    "all-keyframes.mov": video(codec="prores", pixels="yuv422p10le"),
    "flash.flv": video(),
    "joined.ts": joined,
    "palette.gif": video(codec="gif", pixels="rgb8"),
    "photos": photos,
    "stack.tif": stack,
    "stacks": stacks,
}


@pytest.fixture(scope="module", params=MAKERS)
def path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / request.param
    MAKERS[request.param](path)
    return path


@pytest.fixture
def source(path):
    with open_source(path) as source:
        yield source


@pytest.fixture
def times(path):
    return [Fraction(n, RATE) for n in (UNEVEN if "uneven" in path.name else range(COUNT))]


def test_every_frame_comes_once_at_its_time(source, times):
    frames = list(source.frames())
    assert numbers(frames) == list(range(COUNT))
    assert [frame.time for frame in frames] == times
    assert all(plane.flags.c_contiguous for plane in frames[0].picture.planes)
    assert [note for note in source.notes if "were joined" not in note] == []


def test_seeking_lands_on_the_frame_asked_for(source, times):
    for index in np.random.default_rng(0).permutation(COUNT):
        for time in (times[index], float(times[index]), times[index] + 0.03):
            frame = source.frame_at(time)
            assert (numbers([frame]), frame.time) == ([index], times[index])
    assert numbers([source.frame_at(-1), source.frame_at(999)]) == [0, COUNT - 1]


def test_a_range_includes_its_start_and_not_its_end(source, times):
    for first in (37, 0, 9, 10, 11, 20, 29):
        frames = list(source.frames(float(times[first]), float(times[first + 2])))
        assert numbers(frames) == [first, first + 1]
        assert [frame.time for frame in frames] == times[first : first + 2]
    assert list(source.frames(999)) == []


def test_a_spread_covers_the_range(source, times):
    found = numbers(source.spread(5, times[10], times[30]))
    assert len(found) == 5
    assert found == sorted(found)
    assert found[0] == 10
    assert 25 <= found[-1] < 30


def test_readers_in_several_threads_do_not_disturb_each_other(source, times):
    starts = [30, 0, 20, 10]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda start: numbers(source.frames(times[start])), starts)
    assert list(found) == [list(range(start, COUNT)) for start in starts]


@pytest.mark.parametrize("given", [np.array, list, iter])
def test_frames_in_memory_are_a_clip(given):
    with open_source(given([numbered(number) for number in range(5)]), frame_rate=10) as source:
        assert numbers(source.frames(0.2)) == [2, 3, 4]


def test_a_list_of_files_is_taken_in_its_own_order(tmp_path):
    photos(tmp_path / "photos")
    with open_source([tmp_path / "photos" / f"shot {n}.png" for n in (9, 3, 20)]) as source:
        assert numbers(source.frames()) == [9, 3, 20]
