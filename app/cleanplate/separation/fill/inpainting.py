"""Inventing what nothing shows: texture quilted from nearby, with a membrane to hide the seam.

Quilting (Efros and Freeman) covers the hole with overlapping tiles, from its edge inwards. Each is
a copy of the known square that best continues what is there. They are chosen on a small guide.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from cleanplate.core.kernels import kernel
from cleanplate.separation.measures import grown

_RELAXATIONS = 2  # smoothing passes at each scale of a membrane
_GUIDE_PIXELS = 60_000
_STEP = 6  # guide pixels between tiles, which are twice as wide
_CANDIDATES = 2000  # nearest known squares that are tried for a tile
_CANDIDATE_SPACING = 2  # guide pixels
_GUESS_WEIGHT = 0.2  # of the membrane in a match, against a known pixel
_CRISPNESS = 2  # power of a tile's window; long cross-fades wash texture out
_EDGE = 2  # pixels around a hole that a quilt must meet
_TINY = 1e-30  # of a weight; keeps nothing from being divided by nothing


def inpainted(planes: Sequence[np.ndarray], hole: np.ndarray) -> list[np.ndarray]:
    """Copies of planes of the hole's size or half that, filled from the same tiles."""
    results = [plane.copy() for plane in planes]
    if hole.all() or not hole.any():
        return results
    scale = 2 * max(1, round((hole.size / _GUIDE_PIXELS) ** 0.5 / 2))
    factors = [1 if plane.shape == hole.shape else 2 for plane in planes]
    guide = np.dstack([_reduced(p, scale // f) for p, f in zip(planes, factors, strict=True)])
    unknown = _any_in(hole, scale)
    needed = _any_in(unknown, _STEP)
    tiles, origins = _quilt(guide, unknown, np.argwhere(needed))
    holes = {factor: _any_in(hole, factor) for factor in set(factors)}
    # Holes that are far apart are filled apart, so that the work follows their area.
    groups = ndimage.label(needed, np.ones((3, 3)))[0]
    for group, box in enumerate(ndimage.find_objects(groups), 1):
        mine = groups[*tiles.T] == group
        places = tiles[mine] - [span.start for span in box]
        for plane, result, factor in zip(planes, results, factors, strict=True):
            unit = scale // factor
            quilt = _sewn(plane, groups[box].shape, places, origins[mine] * unit, _STEP * unit)
            _lay(quilt, result, holes[factor], groups[box] == group, box, _STEP * unit)
    return results


def interpolated(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A membrane that meets float32 values where their weight is 1 and is free where it is 0."""
    # OpenCV drops a single channel's axis, and NumPy broadcasts slowly over a short one.
    weights = cv2.merge([weights] * (values.size // weights.size))
    return _pull_push(values.reshape(weights.shape) * weights, weights).reshape(values.shape)


def stored(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """In a plane's type, rounded and clipped if that is an integer."""
    if dtype.kind == "u":
        values = np.clip(values + 0.5, 0, np.iinfo(dtype).max)
    return values.astype(dtype)


def _pull_push(weighted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    height, width = weights.shape[:2]
    if height == width == 1:
        return weighted / np.maximum(weights, _TINY)
    coarse_weights = cv2.pyrDown(weights)
    gain = 1 / np.maximum(coarse_weights, 1 / 4)  # four pixels' weights add up, to at most 1
    coarse = _pull_push(cv2.pyrDown(weighted) * gain, coarse_weights * gain)
    free = 1 - weights
    result = weighted + free * cv2.pyrUp(coarse, dstsize=(width, height))
    for _ in range(_RELAXATIONS):
        result = weighted + free * cv2.blur(result, (3, 3))
    return result


def _reduced(plane: np.ndarray, factor: int) -> np.ndarray:
    """The means of squares, the last of which may reach over the edge."""
    down, across = (-side % factor for side in plane.shape)
    plane = cv2.copyMakeBorder(plane, 0, down, 0, across, cv2.BORDER_REPLICATE)
    size = plane.shape[1] // factor, plane.shape[0] // factor
    return cv2.resize(plane, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def _any_in(mask: np.ndarray, factor: int) -> np.ndarray:
    square = np.ones((factor, factor), np.uint8)
    return cv2.dilate(mask.view(np.uint8), square, anchor=(0, 0))[::factor, ::factor] > 0


def _quilt(
    guide: np.ndarray, unknown: np.ndarray, tiles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Those tiles that can be copied, and the top left corner of each one's original."""
    side, rim = 2 * _STEP, _STEP // 2
    square = np.ones((side, side), np.uint8)
    spoilt = cv2.dilate(unknown.view(np.uint8), square, anchor=(0, 0))[:-side, :-side]
    # In step with the tiles, or a level edge could never be continued along its own row.
    first = rim % _CANDIDATE_SPACING
    lattice = spoilt[first::_CANDIDATE_SPACING, first::_CANDIDATE_SPACING]
    known = first + _CANDIDATE_SPACING * np.argwhere(lattice == 0)
    if not len(known):
        return tiles[:0], known
    guide[unknown] = 0
    margins = (rim, side), (rim, side), (0, 0)
    canvas = np.pad(interpolated(guide, (~unknown).astype(np.float32)), margins)
    weights = np.pad(np.where(unknown[..., None], _GUESS_WEIGHT, np.ones_like(guide)), margins)
    depth = np.pad(cv2.distanceTransform(unknown.view(np.uint8), cv2.DIST_L2, 3), (0, rim), "edge")
    tiles = tiles[np.argsort(depth[*(tiles * _STEP + rim).T], kind="stable")]
    origins = np.empty_like(tiles)
    rows, columns = known.T.astype(np.int32)
    for origin, (top, left) in zip(origins, (tiles * _STEP).tolist(), strict=True):
        distances = (rows + rim - top) ** 2 + (columns + rim - left) ** 2
        last = min(_CANDIDATES, len(known)) - 1
        nearest = known[distances <= np.partition(distances, last)[last]]
        tile = np.s_[top : top + side, left : left + side]
        y, x = origin[:] = nearest[_best(guide, nearest, canvas[tile].copy(), weights[tile].copy())]
        guessed = (weights[tile] > 0) & (weights[tile] < 1)
        np.copyto(canvas[tile], guide[y : y + side, x : x + side], where=guessed)
        weights[tile][guessed] = 1
    return tiles, origins


@kernel
def _best(guide: np.ndarray, corners: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> int:
    """Which of the guide's squares has the least weighted squared difference from `wanted`."""
    side, _, channels = wanted.shape
    rows = guide.reshape(len(guide), -1)
    wanted_rows, weight_rows = wanted.reshape(side, -1), weights.reshape(side, -1)
    best, least = 0, np.float32(1e38)
    for index in range(len(corners)):
        total = np.float32(0)
        for y in range(side):
            row = rows[corners[index, 0] + y, corners[index, 1] * channels :]
            for x in range(side * channels):
                total += weight_rows[y, x] * (row[x] - wanted_rows[y, x]) ** 2
            if total >= least:
                break
        if total < least:
            best, least = index, total
    return best


def _sewn(
    plane: np.ndarray, shape: tuple[int, ...], tiles: np.ndarray, origins: np.ndarray, step: int
) -> np.ndarray:
    """The quilt over a box of tiles of this shape, and half a step around it."""
    side = 2 * step
    ramp = np.hanning(side + 2)[1:-1] ** _CRISPNESS
    window = np.outer(ramp, ramp).astype(np.float32)
    quilt, cover = np.zeros((2, (shape[0] + 1) * step, (shape[1] + 1) * step), np.float32)
    for (top, left), (y, x) in zip((tiles * step).tolist(), origins.tolist(), strict=True):
        quilt[top : top + side, left : left + side] += window * plane[y : y + side, x : x + side]
        cover[top : top + side, left : left + side] += window
    return quilt / np.maximum(cover, _TINY)


def _lay(
    quilt: np.ndarray,
    plane: np.ndarray,
    hole: np.ndarray,
    covered: np.ndarray,
    box: tuple[slice, ...],
    step: int,
) -> None:
    """Fills the hole under the covered tiles of a box, bending the quilt to meet its edge."""
    rim = step // 2
    region = tuple(slice(max(span.start * step - rim, 0), span.stop * step + rim) for span in box)
    pixels = plane[region]
    top, left = (rim if span.start == 0 else 0 for span in box)
    inside = np.s_[top : top + pixels.shape[0], left : left + pixels.shape[1]]
    missing = hole[region] & np.pad(covered.repeat(step, 1).repeat(step, 0), rim)[inside]
    edge = (grown(missing.view(np.uint8), _EDGE) > 0) & ~missing
    if edge.any():
        seam = interpolated(np.where(edge, pixels - quilt[inside], 0), edge.astype(np.float32))
        pixels[missing] = stored((quilt[inside] + seam)[missing], plane.dtype)
