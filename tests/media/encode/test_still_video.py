from fractions import Fraction
from itertools import accumulate

import av
import numpy as np
import pytest

from cleanplate.core.picture import PictureFormat
from cleanplate.media.encode.still_video import StillVideoWriter, still_h264
from cleanplate.media.encode.video import VideoWriter

FORMAT = PictureFormat(70, 50, "yuv420")


def planes_of(luma):
    neutral = np.full((25, 35), 128, np.uint8)
    return np.broadcast_to(luma, (50, 70)).astype(np.uint8), neutral, neutral


def write(writer, path, pictures, times, quality="standard", cores=1):
    with writer(path, FORMAT, times, still_h264(quality, cores)) as video:
        for planes in pictures:
            video.write(planes)
    return path


def packets(path):
    with av.open(path) as container:
        # x264 varies the last bit, which is padding.
        return [
            (int.from_bytes(bytes(p)) | 1, p.pts, p.dts, p.duration, p.is_keyframe)
            for p in container.demux()
        ]


@pytest.mark.parametrize("cores", [1, 8])
@pytest.mark.parametrize("quality", ["draft", "standard", "best"])
def test_the_stream_is_the_one_that_x264_would_have_written(tmp_path, quality, cores):
    # Decoders hide a wrong frame counter, so the bytes are compared.
    runs = 1, 16, 17, 18, 40, 3, 33, 65
    pictures = [planes_of(30 + 25 * i) for i, run in enumerate(runs) for _ in range(run)]
    times = list(accumulate(Fraction(1 + i % 3, 50) for i in range(len(pictures))))
    ours, plain = (
        packets(write(writer, tmp_path / f"{i}.mp4", pictures, times, quality, cores))
        for i, writer in enumerate((StillVideoWriter, VideoWriter))
    )
    assert ours == plain


def test_a_long_video_changes_on_time_can_be_sought_and_is_mostly_not_encoded(
    tmp_path, monkeypatch
):
    encoded, encode = [], VideoWriter._encode
    monkeypatch.setattr(VideoWriter, "_encode", lambda *both: encoded.append(encode(*both)))
    texture = np.random.default_rng(0).integers(0, 60, (50, 70))
    levels = [40] * 300 + [90] * 182 + [140] * 318
    pictures = [planes_of(level + texture) for level in levels]
    times = [Fraction(i, 25) for i in range(len(levels))]
    with av.open(write(StillVideoWriter, tmp_path / "still.mp4", pictures, times)) as container:
        frames = list(container.decode(video=0))

    assert [frame.pts * frame.time_base for frame in frames] == times
    for frame, level in zip(frames, levels, strict=True):
        assert abs(frame.to_ndarray()[:50] - (level + texture)).mean() < 2
    assert [i for i, frame in enumerate(frames) if frame.key_frame] == [0, 250, 500, 750]
    assert len(encoded) == 6


@pytest.mark.parametrize("layout", ["aud=1", "bframes=2", "ref=16", "sliced-threads=1:slices=2"])
def test_an_x264_that_writes_its_frames_differently_still_gives_the_video(tmp_path, layout):
    encoding = still_h264("standard", 1)
    encoding.options["x264-params"] += f":{layout}"
    levels = [40] * 20 + [90] * 25
    times = [Fraction(i, 25) for i in range(len(levels))]
    with StillVideoWriter(tmp_path / "still.mp4", FORMAT, times, encoding) as video:
        for level in levels:
            video.write(planes_of(level))
    with av.open(tmp_path / "still.mp4") as container:
        assert [frame.to_ndarray()[:50].mean() for frame in container.decode(video=0)] == levels
