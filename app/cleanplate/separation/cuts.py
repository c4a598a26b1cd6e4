"""Finding where one shot ends and another begins."""

from collections.abc import Sequence

import cv2
import numpy as np

REACH = 4  # frames looked at on each side, so that a flash or a passing wing is no cut


def is_cut(before: Sequence[np.ndarray], after: Sequence[np.ndarray]) -> bool:
    """Whether the scene is replaced between two runs of small grey pictures."""
    if len(before) < 2 or len(after) < 2:
        return False
    if np.mean(cv2.absdiff(before[-1], after[0]) > 6) < 0.4:
        return False
    old, new = (np.stack([_layout(picture) for picture in run]) for run in (before, after))
    # A blank picture has no layout to keep, so the steadier side sets the standard.
    within = sorted([old[-1] @ old[-2], new[0] @ new[1]])
    standard = within[1] if min(old[-1] @ old[-1], new[0] @ new[0]) < 0.1 else within[0]
    return bool(standard > 0.7 and (old @ new.T).max() < 0.4 * standard)


def _layout(picture: np.ndarray) -> np.ndarray:
    """A unit vector of the picture's mid-sized features: blind to light, tolerant of shake."""
    features = (cv2.blur(picture, (3, 3)) - cv2.blur(picture, (11, 11))).ravel()
    features = np.tanh(features / (np.abs(features).mean() + 0.1))
    return features / np.sqrt(features @ features + 0.01 * features.size)
