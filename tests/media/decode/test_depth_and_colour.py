"""Video keeps its depth, its chroma and its colour, and is shown as its tags say."""

import numpy as np
import pytest

from cleanplate.core.picture import Picture, fit, for_video
from cleanplate.media import open_source
from media_files import write_planes

PQ, HLG, LINEAR, BT2020, DISPLAY_P3 = 16, 18, 8, 9, 12
# As ITU-R BT.2087 and SMPTE EG 432-1 give them, for linear light.
FROM_BT709 = {
    1: np.eye(3),
    BT2020: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
    DISPLAY_P3: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
}
SHOWN = np.array(
    [[200, 60, 50], [60, 170, 70], [60, 70, 190], [118, 118, 118], [245, 245, 245], [40, 40, 40]]
)


def first_picture(path):
    with open_source(path) as source:
        return source.frame_at(0).picture


def signal_of(light, transfer):
    """For light whose white is 203 cd/m² in HDR."""
    if transfer == PQ:
        power = (light * 0.0203) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    if transfer == HLG:
        scene = light * 0.203 * (light * 0.203 @ [0.2627, 0.678, 0.0593])[:, None] ** (-1 / 6)
        bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        return np.where(scene < 1 / 12, np.sqrt(3 * scene), bright)
    return light if transfer == LINEAR else light ** (1 / 2.4)


def filmed(path, light, primaries, transfer, pixels="yuv420p10le"):
    """Bars of those colours."""
    red, green, blue = signal_of(light @ np.transpose(FROM_BT709[primaries]), transfer).T
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    values = 64 + 876 * luma, 512 + 896 * (blue - luma) / 1.8814, 512 + 896 * (red - luma) / 1.4746
    tags = {"color_primaries": primaries, "color_trc": transfer}
    if pixels.startswith("gbr"):
        values, sides = (1023 * green, 1023 * blue, 1023 * red), (16, 16, 16)
    else:
        tags, sides = tags | {"colorspace": 9, "color_range": 1}, (16, 8, 8)
    pairs = zip(values, sides, strict=True)
    planes = [np.kron(row.round(), np.ones((n, n))).astype(np.uint16) for row, n in pairs]
    return first_picture(write_planes(path, [planes] * 2, pixels, **tags))


@pytest.mark.parametrize(
    ("pixels", "bits", "chroma"),
    [
        ("yuv420p10le", 10, (8, 12)),
        ("yuv422p", 8, (16, 12)),
        ("yuv422p10le", 10, (16, 12)),
        ("yuv444p", 8, (16, 24)),
        ("yuv444p12le", 12, (16, 24)),
        ("yuv444p14le", 14, (16, 24)),
    ],
)
def test_every_stored_sample_is_kept(tmp_path, pixels, bits, chroma):
    dtype, random = np.dtype(np.uint8 if bits == 8 else np.uint16), np.random.default_rng(0)
    planes = [random.integers(0, 2**bits, shape, dtype) for shape in ((16, 24), chroma, chroma)]
    picture = first_picture(write_planes(tmp_path / "deep.mkv", [planes] * 2, pixels))
    assert picture.to_array().dtype == dtype
    for ours, stored in zip(picture.planes, planes, strict=True):
        step = ours.shape[1] // stored.shape[1]
        assert np.array_equal(ours[:, ::step], stored << 8 * dtype.itemsize - bits)


@pytest.mark.parametrize(
    ("primaries", "transfer", "pixels"),
    [
        (BT2020, PQ, "yuv420p10le"),
        (BT2020, HLG, "yuv420p10le"),
        (BT2020, PQ, "gbrp10le"),
        (DISPLAY_P3, 1, "gbrp10le"),
        (1, LINEAR, "yuv420p10le"),
    ],
)
def test_a_scene_looks_the_same_whatever_colour_it_is_stored_in(
    tmp_path, primaries, transfer, pixels
):
    picture = filmed(tmp_path / "bars.mkv", (SHOWN / 255) ** 2.4, primaries, transfer, pixels)
    for shown in (picture.to_array() / 257, picture.to_display(), for_video(picture).to_array()):
        assert abs(shown[8, 8::16] - SHOWN).max() < 4
    assert abs(picture.to_own_array()[8, 8::16] / 257 - SHOWN).max() > 10

    plate = fit(Picture.from_array(picture.to_array()), picture.format)
    assert abs(plate.planes[0] / 64 - picture.planes[0] / 64)[8, 8::16].max() < 2


def test_hdr_highlights_stay_apart_and_white_stays_bright(tmp_path):
    light = np.outer([1, 2, 4, *[0.2] * 27], np.ones(3))
    white, brighter, brightest = filmed(tmp_path / "a.mkv", light, BT2020, PQ).to_display()[
        8, 8:48:16, 1
    ]
    assert 225 < white < brighter < brightest


def test_hdr_that_is_bright_all_over_is_not_blown_out(tmp_path):
    light = np.outer([1, 2, 4], np.ones(3))
    shown = filmed(tmp_path / "a.mkv", light, BT2020, HLG).to_display()[8, 8::16, 1]
    assert np.diff(shown).min() > 25
