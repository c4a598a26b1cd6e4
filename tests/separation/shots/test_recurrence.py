"""When a camera that cannot be followed is taken for fixed."""

from fractions import Fraction

import numpy as np
import pytest

from cleanplate.separation.registration.odometry.odometry import Fix
from cleanplate.separation.registration.poses import STILL
from cleanplate.separation.shots.recurrence import lacks_a_steady_scene
from cleanplate.separation.shots.scan import Window

GRAIN = np.random.default_rng(0).normal(0, 6, (60, 3, 64, 64))
WATER = np.stack([GRAIN[index : index + 8].sum(axis=0) / 3 for index in range(50)])
LAMP = np.linspace(0, 80, 50)[:, None, None, None] * np.linspace(-2, 1, 64).clip(0)


@pytest.mark.parametrize(
    ("changes", "registered", "expected"),
    [
        pytest.param(WATER, False, True, id="open water"),
        pytest.param(WATER, True, False, id="water with a bank"),
        pytest.param(LAMP + GRAIN[:50] / 10, True, False, id="a lamp that slowly brightens"),
        pytest.param(GRAIN, False, False, id="a blank, grainy arena"),
        pytest.param(0 * GRAIN, False, False, id="a blank wall"),
    ],
)
def test_only_open_water_lacks_a_scene(changes, registered, expected):
    window = Window(
        0,
        is_video=True,
        times=[Fraction(index) for index in range(len(changes))],
        thumbnails=list(120 + changes),
        fixes=[Fix(STILL, registered)] * len(changes),
    )
    assert lacks_a_steady_scene(window) == expected
