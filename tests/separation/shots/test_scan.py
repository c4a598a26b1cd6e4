"""Shake, travel, cuts and long recordings."""

import cv2
import numpy as np
import pytest

from cleanplate.separation.shots import scan
from scenes import (
    HEIGHT,
    WIDTH,
    backgrounds_of,
    disc,
    error,
    f_measure,
    masks_of,
    painted,
    scenery,
    separated,
    walk,
)


def seen_from(places, *, striped_rows=0):
    world = scenery(size=(HEIGHT + 40, WIDTH + 240)).astype(np.float32)
    rows = np.arange(20, 20 + striped_rows)
    world[rows] += 70 * np.sin(1.3 * rows + 2 * np.sin(0.37 * rows))[:, None, None]
    middle = np.array([WIDTH, HEIGHT]) / 2 + 20
    return np.stack([cv2.getRectSubPix(world, (WIDTH, HEIGHT), middle + p) for p in places])


@pytest.fixture
def short_windows(monkeypatch):
    monkeypatch.setattr(scan, "WINDOW_FRAMES", 60)
    monkeypatch.setattr(scan, "OVERLAP_FRAMES", 12)


def test_shake_is_steadied_and_the_outputs_shake_with_the_source(tmp_path):
    grounds = seen_from(np.random.default_rng(0).uniform(-5, 5, (50, 2)))
    frames = painted(grounds, walk(50))
    result = separated(tmp_path, frames)
    assert f_measure(masks_of(result), walk(50)) > 0.93
    assert error(backgrounds_of(result), grounds).mean() < 2
    assert result.notes == []
    unsteadied = separated(tmp_path, frames, steadying=False)
    assert error(backgrounds_of(unsteadied), grounds).mean() > 3


@pytest.mark.parametrize("drift", [0, 0.3])
def test_a_dark_rim_on_a_shaking_picture_is_no_subject(tmp_path, drift):
    frames = painted(
        seen_from([(3 * np.sin(2 * i) + drift * i, 3 * np.cos(i)) for i in range(50)]), walk(50)
    )
    frames[:, :, -1] = frames[:, -1] = 0
    result = separated(tmp_path, frames)
    assert bool(result._scene.moves) == bool(drift)
    assert f_measure(masks_of(result), walk(50)) > 0.93


def test_flowing_water_is_no_pan(tmp_path):
    frames = seen_from([(x, 0) for x in np.arange(80) * 1.5])
    frames[:, :30] = frames[0, :30]
    assert not separated(tmp_path, frames)._scene.moves


def test_moving_along_straight_lines_is_not_taken_for_water(tmp_path):
    grounds = seen_from([(min(0.6 * i, 12), 0) for i in range(50)], striped_rows=30)
    assert f_measure(masks_of(separated(tmp_path, painted(grounds, walk(50)))), walk(50)) > 0.95


def test_a_cut_starts_a_new_model(tmp_path):
    grounds = np.stack([scenery(1)] * 30 + [scenery(2)] * 45)
    truth = np.concatenate([walk(30), walk(45)])
    result = separated(tmp_path, painted(grounds, truth))
    assert result.cuts == [30]
    assert min(map(f_measure, masks_of(result), truth, strict=True)) > 0.9
    assert error(result.plate, scenery(2)).mean() < 2


def test_a_cut_from_a_crowded_scene_is_found(tmp_path):
    random = np.random.default_rng(0)
    crowds = [
        np.any([disc(*p, 20) for p in random.uniform(0, WIDTH, (12, 2))], 0) for _ in range(30)
    ]
    frames = np.concatenate([painted(scenery(1), np.stack(crowds)), painted(scenery(2), walk(30))])
    assert separated(tmp_path, frames).cuts == [30]


@pytest.mark.parametrize("count", range(9, 13))
def test_a_pan_may_end_on_any_frame(tmp_path, count):
    result = separated(tmp_path, seen_from([(4 * i, 0) for i in range(count)]))
    assert len(backgrounds_of(result)) == count


def test_a_dissolve_starts_a_new_model(tmp_path):
    share = np.r_[[0] * 50, np.linspace(0, 1, 15), [1] * 60][:, None, None, None]
    grounds = (1 - share) * scenery(1) + share * scenery(2, base=(90, 100, 150))
    truth = np.concatenate([walk(60), walk(65)])
    result = separated(tmp_path, painted(grounds, truth))
    clear = np.r_[:50, 65:125]
    assert f_measure(masks_of(result)[clear], truth[clear]) > 0.9
    assert error(backgrounds_of(result), grounds)[clear].mean() < 2.5


def test_a_fade_from_black_is_light(tmp_path):
    light = np.minimum(np.arange(60) / 20, 1)[:, None, None, None]
    result = separated(tmp_path, painted(scenery(), walk(60)) * light)
    assert f_measure(masks_of(result)[10:], walk(60)[10:]) > 0.93
    assert error(backgrounds_of(result), scenery() * light).mean() < 2


def test_day_into_night_has_no_seam(tmp_path, short_windows):
    light = np.linspace(1.2, 0.3, 240)[:, None, None, None]
    truth = np.concatenate([walk(40)] * 6)
    result = separated(tmp_path, painted(scenery(), truth) * light)
    backgrounds = backgrounds_of(result)
    assert len(backgrounds) == 240
    assert error(backgrounds[1:], backgrounds[:-1]).mean(axis=(1, 2)).max() < 1.5
    assert error(backgrounds, scenery() * light).mean(axis=(1, 2)).max() < 2.5
    assert f_measure(masks_of(result), truth) > 0.93
    assert np.array_equal(result.frame(3).background, backgrounds[3])  # back from the store


@pytest.mark.parametrize("order", [1, -1])
def test_a_subject_that_rests_for_whole_windows_stays_foreground(tmp_path, short_windows, order):
    truth = np.concatenate([walk(80)[[0] * 140], walk(80)])[::order]
    result = separated(tmp_path, painted(scenery(), truth))
    assert min(map(f_measure, masks_of(result), truth, strict=True)) > 0.9
