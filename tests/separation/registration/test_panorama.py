"""The whole scene in one picture."""

import cv2
import numpy as np
import pytest

from camera_paths import SHAPE, camera, poses_of, scenery, view, window
from cleanplate.separation.registration.panorama import panorama_of, surfaces
from cleanplate.separation.registration.poses import shift

WORLD = scenery(shape=(300, 1005))  # as long as a turn of the camera


def stitched(poses, frames):
    asked = []
    panorama = panorama_of(poses, lambda index: asked.append(index) or frames[index], lambda: None)
    assert asked == sorted(set(asked))
    return panorama, asked


def likeness(panorama, world, rows=40):
    """The worst correlation of pieces of the middle rows with the world's, which they must keep."""
    middle = panorama[len(panorama) // 2 - rows // 2 :][:rows, 10:-10, 0].astype(np.float32)
    twice = np.hstack([world, world])
    pieces = np.array_split(middle, middle.shape[1] // 60, axis=1)
    fits = [cv2.minMaxLoc(cv2.matchTemplate(twice, p, cv2.TM_CCOEFF_NORMED)) for p in pieces]
    assert np.ptp([fit[3][1] for fit in fits]) <= 3
    return min(fit[1] for fit in fits)


def test_a_still_camera_gives_its_picture():
    picture = np.uint16(np.dstack([scenery(seed) for seed in range(3)]) * 200)
    panorama, asked = stitched(np.stack([np.eye(3)] * 9), [picture] * 9)
    assert np.array_equal(panorama, np.dstack([picture, np.full(SHAPE, 65535)]))
    assert len(asked) == 1


@pytest.mark.parametrize("drift", [0, 0.002])
def test_more_than_a_full_turn_is_drawn_once_and_level(drift):
    cameras = [camera(yaw, pitch=3 * np.sin(yaw / 30 + 1)) for yaw in range(0, 500, 4)]
    frames = np.uint8([view(WORLD, c) for c in cameras])
    steps = np.linalg.solve(cameras[:-1], cameras[1:]) @ shift(drift, drift / 4)
    poses = [np.eye(3)]
    for step in steps:
        poses.append(poses[-1] @ step)
    panorama, asked = stitched(np.stack(poses), frames)
    assert len(asked) < 36
    assert abs(panorama.shape[1] - WORLD.shape[1]) < 10
    assert panorama[len(panorama) // 2, :, 1].all()
    assert likeness(panorama, WORLD) > 0.9


def test_a_long_slide_is_drawn_flat_with_its_light_evened():
    frames = [window(WORLD, 6 * t, 0.3 * t) * (0.9 + 0.1 * np.cos(t / 3)) for t in range(130)]
    panorama, _ = stitched(poses_of(frames), np.uint8(frames))
    assert np.allclose(panorama.shape[:2], (120 + 39, 160 + 774), atol=10)
    assert panorama[0, -1, 1] == panorama[-1, 0, 1] == 0
    assert likeness(panorama, WORLD) > 0.9


def test_changes_of_exposure_leave_no_seam():
    poses = np.stack([shift(t / 50, 0) for t in range(100)])
    frames = np.uint8([np.full((*SHAPE, 3), 120 + 30 * np.cos(t / 7)) for t in range(100)])
    row = stitched(poses, frames)[0][60, :, 0].astype(int)
    assert np.abs(row[8:] - row[:-8]).max() <= 3


def test_the_size_is_bounded(monkeypatch):
    monkeypatch.setattr(surfaces, "_LONGEST_SIDE", 200)
    poses = np.stack([shift(t / 50, 0) for t in range(100)])
    assert stitched(poses, np.zeros((100, *SHAPE), np.uint8))[0].shape[1] <= 200


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), SHAPE])
@pytest.mark.parametrize("degrees", [20, 400])
def test_blank_pictures_are_placed_by_their_poses(shape, degrees):
    cameras = np.stack([camera(yaw, shape=shape) for yaw in range(0, degrees, 5)])
    frames = np.zeros((len(cameras), *shape, 3), np.uint8)
    assert stitched(np.linalg.solve(cameras[0], cameras), frames)[0][..., 3].any()


def test_it_can_be_cancelled():
    def check():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        panorama_of(np.stack([shift(t / 9, 0) for t in range(9)]), None, check)
