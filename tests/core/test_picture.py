import numpy as np
import pytest

from cleanplate.core.picture import Picture, PictureFormat, fit, for_video
from cleanplate.export.compositing import composite
from cleanplate.separation.tracking.events import find_events


@pytest.mark.parametrize(("matrix", "red"), [("bt601", (81, 90, 240)), ("bt709", (63, 102, 240))])
def test_red_has_the_values_of_the_standard(matrix, red):
    pure = Picture.from_array(np.full((3, 5, 3), (255, 0, 0), np.uint8))
    picture = fit(pure, PictureFormat(5, 3, "yuv420", matrix=matrix))
    assert [plane.shape for plane in picture.planes] == [(3, 5), (2, 3), (2, 3)]
    assert tuple(plane[0, 0] for plane in picture.planes) == red
    assert np.allclose(picture.to_display(), (255, 0, 0), atol=1)


def test_greys_stay_grey_and_reach_black_and_white():
    ramp = np.arange(256, dtype=np.uint8)[None]
    shown = for_video(Picture.from_array(ramp)).to_display()
    assert np.ptp(shown, axis=2).max() == 0
    assert abs(shown[..., 0] - ramp.astype(int)).max() <= 1
    assert (shown.min(), shown.max()) == (0, 255)


def test_compositing_is_the_rounded_mix():
    front, matte, back = np.random.default_rng(0).integers(0, 256, (3, 99, 99), np.uint8)
    matte[20:60] = 0  # stretches that are skipped, around one faint pixel
    matte[40, 7] = 3
    mixed = composite(Picture.from_array(front), matte, Picture.from_array(back)).to_array()
    assert np.array_equal(mixed, np.round(back + (front - back.astype(int)) * (matte / 255)))


def test_events_bridge_short_pauses_and_ignore_specks():
    activity = np.zeros(100)
    activity[[10, 11, 15, 16, 50]] = 0.001
    activity[[80, 99]] = 0.1
    assert find_events(np.arange(100) / 25, activity) == [(10, 16), (80, 80), (99, 99)]
