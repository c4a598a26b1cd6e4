"""From a proxy's yes-or-no foreground to a soft matte that follows the full-size picture."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.picture import Picture
from cleanplate.core.settings import Settings
from cleanplate.separation.measures import local_range
from cleanplate.separation.proxy import region_slices, to_proxy_colours
from rpca_core.parallel import read_only

f32 = np.float32

_DOUBT = 16.0  # squared grey levels: weaker contrast does not move an edge
_STEEPNESS = f32(2.5 * 255)  # levels of the matte for a whole unit of estimated opacity
_FILTER_REACH = 3  # pixels of a proxy


def matte_of(
    mask: np.ndarray,
    contrast: np.ndarray,
    frame: Picture,
    background: Callable[[], Picture],
    settings: Settings,
) -> np.ndarray:
    """8-bit opacity at the frame's size, from a proxy's mask and its distance to the background."""
    shape = frame.format.height, frame.format.width
    busy = _surroundings(mask, _FILTER_REACH)
    if not busy:
        return np.zeros(shape, np.uint8)
    if mask.shape == shape:
        matte, softness = mask * np.uint8(255), 0
    else:
        matte, softness = _enlarged(mask, contrast, busy, frame, background()), 1
    if settings.edge_softness > softness:
        blur = (settings.edge_softness**2 - softness**2) ** 0.5 / 2
        matte = cv2.GaussianBlur(matte, (0, 0), blur)
    elif settings.edge_softness < softness:
        gain = 1 / max(settings.edge_softness, 1 / 255)
        matte = cv2.addWeighted(matte, gain, matte, 0, 127.5 * (1 - gain))
    for region in settings.ignored_regions:
        matte[region_slices(region, shape)] = 0
    return matte


def _surroundings(mask: np.ndarray, margin: int) -> tuple[slice, slice] | None:
    """The rows and columns that hold all of a mask and a margin, or None if it is empty."""
    left, top, width, height = cv2.boundingRect(mask)
    if width == 0:
        return None
    return (
        slice(max(top - margin, 0), min(top + height + margin, mask.shape[0])),
        slice(max(left - margin, 0), min(left + width + margin, mask.shape[1])),
    )


def _enlarged(
    mask: np.ndarray,
    contrast: np.ndarray,
    busy: tuple[slice, slice],
    frame: Picture,
    background: Picture,
) -> np.ndarray:
    """A fast guided filter (He and Sun, 2015): near an edge, opacity is linear in contrast."""
    inside = mask[busy].copy()
    edges = local_range(inside)
    slope, offset = _lines(inside, contrast[busy].copy(), np.flatnonzero(edges.view(bool)))
    # Each cell between four centres is outside (0), inside (1) or on an edge (2 or more).
    cells = cv2.dilate(inside + 2 * edges, np.ones((2, 2), np.uint8), anchor=(0, 0))
    matte = np.zeros(frame.planes[0].shape, np.uint8)
    _paint(
        matte,
        cells,
        cv2.blur(slope, (3, 3)),
        cv2.blur(offset, (3, 3)),
        _three_planes(frame),
        _three_planes(background),
        tuple(map(tuple, to_proxy_colours(frame.format))),
        *map(_interpolation, mask.shape, matte.shape, busy, strict=True),
    )
    return matte


@kernel
def _lines(
    inside: np.ndarray, contrast: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The slope and offset that best give the mask from the contrast, around each edge pixel."""
    height, width = inside.shape
    slope, offset = np.zeros_like(contrast), inside.astype(np.float32)
    for pixel in edges:
        row, column = divmod(pixel, width)
        opacity = level = energy = shared = 0.0
        for down in range(-1, 2):
            for right in range(-1, 2):
                y, x = min(max(row + down, 0), height - 1), min(max(column + right, 0), width - 1)
                opacity += inside[y, x] / 9
                level += contrast[y, x] / 9
                energy += contrast[y, x] ** 2 / 9
                shared += contrast[y, x] * inside[y, x] / 9
        slope[row, column] = max(shared - level * opacity, 0) / (energy - level**2 + _DOUBT)
        offset[row, column] = opacity - slope[row, column] * level
    return slope, offset


def _three_planes(picture: Picture) -> tuple[np.ndarray, ...]:
    """Always three and always read-only, so that one compiled loop serves every picture."""
    return tuple(map(read_only, (picture.planes * 3)[:3]))


def _interpolation(cells: int, pixels: int, part: slice) -> tuple[np.ndarray, np.ndarray]:
    """The first pixel from each cell's centre on, and how far each pixel is towards the next."""
    starts, shares = _places(cells, pixels)
    return starts[part.start : part.stop + 1], shares


@lru_cache(8)
def _places(cells: int, pixels: int) -> tuple[np.ndarray, np.ndarray]:
    place = np.clip((np.arange(pixels) + 0.5) * cells / pixels - 0.5, 0, cells - 1)
    # Unsigned, so that the compiled loop need not check for negative indices.
    starts = np.searchsorted(place, np.arange(cells + 1)).astype(np.uint64)
    return starts, (place % 1).astype(np.float32)


@kernel
def _paint(
    matte: np.ndarray,
    cells: np.ndarray,
    slope: np.ndarray,
    offset: np.ndarray,
    frame: tuple[np.ndarray, ...],
    background: tuple[np.ndarray, ...],
    colours: tuple[tuple[float, ...], ...],
    rows: tuple[np.ndarray, np.ndarray],
    columns: tuple[np.ndarray, np.ndarray],
) -> None:
    """slope x contrast + offset at full size. The pictures are only read along the edges."""
    (tops, down), (lefts, across) = rows, columns
    halved = np.uint64(frame[1].size < frame[0].size)
    for top in range(slope.shape[0]):
        bottom = min(top + 1, slope.shape[0] - 1)
        for left in range(slope.shape[1]):
            if cells[top, left] == 0:
                continue
            right = min(left + 1, slope.shape[1] - 1)
            b = offset[top, left], offset[top, right], offset[bottom, left], offset[bottom, right]
            a = slope[top, left], slope[top, right], slope[bottom, left], slope[bottom, right]
            is_solid = cells[top, left] == 1
            for y in range(tops[top], tops[top + 1]):
                if is_solid:
                    for x in range(lefts[left], lefts[left + 1]):
                        matte[y, x] = 255
                    continue
                a0, a1 = _between(a[0], a[2], down[y]), _between(a[1], a[3], down[y])
                b0, b1 = _between(b[0], b[2], down[y]), _between(b[1], b[3], down[y])
                for x in range(lefts[left], lefts[left + 1]):
                    v, u = y >> halved, x >> halved
                    d0 = f32(frame[0][y, x]) - f32(background[0][y, x])
                    d1 = f32(frame[1][v, u]) - f32(background[1][v, u])
                    d2 = f32(frame[2][v, u]) - f32(background[2][v, u])
                    contrast = f32(0)
                    for weights in colours:
                        contrast += abs(weights[0] * d0 + weights[1] * d1 + weights[2] * d2)
                    opacity = _between(a0, a1, across[x]) * contrast + _between(b0, b1, across[x])
                    level = (opacity - f32(0.5)) * _STEEPNESS + f32(128)
                    matte[y, x] = min(max(level, f32(0)), f32(255))


@kernel
def _between(start: float, end: float, share: float) -> float:
    return start + share * (end - start)
