"""What happens to real recordings must not change the result."""

import cv2
import numpy as np
import pytest

import cleanplate
from cleanplate import Settings
from scenes import (
    HEIGHT,
    WIDTH,
    disc,
    error,
    f_measure,
    film,
    masks_of,
    painted,
    scenery,
    separated,
)

COUNT = 80
GROUND = 1.5 * scenery() - 60
# It crosses, and then lingers for most of the second half.
PLACES = np.interp(np.arange(COUNT), [0, 45, COUNT], [15, 115, 125])
TRUTH = np.stack([disc(x, 60) for x in PLACES])
FRAMES = painted(GROUND, TRUTH)
LATE = (np.arange(COUNT) >= COUNT // 2)[:, None, None, None]


def infrared(frames):
    grey = (frames @ [0.299, 0.587, 0.114])[..., None].clip(0)
    return np.where(LATE, 255 * (grey / 255) ** 0.6, frames)


def hunting(frames):
    return [cv2.GaussianBlur(f, (0, 0), 2) if 20 <= i < 30 else f for i, f in enumerate(frames)]


CHANGES = {
    "dim": lambda frames: 0.15 * frames,
    "fog": lambda frames: 170 + 0.15 * frames,
    "light step": lambda frames: frames * np.where(LATE, 0.6, 1),
    "one lamp": lambda frames: frames * (1 - 0.6 * LATE * np.linspace(0, 1, WIDTH)[:, None]),
    "infrared": infrared,
    "hunting focus": hunting,
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_subject_is_found_and_nothing_else(tmp_path, name):
    found = masks_of(separated(tmp_path, CHANGES[name](FRAMES), noise=0.7))
    for part in np.split(np.arange(COUNT), 8):
        assert f_measure(found[part], TRUTH[part]) > 0.85, part


def grainy(frames):
    return frames + np.random.default_rng(0).normal(0, 1.5, (len(frames), HEIGHT, WIDTH, 1))


def test_a_frozen_stretch_does_not_become_the_plate(tmp_path):
    frames = grainy(FRAMES[:40])
    result = separated(tmp_path, frames[np.minimum(np.arange(400), 39)], noise=0)
    assert error(result.plate, GROUND)[TRUTH[39]].mean() < 3
    assert f_measure(masks_of(result)[39:], TRUTH[[39] * 361]) > 0.95


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("fade", [1, 12])
def test_a_blank_lead_in_does_not_become_the_plate(tmp_path, level, fade):
    shown = np.clip((np.arange(130) - 80) / fade, 0, 1)[:, None, None, None]
    frames = grainy(FRAMES[np.maximum(np.arange(130) - 85, 0)])
    result = separated(tmp_path, level + shown * (frames - level), noise=0)
    assert error(result.plate, GROUND).mean() < 3
    assert f_measure(masks_of(result)[95:], TRUTH[10:45]) > 0.9


def test_a_range_in_which_the_subject_rests_is_learnt_from_around_it(tmp_path):
    truth = np.stack(
        [disc(x, 60) for x in np.interp(np.arange(75), [0, 20, 55, 75], [15, 80, 80, 145])]
    )
    path = film(tmp_path / "rest.mp4", painted(GROUND, truth))
    part = cleanplate.separate(path, Settings(start=1, end=2))
    assert f_measure(masks_of(part), truth[25:50]) > 0.95
    assert error(part.plate, GROUND)[truth[30]].mean() < 3
    assert [layers.index for layers in part.frames()] == list(range(25))

    narrower, wider = Settings(start=1.2, end=1.6), Settings(start=0.5, end=2)
    assert not part.needs_new_solve(narrower) and part.needs_new_solve(wider)
    assert np.array_equal(part.with_settings(narrower).frame(5).matte, part.frame(10).matte)


def test_a_range_costs_no_more_in_a_longer_clip_and_still_sees_past_a_long_rest(tmp_path):
    size = 48, 64
    ground = scenery(size=size)
    places = np.interp(np.arange(1600), [0, 250, 300, 1300, 1350], [-10, -10, 30, 30, 80])
    path = film(tmp_path / "long.mp4", [painted(ground, disc(x, 24, 7, size)) for x in places])
    steps = []
    job = cleanplate.Job(on_progress=lambda progress: steps.append(progress.step))
    part = cleanplate.separate(path, Settings(start=31, end=32), job=job)
    assert steps.count("Reading the clip") < 900
    assert f_measure(masks_of(part), np.stack([disc(30, 24, 7, size)] * 25)) > 0.9


def test_surf_is_background(tmp_path):
    random = np.random.default_rng(0)
    grounds = np.stack([GROUND] * COUNT)
    for index, ground in enumerate(grounds):
        swell = cv2.resize(random.normal(0, 7, (10, 8)), (WIDTH, 60))
        foam = cv2.resize(random.uniform(20, 70, (8, 16)), (WIDTH, 24)) * (index % 20 < 4)
        ground[30:90] += swell[..., None]
        ground[40:64] += foam[..., None]
    frames = painted(grounds, TRUTH, [25] * 3)
    assert f_measure(masks_of(separated(tmp_path, frames)), TRUTH) > 0.85


def test_a_small_bush_that_never_rests_is_background(tmp_path):
    random = np.random.default_rng(0)
    frames = FRAMES.copy()
    frames[:, 8:28, 8:28] += random.normal(0, 18, (COUNT, 10, 10, 1)).repeat(2, 1).repeat(2, 2)
    assert masks_of(separated(tmp_path, frames))[:, 8:28, 8:28].mean() < 0.1


def test_a_swarm_of_small_subjects_is_found_and_the_camera_stays(tmp_path):
    size = 720, 1280
    ground = cv2.resize(scenery(), size[::-1], interpolation=cv2.INTER_CUBIC).astype(np.float32)
    swarm = np.zeros(size, np.uint8)
    for x, y in np.random.default_rng(0).integers(10, (1270, 710), (300, 2)).tolist():
        cv2.circle(swarm, (x, y), 4, 1, -1)
    truth = np.stack([np.roll(swarm, 3 * index, axis=1) for index in range(24)]) > 0
    result = separated(tmp_path, [painted(ground, mask, (220, 200, 190)) for mask in truth])
    assert f_measure(masks_of(result), truth) > 0.85


def test_what_a_creeping_subject_never_uncovers_is_filled_in(tmp_path):
    size = 180, 240
    ground, clothes = scenery(size=size), 3 * scenery(3, size, base=(170, 90, 80)) - 220
    truth = np.stack([disc(100 + index, 90, 45, size) for index in range(40)])
    frames = np.where(truth[..., None], [np.roll(clothes, x, 1) for x in range(40)], ground)
    result = separated(tmp_path, frames)
    assert f_measure(masks_of(result), truth) > 0.9
    never_seen = truth.all(axis=0)
    assert np.abs(frames[20] - ground)[never_seen].mean() > 80
    assert np.abs(result.plate - ground)[never_seen].mean() < 25

    cv2.imwrite(str(empty := tmp_path / "empty.png"), ground[..., ::-1].round().astype(np.uint8))
    given = separated(tmp_path, frames, background_image=empty)
    assert np.abs(given.plate - ground)[never_seen].mean() < 3 and not given.notes
