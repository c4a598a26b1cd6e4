"""From a view's yes-or-no foreground to a soft matte that follows the full-size picture."""

from collections.abc import Callable

import cv2
import numpy as np

from cleanplate.picture import Picture
from cleanplate.separation.kernels import kernel
from cleanplate.separation.scaling import plane_scale, region_slices, resized
from cleanplate.settings import Settings

_NEIGHBOURHOOD = (3, 3)
_DOUBT = 16.0  # squared grey levels: weaker contrast does not move an edge
_STEEPNESS = 2.5


def matte_of(
    foreground: np.ndarray, frame: Picture, background: Callable[[], Picture], settings: Settings
) -> np.ndarray:
    """8-bit opacity at the frame's size, from a view-sized mask of 0 and 1."""
    height, width = frame.format.height, frame.format.width
    if not foreground.any():
        return np.zeros((height, width), np.uint8)
    if foreground.shape == (height, width):
        matte = foreground * np.uint8(255)
    else:
        matte = _enlarged(foreground, _difference(frame, background()))
    if settings.edge_softness == 0:
        matte = cv2.compare(matte, 128, cv2.CMP_GE)
    else:
        matte = cv2.GaussianBlur(matte, (0, 0), settings.edge_softness / 2)
    for region in settings.ignored_regions:
        matte[region_slices(region, matte.shape)] = 0
    return matte


def _difference(frame: Picture, background: Picture) -> np.ndarray:
    """How far each pixel is from the background, in 8-bit grey levels."""
    first, *others = map(cv2.absdiff, frame.planes, background.planes)
    if frame.format.layout == "yuv420":
        colour = cv2.resize(cv2.add(*others), first.shape[::-1])
        return cv2.add(first, colour)
    farthest = cv2.max(first, cv2.max(*others)) if others else first
    return cv2.convertScaleAbs(farthest, alpha=plane_scale(frame.format))


def _enlarged(foreground: np.ndarray, difference: np.ndarray) -> np.ndarray:
    """A fast guided filter (He and Sun, 2015): near an edge, opacity is linear in difference."""

    def mean(image: np.ndarray) -> np.ndarray:
        return cv2.blur(image, _NEIGHBOURHOOD)

    mask = foreground.astype(np.float32)
    guide = resized(difference, foreground.shape).astype(np.float32)
    mean_mask, mean_guide = mean(mask), mean(guide)
    variance = mean(guide * guide) - mean_guide * mean_guide
    slope = np.maximum(mean(guide * mask) - mean_guide * mean_mask, 0) / (variance + _DOUBT)
    return _apply(mean(slope), mean(mean_mask - slope * mean_guide), difference)


@kernel
def _apply(slope: np.ndarray, offset: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """slope x guide + offset, the first and last enlarged; empty cells are skipped."""
    height, width = guide.shape
    rows, columns = slope.shape
    matte = np.zeros((height, width), np.uint8)
    place = np.clip((np.arange(width) + 0.5) * columns / width - 0.5, 0, columns - 1)
    starts = np.searchsorted(place, np.arange(columns + 1))
    across = (place - np.floor(place)).astype(np.float32)
    for y in range(height):
        row = min(max((y + 0.5) * rows / height - 0.5, 0), rows - 1)
        top = int(row)
        bottom, down = min(top + 1, rows - 1), np.float32(row - top)
        for left in range(columns):
            right = min(left + 1, columns - 1)
            b0 = offset[top, left] + down * (offset[bottom, left] - offset[top, left])
            b1 = offset[top, right] + down * (offset[bottom, right] - offset[top, right])
            if abs(b0) + abs(b1) < 1e-3:
                continue
            a0 = slope[top, left] + down * (slope[bottom, left] - slope[top, left])
            a1 = slope[top, right] + down * (slope[bottom, right] - slope[top, right])
            for x in range(starts[left], starts[left + 1]):
                opacity = (a0 + across[x] * (a1 - a0)) * guide[y, x] + b0 + across[x] * (b1 - b0)
                matte[y, x] = min(max((opacity - 0.5) * _STEEPNESS * 255 + 128, 0), 255)
    return matte
