"""Cameras that turn, zoom or travel, and photos taken by hand."""

import pickle
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile

import cleanplate
from cleanplate import Job, Region, Settings
from cleanplate.separation.shots import stretches
from media_files import read_video
from scenes import (
    backgrounds_of,
    disc,
    error,
    f_measure,
    film,
    masks_of,
    painted,
    scenery,
    separated,
)

SIZE = HEIGHT, WIDTH = 144, 192
WORLD = scenery(size=(300, 900)).astype(np.float32)
CLOTHES = scenery(7, SIZE, base=(200, 70, 50))


def view(x, y=150, roll=0, zoom=1, world=WORLD):
    matrix = cv2.getRotationMatrix2D((float(x), y), roll, zoom)
    matrix[:, 2] += WIDTH / 2 - x, HEIGHT / 2 - y
    return cv2.warpAffine(world, matrix, SIZE[::-1], flags=cv2.INTER_CUBIC)


def followed(grounds):
    """With a subject that the camera keeps near the middle."""
    places = [(96 + round(12 * np.sin(i / 6)), 76) for i in range(len(grounds))]
    truth = np.stack([disc(*place, 20, SIZE) for place in places])
    clothes = np.stack([np.roll(CLOTHES, x, axis=1) for x, _ in places])
    return np.where(truth[..., None], clothes, grounds), truth


def pan(count, speed=4):
    return np.stack(
        [
            view(130 + speed * i, 150 + 3 * np.sin(i / 3), 2 * np.sin(i / 9), 1 + i / 400)
            * (1 - i / 500)
            for i in range(count)
        ]
    )


def drive(count):
    """A floor, whose nearer rows slide by faster, under a far wall."""
    y, x = np.indices(SIZE, np.float32)
    speed = 1.5 + 4 * np.clip((y - 50) / (HEIGHT - 50), 0, 1)
    return np.stack([cv2.remap(WORLD, x + speed * i, y, cv2.INTER_CUBIC) for i in range(count)])


@pytest.fixture(scope="module")
def panned(tmp_path_factory):
    """In two stretches."""
    frames, truth = followed(grounds := pan(50))
    path = film(tmp_path_factory.mktemp("pan") / "pan.mp4", frames)
    reports = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stretches, "STRETCH_FRAMES", 30)
        with cleanplate.separate(path, job=Job(reports.append)) as result:
            yield result, grounds, truth, reports


def test_a_followed_subject_is_cut_out_of_a_pan(panned):
    result, grounds, truth, _ = panned
    assert min(map(f_measure, masks_of(result), truth, strict=True)) > 0.9
    errors = error(backgrounds_of(result), grounds)
    assert errors[truth].mean() < 3 and errors[~truth].mean() < 2
    assert (result.cuts, result.notes, result.events) == ([], [], [(0, 49)])


def test_the_background_is_the_frame_where_nothing_is_removed(panned):
    layers = panned[0].frame(10)
    assert np.array_equal(layers.background[:, :40], layers.frame[:, :40])


def test_any_frame_is_as_in_the_stream_also_where_stretches_overlap(panned):
    streamed = list(panned[0].frames())
    for index in 49, 28, 0:
        layers = panned[0].frame(index)
        assert np.array_equal(layers.matte, streamed[index].matte)
        assert np.array_equal(layers.background, streamed[index].background)


def test_the_plate_is_one_frames_empty_scene(panned):
    result, grounds, _, _ = panned
    assert error(grounds, result.plate).mean(axis=(1, 2)).min() < 2


def test_matte_settings_need_no_new_solve_and_regions_stay_in_the_picture(panned):
    result = panned[0]
    low, high = (masks_of(result.with_settings(Settings(sensitivity=s))).sum() for s in (0, 100))
    assert low < masks_of(result).sum() < high
    masks = masks_of(result.with_settings(Settings(ignored_regions=[Region(0, 0, 0.5, 1)])))
    assert not masks[..., :96].any() and masks[..., 96:].any(axis=(1, 2)).all()


def test_progress_only_rises(panned):
    fractions = [report.fraction for report in panned[3] if report.fraction is not None]
    assert fractions == sorted(fractions)


def test_every_kind_is_exported_and_the_panorama_holds_the_whole_pan(panned, tmp_path):
    paths = panned[0].export(tmp_path, "all")
    panorama = cv2.imread(paths["panorama"], cv2.IMREAD_UNCHANGED)
    assert abs(panorama.shape[1] / (WIDTH + 4 * 49) - 1) < 0.2
    blue, _, red, alpha = cv2.split(panorama.astype(np.int16))
    assert (alpha > 0).mean() > 0.7 and (red - blue > 80).mean() < 0.001
    alone = panned[0].export(tmp_path / "alone", "background")["background"]
    assert np.array_equal(read_video(alone)[1], read_video(paths["background"])[1])


def test_a_model_is_plain_data(panned):
    model = panned[0]._scene.models[0]
    assert np.array_equal(pickle.loads(pickle.dumps(model)).subjects.scores, model.subjects.scores)


def test_the_solver_splits_the_canvas_of_a_pan(panned):
    diagnosis = panned[0].diagnosis(10)
    assert diagnosis.rank >= 1
    assert np.median(np.abs(diagnosis.sparse)) < 4 < np.abs(diagnosis.sparse[34, 30:38]).mean()


