"""Exports of layers that are known exactly, so that every pixel, time and beep can be checked."""

import csv
import errno
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
import tifffile

from cleanplate import export
from cleanplate.core.errors import Cancelled, CleanplateError
from cleanplate.core.job import Job
from cleanplate.core.layers import Layers
from cleanplate.core.picture import Picture, fit
from cleanplate.core.settings import Settings
from cleanplate.export import writers
from cleanplate.export.compositing import Compositor
from cleanplate.media import open_source
from media_files import (
    RATE,
    beep_times,
    passing_square,
    read_planes,
    read_video,
    write_planes,
    write_video,
)

SCENE, FRAMES, MASKS = passing_square()
RED = (220, 30, 30)


def write(path, kinds, *, scene=SCENE, masks=MASKS, job=None, overwrite=False, **settings):
    settings = Settings(**settings)
    outputs = export.output_paths("clip", path.parent / "out", kinds)
    with open_source(path) as source:
        plate = fit(Picture.from_array(scene), source.format)
        frames = list(source.frames(settings.start, settings.end))
        mattes = masks * np.uint8(255) if masks.dtype == bool else masks
        passes = [
            (
                Layers(index, frame, mattes[index % len(mattes)], lambda: plate)
                for index, frame in enumerate(frames)
            )
        ]
        times = [frame.time for frame in frames]
        clip = export.Clip(
            source, times, settings, lambda: plate, plate.to_array, passes.pop, passes.pop
        )
        export.write(clip, outputs, overwrite=overwrite, job=job)
    return outputs


def distance(pictures, expected):
    return abs(pictures - np.asarray(expected, int)).mean()


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mkv", FRAMES, codec="ffv1", pixels="bgr0")


@pytest.fixture(scope="module", params=["bt601", "bt709", "rgb"])
def everything(request, tmp_path_factory):
    how = {
        "bt601": {"pixels": "yuv420p", "tags": {"colorspace": 6}},
        "bt709": {"pixels": "yuv420p", "tags": {"colorspace": 1}},
        "rgb": {"pixels": "bgr0"},
    }[request.param]
    path = tmp_path_factory.mktemp("all") / "clip.mkv"
    return write(write_video(path, FRAMES, codec="ffv1", **how), "all", backdrop="#00b140")


def test_every_kind_is_written_in_one_pass_and_nothing_else(everything):
    assert list(everything) == [kind.name for kind in export.KINDS.values() if not kind.form_of]
    assert set(everything["plate"].parent.iterdir()) == set(everything.values())


def test_videos_show_their_layers(everything):
    foreground = FRAMES * MASKS[..., None]
    background = np.broadcast_to(SCENE, FRAMES.shape)
    expected = {
        "background": background,
        "foreground": foreground,
        "side-by-side": np.concatenate([background, foreground], axis=2),
        "composite": np.where(MASKS[..., None], FRAMES, (0, 177, 64)),
    }
    for kind, pictures in expected.items():
        written = read_video(everything[kind])[1]
        assert distance(written, pictures) < 3.5, kind
        if kind != "background":
            assert distance(written[0, 30:34, -90:-86], RED) < 4, kind
    assert distance(cv2.imread(str(everything["plate"]))[..., ::-1], SCENE) < 2


def test_videos_are_as_browsers_and_editors_want_them(everything):
    for path in (path for path in everything.values() if path.suffix == ".mp4"):
        data = path.read_bytes()
        assert data.index(b"moov") < data.index(b"mdat")
        with av.open(path) as container:
            codec = container.streams.video[0].codec_context
            assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
            assert codec.colorspace in (1, 6)
            assert (codec.color_range, codec.color_primaries, codec.color_trc) == (1, 1, 1)
    assert b"crf=18.0" in everything["foreground"].read_bytes()


def test_the_mask_is_white_on_black_with_its_boundary_at_mid_grey(clip):
    levels = np.uint8([0, 120, 135, 255])
    matte = np.repeat(levels, 16)[None, :, None].repeat(96, axis=2)
    shown = read_video(write(clip, "mask", masks=matte)["mask"])[1][:, 8::16, 48]
    assert (shown[:, 0] == 0).all()
    assert (shown[:, 3] == 255).all()
    assert abs(shown - levels[:, None].astype(int)).max() <= 1


