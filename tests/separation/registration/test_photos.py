"""Aligning photos."""

import numpy as np
import pytest

from camera_paths import camera, error, scenery, view
from cleanplate.core.job import Job
from cleanplate.separation.registration import photos
from cleanplate.separation.registration.photos import poses_of_photos
from cleanplate.separation.registration.poses import STILL

SHAPE = (240, 320)
WORLD = scenery(shape=(700, 2000))


def photo(light=1, **angles):
    return np.uint8(light * view(WORLD, camera(**angles, shape=SHAPE), SHAPE))


def test_photos_align_on_the_middle_one_however_they_were_held():
    ways = [{"yaw": -20, "roll": 180}, {"yaw": 20, "roll": 90}, {}, {"pitch": 9, "zoom": 1.5}]
    greys = [photo(light, **way) for light, way in zip((1, 0.4, 1, 1.1), ways, strict=True)]
    *poses, stranger = poses_of_photos([*greys, np.uint8(scenery(1, SHAPE))], Job())
    assert stranger is None
    assert poses[2] is STILL
    assert error(poses, [camera(**way, shape=SHAPE) for way in ways], SHAPE) < 0.15


def test_photos_from_a_tripod_do_not_move():
    greys = [photo(light) for light in (1, 0.7, 0.9, 1)]
    for index, grey in enumerate(greys):
        grey[80:, 70 * index : 70 * index + 90] = scenery(1, (160, 90))
    assert all(pose is STILL for pose in poses_of_photos(greys, Job()))


def test_only_likely_pairs_are_matched(monkeypatch):
    tried, link_between = [], photos.link_between
    monkeypatch.setattr(photos, "link_between", lambda *a: tried.append(a) or link_between(*a))
    yaws = np.random.default_rng(0).permutation(14) * 12
    poses = poses_of_photos([photo(yaw=yaw) for yaw in yaws], Job())
    assert error(poses, [camera(yaw, shape=SHAPE) for yaw in yaws], SHAPE) < 0.2
    assert len(tried) < 3 * len(yaws)


@pytest.mark.parametrize("shape", [(1, 1), (16, 16), SHAPE])
def test_blank_photos_match_nothing(shape):
    assert poses_of_photos([np.zeros(shape, np.uint8)] * 3, Job()) == [None] * 3
    assert poses_of_photos([], Job()) == []
