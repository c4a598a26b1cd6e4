"""What counts as foreground."""

import cv2
import numpy as np
import pytest

import cleanplate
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


def test_a_moving_subject_is_cut_out_and_leaves_a_clean_plate(tmp_path):
    truth = walk(40)
    result = separated(tmp_path, painted(scenery(), truth))
    assert f_measure(masks_of(result), truth) > 0.95
    assert error(result.plate, scenery()).mean() < 2


def test_a_subject_still_from_the_first_frame_for_most_of_the_clip_leaves_no_ghost(tmp_path):
    truth = np.concatenate([walk(25)[[3] * 75], walk(25)[3:]])
    frames = painted(scenery(), truth)
    result = separated(tmp_path, frames)
    assert f_measure(masks_of(result), truth) > 0.95
    assert error(result.plate, scenery())[truth[0]].mean() < 3
    assert error(np.median(frames, axis=0), scenery())[truth[0]].mean() > 15


def test_a_scene_that_is_mostly_covered_is_found(tmp_path):
    random = np.random.default_rng(0)
    frames, truth = np.stack([scenery()] * 80), np.zeros((80, HEIGHT, WIDTH), bool)
    for frame, mask in zip(frames, truth, strict=True):
        for x, y, shade in random.uniform((-20, -20, 0.5), (WIDTH + 20, HEIGHT + 20, 1.5), (9, 3)):
            frame[disc(x, y, 36)] = shade * np.array([30, 90, 20])
            mask |= disc(x, y, 36)
    assert truth.mean() > 0.65
    result = separated(tmp_path, frames)
    assert error(result.plate, scenery()).mean() < 3
    assert f_measure(masks_of(result), truth) > 0.95


@pytest.mark.parametrize("grey", [30, 90, 125, 230])
@pytest.mark.parametrize(
    "ground", [scenery(base=(170, 170, 170)), np.full((HEIGHT, WIDTH, 3), 170.0)]
)
def test_a_plain_grey_subject_is_whole_and_no_shadow(tmp_path, ground, grey):
    truth = np.stack([disc(x, 60, 24) for x in np.linspace(20, 140, 30)])
    result = separated(tmp_path, painted(ground, truth, [grey] * 3))
    assert f_measure(masks_of(result), truth) > 0.9


def test_a_gap_that_shows_the_background_stays_open(tmp_path):
    places = np.linspace(20, 140, 30)
    truth = np.stack([disc(x, 60, 20) & ~disc(x, 60, 10) for x in places])
    found = masks_of(separated(tmp_path, painted(scenery(), truth)))
    assert found[np.stack([disc(x, 60, 7) for x in places])].mean() < 0.05


def test_an_empty_noisy_scene_gives_an_empty_mask(tmp_path):
    result = separated(tmp_path, [scenery()] * 40, noise=6)
    assert masks_of(result).mean() < 0.0005
    assert result.events == []


def test_a_thin_line_keeps_its_width_in_a_large_picture(tmp_path):
    size = 720, 1280
    ground = np.full((*size, 3), 160, np.float32)
    truth = np.zeros((12, *size), np.uint8)
    for i, mask in enumerate(truth):
        cv2.line(mask, (100 + 80 * i, 200), (200 + 80 * i, 500), 1, 2)
    result = separated(tmp_path, [ground - 100 * mask[..., None] for mask in truth])
    assert f_measure(masks_of(result), truth > 0) > 0.8


def test_a_large_picture_gets_edges_finer_than_its_view(tmp_path):
    size = 720, 960
    ground = cv2.resize(scenery(), size[::-1]).astype(np.float32)
    truth = np.stack([disc(x, 360, 60, size) for x in np.linspace(80, 880, 12)])
    result = separated(tmp_path, [painted(ground, mask, (240, 200, 60)) for mask in truth])
    assert f_measure(masks_of(result), truth) > 0.98
    assert backgrounds_of(result).shape == (12, *size, 3)


def test_a_faint_speck_that_rests_is_kept(tmp_path):
    places = [30] * 30 + list(np.linspace(30, 130, 30))
    truth = np.stack([disc(x, 60, 1.5) for x in places])
    result = separated(tmp_path, painted(np.full((HEIGHT, WIDTH, 3), 150.0), truth, [120] * 3))
    assert (masks_of(result) & truth).any(axis=(1, 2)).all()


def test_a_handful_of_photos_is_enough(tmp_path):
    for i, mask in enumerate(walk(4)):
        photo = painted(scenery(), mask) * (0.85 + 0.1 * i)
        cv2.imwrite(str(tmp_path / f"{i}.png"), photo[..., ::-1].round().astype(np.uint8))
    result = cleanplate.separate(tmp_path)
    assert error(result.plate, scenery()).max() < 8
    assert f_measure(masks_of(result), walk(4)) > 0.95


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(2, 2, 2, 3), (30, 16, 300, 3)])
def test_blank_and_tiny_clips_work(tmp_path, shape, level):
    result = separated(tmp_path, np.full(shape, level), noise=0)
    assert not masks_of(result).any()
    assert np.abs(result.plate.astype(int) - level).max() <= 2


@pytest.mark.parametrize("radius", [25, 80])
def test_the_only_textured_thing_on_a_blank_ground_is_not_taken_for_the_scene(tmp_path, radius):
    size, places = (240, 320), np.linspace(60, 360, 40).astype(int)
    clothes = 2 * scenery(3, size, base=(170, 80, 70)) - 120
    truth = np.stack([disc(x, 120, radius, size) for x in places])
    frames = np.where(truth[..., None], [np.roll(clothes, x, 1) for x in places], 150)
    result = separated(tmp_path, frames)
    assert f_measure(masks_of(result), truth) > 0.97
    assert not result._scene.moves


def walker(x):
    """Masks of a head, a shirt, legs, and a long shadow from the feet."""
    head, shirt, legs, shadow = np.zeros((4, HEIGHT, WIDTH), np.uint8)
    cv2.circle(head, (x, 18), 7, 1, -1)
    cv2.rectangle(shirt, (x - 12, 26), (x + 12, 58), 1, -1)
    cv2.rectangle(legs, (x - 8, 59), (x + 8, 90), 1, -1)
    cv2.line(shadow, (x + 6, 90), (x + 60, 108), 1, 10)
    return head > 0, shirt > 0, legs > 0, shadow > legs


def test_a_grey_shirt_stays_and_a_long_hard_shadow_goes(tmp_path):
    head, shirt, legs, shadow = np.stack([walker(x) for x in range(15, 135, 4)], axis=1)
    frames = painted(np.full(3, 190.0), shadow, [75] * 3)
    for part, colour in (head, (190, 130, 100)), (shirt, [130] * 3), (legs, (20, 30, 90)):
        frames = painted(frames, part, colour)
    found = masks_of(separated(tmp_path, frames))
    assert found[shirt].mean() > 0.97 and found[legs].mean() > 0.97
    assert found[shadow].mean() < 0.2


def test_a_place_that_one_photo_alone_shows_empty_comes_from_that_photo(tmp_path):
    """Dark coats cover it in all the others, and are more like each other than like the scene."""
    for index, (x, y) in enumerate([(70, 55), (90, 65), (80, 45), (20, 100), (75, 70), (88, 50)]):
        photo = painted(scenery(), disc(x, y, 26), [25 + index] * 3)
        cv2.imwrite(str(tmp_path / f"{index}.png"), photo[..., ::-1].round().astype(np.uint8))
    assert error(cleanplate.separate(tmp_path).plate, scenery()).max() < 12
