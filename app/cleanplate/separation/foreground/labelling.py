"""Deciding, at the size of a proxy, which regions are foreground."""

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.settings import Settings
from cleanplate.separation.foreground.components import Components, labelled
from cleanplate.separation.foreground.evidence import evidence_of
from cleanplate.separation.foreground.excerpt import Excerpt
from cleanplate.separation.foreground.ground_shadows import without_ground_shadows
from cleanplate.separation.foreground.mrf import LEAST_BOUNDARY, likeliest_mask
from cleanplate.separation.foreground.shadow import Dimming, discounted

_FAINTEST_OUTLINE = 0.45  # of a region's own contrast
_NEW_COLOUR = 16  # grey levels: a mean change of colour that light alone does not make
_CAUTION = 1.25  # how many times keener the search is for what to keep out of the background
_KEENEST = 3  # times, at the top of the sensitivity's range; and as much less at the bottom
_SAME = 12  # grey levels within which a pixel has not changed between frames
_NEARBY = 5, 5  # pixels of a proxy
_EXCERPT_MARGIN = 8  # pixels of a proxy


def covered(proxy: np.ndarray, background: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """What must be kept out of the background: subjects, and their shadows however faint."""
    evidence = cv2.max(*evidence_of(proxy, background, noise, _CAUTION))
    return likeliest_mask(evidence, proxy)


def foreground(
    proxy: np.ndarray, background: np.ndarray, noise: np.ndarray, settings: Settings
) -> np.ndarray:
    """A mask of 0 and 1."""
    keenness = _KEENEST ** (settings.sensitivity / 50 - 1)
    plain, detail = evidence_of(proxy, background, noise, keenness)
    busy = Excerpt(_promising(plain, detail), _EXCERPT_MARGIN)
    if not busy:
        return np.zeros(plain.shape, np.uint8)
    parts = map(busy.of, (plain, detail, proxy, background, noise))
    return busy.put_back(_decide(*parts, keep_shadows=settings.keep_shadows))


def _promising(plain: np.ndarray, detail: np.ndarray) -> np.ndarray:
    """Where there is more evidence nearby than the cheapest boundary would cost."""
    votes = _votes(plain, detail)
    nearby = cv2.boxFilter(votes, -1, _NEARBY, normalize=False)
    return ((nearby > LEAST_BOUNDARY) & (votes > 0)).view(np.uint8)


@kernel
def _votes(plain: np.ndarray, detail: np.ndarray) -> np.ndarray:
    """The evidence for foreground, rounded up."""
    votes = np.empty(plain.shape, np.uint8)
    for y in range(plain.shape[0]):
        for x in range(plain.shape[1]):
            votes[y, x] = np.int32(np.ceil(max(plain[y, x], detail[y, x], np.float32(0))))
    return votes


def _decide(
    plain: np.ndarray,
    detail: np.ndarray,
    proxy: np.ndarray,
    background: np.ndarray,
    noise: np.ndarray,
    *,
    keep_shadows: bool,
) -> np.ndarray:
    if keep_shadows:
        mask = likeliest_mask(cv2.max(plain, detail), proxy)
    else:
        dimming = Dimming.of(proxy, background, noise)
        mask = likeliest_mask(discounted(plain, detail, dimming.proof), proxy)
        mask = without_ground_shadows(without_light(mask, proxy, background), dimming)
    return _without_holes(mask, proxy, background)


def without_blinks(masks: list[np.ndarray], brightness: list[np.ndarray]) -> np.ndarray:
    """The middle of three masks, outvoted by the others where the picture has not changed."""
    before, now, after = masks
    alone = np.flatnonzero(((before ^ now) & (after ^ now)).view(bool))
    steady = now.copy()
    _flip_unchanged(steady, alone, *brightness)
    return steady


@kernel
def _flip_unchanged(
    mask: np.ndarray, pixels: np.ndarray, before: np.ndarray, now: np.ndarray, after: np.ndarray
) -> None:
    height, width = mask.shape
    for pixel in pixels:
        row, column = divmod(pixel, width)
        change = np.float32(0)
        for y in range(max(row - 1, 0), min(row + 2, height)):
            for x in range(max(column - 1, 0), min(column + 2, width)):
                change = max(change, abs(now[y, x] - before[y, x]), abs(now[y, x] - after[y, x]))
        mask[row, column] ^= change < _SAME


def without_small_objects(mask: np.ndarray, across: float) -> np.ndarray:
    """Drop the regions whose width and height are both under `across` pixels of the mask."""
    if across <= 1:
        return mask
    _, regions, stats, _ = cv2.connectedComponentsWithStats(mask)
    large = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= across
    return mask & large.take(np.asarray(regions, np.int32))


def without_light(mask: np.ndarray, proxy: np.ndarray, background: np.ndarray) -> np.ndarray:
    """A patch of light has no outline: it fades out, or ends at an edge that the scene had."""
    found = Components(mask, proxy, background)
    return found.mask((found.sharpness >= _FAINTEST_OUTLINE) | (found.colour > _NEW_COLOUR))


def _without_holes(mask: np.ndarray, proxy: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Fill the enclosed gaps through which the background is not what shows."""
    framed = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    cv2.floodFill(framed, None, (0, 0), (1,))
    holes = (framed[1:-1, 1:-1] == 0).view(np.uint8)
    if len(inside := np.flatnonzero(holes.view(bool))):
        gaps = labelled(holes, connectivity=4)[1].take(inside)
        seen, known = (image.reshape(3, -1).take(inside, axis=1) for image in (proxy, background))
        votes = np.bincount(gaps, np.sign(np.abs(seen - known).sum(axis=0) - _SAME))
        mask.put(inside, votes[gaps] > 0)
    return mask