@pytest.mark.parametrize("step", ["Following the camera", "Finding what moves"])
def test_cancelling_stops_the_work(panned, step):
    job = Job(lambda progress: progress.step == step and job.cancel())
    with pytest.raises(cleanplate.Cancelled):
        cleanplate.separate(panned[0].path, job=job)


def test_a_travelling_camera_tells_its_subject_from_parallax(tmp_path):
    frames, truth = followed(grounds := drive(30))
    result = separated(tmp_path, frames)
    assert f_measure(masks_of(result), truth) > 0.85
    assert error(backgrounds_of(result), grounds)[truth].mean() < 5
    assert result.diagnosis(10).rank == 0


@pytest.mark.parametrize("move", [pan, drive])
def test_a_camera_that_moves_alone_finds_nothing_and_bars_are_no_subject(tmp_path, move):
    frames = move(24)
    frames[:, :12] = frames[:, -12:] = 0
    assert masks_of(separated(tmp_path, frames)).mean() < 0.005


def test_a_fast_blurred_pan_is_no_cut_but_a_cut_in_a_pan_is(tmp_path):
    places = np.r_[[130] * 8, 130 + 36 * np.arange(1, 6), [310] * 8]
    frames = [cv2.blur(view(x), (1 + 14 * (130 < x < 310), 1)) for x in places]
    other = scenery(5, WORLD.shape[:2]).astype(np.float32)
    frames += [view(130 + 4 * i, world=other) for i in range(12)]
    assert separated(tmp_path, frames).cuts == [len(places)]


def test_a_long_rest_keeps_the_fixed_cameras_model(tmp_path, monkeypatch):
    monkeypatch.setattr(stretches, "LONG_REST", 30)
    places = np.r_[[130] * 40, 130 + 5 * np.arange(1, 21), [230] * 40]
    truth = np.stack([disc(20 + 4 * i % 150, 70, 14, SIZE) for i in range(100)])
    result = separated(tmp_path, painted(np.stack([view(x) for x in places]), truth))
    assert result._scene.moves == [range(40, 59)]
    assert f_measure(masks_of(result), truth) > 0.9


def test_a_blank_stretch_and_an_unused_background_are_noted_with_their_times(tmp_path):
    wall = np.clip((150 - abs(np.arange(900) - 450)) / 20, 0, 1).astype(np.float32)[:, None]
    frames = [view(130 + 8 * i, world=WORLD + wall * (120 - WORLD)) for i in range(75)]
    cv2.imwrite(tmp_path / "empty.png", frames[0].astype(np.uint8))
    lost, unused = separated(tmp_path, frames, background_image=tmp_path / "empty.png").notes
    assert re.search(r"or restless to follow the camera from 0:01\.\d to 0:0[12]", lost)
    assert "the camera moves from 0:00.0 to 0:03.0" in unused


def test_photos_are_lined_up_whatever_their_turn_zoom_and_exposure(tmp_path):
    world = cv2.resize(WORLD[:, :400], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    world += 25 * cv2.resize(np.sign(scenery(3, (40, 50))[..., 0] - 120), (800, 600))[..., None]
    shots = (0, 1, 1), (25, 1.1, 0.85), (-8, 0.9, 0.9), (180, 1, 1), (4, 1.05, 0.8)
    for number, (roll, zoom, gain) in enumerate(shots):
        scene = painted(world, disc(280 + 60 * number, 300, 24, (600, 800)))
        matrix = cv2.getRotationMatrix2D((400, 300), roll, zoom) - np.array(
            [[0, 0, 200], [0, 0, 150]]
        )
        cv2.imwrite(
            tmp_path / f"{number}.png",
            cv2.warpAffine(scene * gain, matrix, (400, 300)).clip(0, 255).astype(np.uint8),
        )
    cv2.imwrite(tmp_path / "5.png", scenery(9, (300, 400)).astype(np.uint8))
    result = cleanplate.separate(tmp_path)
    background = result.frame(0).background[..., ::-1]
    assert error(background, world[150:450, 200:600]).mean() < 2.5
    assert result.notes[0].endswith("picture 6.")
    unaligned = cleanplate.separate(tmp_path, replace(result.settings, steadying=False))
    assert error(unaligned.frame(0).background[..., ::-1], world[150:450, 200:600]).mean() > 4


@pytest.mark.parametrize("moved", [1, 2])
def test_a_camera_may_be_knocked_in_its_last_frames(tmp_path, monkeypatch, moved):
    monkeypatch.setattr(stretches, "LONG_REST", 10)
    grounds = np.stack([view(130)] * 14 + [view(175)] * moved)
    result = separated(tmp_path, grounds)
    assert not masks_of(result).any()
    assert error(backgrounds_of(result), grounds).mean(axis=(1, 2)).max() < 2.5


def test_a_deep_grey_stack_that_pans_keeps_its_values(tmp_path):
    frames, truth = followed(grounds := pan(60, speed=2))
    tifffile.imwrite(tmp_path / "pan.tif", (frames[..., 0] * 16).astype(np.uint16))
    result = cleanplate.separate(tmp_path / "pan.tif")
    layers = result.frame(30)
    assert f_measure(layers.mask, truth[30]) > 0.85
    assert abs(layers.background - 16 * grounds[30, ..., 0])[truth[30]].mean() < 16 * 3
    assert result.panorama().dtype == np.uint16
    assert cv2.imread(result.export(tmp_path, "panorama")["panorama"], -1).dtype == np.uint16
