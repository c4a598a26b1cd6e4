"""From a proxy's yes-or-no foreground to the opacity of each pixel of the full-size picture."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from cleanplate.core.kernels import kernel
from cleanplate.core.picture import Picture
from cleanplate.core.settings import Settings
from cleanplate.separation.foreground.excerpt import Excerpt
from cleanplate.separation.foreground.trimap import (
    CLEAR,
    IN_DOUBT,
    OUTER_REACH,
    SOLID,
    TERMS,
    Comparison,
    opacity,
    trimap_of,
)
from cleanplate.separation.proxy import region_slices, to_proxy_colours
from rpca_core.parallel import read_only

f32 = np.float32
u64 = np.uint64


def alpha_of(
    mask: np.ndarray, comparison: Comparison, frame: Picture, background: Callable[[], Picture]
) -> np.ndarray:
    """8-bit opacity at the frame's size."""
    format = frame.format
    alpha = np.zeros((format.height, format.width), np.uint8)
    if busy := Excerpt(mask, OUTER_REACH + 1):
        *images, boost = comparison
        near = Comparison._make([*map(busy.of, images), boost])
        states, terms = trimap_of(busy.of(mask), near, format.width / mask.shape[1])
        colours = to_proxy_colours(format) * f32(boost)
        _paint(
            alpha,
            _cells(states),
            terms,
            _three_planes(frame),
            _three_planes(background()),
            np.column_stack([colours, colours @ np.resize(format.black, 3).astype(f32)]),
            *map(_interpolation, mask.shape, alpha.shape, busy.lines, strict=True),
        )
    return alpha


def matte_of(alpha: np.ndarray, settings: Settings) -> np.ndarray:
    """As the user wants it: a softness of 1 is the true opacity."""
    softness, matte = settings.edge_softness, alpha
    if softness > 1:
        matte = cv2.GaussianBlur(alpha, (0, 0), (softness**2 - 1) ** 0.5 / 2)
    elif softness < 1:
        gain = 1 / max(softness, 1 / 255)
        matte = cv2.addWeighted(alpha, gain, alpha, 0, 127.5 * (1 - gain))
    for region in settings.ignored_regions:
        matte[region_slices(region, matte.shape)] = 0
    return matte


def _cells(states: np.ndarray) -> np.ndarray:
    """Each lies between four centres, and is in doubt unless they agree."""
    corners = np.ones((2, 2), np.uint8)
    most, least = (f(states, corners, anchor=(0, 0)) for f in (cv2.dilate, cv2.erode))
    return cv2.max(most, (most > least) * np.uint8(IN_DOUBT))


def _three_planes(picture: Picture) -> tuple[np.ndarray, ...]:
    """Always three and always read-only, so that one compiled loop serves every picture."""
    return tuple(map(read_only, (picture.planes * 3)[:3]))


def _interpolation(cells: int, pixels: int, lines: np.ndarray) -> tuple[np.ndarray, ...]:
    """Where those cells' pixels start and stop, and how far each pixel is across its cell."""
    starts, shares = _places(cells, pixels)
    return starts[lines], starts[lines + 1], shares


@lru_cache(8)
def _places(cells: int, pixels: int) -> tuple[np.ndarray, np.ndarray]:
    place = np.clip((np.arange(pixels) + 0.5) * cells / pixels - 0.5, 0, cells - 1)
    # Unsigned, so that the compiled loop need not check for negative indices.
    starts = np.searchsorted(place, np.arange(cells + 1)).astype(np.uint64)
    return starts, (place % 1).astype(np.float32)


@kernel
def _paint(
    alpha: np.ndarray,
    cells: np.ndarray,
    terms: np.ndarray,
    frame: tuple[np.ndarray, ...],
    background: tuple[np.ndarray, ...],
    colours: np.ndarray,
    rows: tuple[np.ndarray, ...],
    columns: tuple[np.ndarray, ...],
) -> None:
    """The pictures are only read in the cells in doubt, whose pixels are gathered in a row."""
    (tops, bottoms, down), (lefts, rights, across) = rows, columns
    height, width = cells.shape
    places = np.empty(alpha.shape[1], np.uint32)
    edges, pixels = np.empty((2 * TERMS, len(places)), f32), np.empty((6, len(places)), f32)
    owners = np.empty((2, len(places)), np.uint32)
    for top in range(height):
        count, solid = u64(0), alpha[tops[top]]
        for left in range(width):
            if cells[top, left] == SOLID:
                for x in range(lefts[left], rights[left]):
                    solid[x] = 255
            elif cells[top, left] != CLEAR:
                for x in range(lefts[left], rights[left]):
                    places[count] = x
                    owners[0, count], owners[1, count] = left, min(left + 1, width - 1)
                    count += u64(1)
        for y in range(tops[top] + u64(1), bottoms[top]):
            for x in range(lefts[0], rights[-1]):
                alpha[y, x] = solid[x]
        for index, edge in enumerate(edges):
            line = terms[index % TERMS, min(top + index // TERMS, height - 1)]
            for n in range(count):
                edge[n] = _between(line[owners[0, n]], line[owners[1, n]], across[places[n]])
        for y in range(tops[top], bottoms[top]):
            _gather(frame, y, places[:count], pixels[:3])
            _gather(background, y, places[:count], pixels[3:])
            found, row = _solve_row(pixels, edges, down[y], colours, count), alpha[y]
            for at in range(count):
                row[places[at]] = found[at]


@kernel
def _gather(planes: tuple[np.ndarray, ...], y: int, places: np.ndarray, out: np.ndarray) -> None:
    halved = u64(planes[1].size < planes[0].size)
    first, second, third = planes[0][y], planes[1][y >> halved], planes[2][y >> halved]
    for at, x in enumerate(places):
        out[0, at], out[1, at], out[2, at] = first[x], second[x >> halved], third[x >> halved]


@kernel
def _solve_row(
    pixels: np.ndarray, edges: np.ndarray, down: f32, colours: np.ndarray, count: u64
) -> np.ndarray:
    """The opacities, from the frame's and the background's stored values in `pixels`."""
    (a, b, c, d), (e, f, g, h), (i, j, k, m) = colours

    def colour(first: int, at: int) -> tuple[f32, f32, f32]:
        p, q, r = pixels[first, at], pixels[first + 1, at], pixels[first + 2, at]
        return a * p + b * q + c * r - d, e * p + f * q + g * r - h, i * p + j * q + k * r - m

    def term(index: int, at: int) -> f32:
        return _between(edges[index, at], edges[index + TERMS, at], down)

    found = np.empty(count, np.uint8)
    for n in range(count):
        terms = term(0, n), term(1, n), term(2, n), term(3, n)
        more = term(4, n), term(5, n), term(6, n), term(7, n)
        share = opacity(colour(0, n), colour(3, n), terms + more)
        found[n] = np.int32(share * f32(255) + f32(0.5))
    return found


@kernel
def _between(start: f32, end: f32, share: f32) -> f32:
    return start + share * (end - start)