def test_cutouts_have_real_alpha(everything):
    with av.open(everything["cutout"]) as container:
        assert container.streams.video[0].profile == "4444"
    movie = read_video(everything["cutout"], "rgba")[1]
    files = sorted(everything["cutout-png"].iterdir())
    stills = np.array([cv2.imread(str(f), cv2.IMREAD_UNCHANGED)[..., [2, 1, 0, 3]] for f in files])
    for pictures in (movie, stills):
        assert np.array_equal(pictures[..., 3], MASKS * 255)
        assert distance(pictures[0, 30:34, 6:10, :3], RED) < 2


@pytest.mark.parametrize("pixels", ["yuv422p10le", "yuv444p10le"])
def test_a_cutout_keeps_the_depth_chroma_and_colour_of_its_source(tmp_path, pixels):
    luma = np.tile(400 + np.arange(96, dtype=np.uint16) // 16, (64, 1))  # steps that 8 bits lose
    chroma = np.full((64, 48 if "422" in pixels else 96), 500, np.uint16)
    chroma[::2] = 560  # stripes that 4:2:0 loses
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": 18}
    path = write_planes(tmp_path / "deep.mkv", [[luma, chroma, chroma]] * 2, pixels, **tags)
    frame, planes = read_planes(write(path, "cutout", masks=MASKS | True)["cutout"])
    assert {name: getattr(frame, name) for name in tags} == tags
    assert distance(planes[0] / 4, luma) < 0.3  # the decoder gives 12 bits
    assert distance(planes[1] / 4, chroma[:, :1]) < 2


def test_video_in_the_colour_of_pal_keeps_its_tags(tmp_path):
    tags = {"colorspace": 6, "color_primaries": 5, "color_trc": 5}
    path = write_video(tmp_path / "pal.mp4", FRAMES, tags=tags)
    for written in write(path, "foreground,cutout").values():
        with av.open(written) as container:
            frame = next(container.decode(video=0))
        assert {name: getattr(frame, name) for name in tags} == tags


def test_soft_alpha_is_straight(clip):
    outputs = write(clip, "cutout,cutout-png", masks=MASKS * np.uint8(100))
    still = cv2.imread(str(outputs["cutout-png"] / "frame_000000.png"), cv2.IMREAD_UNCHANGED)
    assert still[32, 8, [2, 1, 0, 3]].tolist() == [*RED, 100]
    assert distance(read_video(outputs["cutout"], "rgba")[1][0, 32, 8], [*RED, 100]) < 2


def test_the_difference_is_signed_and_exact(clip):
    stack = tifffile.imread(write(clip, "difference")["difference"])
    assert np.array_equal(np.moveaxis(stack, 1, -1), FRAMES - SCENE.astype(int))


def test_sixteen_bits_reach_the_png_and_tiff_outputs(tmp_path):
    frames = np.random.default_rng(0).integers(477, 577, (5, 64, 96), np.uint16)
    scene = np.full((64, 96), 520, np.uint16)
    tifffile.imwrite(tmp_path / "stack.tif", frames)
    outputs = write(tmp_path / "stack.tif", "all", scene=scene)
    assert np.array_equal(cv2.imread(str(outputs["plate"]), cv2.IMREAD_UNCHANGED), scene)
    assert np.array_equal(tifffile.imread(outputs["difference"]), frames - scene.astype(int))
    cutout = cv2.imread(str(outputs["cutout-png"] / "frame_000000.png"), cv2.IMREAD_UNCHANGED)
    assert cutout[32, 8].tolist() == [frames[0, 32, 8]] * 3 + [65535]
    assert distance(read_video(outputs["background"])[1], 255 * (520 - 477) / 99) < 2


def test_events_give_times_peak_and_box(tmp_path):
    masks = np.zeros((50, 64, 96), bool)
    masks[5:10, 10:20, 30:40] = masks[7, 10:30, 30:50] = True
    masks[12:14, 12:16, 20:24] = True  # after a short pause
    masks[40:, 50:60, 80:90] = True  # arrives, and rests
    frames = np.where(masks[..., None], np.uint8(255), SCENE)
    outputs = write(write_video(tmp_path / "clip.mp4", frames), "events", masks=masks)
    header, *rows = csv.reader(outputs["events"].read_text().splitlines())
    assert header[:8] == ["start", "end", "peak_time", "peak_area", "x", "y", "width", "height"]
    assert [list(map(float, row)) for row in rows] == [
        [0.2, 0.52, 0.28, 400, 20, 10, 30, 20, 5, 13],
        [1.6, 1.68, 1.6, 100, 80, 50, 10, 10, 40, 42],
    ]


def test_the_backdrop_may_be_an_image_or_the_blurred_scene(clip, tmp_path):
    cv2.imwrite(str(tmp_path / "sky.png"), np.full((9, 9, 3), (200, 120, 20), np.uint8))
    pictures = read_video(write(clip, "composite", backdrop=tmp_path / "sky.png")["composite"])[1]
    assert distance(pictures[:, :16], (20, 120, 200)) < 2

    stripes = Picture.from_array(np.tile(np.uint8([0, 200]), (64, 48)))
    with open_source(clip) as source:
        layers = Layers(0, source.frame_at(0), MASKS[0] * np.uint8(255), lambda: stripes)
        blurred = Compositor("blur", source.format)(layers).to_display()
    assert distance(blurred[:16], 100) < 2
    assert distance(blurred[30:34, 6:10], RED) < 2


def test_odd_sizes_are_padded_and_never_cropped(tmp_path):
    scene, frames, masks = passing_square(3, 65, 47)
    path = write_video(tmp_path / "odd.mkv", frames, codec="ffv1")
    outputs = write(path, "all", scene=scene, masks=masks)
    background = read_video(outputs["background"])[1]
    assert background.shape == (3, 48, 66, 3)
    assert distance(background[:, :47, :65], scene) < 5
    assert distance(background[:, 47], background[:, 46]) < 5
    both = read_video(outputs["side-by-side"])[1]
    assert both.shape == (3, 48, 132, 3)
    assert distance(both[:, :47, 66:131], frames * masks[..., None]) < 4
    assert cv2.imread(str(outputs["plate"])).shape == (47, 65, 3)


@pytest.mark.parametrize("quality", ["draft", "standard", "best"])
@pytest.mark.parametrize("start", [None, 0.2])
def test_each_frame_is_written_at_its_own_time(tmp_path, start, quality):
    stamps = [n + 9 * (n > 6) + 60 * (n > 17) + 30 * (n > 18) for n in range(20)]
    path = write_video(tmp_path / "uneven.mkv", FRAMES, stamps=stamps)
    times = [stamp / RATE - (start or 0) for stamp in stamps if stamp / RATE >= (start or 0)]
    for output in write(path, "background,mask,cutout", start=start, quality=quality).values():
        assert read_video(output)[0] == pytest.approx(times, abs=1e-6)


def test_higher_quality_is_closer_to_the_picture(clip):
    errors = [
        distance(read_video(path)[1], FRAMES)
        for quality in ("draft", "standard", "best")
        for path in write(
            clip, "foreground", masks=MASKS | True, quality=quality, overwrite=True
        ).values()
    ]
    assert errors[0] > errors[1] > errors[2]


@pytest.mark.parametrize(("start", "end"), [(None, None), (0.52, 1.4)])
@pytest.mark.parametrize("late", [0, 10])
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "aac"),
        ("a.mov", "pcm_s16le"),
        ("a.mkv", "libopus"),
        ("a.mkv", "aac"),
        ("a.ts", "ac3"),
    ],
)
def test_sound_stays_in_step(tmp_path, name, codec, late, start, end):
    beeps = [0.1, 0.7, 1.2, 1.9]
    path = write_video(tmp_path / name, 50, stamps=range(late, late + 50), sound=codec, beeps=beeps)
    origin = read_video(path)[0][0] + (start or 0)
    length = (end or 2) - (start or 0)
    expected = [beep - origin for beep in beep_times(path) if 0 <= beep - origin < length]
    outputs = write(path, "foreground,side-by-side,background", start=start, end=end)
    assert expected
    for kind in ("foreground", "side-by-side"):
        assert beep_times(outputs[kind]) == pytest.approx(expected, abs=0.003)
        with av.open(outputs[kind]) as container:
            assert container.streams.audio[0].name == "aac"
            assert container.duration / av.time_base == pytest.approx(length, abs=0.05)
    with av.open(outputs["background"]) as container:
        assert not container.streams.audio


