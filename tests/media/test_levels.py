"""Motion is found in deep, dim and fractional data, whatever else is in the picture."""

import numpy as np
import pytest

import cleanplate
from cleanplate.media import open_source
from media_files import passing_square, write_planes

_, FRAMES, MASKS = passing_square()
NOISE = np.random.default_rng(0).normal(0, 1.5, MASKS.shape)
GREY = (FRAMES[..., 1] + NOISE).round().astype(np.uint16)


def with_patch(values, place, patch):
    values = values.copy()
    values[:, *place] = np.broadcast_to(patch, values.shape)[:, *place]
    return values


SPOT, BORDER = np.s_[46:60, 10:40], np.s_[:22, :]
CLIPS = {
    "burnt-out spot": with_patch(GREY + 8000, SPOT, 60_000),
    "noisy lamp": with_patch(GREY + 8000, SPOT, 50_000 + 100 * NOISE),
    "black row": with_patch(GREY + 60_000, np.s_[:1, :], 0),
    "black border": with_patch(GREY + 8000, BORDER, 0),
    "cosmic rays": GREY + np.uint16(50_000) * (NOISE > 5),
    "sixteen bits of colour": FRAMES * np.uint16(257),
    "twelve bits of sixteen": FRAMES * np.uint16(16),
    "dim": (GREY // 14 + 3).astype(np.uint8),
    "dim with a lamp": with_patch((GREY // 14 + 3).astype(np.uint8), SPOT, 255),
    "channels far apart": np.stack([GREY + 300, GREY // 2 + 20_000], axis=-1),
    "fractions far from zero": GREY / 1000 + 1e6,
    "fractions with a hot pixel": with_patch(GREY / np.float32(7), np.s_[50:52, 5:7], 1e9),
    "fractions with a hole": with_patch(GREY / np.float32(7), SPOT, np.nan),
    "thirty-two bits": GREY * np.int32(1000) - 70_000,
}


@pytest.mark.parametrize("frames", CLIPS.values(), ids=CLIPS)
def test_the_subject_and_nothing_else_is_found(frames):
    with cleanplate.separate(frames) as result:
        masks = np.array([layers.mask for layers in result.frames()])
    assert (masks & MASKS).sum() / (masks | MASKS).sum() > 0.9


def test_twelve_bit_values_in_a_sixteen_bit_video_are_shown_and_kept(tmp_path):
    frames = FRAMES * np.uint16(16)
    planes = [np.unstack(frame[..., [1, 2, 0]], axis=2) for frame in frames]
    with open_source(write_planes(tmp_path / "deep.mkv", planes, "gbrp16le")) as source:
        picture = source.frame_at(0).picture
    assert np.array_equal(picture.to_array(), frames[0])
    assert picture.to_display().max() == 255


def test_the_display_takes_in_bright_cells_but_not_a_dead_row():
    y, x = np.indices(GREY.shape[1:])
    cell = 3000 * np.exp(-((y - 30) ** 2 + (x - 40) ** 2) / 30)
    frames = with_patch((1000 + cell + 5 * NOISE).astype(np.uint16), np.s_[:1, :], 0)
    with open_source(frames) as source:
        assert source.format.levels == pytest.approx((975, 4000), rel=0.03)


def test_a_dark_photograph_is_shown_as_dark_as_it_is():
    with open_source(FRAMES // 8) as source:
        assert np.array_equal(source.frame_at(0).picture.to_display(), FRAMES[0] // 8)
