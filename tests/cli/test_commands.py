import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import fields

import cv2
import numpy as np
import pytest

import cleanplate
from cleanplate import cli
from cleanplate.api.batch import Batch
from cleanplate.api.workers import Workers
from cleanplate.core.settings import Settings
from cleanplate.core.settings_file import load_settings
from media_files import passing_square, read_video, write_video

SCENE, FRAMES, MASKS = passing_square(30)
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_video(tmp_path / "clip.mp4", FRAMES, options={"crf": "8"})


@pytest.fixture
def run(monkeypatch, capfd):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cleanplate", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capfd.readouterr()

    return run


def written(tmp_path):
    return sorted(path.name for path in tmp_path.glob("out/*"))


def command(*arguments, before=""):
    script = f"{before}\nfrom cleanplate.cli import main\nmain()"
    return [sys.executable, "-c", script, *map(str, arguments)]


def test_the_default_export_is_what_python_gives(run, clip, tmp_path):
    assert run("separate", clip, "-o", "out")[:2] == (0, "")
    assert written(tmp_path) == ["clip_background.mp4", "clip_foreground.mp4", "clip_plate.png"]
    plate = cv2.imread("out/clip_plate.png")[..., ::-1]
    assert abs(plate - SCENE.astype(int)).mean() < 4
    with cleanplate.separate(clip) as separation:
        assert np.array_equal(plate, separation.plate)


def test_settings_reach_the_separation(run, clip, tmp_path):
    options = "--export mask --start 0.2 --end 0:01 --ignore 0,0,0.5,1"
    assert run("separate", clip, *options.split())[0] == 0
    mask = read_video(tmp_path / "clip_mask.mp4", "gray")[1] > 127
    assert len(mask) == 20
    assert not mask[..., :46].any()
    assert mask[-1][MASKS[24]].mean() > 0.9


def test_every_setting_has_an_option_and_options_override_the_file(run, tmp_path):
    options = (
        "--sensitivity 70 --smallest-object 4 --edge-softness 0 --keep-shadows --no-steadying "
        "--ignore 0,0,1,0.1 --ignore 0,0.9,1,1 --start 1 --end 2:00 --background-stretch 3,0:05 "
        "--rank 2 --solver-size 32 --quality best --backdrop green --frame-rate 24000/1001 "
        "--save-settings a.toml"
    )
    assert run("separate", *options.split())[0] == 0
    options = "--settings a.toml --background-image b.png --no-keep-shadows --save-settings b.toml"
    assert run("separate", *options.split())[0] == 0
    first, second = load_settings("a.toml"), load_settings("b.toml")

    def differences(one, other):
        return {f.name for f in fields(one) if getattr(one, f.name) != getattr(other, f.name)}

    assert differences(first, Settings()) == {f.name for f in fields(first)} - {"background_image"}
    assert differences(first, second) == {"background_image", "background_stretch", "keep_shadows"}
    assert (first.end, first.background_stretch, len(first.ignored_regions)) == (120, (3, 5), 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--export mask,palte", "'palte' is not a kind"),
        ("--sensitivity 101", "sensitivity must be"),
        ("--ignore 0,0,1", "--ignore takes four numbers"),
        ("--start soon", "start must be a time"),
        ("--settings none.toml", "none.toml: the settings cannot be read"),
        ("--backdrop green", "add --export composite"),
        ("--export composite --backdrop none.png", "none.png does not exist"),
        ("--background-image clip.mp4", "clip.mp4 is not an image"),
        ("--save-settings clip.mp4 --overwrite", "is an input"),
        ("--start 60", "clip.mp4"),
    ],
)
def test_a_wrong_option_gets_one_line_and_no_output(run, clip, tmp_path, options, cause):
    code, _, messages = run("separate", clip, "-o", "out", *options.split())
    assert code != 0
    assert cause in messages
    assert messages.count("\n") == 1
    assert written(tmp_path) == []


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_batch_goes_past_bad_inputs_and_keeps_stems_apart(run, clip, tmp_path, jobs):
    (tmp_path / "[red]\x1b.mp4").touch()
    twin = write_video(tmp_path / "clip.mkv", FRAMES[:, ::-1], options={"bf": "0", "crf": "8"})
    twin.write_bytes(twin.read_bytes()[:-3000])
    inputs = ["[red]\x1b.mp4", clip, twin]
    options = f"-o out --export plate --json --jobs {jobs}"
    code, printed, messages = run("separate", *inputs, *options.split())
    report = json.loads(printed)
    assert (code, report["done"], report["failed"]) == (1, 2, 1)
    bad, first, second = report["results"]
    assert "is empty" in bad["error"]
    assert first["frames"] == 30
    assert "incomplete" in second["notes"][0]
    for result, scene in ((first, SCENE), (second, SCENE[::-1])):
        plate = cv2.imread(result["outputs"]["plate"])[..., ::-1]
        assert abs(plate - scene.astype(int)).mean() < 5
    assert r"[red]\x1b.mp4 is empty" in messages
    assert "clip.mkv is incomplete" in messages
    assert "2 of 3 done, 1 failed" in messages


