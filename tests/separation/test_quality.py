"""Floors on the whole pipeline, a little under what it reaches, so that a loss shows."""

import cv2
import numpy as np
import pytest

from scenes import error, f_measure, masks_of, scenery, separated

SIZE, COUNT = (180, 240), 90
TIME = np.arange(COUNT)[:, None, None, None]


def street(seed, walkers, *, rests=False):
    """Frames, masks and the empty scene. Textured figures with legs and shadows cross it."""
    random = np.random.default_rng(seed)
    ground = scenery(seed, SIZE)
    frames, truth = np.stack([ground] * COUNT), np.zeros((COUNT, *SIZE), bool)
    for number in range(walkers):
        clothes = scenery(seed + 100 + number, SIZE, base=random.uniform(30, 220, 3))
        height, y = int(random.integers(14, 34)), int(random.integers(40, 140))
        start, speed = random.uniform(0, SIZE[1]), random.choice([-1, 1]) * random.uniform(2, 5)
        for index, (frame, mask) in enumerate(zip(frames, truth, strict=True)):
            time = max(index - 2 * COUNT // 3, 0) if rests and number == 0 else index
            x = int((start + speed * time) % (SIZE[1] + 40)) - 20
            body, shadow = np.zeros((2, *SIZE), np.uint8)
            cv2.ellipse(body, (x, y), (height // 2, height), 0, 0, 360, 1, -1)
            for side in -1, 1:
                foot = x + int(side * height / 2 * np.sin(time / 2)), y + 2 * height
                cv2.line(body, (x, y), foot, 1, 4)
            cv2.ellipse(shadow, (x + height, y + 2 * height), (height, 5), 0, 0, 360, 1, -1)
            frame *= 1 - 0.35 * cv2.blur(shadow * ~mask * 1.0, (5, 5))[..., None]
            frame[body > 0] = np.roll(clothes, x, axis=1)[body > 0]
            mask |= body > 0
    return frames, truth, ground


def cloud(frames):
    """It dims one side more than the other, in the clip's last third."""
    return frames * (1 - np.clip(TIME / 10 - 6, 0, 1) * np.linspace(0.1, 0.4, SIZE[1])[:, None])


def ripples(frames):
    random = np.random.default_rng(0)
    for frame in frames:
        frame[150:] += cv2.resize(random.normal(0, 14, (15, 30)), (SIZE[1], 30))[..., None]
    return frames


@pytest.mark.parametrize(
    ("walkers", "rests", "change", "noise", "least_f", "most_error"),
    [
        pytest.param(3, False, np.asarray, 1.5, 0.96, 0.5, id="quiet"),
        pytest.param(16, False, np.asarray, 1.5, 0.94, 2.1, id="crowded"),
        pytest.param(3, True, np.asarray, 1.5, 0.94, 0.5, id="one rests"),
        pytest.param(5, False, cloud, 1.5, 0.94, 0.65, id="cloud"),
        pytest.param(5, False, ripples, 1.5, 0.945, 0.75, id="water"),
        pytest.param(5, False, np.asarray, 7, 0.92, 1.05, id="grain"),
    ],
)
def test_masks_and_plates_keep_their_quality(
    tmp_path, walkers, rests, change, noise, least_f, most_error
):
    frames, truth, ground = street(walkers + 2 * rests, walkers, rests=rests)
    with separated(tmp_path, change(frames), noise) as result:
        scores = f_measure(masks_of(result), truth), error(result.plate, ground).mean()
    assert scores[0] > least_f and scores[1] < most_error, scores
