"""Any change of colour for whole frames of video, through a table of a lattice of colours.

Looking a frame up is many times faster than working out each pixel's light.
"""

from collections.abc import Sequence

import cv2
import numba
import numpy as np

from cleanplate.core.kernels import kernel
from rpca_core.parallel import read_only

_LUMAS, _LUMA_STEP = 1024, 4  # in the table, and between those of the lattice
# Ten-bit U and V at the lattice's nodes, closest near grey, where most real colours are.
_SIDE = np.linspace(-1, 1, 65)
_NODES = np.round(512 + 128 * _SIDE + 384 * _SIDE**3).clip(0, 1023)
_CELLS = len(_NODES) - 1
# For each value of U or V, its place among the nodes in 64ths.
_PLACES = np.interp(np.arange(1024), _NODES, 64 * np.arange(len(_NODES))).round()
_PLACES = _PLACES.clip(0, 64 * _CELLS - 1).astype(np.uint32)
_SHAPE = 3, len(_NODES), len(_NODES), _LUMAS


def lattice() -> tuple[np.ndarray, ...]:
    """Its colours as full-size 16-bit Y, U and V."""
    lumas = np.arange(0, _LUMAS, _LUMA_STEP) + (_LUMA_STEP - 1) / 2
    u, v, luma = np.meshgrid(_NODES, _NODES, lumas, indexing="ij")
    return tuple((64 * plane).astype(np.uint16).reshape(-1, len(lumas)) for plane in (luma, u, v))


def table_of(changed: Sequence[np.ndarray]) -> np.ndarray:
    """From the lattice's new 8-bit planes: Y, U and V by cell of U, cell of V and ten-bit Y.

    Each entry packs the bytes of its cell's four corners, so that one read fetches them all.
    """
    nodes = np.reshape([cv2.resize(p, None, fx=_LUMA_STEP, fy=1) for p in changed], _SHAPE)
    corners = [nodes[:, u : u + _CELLS, v : v + _CELLS] for v in (0, 1) for u in (0, 1)]
    return np.stack(corners, axis=-1).view("<u4").reshape(3, -1)


def looked_up(planes: Sequence[np.ndarray], table: np.ndarray) -> tuple[np.ndarray, ...]:
    """Sixteen-bit 4:2:0 planes to eight-bit ones."""
    changed = tuple(np.empty(plane.shape, np.uint8) for plane in planes)
    _look_up(tuple(map(read_only, planes)), table, _PLACES, _WEIGHTS, changed)
    return changed


def _corner_weights() -> np.ndarray:
    """For each place in a cell, its corners' shares of 256, in the lanes that `_mixed` needs."""
    u, v = np.indices((64, 64)).reshape(2, -1)
    both = np.round(u * v / 16)
    shares = both, 4 * u - both, 4 * v - both, 256 - 4 * u - 4 * v + both
    return np.stack(shares, axis=-1).astype("<u2").view("<u8").ravel()


_WEIGHTS = _corner_weights()
u64 = np.uint64


@numba.njit(inline="always")
def _mixed(corners: np.uint32, weights: np.uint64) -> np.uint64:
    """Spread over four 16-bit lanes, one multiplication sums the products in the highest."""
    lanes = (u64(corners) | u64(corners) << u64(24)) & u64(0x00FF_00FF_00FF_00FF)
    return (lanes * weights + u64(128 << 48)) >> u64(56)


@kernel
def _look_up(
    planes: tuple[np.ndarray, ...],
    table: np.ndarray,
    places: np.ndarray,
    corner_weights: np.ndarray,
    changed: tuple[np.ndarray, ...],
) -> None:
    (luma, u, v), (new_luma, new_u, new_v) = planes, changed
    height, width = luma.shape
    for row in range(u.shape[0]):
        rows = u64(2 * row), u64(min(2 * row + 1, height - 1))
        for column in range(u.shape[1]):
            place_u, place_v = places[u[row, column] >> 6], places[v[row, column] >> 6]
            cell = ((place_u >> 6) * _CELLS + (place_v >> 6)) * _LUMAS
            weights = corner_weights[(place_u & 63) * 64 + (place_v & 63)]
            total = 0
            for y in rows:
                for x in (u64(2 * column), u64(min(2 * column + 1, width - 1))):
                    value = luma[y, x] >> 6
                    new_luma[y, x] = _mixed(table[0, u64(cell + value)], weights)
                    total += value
            new_u[row, column] = _mixed(table[1, u64(cell + (total >> 2))], weights)
            new_v[row, column] = _mixed(table[2, u64(cell + (total >> 2))], weights)
