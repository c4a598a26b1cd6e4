"""Whether a camera that seems to stay has an empty scene to model: one that keeps coming back."""

import cv2
import numpy as np

from cleanplate.separation.proxy import resized
from cleanplate.separation.shots.scan import Window

_MOMENTS = 16  # frames that are compared with each other
_LONG_APART = 4  # of those
_BLOCKS = 16, 16
_LIGHT = 17, 17  # pixels of a thumbnail; what changes more broadly is taken for light
_SELDOM = 0.15  # share of the frames
_UNLIKE, _PLAINLY_UNLIKE = 1, 5  # grey levels, on average over a block
_GRADUAL = 3  # times less change from one frame to the next
_SUBJECT = 10, 100  # blocks: less is a clock, and more is the light
_LONGEST = 600  # frames, in which a subject may fail to uncover its place


def lacks_a_steady_scene(window: Window) -> bool:
    """Then its subjects are better found by their motion, and what is behind them filled in.

    That is so over open water, and where a subject creeps by less than its own width.
    """
    if len(window) <= _MOMENTS or not window.is_video:
        return False

    def apart(one: int, other: int) -> np.ndarray:
        first, second = (window.thumbnails[at][0].astype(np.float32) for at in (one, other))
        light, other_light = (cv2.blur(grey.clip(0), _LIGHT) + 1 for grey in (first, second))
        return resized(np.abs(first - second * light / other_light), _BLOCKS)

    moments = np.linspace(0, len(window) - 2, _MOMENTS).astype(int).tolist()
    pairs = ((a, b) for at, a in enumerate(moments) for b in moments[at + _LONG_APART :])
    nearest = np.min([apart(*pair) for pair in pairs], axis=0)
    # Grain never comes back either, but it is as new in the very next frame.
    steps = np.sort([apart(at, at + 1) for at in moments], axis=0)
    is_lost = np.mean([fix.registered for fix in window.fixes]) < _SELDOM
    if is_lost and np.median(nearest) > max(_UNLIKE, np.median(steps[1])):
        return True
    if window.is_part or len(window) > _LONGEST:
        return False
    creeping = nearest > np.maximum(_PLAINLY_UNLIKE, _GRADUAL * steps[_MOMENTS // 2])
    areas = cv2.connectedComponentsWithStats(creeping.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return bool(_SUBJECT[0] <= areas.max(initial=0) <= _SUBJECT[1])
