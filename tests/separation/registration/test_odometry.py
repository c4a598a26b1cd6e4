"""Following the camera."""

import cv2
import numpy as np
import pytest

from camera_paths import SHAPE, camera, error, fixes_of, poses_of, scenery, view, window
from cleanplate.separation.registration.poses import STILL, shift

WORLD = scenery(shape=(500, 1000))
WIDE = scenery(shape=(160, 500))


def slid(places):
    return np.stack([shift(x / SHAPE[1], y / SHAPE[0]) for x, y in places])


def test_a_still_camera_gives_the_identity_itself_in_any_light():
    frames = [scenery() * light for light in np.r_[1:0.3:20j, [1] * 5]]
    assert all(fix.pose is STILL and fix.registered for fix in fixes_of(frames))


def test_flowing_water_is_no_pan():
    frames = np.stack([window(WIDE, 1.5 * i) for i in range(80)])
    frames[:, :30] = frames[0, :30]
    assert all(fix.pose is STILL for fix in fixes_of(frames))


def test_a_lorry_that_fills_most_of_the_view_is_no_pan():
    frames = np.stack([scenery(1)] * 70)
    for index, frame in enumerate(frames[1:], 1):
        frame[25:, : 4 * index] = WIDE[:95, 300 - 4 * index : 460 - 4 * index][:, : 4 * index]
    assert all(fix.pose is STILL for fix in fixes_of(frames))


def test_shake_is_followed():
    places = np.random.default_rng(0).uniform(-5, 5, (40, 2))
    assert error(poses_of([window(WIDE, *p) for p in places]), slid(places)) < 0.15


def test_moving_along_straight_lines_is_not_taken_for_water():
    world, rows = WIDE.copy(), np.arange(20, 50)
    world[rows] += 70 * np.sin(1.3 * rows + 2 * np.sin(0.37 * rows))[:, None]
    places = [(min(0.6 * i, 12), 0) for i in range(50)]
    assert error(poses_of([window(world, *p) for p in places]), slid(places)) < 0.2


def test_a_camera_that_comes_to_rest_keeps_one_pose():
    fixes = fixes_of([window(WIDE, min(3 * i, 60)) for i in range(45)])
    assert all(fix.pose is fixes[-1].pose for fix in fixes[-10:])


def test_a_camera_that_moved_while_its_view_was_blocked_is_found_again():
    frames = [window(WIDE), *map(scenery, range(1, 21)), *[window(WIDE, 4, -3)] * 15]
    assert np.allclose(poses_of(frames)[-1], slid([(4, -3)])[0], atol=0.002)


@pytest.mark.parametrize(
    "path",
    [
        lambda t: camera(yaw=t, pitch=8 * np.sin(t / 9)),
        lambda t: camera(roll=4 * t),
        lambda t: camera(zoom=1.6 ** -np.sin(t / 19)),
        lambda t: camera(yaw=17 * np.clip(t - 20, 0, 4)),
    ],
    ids=["pan", "roll", "zoom", "sudden"],
)
def test_turns_and_zooms_are_followed_as_the_light_changes(path):
    cameras = [path(t) for t in range(60)]
    frames = [view(WORLD, c) * (0.8 + 0.2 * np.cos(t / 5)) for t, c in enumerate(cameras)]
    assert all(fix.registered for fix in fixes_of(frames))
    assert error(poses_of(frames), cameras) < 0.5


def test_a_blurred_start_is_no_cut():
    frames = [window(WIDE)] * 5 + [cv2.blur(window(WIDE, 20 * i), (9, 1)) for i in range(1, 9)]
    assert all(fix.registered for fix in fixes_of(frames))


def test_a_large_subject_that_the_camera_follows_is_not_the_scene():
    cameras = [camera(yaw=t) for t in range(60)]
    frames = np.stack([view(WORLD, c) for c in cameras])
    frames[:, 15:, 45:115] = scenery(1)[15:, 45:115]
    assert error(poses_of(frames), cameras) < 1.5


def test_a_full_turn_ends_where_it_began():
    cameras = [camera(yaw) for yaw in range(0, 361, 4)]
    poses = poses_of([view(WORLD, c) for c in cameras])
    assert np.allclose(np.linalg.det(poses), 1)
    assert error(poses[[0, -1]], [STILL, STILL]) < 0.1


@pytest.mark.parametrize("speed", [0, 3, 30])
@pytest.mark.parametrize("seed", range(1, 5))
def test_a_cut_loses_the_camera(speed, seed):
    *_, before, after = fixes_of([*(window(WIDE, speed * i) for i in range(6)), scenery(seed)])
    assert before.registered
    assert not after.registered
    assert not after.connected
    assert after.pose is before.pose


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (9, 9), (36, 36), SHAPE])
@pytest.mark.parametrize("noise", [0, 30])
def test_pictures_of_nothing_leave_the_camera_still(shape, noise):
    frames = np.full((30, *shape), 4 * noise)
    assert all(fix.pose is STILL for fix in fixes_of(frames, noise))


def test_a_slow_drift_over_a_crowd_is_followed():
    places = [(max(0, t - 20) / 12, 0) for t in range(70)]
    frames = np.stack([window(WIDE, *p) for p in places])
    for time, frame in enumerate(frames):
        frame[:, 35:125] = scenery(time + 1, (120, 90))
    assert error(poses_of(frames), slid(places)) < 0.8
