from fractions import Fraction

import av
import numpy as np
import pytest

from cleanplate.core.picture import PictureFormat
from cleanplate.media.encode.timing import evened_out, timecode_after
from cleanplate.media.encode.video import VideoWriter, h264

NTSC = Fraction(30000, 1001)


@pytest.mark.parametrize("is_declared", [True, False])
@pytest.mark.parametrize("rate", [NTSC, Fraction(24000, 1001), Fraction(30), Fraction(60)])
def test_times_rounded_to_milliseconds_get_their_rate_back(rate, is_declared):
    rounded = [round(n / rate, 3) for n in range(7, 200)]
    assert evened_out(rounded, 1 / rate if is_declared else None) == [n / rate for n in range(193)]


def test_a_rate_that_really_varies_is_kept():
    times = [Fraction(n, 1000) for n in (0, 33, 70, 100, 133)]
    assert evened_out(times, 1 / NTSC) == times


@pytest.mark.parametrize(
    ("first", "frames", "rate", "later"),
    [
        ("01:02:03:04", 46, 25, "01:02:05:00"),
        ("23:59:59:23", 1, Fraction(24000, 1001), "00:00:00:00"),
        ("00:00:59;29", 1, NTSC, "00:01:00;02"),
        ("00:09:59;29", 1, NTSC, "00:10:00;00"),
        ("00:01:00;02", 107_892, NTSC, "01:01:00;02"),
        ("00:00:59;59", 1, 2 * NTSC, "00:01:00;04"),
        ("soon", 0, 25, None),
    ],
)
def test_timecode_counts_on(first, frames, rate, later):
    assert timecode_after(first, frames, rate) == later


@pytest.mark.parametrize(
    ("contrast", "steps", "level"),
    [(1, [40] * 12, 13), (256, [40] * 12, 32), (1, [40] * 7 + [5] * 5, 31)],
    ids=["plain", "many bits", "a fast stretch"],
)
def test_an_mp4_states_a_level_that_it_meets(tmp_path, contrast, steps, level):
    """The first is x264's own choice for all three."""
    format, random = PictureFormat(352, 288, "yuv420"), np.random.default_rng(0)
    times = [Fraction(int(time), 1000) for time in np.cumsum(steps)]
    with VideoWriter(tmp_path / "a.mp4", format, times, h264("standard", 1)) as video:
        for _ in times:
            video.write([random.integers(0, contrast, s, np.uint8) for s in format.plane_shapes])
    with av.open(tmp_path / "a.mp4") as container:
        assert len(list(container.decode(video=0))) == len(times)
        assert container.streams.video[0].codec_context.level == level
