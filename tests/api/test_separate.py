"""`cleanplate.separate`, its settings and its result."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import cleanplate
from cleanplate import Job, Region, Settings
from media_files import read_video
from scenes import disc, error, f_measure, film, masks_of, painted, scenery, separated, walk

EMPTY = np.zeros_like(walk(20))
SPECK = np.stack([disc(x, 100, 3) for x in np.linspace(150, 10, 40)])
TRUTH = np.concatenate([EMPTY, walk(40) | SPECK, EMPTY])


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    return film(tmp_path_factory.mktemp("api") / "street.mp4", painted(scenery(), TRUTH))


@pytest.fixture(scope="module")
def result(street):
    with cleanplate.separate(street) as result:
        yield result


def test_any_frame_is_exactly_as_in_the_stream(result):
    streamed = list(result.frames())
    assert [layers.index for layers in streamed] == list(range(80))
    for index in (41, 0, 79, 40, -1):
        layers = result.frame(index)
        assert layers.time == streamed[index].time
        assert np.array_equal(layers.matte, streamed[index].matte)
        assert np.array_equal(layers.background, streamed[index].background)
    assert np.array_equal(next(result.frames(41)).matte, streamed[41].matte)


def test_the_same_clip_gives_the_same_answer(street, result):
    again = cleanplate.separate(str(street))
    assert np.array_equal(again.plate, result.plate)
    assert np.array_equal(again.frame(40).matte, result.frame(40).matte)


def test_the_foreground_is_the_frame_over_black(result):
    layers = result.frame(40)
    solid = cv2.erode(layers.matte, np.ones((5, 5))) == 255
    assert solid.any() and np.array_equal(layers.foreground[solid], layers.frame[solid])
    assert not layers.foreground[layers.matte == 0].any()


def test_events_are_when_things_move(result):
    assert result.events == [(20, 59)]


def test_smallest_object_drops_only_smaller_things(result):
    assert result.frame(40).mask[SPECK[20]].mean() > 0.8
    mask = result.with_settings(Settings(smallest_object=14)).frame(40).mask
    assert not mask[SPECK[20]].any()
    assert mask[walk(40)[20]].mean() > 0.97


def test_softness_widens_the_edge_without_moving_it(result):
    mattes = [result.with_settings(Settings(edge_softness=s)).frame(40).matte for s in (0, 1, 5)]
    hard, usual, soft = (np.sum((matte > 0) & (matte < 255)) for matte in mattes)
    assert 0 == hard < usual < soft
    assert f_measure(mattes[2] >= 128, mattes[0] >= 128) > 0.93


def test_ignored_regions_clear_the_mask_and_the_timeline(result):
    left = result.with_settings(Settings(ignored_regions=(Region(0, 0, 0.5, 1),)))
    assert not masks_of(left)[:, :, :80].any()
    assert np.array_equal(masks_of(left)[:, :, 80:], masks_of(result)[:, :, 80:])
    assert result.with_settings(Settings(ignored_regions=(Region(0, 0, 1, 1),))).events == []


def test_sensitivity_finds_fainter_subjects(tmp_path):
    result = separated(tmp_path, scenery() + 14 * walk(30)[..., None])
    low, high = (masks_of(result.with_settings(Settings(sensitivity=s))) for s in (10, 90))
    assert low.mean() < 0.002
    assert f_measure(high, walk(30)) > 0.85


def test_model_settings_need_a_new_solve(result):
    with pytest.raises(ValueError, match="separate"):
        result.with_settings(replace(result.settings, rank=2))


def test_a_time_range_gives_just_its_frames(street):
    part = cleanplate.separate(street, Settings(start=1, end=2))
    assert [float(layers.time) for layers in part.frames()] == [i / 25 for i in range(25, 50)]
    assert f_measure(masks_of(part), TRUTH[25:50]) > 0.93
    with pytest.raises(cleanplate.CleanplateError, match=r"street\.mp4 has fewer than two frames"):
        cleanplate.separate(street, Settings(start=60))


def test_a_supplied_background_reveals_a_subject_that_never_moves(tmp_path):
    truth = walk(9)[[4] * 20]
    cv2.imwrite(str(tmp_path / "empty.png"), scenery()[..., ::-1].round().astype(np.uint8))
    frames = 0.9 * painted(scenery(), truth)
    assert not masks_of(separated(tmp_path, frames)).any()
    result = separated(tmp_path, frames, background_image=tmp_path / "empty.png")
    assert f_measure(masks_of(result), truth) > 0.93
    assert error(result.plate, scenery()).mean() < 1.5
    assert error(result.frame(5).background, 0.9 * scenery()).mean() < 2


def test_a_chosen_stretch_decides_what_belongs_to_the_scene(tmp_path):
    parked = np.concatenate([walk(9)[[4] * 25], EMPTY, EMPTY])
    result = separated(tmp_path, painted(scenery(), parked), background_stretch=(0, 0.9))
    assert error(result.plate, painted(scenery(), parked[0])).mean() < 2
    assert not result.frame(5).mask.any()


def test_rank_and_solver_size_reach_the_solver(tmp_path):
    lamp = 1 + np.linspace(0, 0.3, 80)[:, None, None, None] * np.linspace(-1, 1, 160)[:, None]
    frames = painted(lamp * scenery(), TRUTH)
    assert separated(tmp_path, frames, rank=1).diagnosis(40).rank == 1
    result = separated(tmp_path, frames, solver_size=32)
    diagnosis = result.diagnosis(40)
    assert (diagnosis.rank, diagnosis.low_rank.shape) == (2, (32, 32))
    assert np.abs(diagnosis.sparse[:8]).max() < 5 < np.abs(diagnosis.sparse).max()
    assert f_measure(masks_of(result), TRUTH) > 0.93


def test_progress_rises_to_one_and_previews_improve(street):
    reports, previews = [], []
    cleanplate.separate(street, job=Job(reports.append, previews.append))
    fractions = [report.fraction for report in reports if report.fraction is not None]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    first, last = (error(previews[i].to_array(), scenery()).mean() for i in (0, -1))
    assert last < first < 4


@pytest.mark.parametrize("step", ["Reading the clip", "Following the light"])
def test_cancelling_stops_the_work(street, step):
    job = Job(lambda progress: progress.step == step and job.cancel())
    with pytest.raises(cleanplate.Cancelled):
        cleanplate.separate(street, job=job)


def test_separating_needs_no_qt(street, tmp_path):
    program = (
        "import sys, cleanplate; cleanplate.separate(sys.argv[1]).export(sys.argv[2]);"
        "sys.exit('PySide6' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, street, tmp_path], check=True)
    names = {"street_background.mp4", "street_foreground.mp4", "street_plate.png"}
    assert {path.name for path in tmp_path.iterdir()} == names


def test_the_manuals_examples_run(street, tmp_path, monkeypatch):
    shutil.copy(street, tmp_path)
    monkeypatch.chdir(tmp_path)
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert len(names["areas"]) == 80
    assert all(path.exists() for path in names["paths"].values())


def test_a_background_alone_is_the_same_video_and_needs_no_second_reading(tmp_path):
    fading = painted(scenery(), TRUTH) * np.linspace(1, 0.6, len(TRUTH))[:, None, None, None]
    clip = film(tmp_path / "dusk.mp4", fading)
    with cleanplate.separate(clip) as result:
        among_others = result.export(tmp_path / "a", ["background", "mask"])["background"]
        clip.unlink()
        alone = result.export(tmp_path / "b", ["background"])["background"]
    _, frames = read_video(alone)
    assert np.array_equal(frames, read_video(among_others)[1])
    assert frames[-1].mean() < 0.7 * frames[0].mean()


def test_slow_motion_is_one_event(tmp_path):
    frames = np.stack([scenery().astype(np.uint8)] * 360)
    for index, frame in enumerate(frames):
        centre = round(16 * (30 + index / 12)), 16 * 60
        cv2.circle(frame, centre, 16 * 20, (200, 50, 40), -1, cv2.LINE_AA, 4)
    result = cleanplate.separate(frames, Settings(frame_rate=120))
    _, *rows = result.export(tmp_path, ["events"], stem="slow")["events"].read_text().splitlines()
    assert len(rows) == 1
    first, last = map(int, rows[0].split(",")[-2:])
    assert last - first > 320
