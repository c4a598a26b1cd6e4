"""Deciding, at the size of a view, which regions are foreground."""

import cv2
import numpy as np

from cleanplate.separation.evidence import evidence_of
from cleanplate.separation.kernels import kernel
from cleanplate.separation.smoothing import smoothed
from cleanplate.settings import Settings

_FAINTEST_OUTLINE = 0.35  # of a region's own contrast
_AMPLE_CONTRAST = 40
_NEW_COLOUR = 16  # a mean change of colour that light alone does not make
_CAUTION = 1.25  # how much keener the search is for what to keep out of the background
_SAME = 12  # grey levels within which a pixel has not changed between frames


def covered(view: np.ndarray, background: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """What must be kept out of the background: subjects, and their shadows however faint."""
    return smoothed(
        evidence_of(view, background, noise, _CAUTION, True), view, background, rounds=1
    )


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
        mask = _without_light(mask, view, background)
    return _without_holes(mask, view, background)


def without_blinks(masks: list[np.ndarray], brightness: list[np.ndarray]) -> np.ndarray:
    """The middle of three masks, outvoted by the others where the picture has not changed."""
    before, now, after = masks
    change = cv2.max(*(cv2.absdiff(brightness[1], other) for other in brightness[::2]))
    return now ^ ((before ^ now) & (after ^ now) & (cv2.dilate(change, None) < _SAME))


def without_small_objects(mask: np.ndarray, across: float) -> np.ndarray:
    """Drop the regions whose width and height are both under `across` pixels of the mask."""
    if across <= 1:
        return mask
    _, regions, stats, _ = cv2.connectedComponentsWithStats(mask)
    large = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= across
    return mask & large.take(regions)


def _without_light(mask: np.ndarray, view: np.ndarray, background: np.ndarray) -> np.ndarray:
    """A patch of light has no outline: it fades out, or ends at an edge that the scene had."""
    count, regions = cv2.connectedComponents(mask)
    sums = np.zeros((5, count))
    _sum_outlines(regions, view, background, sums)
    area, brightness, colour, length, outline = sums
    contrast = np.minimum((brightness + colour) / np.maximum(area, 1), _AMPLE_CONTRAST)
    outlined = (outline >= _FAINTEST_OUTLINE * contrast * length) | (colour > _NEW_COLOUR * area)
    outlined &= area > 0
    return mask if outlined[1:].all() else outlined.take(regions).view(np.uint8)


def _without_holes(mask: np.ndarray, view: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Fill the enclosed gaps through which the background is not what shows."""
    count, gaps = cv2.connectedComponents(mask ^ 1, connectivity=4)
    enclosed = np.ones(count, bool)
    enclosed[np.r_[0, gaps[0], gaps[-1], gaps[:, 0], gaps[:, -1]]] = False
    if enclosed.any():
        inside = np.flatnonzero(enclosed.take(gaps))
        contrast = np.abs(view.reshape(3, -1)[:, inside] - background.reshape(3, -1)[:, inside])
        votes = np.bincount(gaps.take(inside), np.sign(contrast.sum(axis=0) - _SAME))
        mask.put(inside, votes[gaps.take(inside)] > 0)
    return mask


@kernel
def _sum_outlines(
    regions: np.ndarray, view: np.ndarray, background: np.ndarray, sums: np.ndarray
) -> None:
    """For each region: area, change of brightness and of colour, length of rim, new edges on it."""
    for y in range(1, regions.shape[0] - 1):
        for x in range(1, regions.shape[1] - 1):
            region = regions[y, x]
            if region == 0:
                continue
            sums[0, region] += 1
            for channel in range(3):
                sums[1 + min(channel, 1), region] += abs(
                    view[channel, y, x] - background[channel, y, x]
                )
            if min(regions[y - 1, x], regions[y + 1, x], regions[y, x - 1], regions[y, x + 1]) == 0:
                sums[3, region] += 1
                sums[4, region] += _new_edge(view, background, y, x)


@kernel
def _new_edge(view: np.ndarray, background: np.ndarray, y: int, x: int) -> float:
    """The part of the view's gradient that no relighting of the background's explains."""
    own = shared = known = 0.0
    for channel in range(3):
        for down in range(2):
            right = 1 - down
            seen = view[channel, y + down, x + right] - view[channel, y - down, x - right]
            old = (
                background[channel, y + down, x + right] - background[channel, y - down, x - right]
            )
            own += seen * seen
            shared += seen * old
            known += old * old
    gain = min(max(shared / (known + 1e-3), 0.3), 3.0)
    return np.sqrt(max(own - 2 * gain * shared + gain * gain * known, 0))