def test_sound_stays_in_step_across_joined_recordings(tmp_path):
    part = write_video(tmp_path / "part.ts", 25, sound="ac3", beeps=[0.5])
    (tmp_path / "joined.ts").write_bytes(part.read_bytes() * 3)
    beep = beep_times(part)[0] - read_video(part)[0][0]
    written = write(tmp_path / "joined.ts", "foreground")["foreground"]
    assert beep_times(written) == pytest.approx([beep, beep + 1, beep + 2], abs=0.026)


def test_sound_that_starts_late_gets_silence_before_it(tmp_path):
    path = write_video(tmp_path / "a.mp4", 25, sound="aac", beeps=[0.1])
    with av.open(path) as old, av.open(tmp_path / "late.mp4", "w") as new:
        tracks = [new.add_stream_from_template(track) for track in old.streams]
        for packet in (packet for packet in old.demux() if packet.size):
            if packet.stream.type == "audio":
                packet.pts = packet.dts = packet.pts + 24_000
            packet.stream = tracks[packet.stream_index]
            new.mux(packet)
    written = write(tmp_path / "late.mp4", "foreground")["foreground"]
    assert beep_times(written) == pytest.approx([0.6], abs=0.003)
    with av.open(written) as container:
        assert next(container.decode(audio=0)).time == 0


