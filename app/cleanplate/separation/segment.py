"""Deciding, at the size of a view, which regions are foreground."""

import cv2
import numpy as np

from cleanplate.separation.evidence import evidence_of
from cleanplate.separation.kernels import kernel
from cleanplate.separation.smoothing import smoothed
from cleanplate.settings import Settings

_FAINTEST_OUTLINE = 0.2  # of a region's own contrast
_AMPLE_CONTRAST = 40
_SAME = 12  # grey levels within which a pixel has not changed between frames


def covered(view: np.ndarray, background: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """What must be kept out of the background: subjects, and their shadows however faint."""
    return smoothed(evidence_of(view, background, noise, 1.4, True), view, background, rounds=1)


def foreground(
    view: np.ndarray, background: np.ndarray, noise: np.ndarray, settings: Settings
) -> np.ndarray:
    """A mask of 0 and 1."""
    keenness = 3 ** ((settings.sensitivity - 50) / 50)
    evidence = evidence_of(view, background, noise, keenness, settings.keep_shadows)
    if evidence.max() <= 0:
        return np.zeros(evidence.shape, np.uint8)
    mask = smoothed(evidence, view, background, rounds=2)
    if not settings.keep_shadows:
        count, regions = cv2.connectedComponents(mask)
        _drop_light(mask, regions, count, view, background)
    count, gaps = cv2.connectedComponents(mask ^ 1, connectivity=4)
    _fill_holes(mask, gaps, count, view, background)
    return mask


def without_blinks(masks: list[np.ndarray], brightness: list[np.ndarray]) -> np.ndarray:
    """The middle of three masks, outvoted by the others where the picture has not changed."""
    before, now, after = masks
    change = cv2.max(*(cv2.absdiff(brightness[1], other) for other in brightness[::2]))
    blinking = (before == after) & (cv2.dilate(change, None) < _SAME)
    return np.where(blinking, before, now)


def without_small_objects(mask: np.ndarray, across: float) -> np.ndarray:
    """Drop the regions whose width and height are both under `across` pixels of the mask."""
    if across <= 1:
        return mask
    _, regions, stats, _ = cv2.connectedComponentsWithStats(mask)
    large = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= across
    return mask & large.take(regions)


@kernel
def _drop_light(
    mask: np.ndarray, regions: np.ndarray, count: int, view: np.ndarray, background: np.ndarray
) -> None:
    """Clear the regions that have no outline of their own.

    A patch of light fades out, or ends at an edge that the scene already had.
    """
    height, width = mask.shape
    area, contrast = np.zeros(count), np.zeros(count)
    length, outline = np.zeros(count), np.zeros(count)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if region := regions[y, x]:
                area[region] += 1
                contrast[region] += _contrast(view, background, y, x)
                if not (mask[y - 1, x] and mask[y + 1, x] and mask[y, x - 1] and mask[y, x + 1]):
                    length[region] += 1
                    outline[region] += _new_edge(view, background, y, x)
    needed = _FAINTEST_OUTLINE * np.minimum(contrast / np.maximum(area, 1), _AMPLE_CONTRAST)
    is_light = (outline < needed * length) | (area == 0)
    for y in range(height):
        for x in range(width):
            if mask[y, x] and is_light[regions[y, x]]:
                mask[y, x] = 0


@kernel
def _fill_holes(
    mask: np.ndarray, gaps: np.ndarray, count: int, view: np.ndarray, background: np.ndarray
) -> None:
    """Fill the enclosed gaps through which the background is not what shows."""
    height, width = mask.shape
    is_open = np.zeros(count, np.bool_)
    is_open[0] = True
    for y in range(height):
        is_open[gaps[y, 0]] = is_open[gaps[y, -1]] = True
    for x in range(width):
        is_open[gaps[0, x]] = is_open[gaps[-1, x]] = True
    if is_open.all():
        return
    votes = np.zeros(count)
    for y in range(height):
        for x in range(width):
            if not is_open[gaps[y, x]]:
                votes[gaps[y, x]] += 1 if _contrast(view, background, y, x) > _SAME else -1
    for y in range(height):
        for x in range(width):
            if votes[gaps[y, x]] > 0:
                mask[y, x] = 1


@kernel
def _contrast(view: np.ndarray, background: np.ndarray, y: int, x: int) -> float:
    total = 0.0
    for channel in range(3):
        total += abs(view[channel, y, x] - background[channel, y, x])
    return total


@kernel
def _new_edge(view: np.ndarray, background: np.ndarray, y: int, x: int) -> float:
    """The part of the view's gradient that no relighting of the background's explains."""
    own = shared = known = 0.0
    for channel in range(3):
        for down, right in ((1, 0), (0, 1)):
            seen = view[channel, y + down, x + right] - view[channel, y - down, x - right]
            old = (
                background[channel, y + down, x + right] - background[channel, y - down, x - right]
            )
            own += seen * seen
            shared += seen * old
            known += old * old
    gain = min(max(shared / (known + 1e-3), 0.3), 3.0)
    return np.sqrt(max(own - 2 * gain * shared + gain * gain * known, 0))