def test_an_existing_output_is_settled_before_any_work(run, clip, tmp_path, monkeypatch):
    (tmp_path / "clip_plate.png").write_text("mine")
    with monkeypatch.context() as patch:
        patch.setattr("cleanplate.api.batch._Order._separate", None)
        code, _, messages = run("separate", clip, "--export", "plate")
    assert (code, (tmp_path / "clip_plate.png").read_text()) == (1, "mine")
    assert "--overwrite" in messages
    assert run("separate", clip, "--export", "plate", "--overwrite", "-q") == (0, "", "")
    assert cv2.imread("clip_plate.png").shape == SCENE.shape


def test_one_input_is_not_replaced_by_anothers_output(run, clip, tmp_path):
    other = write_video(tmp_path / "clip_mask.mp4", FRAMES)
    before = other.read_bytes()
    code, _, messages = run("separate", clip, other, "--export", "mask", "--overwrite")
    assert (code, other.read_bytes()) == (1, before)
    assert "is an input" in messages


def done(run, *arguments):
    report = json.loads(run("separate", *arguments, "--json")[1])
    assert report["failed"] == 0
    return [result["stem"] for result in report["results"]]


def test_a_folder_of_videos_is_a_batch_that_can_be_run_again(run, clip, tmp_path):
    (tmp_path / "ski_mask.MP4").write_bytes(clip.read_bytes())
    for more in [], ["--overwrite"]:
        assert done(run, ".", "--jobs", 1, *more) == ["clip", "ski_mask"]


def test_a_tilde_is_the_home_folder_in_every_path(run, clip, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(home))
    (home / "mine.mp4").write_bytes(clip.read_bytes())
    clip.rename("~draft.mp4")
    cv2.imwrite(home / "empty.png", SCENE)
    assert run("separate", "--background-image=~/empty.png", "--save-settings=~/a.toml")[0] == 0
    options = "--output=~/out --settings=~/a.toml --export plate --jobs 1"
    assert done(run, "~/m*.mp4", "~draft.mp4", *options.split()) == ["mine", "~draft"]
    cleanplate.save_settings(load_settings("~/a.toml"), "~/b.toml")
    with cleanplate.separate("~/mine.mp4", load_settings(home / "b.toml")) as separation:
        separation.export("~/out", ["events"])
    with cleanplate.separate(["~/empty.png"] * 3) as separation:
        assert len(separation) == 3
    assert written(home) == ["mine_events.csv", "mine_plate.png", "~draft_plate.png"]
    assert not (tmp_path / "~").exists()


def test_files_alone_open_the_window(run, clip, monkeypatch):
    opened = []
    monkeypatch.setattr("cleanplate.gui.run", lambda files: opened.append(files) or 0)
    assert run(clip)[0] == run()[0] == 0
    assert opened == [[clip], []]


LIST_MODULES = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"


def test_help_loads_nothing_heavy():
    result = subprocess.run(command("separate", "-h", before=LIST_MODULES), capture_output=True)
    assert b"side-by-side" in result.stdout
    assert not {b"numpy", b"av", b"cv2", b"PySide6"} & set(result.stderr.split())


@on_posix
def test_a_terminal_gets_a_progress_bar_and_qt_is_never_loaded(clip):
    ours, theirs = os.openpty()
    arguments = command("separate", clip, before=LIST_MODULES)
    with subprocess.Popen(arguments, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert process.returncode == 0
    assert b"%" in shown
    assert b"cleanplate.export.writing" in shown
    assert b"PySide6" not in shown


@on_posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_leaves_no_file_under_a_final_name(clip, tmp_path, name):
    slowly = (
        "import time; from cleanplate.media.encode.video import VideoWriter as W; write = W.write\n"
        "W.write = lambda *arguments: (write(*arguments), time.sleep(0.1))"
    )
    arguments = command("separate", clip, "-o", "out", before=slowly)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as process:
        while not written(tmp_path) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.stderr.read()
    if name == "SIGKILL":
        assert all(left.endswith(".partial") for left in written(tmp_path))
    else:
        assert (process.returncode, written(tmp_path)) == (130, [])


@on_posix
@pytest.mark.parametrize("kind", ["foreground", "cutout", "difference", "plate"])
def test_running_out_of_room_gets_one_line_and_leaves_nothing(run, clip, tmp_path, kind):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        code, _, messages = run("separate", clip, "-o", "out", "--export", kind)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (code, written(tmp_path)) == (1, [])
    assert messages.startswith("Error: Cannot write to")
    assert messages.count("\n") == 1


@pytest.mark.parametrize(
    ("cores", "side", "at_once"), [(2, 64, 2), (2, 1400, 1), (8, 1400, 2), (64, 64, 8)]
)
def test_a_batch_takes_as_many_clips_as_fill_the_cores(tmp_path, monkeypatch, cores, side, at_once):
    clip = write_video(tmp_path / "plain.mp4", np.zeros((2, side, side, 3), np.uint8))
    together, running, counts = threading.Barrier(at_once, timeout=30), set(), []

    def work(_, carry_out, task, job):
        running.add(task)
        together.wait()
        time.sleep(0.2)  # for one too many to start
        counts.append(len(running))
        running.remove(task)
        return task

    monkeypatch.setattr("cleanplate.api.batch.usable_cores", lambda: cores)
    monkeypatch.setattr(Workers, "_call", work)
    Batch([clip] * 2 * at_once, tmp_path, ["plate"], Settings()).run(print, print)
    assert max(counts) == at_once
