"""Opacity and the subject's own colour, at full size."""

import cv2
import numpy as np
import pytest

from scenes import disc, mattes_of, scenery, separated

SIZE = 480, 640
COLOUR = np.array([235, 170, 40])
GROUND = cv2.resize(scenery(base=(50, 70, 150)), SIZE[::-1]).astype(np.float32)
CHOSEN = 9


def opacity(x):
    """A blurred body with a fringe of half-clear hairs."""
    alpha = disc(x, 260, 70, SIZE).astype(np.float32)
    for offset in range(-40, 41, 10):
        hair = alpha[165:200, x + offset : x + offset + 3]
        hair[:] = hair.clip(0.5)
    return cv2.blur(alpha, (15, 1))


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    alphas = np.stack([opacity(x) for x in range(90, 560, 28)])[..., None]
    result = separated(tmp_path_factory.mktemp("matte"), alphas * COLOUR + (1 - alphas) * GROUND)
    return result, alphas[..., 0]


def test_the_matte_is_the_true_opacity(scene):
    result, alphas = scene
    found = mattes_of(result) / 255
    is_partial = (alphas > 0.1) & (alphas < 0.9)
    assert np.abs(alphas.round() - alphas)[is_partial].mean() > 0.25  # the best yes or no
    assert np.abs(found - alphas)[is_partial].mean() < 0.16
    assert found[alphas == 1].mean() > 0.99 and found[alphas == 0].mean() < 0.001


def test_a_cut_out_has_no_halo_of_the_old_background(scene, tmp_path):
    result, alphas = scene
    folder = result.export(tmp_path, ["cutout-png"])["cutout-png"]
    saved = cv2.imread(str(sorted(folder.iterdir())[CHOSEN]), cv2.IMREAD_UNCHANGED)
    is_partial = (alphas[CHOSEN] > 0.3) & (alphas[CHOSEN] < 0.7)
    assert np.abs(result.frame(CHOSEN).frame[is_partial] - COLOUR).mean() > 55
    assert np.abs(saved[..., 2::-1][is_partial] - COLOUR).mean() < 26


def test_the_foreground_holds_only_the_subject_s_share_of_a_pixel(scene):
    result, alphas = scene
    alpha = alphas[CHOSEN]
    wrong = np.abs(result.frame(CHOSEN).foreground - alpha[..., None] * COLOUR)
    assert wrong[(alpha > 0.1) & (alpha < 0.9)].mean() < 15


def test_a_dark_window_in_a_pale_subject_on_dark_ground_stays_solid(tmp_path):
    frames = np.stack([0.4 * GROUND] * 12)
    for index, frame in enumerate(frames):
        frame[150:330, 40 * index :][:, :160] = 235
        frame[190:250, 40 * index + 20 :][:, :120] = 30, 40, 35
    matte = separated(tmp_path, frames).frame(5).matte
    assert matte[195:245, 225:335].mean() > 245
