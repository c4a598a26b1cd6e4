"""Photos too large to hold many of in memory take another way to the same result."""

import pickle
import tracemalloc
from copy import deepcopy

import numpy as np

import cleanplate
from cleanplate.core import threads
from cleanplate.media import open_source
from media_files import passing_square, read_video

_, FRAMES, _ = passing_square(8, 400, 301)


def test_huge_photos_give_the_same_layers_and_videos(tmp_path, monkeypatch):
    def made(name):
        with cleanplate.separate(FRAMES) as result:
            paths = result.export(tmp_path / name)
            return result.plate, *(
                read_video(paths[kind])[1] for kind in ("background", "foreground")
            )

    plate, *videos = made("usual")
    monkeypatch.setattr(threads, "_HUGE_PIXELS", 110_000)
    huge_plate, *huge_videos = made("huge")
    assert np.array_equal(plate, huge_plate)
    assert abs(np.subtract(videos, huge_videos, dtype=np.int16)).mean() < 1


def test_huge_pictures_are_held_outside_memory_and_can_be_sent(monkeypatch):
    monkeypatch.setattr(threads, "_HUGE_PIXELS", 110_000)
    with open_source(FRAMES) as source:
        tracemalloc.start()
        pictures = [deepcopy(frame.picture) for frame in source.frames()]
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert held < FRAMES.nbytes / 2
    assert np.array_equal(pickle.loads(pickle.dumps(pictures[5])).to_array(), FRAMES[5])
