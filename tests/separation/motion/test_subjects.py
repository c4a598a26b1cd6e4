import cv2
import numpy as np
import pytest

from cleanplate.core.job import Job
from cleanplate.separation.motion import BOUNDARY
from cleanplate.separation.motion.flow import flow_of
from cleanplate.separation.motion.subjects import subject_scores

HEIGHT, WIDTH, FRAMES = 120, 200, 14
Y, X = np.indices((HEIGHT, WIDTH), np.float32)


def found(proxies):
    return subject_scores(proxies, flow_of(proxies, Job()), Job()) >= BOUNDARY


def surface(seed, colour, x, y):
    """A mottled colour, looked up at these places."""
    noise = np.random.default_rng(seed).normal(0, 1, (256, 256)).astype(np.float32)
    mottle = cv2.GaussianBlur(noise, (0, 0), 1.5)
    mottle = cv2.remap(mottle, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return np.float32(colour)[:, None, None] + np.float32([80, 0, 0])[:, None, None] * mottle


def travelling_shot(*things):
    """Ground that slides faster the lower it is. A thing is a radius and its centre at a time."""
    proxies, masks = [], []
    for time in range(FRAMES):
        proxy = surface(0, (120, -10, -10), X + time * ground_speed(Y), Y)
        masks.append([])
        for index, (radius, centre) in enumerate(things):
            x, y = X - centre(time)[0], Y - centre(time)[1]
            masks[-1].append(np.hypot(x, y) < radius)
            proxy = np.where(masks[-1][-1], surface(index + 1, (90, 30 * index, 40), x, y), proxy)
        proxies.append(proxy)
    return proxies, np.array(masks).swapaxes(0, 1)


def ground_speed(y):
    return 1 + y / 40


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_flow_follows_a_fast_pan_both_ways():
    proxies = [surface(0, (120, 0, 0), X + shift, Y) for shift in (0, 35)]
    flow = flow_of(proxies, Job())
    assert np.median(flow.forward, (0, 1, 2)) == pytest.approx((-35, 0), abs=0.2)
    assert np.median(flow.backward, (0, 1, 2)) == pytest.approx((35, 0), abs=0.2)


@pytest.mark.parametrize("light", [1, 0.25])
def test_a_followed_subject_is_found(light):
    proxies, [truth] = travelling_shot((22, lambda time: (100, 60)))
    assert overlap(found([proxy * light for proxy in proxies]), truth) > 0.85


def test_a_subject_cut_by_the_bottom_of_the_picture_is_found():
    proxies, [truth] = travelling_shot((45, lambda time: (100, 100)))
    assert overlap(found(proxies), truth) > 0.85


def test_a_small_subject_is_found_beside_a_large_one():
    proxies, (large, small) = travelling_shot(
        (30, lambda time: (60, 60)), (9, lambda time: (150, 35 + 2 * time))
    )
    mask = found(proxies)
    assert mask[small].mean() > 0.8
    assert overlap(mask, large | small) > 0.8


def test_scenery_that_slides_by_through_parallax_is_background():
    proxies, _ = travelling_shot((25, lambda time: (130 - time * ground_speed(85), 60)))
    assert not found(proxies).any()


def test_a_subject_is_kept_while_it_pauses():
    def centre(time):
        return 100 - max(time - 6, 0) * ground_speed(60), 60

    proxies, [truth] = travelling_shot((20, centre))
    assert overlap(found(proxies)[-1], truth[-1]) > 0.8


def test_the_answer_is_the_same_each_time():
    proxies, _ = travelling_shot((22, lambda time: (100, 60)))
    assert np.array_equal(found(proxies), found(proxies))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (9, 700), (700, 9), (90, 50)])
@pytest.mark.parametrize("grain", [0, 40])
def test_any_two_frames_are_scored(shape, grain):
    proxies = list(np.random.default_rng(0).normal(0, grain, (2, 3, *shape)).astype(np.float32))
    mask = found(proxies)
    assert mask.shape == (2, *shape)
    assert grain or not mask.any()
