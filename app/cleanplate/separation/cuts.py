"""Finding where one shot ends and another begins."""

from collections.abc import Sequence

import cv2
import numpy as np

from cleanplate.separation.scaling import resized

REACH = 4  # frames looked at on each side, so that a flash or a passing wing is no cut
_RUN = 4  # samples that must agree for a scene to count as lasting


def is_cut(before: Sequence[np.ndarray], after: Sequence[np.ndarray]) -> bool:
    """Whether the scene is replaced between two runs of thumbnails."""
    if len(before) < 2 or len(after) < 2:
        return False
    if np.mean(cv2.absdiff(before[-1][0], after[0][0]) > 6) < 0.4:
        return False
    old, new = (np.stack([_layout(picture) for picture in run]) for run in (before, after))
    # The steadier side sets the standard: the other may be blank, or full of traffic.
    standard = max(old[-1] @ old[-2], new[0] @ new[1])
    return bool(standard > 0.6 and (old @ new.T).max() < 0.35 * standard)


def find_dissolve(thumbnails: Sequence[np.ndarray], sampled: list[int]) -> int | None:
    """The frame at which one lasting scene has gradually given way to another, if any."""
    if len(sampled) < 3 * _RUN:
        return None
    layouts = np.stack([_layout(thumbnails[i]) for i in sampled])
    likeness = np.einsum("ik,jk->ij", layouts, layouts)
    for start in range(len(sampled) - 2 * _RUN):
        old = slice(start, start + _RUN)
        for first_new in range(old.stop, min(old.stop + 4 * _RUN, len(sampled) - _RUN + 1)):
            new = slice(first_new, first_new + _RUN)
            standard = min(likeness[old, old].min(), likeness[new, new].min())
            # The old scene must never come back, or it was only covered for a while.
            if standard > 0.7 and likeness[old, first_new:].max() < 0.35 * standard:
                turn = layouts[new].mean(axis=0) - layouts[old].mean(axis=0)
                between = range(sampled[old.stop - 1] + 1, sampled[first_new])
                return between.start + int(sum(_layout(thumbnails[i]) @ turn < 0 for i in between))
    return None


def _layout(thumbnail: np.ndarray) -> np.ndarray:
    """A unit vector of the picture's mid-sized features: blind to light, tolerant of shake."""
    picture = resized(thumbnail[0].astype(np.float32), (64, 64))
    features = (cv2.blur(picture, (3, 3)) - cv2.blur(picture, (11, 11))).ravel()
    features = np.tanh(features / (np.abs(features).mean() + 0.1))
    return features / np.sqrt(features @ features + 0.01 * features.size)
