import pickle
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from cleanplate.core.job import Job
from cleanplate.core.picture import Picture, PictureFormat, fit
from cleanplate.separation.fill.inpainting import inpainted
from cleanplate.separation.fill.patches import patched
from cleanplate.separation.fill.propagation import patches_for

WIDTH, HEIGHT, COUNT = 161, 91, 16


def texture(height, width):
    noise = np.random.default_rng(0).normal(size=(height, width, 3))
    return np.clip(120 + 200 * cv2.GaussianBlur(noise, (0, 0), 2), 0, 255).astype(np.uint8)


def shot(pan=2, walk=4, fade=0.0, convert=Picture.from_array):
    """A white square crosses a panning scene, and drags the flow around it along."""
    world = texture(HEIGHT, WIDTH + pan * COUNT)
    holes = np.zeros((COUNT, HEIGHT, WIDTH), bool)
    flow = np.full((COUNT, HEIGHT, WIDTH, 2), (-pan, 0), np.float32)
    pictures, truths = [], []
    for time in range(COUNT):
        frame = (world[:, pan * time : pan * time + WIDTH] * (1 - fade * time)).astype(np.uint8)
        truths.append(convert(frame))
        left = 40 + walk * time
        frame[32:56, left : left + 24] = 255
        holes[time, 30:58, left - 2 : left + 26] = True
        flow[time, 26:62, left - 6 : left + 30, 0] = walk
        pictures.append(convert(frame))
    return pictures, holes, SimpleNamespace(forward=flow[:-1], backward=-flow[1:]), truths


def filled(pictures, holes, flow):
    patches = pickle.loads(pickle.dumps(patches_for(pictures, holes, flow, Job())))
    return list(map(patched, pictures, patches, strict=True))


def error(results, truths, holes):
    pairs = zip(results, truths, strict=True)
    return np.abs([a.to_display() - np.float32(b.to_display()) for a, b in pairs])[holes].mean()


@pytest.mark.parametrize(
    "convert",
    [
        Picture.from_array,
        lambda rgb: Picture.from_array(rgb[..., 0] * np.uint16(257)),
        lambda rgb: fit(Picture.from_array(rgb), PictureFormat(WIDTH, HEIGHT, "yuv420")),
    ],
)
def test_the_scene_comes_back_and_nothing_else_changes(convert):
    pictures, holes, flow, truths = shot(convert=convert)
    results = filled(pictures, holes, flow)
    assert error(results, truths, holes) < 2
    for result, picture, hole in zip(results, pictures, holes, strict=True):
        assert (result.planes[0] == picture.planes[0])[~hole].all()


def test_the_fill_follows_the_exposure():
    pictures, holes, flow, truths = shot(fade=0.03)
    assert error(filled(pictures, holes, flow), truths, holes) < 2


def test_what_no_frame_saw_is_invented_once():
    pictures, holes, flow, _ = shot(pan=0, walk=0)
    fills = np.float32([result.to_array()[holes[0]] for result in filled(pictures, holes, flow)])
    assert abs(fills.mean() - 120) < 15
    assert fills.std(axis=0).mean() < 1


def test_a_frame_may_have_no_hole_or_be_all_hole():
    pictures, holes, flow, truths = shot(pan=0)
    pictures[3], holes[3], holes[8] = truths[3], False, True
    results = filled(pictures, holes, flow)
    assert results[3] is pictures[3]
    assert error(results, truths, holes) < 2


def test_a_hole_at_the_edge_is_filled_from_other_frames():
    _, holes, flow, truths = shot(pan=0)
    holes[5, 20:, -12:] = True
    assert error(filled(truths, holes, flow)[5:6], truths[5:6], holes[5:6]) < 0.1


def test_the_fill_is_the_same_each_time():
    pictures, holes, flow, _ = shot(pan=0, walk=1)
    assert error(filled(pictures, holes, flow), filled(pictures, holes, flow), holes) == 0


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (2, 2), (5, 3), (40, 1)])
@pytest.mark.parametrize("share", [0, 0.4, 1])
@pytest.mark.parametrize("layout", ["yuv420", "rgb", "grey"])
def test_tiny_pictures_are_filled(shape, share, layout):
    picture = fit(Picture.from_array(texture(*shape)), PictureFormat(*shape[::-1], layout))
    holes = np.random.default_rng(0).random((2, *shape)) < share
    still = np.zeros((1, *shape, 2), np.float32)
    for result in filled([picture] * 2, holes, SimpleNamespace(forward=still, backward=still)):
        assert [p.shape for p in result.planes] == [p.shape for p in picture.planes]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_inpainting_continues_a_pattern(dtype):
    truth = np.tile(np.repeat([60, 180], 8), (120, 10)).astype(dtype)
    hole = np.zeros(truth.shape, bool)
    hole[40:80, 50:100] = hole[:9, :9] = True
    result = inpainted([np.where(hole, 255, truth).astype(dtype)], hole)[0]
    assert result.dtype == dtype
    assert (result == truth)[~hole].all()
    assert np.abs(np.float32(result) - truth)[hole].mean() < 10
