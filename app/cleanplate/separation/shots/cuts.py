"""Finding where one shot ends and another begins."""

from collections.abc import Sequence

import cv2
import numpy as np

from cleanplate.separation.proxy import resized

REACH = 4  # frames looked at on each side, so that a flash or a passing wing is no cut
_RUN = 4  # samples that must agree for a scene to count as lasting
_LONGEST_DISSOLVE = 16  # samples
_CHANGE, _CHANGED_SHARE = 6, 0.4  # a cut changes this share of the picture by so many grey levels
# Likeness is the correlation of two layouts, up to 1.
_STEADY_FRAMES, _STEADY_SAMPLES = 0.6, 0.7  # the likeness within one scene
_UNLIKE = 0.35  # the likeness between two scenes, as a share of that
_LAYOUT_SHAPE = 64, 64
_FINE, _COARSE = (3, 3), (11, 11)  # pixels of a layout; features between these sizes count
_FAINT = 0.1  # grey levels, and after squashing a share of 1: keeps a blank picture's layout small


def is_cut(before: Sequence[np.ndarray], after: Sequence[np.ndarray]) -> bool:
    """Whether the scene is replaced between two runs of thumbnails."""
    if len(before) < 2 or len(after) < 2:
        return False
    if np.mean(cv2.absdiff(before[-1][0], after[0][0]) > _CHANGE) < _CHANGED_SHARE:
        return False
    old, new = (np.stack([_layout(picture) for picture in run]) for run in (before, after))
    # The steadier side sets the standard: the other may be blank, or full of traffic.
    standard = max(old[-1] @ old[-2], new[0] @ new[1])
    is_unlike = standard > _STEADY_FRAMES and (old @ new.T).max() < _UNLIKE * standard
    return bool(is_unlike) and not _is_shifted(old[-1], new[0])


def _is_shifted(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether the middle of one layout is somewhere in the other, as in a blurred pan."""
    rows, columns = _LAYOUT_SHAPE
    middle = old.reshape(rows, columns)[rows // 4 : -rows // 4, columns // 4 : -columns // 4]
    likeness = cv2.matchTemplate(new.reshape(rows, columns), middle, cv2.TM_CCORR_NORMED)
    return bool(likeness.max() > _STEADY_FRAMES)


def find_dissolve(thumbnails: Sequence[np.ndarray], sampled: list[int]) -> int | None:
    """The frame at which one lasting scene has gradually given way to another, if any."""
    if len(sampled) < 3 * _RUN:
        return None
    layouts = np.stack([_layout(thumbnails[i]) for i in sampled])
    likeness = np.einsum("ik,jk->ij", layouts, layouts)
    for start in range(len(sampled) - 2 * _RUN):
        old = slice(start, start + _RUN)
        for first_new in range(
            old.stop, min(old.stop + _LONGEST_DISSOLVE, len(sampled) - _RUN + 1)
        ):
            new = slice(first_new, first_new + _RUN)
            standard = min(likeness[old, old].min(), likeness[new, new].min())
            # The old scene must never come back, or it was only covered for a while.
            if standard > _STEADY_SAMPLES and likeness[old, first_new:].max() < _UNLIKE * standard:
                turn = layouts[new].mean(axis=0) - layouts[old].mean(axis=0)
                between = range(sampled[old.stop - 1] + 1, sampled[first_new])
                return between.start + int(sum(_layout(thumbnails[i]) @ turn < 0 for i in between))
    return None


def _layout(thumbnail: np.ndarray) -> np.ndarray:
    """A unit vector of the picture's mid-sized features: blind to light, tolerant of shake."""
    picture = resized(thumbnail[0].astype(np.float32), _LAYOUT_SHAPE)
    features = (cv2.blur(picture, _FINE) - cv2.blur(picture, _COARSE)).ravel()
    features = np.tanh(features / (np.abs(features).mean() + _FAINT))
    return features / np.sqrt(features @ features + _FAINT**2 * features.size)
