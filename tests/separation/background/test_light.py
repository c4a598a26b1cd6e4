"""What counts as background: light, shadow and restless scenery."""

import cv2
import numpy as np
import pytest

from cleanplate.separation.foreground.labelling import without_blinks
from scenes import (
    HEIGHT,
    WIDTH,
    backgrounds_of,
    error,
    f_measure,
    masks_of,
    mattes_of,
    painted,
    scenery,
    separated,
    walk,
)

COUNT = 150
TIME = np.arange(COUNT)[:, None, None, None]
ACROSS = np.linspace(0, 1, WIDTH)[:, None]
LIGHTS = {
    "dusk": 1 - 0.6 * TIME / COUNT,
    "exposure step": np.where(TIME < 60, 1, 0.55),
    "overexposure": np.where(TIME < 100, 1, 1.9),
    "flicker": 1 + 0.15 * np.sin(2.1 * TIME),
    "flash": np.where(TIME == 77, 1.5, 1),
    "lamp at one side": 0.7 + 0.6 * ACROSS * (TIME > 90),
    "lamp in a corner": 1 + 0.5 * np.clip(3 * ACROSS - 2, 0, 1) * (TIME > 90),
    "white balance": 1 + np.array([0.15, 0, -0.15]) * (TIME > 70),
}


@pytest.mark.parametrize("name", LIGHTS)
def test_light_is_background_and_the_background_follows_it(tmp_path, name):
    truth = walk(COUNT)
    result = separated(tmp_path, painted(scenery(), truth) * LIGHTS[name])
    found = masks_of(result)
    assert min(map(f_measure, found, truth, strict=True)) > 0.85
    lit = np.clip(scenery() * LIGHTS[name], 0, 255)
    assert np.abs(backgrounds_of(result) - lit).mean(axis=(1, 2, 3)).max() < 4.5
    assert result.cuts == []


def test_ripples_are_background(tmp_path):
    random = np.random.default_rng(0)
    grounds = np.stack([scenery()] * 60)
    for ground in grounds:
        ground[40:] += cv2.resize(random.normal(0, 25, (40, 20)), (WIDTH, HEIGHT - 40))[..., None]
    truth = walk(60, y=80)
    assert f_measure(masks_of(separated(tmp_path, painted(grounds, truth))), truth) > 0.9


@pytest.mark.parametrize("left", [0.5, 0.75])
def test_a_shadow_is_in_the_mask_only_on_request_and_never_in_the_background(tmp_path, left):
    subject = walk(40, y=50)
    shadow = walk(40, y=72) & ~subject
    frames = painted(np.where(shadow[..., None], left * scenery(), scenery()), subject)
    result = separated(tmp_path, frames)
    assert masks_of(result)[shadow].mean() < 0.15
    assert masks_of(result)[subject].mean() > 0.97
    assert error(backgrounds_of(result), scenery())[shadow].mean() < 2.5
    kept = mattes_of(separated(tmp_path, frames, keep_shadows=True))
    assert np.mean(kept[shadow] > 64) > 0.9  # a shadow is partly clear


def test_a_pale_streak_is_a_subject(tmp_path):
    streak = np.zeros_like(walk(30))
    streak[:, 65:68] = walk(30, y=50)[:, 56:57]
    soft = np.stack([cv2.GaussianBlur(mask.astype(float), (0, 0), 1.2) for mask in streak])
    grounds = (1 - 0.2 * soft[..., None]) * np.full(3, 150.0)
    assert masks_of(separated(tmp_path, grounds))[streak].mean() > 0.9


def test_a_dark_animal_keeps_its_pale_tail(tmp_path):
    body = walk(30, y=50)
    tail = np.zeros_like(body)
    for mask, x in zip(tail, np.linspace(15, WIDTH - 15, 30).astype(int), strict=True):
        mask[63:90, x : x + 2] = True
    frames = painted(painted(np.full(3, 150.0), tail, [115] * 3), body, [30] * 3)
    # Next to the body it looks like a thin part of that, which is partly clear.
    assert np.mean(mattes_of(separated(tmp_path, frames))[tail] > 64) > 0.9


def test_a_blink_is_outvoted_but_a_fast_subject_is_not():
    calm, nothing = np.full((9, 9), 100, np.float32), np.zeros((9, 9), np.uint8)
    spot = np.pad(np.ones((3, 3), np.uint8), 3)
    assert not without_blinks([nothing, spot, nothing], [calm] * 3).any()
    assert (without_blinks([spot, nothing, spot], [calm] * 3) == spot).all()
    assert (without_blinks([nothing, spot, nothing], [calm, calm + 50 * spot, calm]) == spot).all()
