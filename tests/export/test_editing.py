"""What an editor or a lab puts in comes back out."""

from fractions import Fraction

import av
import cv2
import numpy as np
import OpenEXR
import pytest
import tifffile

import cleanplate
from cleanplate import Settings
from cleanplate.core.picture import PictureFormat
from cleanplate.media.encode import stack
from cleanplate.media.encode.video import VideoWriter, prores
from media_files import RATE, SAMPLE_RATE, passing_square, read_planes, write_planes, write_video

SCENE, FRAMES, MASKS = passing_square(12)


def exported(source, folder, kinds, **settings):
    with cleanplate.separate(source, Settings(**settings)) as result:
        return result.export(folder / "out", kinds.split(), overwrite=True)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_an_hdr_background_keeps_its_depth_and_colour(tmp_path):
    luma = np.tile(400 + np.arange(96, dtype=np.uint16) // 16, (64, 1))
    u = np.full((64, 48), 512, np.uint16)
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": 16}
    path = write_planes(tmp_path / "pq.mkv", [[luma, u, u]] * 4, "yuv422p10le", **tags)
    outputs = exported(
        path, tmp_path, "background-prores background-png background-tiff background-exr plate"
    )

    frame, planes = read_planes(outputs["background-prores"])
    assert (frame.format.name, {name: getattr(frame, name) for name in tags}) == (
        "yuv422p10le",
        tags,
    )
    assert abs(planes[0] - luma).mean() < 0.3
    signal = (luma[..., None] - 64) / 876 * 65535
    png = outputs["background-png"] / "frame_000003.png"
    assert abs(cv2.imread(str(png), cv2.IMREAD_UNCHANGED) - signal).max() < 3
    assert read_planes(png)[0].color_trc == 16
    assert abs(tifffile.imread(outputs["background-tiff"] / "frame_000003.tif") - signal).max() < 3
    with OpenEXR.File(str(outputs["background-exr"] / "frame_000003.exr")) as file:
        assert file.channels()["RGB"].pixels[0, 0, 0] == pytest.approx(27.2 / 203, rel=0.02)
        assert file.header()["chromaticities"][0] == pytest.approx(0.708)
    assert cv2.imread(str(outputs["plate"]), cv2.IMREAD_UNCHANGED).dtype == np.uint16


def test_an_exr_sequence_keeps_its_light_numbers_and_rate(tmp_path):
    light = ((FRAMES / 255) ** 2.4).astype(np.float16)
    light[:, :8, :8], light[:, :8, 8:16], light[:, :8, 16:24] = 5000, 3.5, -0.004
    timecode = OpenEXR.TimeCode()
    timecode.hours, timecode.frame = 1, 5
    (shot := tmp_path / "shot").mkdir()
    for number, pixels in enumerate(light, 1001):
        header = {"framesPerSecond": Fraction(24), "timeCode": timecode}
        OpenEXR.File(header, {"RGB": pixels}).write(str(shot / f"sh010_v2.{number}.exr"))
    exported(shot, tmp_path, "background-exr")  # to be replaced
    outputs = exported(shot, tmp_path, "background-exr cutout-exr cutout plate", start=2 / 24)

    assert names(outputs["background-exr"]) == [f"frame_{n:06}.exr" for n in range(1003, 1013)]
    with OpenEXR.File(str(outputs["background-exr"] / "frame_001005.exr")) as file:
        assert np.allclose(file.channels()["RGB"].pixels[:16], light[0, :16], rtol=0.003)
    with OpenEXR.File(str(outputs["cutout-exr"] / "frame_001005.exr")) as file:
        cutout = file.channels()["RGBA"].pixels
    assert np.allclose(cutout[32, 34], [*light[4, 32, 34], 1], rtol=0.003)
    assert not cutout[cutout[..., 3] == 0].any()
    plate = cv2.imread(str(outputs["plate"]))[..., ::-1]
    assert abs(plate[8:20] - SCENE[8:20].astype(int)).mean() < 10
    with av.open(outputs["cutout"]) as container:
        video = container.streams.video[0]
        assert (video.average_rate, video.metadata["timecode"]) == (24, "01:00:00:07")


def test_a_part_of_a_video_keeps_its_frame_numbers(tmp_path):
    path = write_video(tmp_path / "uneven.mp4", FRAMES, stamps=[0, 1, 2, *range(20, 29)])
    outputs = exported(path, tmp_path, "cutout-png", start=21 / RATE, end=24 / RATE)
    assert names(outputs["cutout-png"]) == [f"frame_{n:06}.png" for n in (4, 5, 6)]


def camera_file(path, tracks, codec="pcm_s24le"):
    """`tracks` are samples x channels, in 24 bits."""
    with av.open(path, "w") as container:
        video = container.add_stream("mpeg4", RATE, width=96, height=64)
        video.metadata["timecode"] = "10:00:00:24"
        layouts = [
            f"{track.shape[1]} channels" if track.shape[1] > 1 else "mono" for track in tracks
        ]
        streams = [container.add_stream(codec, SAMPLE_RATE, layout=layout) for layout in layouts]
        for number, pixels in enumerate(FRAMES):
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts = number
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        for stream, track, layout in zip(streams, tracks, layouts, strict=True):
            frame = av.AudioFrame.from_ndarray((track << 8).reshape(1, -1), "s32", layout)
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    return path


def heard(path, track):
    with av.open(path) as container:
        return np.hstack([frame.to_ndarray() for frame in container.decode(audio=track)])


def test_a_mov_has_the_timecode_and_every_sample_of_every_track(tmp_path):
    random, length = np.random.default_rng(0), len(FRAMES) * SAMPLE_RATE // RATE
    tracks = [random.integers(-(2**23), 2**23, (length, n), np.int32) for n in (1, 2, 10)]
    path = camera_file(tmp_path / "take.mov", tracks)
    for written in exported(path, tmp_path, "cutout background-prores", start=2 / RATE).values():
        with av.open(written) as container:
            assert container.streams.video[0].metadata["timecode"] == "10:00:01:01"
            assert [t.codec_context.name for t in container.streams.audio] == ["pcm_s24le"] * 3
        for number, track in enumerate(tracks):
            assert np.array_equal(heard(written, number)[0] >> 8, track[length // 6 :].ravel())


@pytest.mark.parametrize(("count", "live"), [(2, 1), (4, 2)])
def test_an_mp4_plays_any_of_a_cameras_mono_tracks(tmp_path, count, live):
    tone = np.int32(2**22 * np.sin(np.arange(len(FRAMES) * SAMPLE_RATE // RATE) / 9))[:, None]
    path = camera_file(tmp_path / "take.mov", [tone * (n == live) for n in range(count)])
    loudness = abs(heard(exported(path, tmp_path, "foreground")["foreground"], 0)).max(axis=1)
    assert loudness[live % 2] > 0.3
    assert loudness[1 - live % 2] < 0.01


def test_a_constant_rate_in_matroska_stays_constant(tmp_path):
    with av.open(tmp_path / "even.mkv", "w") as container:
        video = container.add_stream("ffv1", Fraction(30000, 1001), width=96, height=64)
        for number, pixels in enumerate(FRAMES):
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts = number
            container.mux(video.encode(frame))
    for written in exported(tmp_path / "even.mkv", tmp_path, "background cutout").values():
        with av.open(written) as container:
            lengths = {p.duration * p.time_base for p in container.demux(video=0) if p.size}
        assert lengths == {Fraction(1001, 30000)}


@pytest.mark.parametrize("is_huge", [False, True])
@pytest.mark.parametrize("axes", ["TYX", "TCYX"])
def test_the_difference_is_a_calibrated_imagej_hyperstack(tmp_path, monkeypatch, axes, is_huge):
    if is_huge:
        monkeypatch.setattr(stack, "_MOST_LISTED_BYTES", 0)
    values = FRAMES[..., 1] if axes == "TYX" else np.moveaxis(FRAMES, -1, 1)
    facts = {"axes": axes, "finterval": 90, "unit": "µm"}
    tifffile.imwrite(
        tmp_path / "a.tif", values * np.uint16(9), imagej=True, resolution=(2, 2), metadata=facts
    )
    with tifffile.TiffFile(
        exported(tmp_path / "a.tif", tmp_path, "difference")["difference"]
    ) as file:
        assert (file.is_imagej, file.is_bigtiff, file.pages.is_multipage) == (
            True,
            False,
            not is_huge,
        )
        assert (file.series[0].axes, file.series[0].shape) == (axes, values.shape)
        assert file.pages.first.resolution == (2, 2)
        assert (file.imagej_metadata["finterval"], file.imagej_metadata["unit"]) == (90, "µm")
        assert np.allclose((values * 9.0 - file.asarray()).std(axis=0), 0, atol=3)


@pytest.mark.parametrize("flash", [1500, 1e12, -1e5])
@pytest.mark.parametrize("frame", [0, 17], ids=["sampled", "not sampled"])
def test_the_difference_of_fractions_is_in_their_units_and_not_clipped(tmp_path, frame, flash):
    values = np.random.default_rng(0).normal(100, 1, (40, 32, 32)).astype(np.float32)
    values[frame, 8:16, 8:16] = flash
    difference = tifffile.imread(exported(values, tmp_path, "difference")["difference"])
    assert np.allclose(difference, values - 100, rtol=1e-6, atol=1)


def test_prores_takes_alpha_at_the_size_of_photos(tmp_path):
    format = PictureFormat(4200, 4000, "yuv420")
    planes = [np.full(shape, 100, np.uint8) for shape in (*format.plane_shapes, (4000, 4200))]
    with VideoWriter(
        tmp_path / "a.mov", format, [Fraction(0)], prores(format, 2, alpha=True)
    ) as video:
        video.write(planes)
    luma, *_, alpha = read_planes(tmp_path / "a.mov")[1]
    assert (luma[-1, -1] / 16, alpha[-1, -1] / 16) == pytest.approx((100, 100), abs=0.6)
