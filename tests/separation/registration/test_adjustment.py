"""Adjusting a window's poses, and telling parallax."""

import cv2
import numpy as np
import pytest

from camera_paths import SHAPE, camera, error, poses_of, scenery, view, window
from cleanplate.core.job import Job
from cleanplate.separation.registration.adjustment import adjusted
from cleanplate.separation.registration.parallax import MOST_MISFIT, misfit
from cleanplate.separation.registration.poses import rebased, shift, to_pixels

WORLD = scenery(shape=(500, 1000))


def misfit_of(frames):
    return misfit(poses_of(frames), dict(list(enumerate(frames))[::3]))


def test_drift_is_taken_out_of_every_frame():
    cameras = np.stack([camera(30 * np.sin(t / 15), t / 15) for t in range(121)])
    truths = np.linalg.solve(cameras[0], cameras)
    drifting = np.stack([truth @ shift(t / 8000, t / 9000) for t, truth in enumerate(truths)])
    samples = {t: view(WORLD, cameras[t]) for t in range(0, 121, 5)}
    assert error(drifting, truths) > 2
    assert error(adjusted(drifting, samples, Job()), truths) < 0.2


def test_a_pan_with_a_subject_fits_one_canvas():
    frames = np.stack([view(WORLD, camera(t, zoom=1 + t / 200)) for t in range(60)])
    frames[:, 30:, 60:100] = scenery(1)[30:, 60:100]
    assert misfit_of(frames) < MOST_MISFIT / 2


def test_layers_at_several_depths_do_not():
    speeds = 2.0, 2.3, 1.8, 2.15
    layers = [scenery(seed, (70, 400)) for seed in range(4)]
    frames = [
        np.vstack(
            [window(la, s * t, shape=(30, 160)) for la, s in zip(layers, speeds, strict=True)]
        )
        for t in range(60)
    ]
    assert misfit_of(frames) > MOST_MISFIT


def test_nor_does_circling_over_a_floor():
    def circled(angle):
        turn = np.vstack([cv2.getRotationMatrix2D((250, 250), angle, 1), (0, 0, 1)])
        tilt = np.array([[1, -0.2, 0], [0, 0.6, 0], [0, -0.4, 1]])
        matrix = rebased(tilt, to_pixels(SHAPE)) @ shift(-170, -150) @ turn
        return cv2.warpPerspective(WORLD, matrix, SHAPE[::-1])

    assert misfit_of([circled(angle) for angle in range(0, 100, 2)]) > MOST_MISFIT


@pytest.mark.parametrize("shape", [(1, 1), (9, 9), SHAPE])
@pytest.mark.parametrize("step", [0, 0.1, 3])
@pytest.mark.parametrize("count", [1, 2, 6])
def test_blank_samples_change_nothing(shape, step, count):
    poses = np.stack([shift(step * i, 0) for i in range(count)])
    samples = dict.fromkeys(range(count), np.zeros(shape, np.float32))
    assert np.allclose(adjusted(poses, samples, Job()), poses)
    assert np.isfinite(misfit(poses, samples))