def test_personal_tags_stay_behind(tmp_path):
    def tag(stream):
        stream.container.metadata.update(location="+48.8577+002.2950/", title="Private")
        stream.metadata["handler_name"] = "Private"

    path = write_video(tmp_path / "tagged.mp4", FRAMES, prepare=tag, sound="aac")
    with av.open(path) as container:
        assert "location" in container.metadata
    for output in write(path, "foreground,cutout,plate").values():
        assert not any(mark in output.read_bytes() for mark in (b"Private", b"loci", b"+48.85"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_existing_outputs_are_replaced_only_on_request(clip):
    outputs = write(clip, "mask,cutout-png")
    before = contents(clip.parent)
    with pytest.raises(CleanplateError, match=r"clip_mask\.mp4 already exists"):
        write(clip, "plate,mask")
    assert contents(clip.parent) == before
    write(clip, "mask,cutout-png", end=0.2, overwrite=True)
    assert len(read_video(outputs["mask"])[0]) == len(list(outputs["cutout-png"].iterdir())) == 5


def test_a_file_that_appears_meanwhile_is_not_replaced(clip):
    theirs = clip.parent / "out" / "clip_mask.mp4"
    job = Job(lambda progress: progress.fraction and theirs.write_text("theirs"))
    with pytest.raises(CleanplateError, match="already exists"):
        write(clip, "plate,mask", job=job)
    assert contents(theirs.parent) == {theirs: b"theirs"}


def test_cancelling_keeps_the_old_files_and_leaves_nothing_new(clip):
    write(clip, "plate,mask,cutout-png", end=0.2)
    before = contents(clip.parent)
    job = Job(lambda progress: progress.fraction > 0.5 and job.cancel())
    with pytest.raises(Cancelled):
        write(clip, "all", job=job, overwrite=True)
    assert contents(clip.parent) == before


def test_a_full_disk_in_one_writer_is_explained_and_leaves_nothing(clip, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(writers, "write_still", full)
    with pytest.raises(CleanplateError, match="the disk is full"):
        write(clip, "all")
    assert list((clip.parent / "out").iterdir()) == []


def test_a_source_that_gives_too_few_frames_writes_nothing(clip):
    outputs = export.output_paths("clip", clip.parent / "out", "mask")
    times = [Fraction(0), Fraction(1)]
    with open_source(clip) as source, pytest.raises(CleanplateError, match="changed"):
        export.write(export.Clip(source, times, Settings(), None, None, None, [].__iter__), outputs)
    assert not outputs["mask"].exists()


@pytest.mark.parametrize("name", ["a.png", "a.TIF", "a.jpg"])
def test_a_picture_is_saved_in_the_format_of_its_name(tmp_path, name):
    export.save_picture(Picture.from_array(SCENE), tmp_path / name)
    error = distance(cv2.imread(str(tmp_path / name))[..., ::-1], SCENE)
    assert 0 < error < 4 if name == "a.jpg" else error == 0
