"""HDR and wide-gamut video to BT.709, through a table of FFmpeg's own tone mapping.

FFmpeg takes seconds to set its mapping up, and is then several times slower than the decoder. So
it is asked once for a lattice of colours, and its answers are kept on disk. One table for the
whole clip also keeps per-scene metadata from making the background flicker.
"""

import hashlib
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import av
import numba
import numpy as np
import platformdirs

from cleanplate.media.decode.filters import filter_graph, filtered, plane_views
from rpca_core.compiling import cached_jit

_MAPPING = (
    "out_transfer=bt709:out_primaries=bt709:out_color_matrix=bt709:out_range=tv:intent=perceptual"
)
_LUMAS = 1024
# Ten-bit U and V at the lattice's nodes, closest near grey, where most real colours are.
_SIDE = np.linspace(-1, 1, 65)
_NODES = np.round(512 + 128 * _SIDE + 384 * _SIDE**3).clip(0, 1023)
_CELLS = len(_NODES) - 1
# For each value of U or V, its place among the nodes in 64ths.
_PLACES = np.interp(np.arange(1024), _NODES, 64 * np.arange(len(_NODES))).round()
_PLACES = _PLACES.clip(0, 64 * _CELLS - 1).astype(np.uint32)
_SHAPE = 3, len(_NODES), len(_NODES), _LUMAS

_tables: dict[Path, np.ndarray] = {}
_lock = threading.Lock()


def table_for(frame: av.VideoFrame) -> np.ndarray:
    """For frames like this one: BT.709 Y, U and V by cell of U, cell of V and ten-bit Y.

    Each entry packs the bytes of its cell's four corners, so that one read fetches them all.
    """
    path = _path_for(frame)
    with _lock:
        if path not in _tables:
            nodes = _cached(path, frame)
            corners = [nodes[:, u : u + _CELLS, v : v + _CELLS] for v in (0, 1) for u in (0, 1)]
            _tables[path] = np.stack(corners, axis=-1).view("<u4").reshape(3, -1)
        return _tables[path]


def is_ready_for(frame: av.VideoFrame) -> bool:
    path = _path_for(frame)
    return path in _tables or os.access(path, os.R_OK)


def tone_map(planes: Sequence[np.ndarray], table: np.ndarray) -> list[np.ndarray]:
    """Ten-bit 4:2:0 planes to eight-bit ones."""
    luma, u, v = map(np.ascontiguousarray, planes)
    mapped = [np.empty(plane.shape, np.uint8) for plane in planes]
    _look_up(luma, u, v, table, _PLACES, _WEIGHTS, mapped[0], mapped[1], mapped[2])
    return mapped


def _path_for(frame: av.VideoFrame) -> Path:
    mastering = frame.side_data.get("MASTERING_DISPLAY_METADATA")
    tags = frame.color_trc, frame.color_primaries, frame.colorspace, frame.color_range
    recipe = tags, mastering and bytes(mastering), _MAPPING, _NODES.tolist(), av.library_versions
    name = f"tone-map-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"
    return platformdirs.user_cache_path("cleanplate") / name


def _cached(path: Path, frame: av.VideoFrame) -> np.ndarray:
    with suppress(OSError, ValueError):
        return np.fromfile(path, np.uint8).reshape(_SHAPE)
    table = _ask_ffmpeg(frame)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        table.tofile(partial)
        partial.replace(path)
    return table


def _ask_ffmpeg(frame: av.VideoFrame) -> np.ndarray:
    # The lattice is painted over a copy of the frame, to inherit its tags and mastering data.
    size = "scale", f"{_LUMAS}:{len(_NODES) ** 2}:flags=neighbor"
    lattice = filtered(frame, filter_graph(frame, size, ("format", "yuv444p10le")))
    luma, u, v = plane_views(lattice)
    luma[:] = np.arange(_LUMAS)
    u[:] = np.repeat(_NODES, len(_NODES))[:, None]
    v[:] = np.tile(_NODES, len(_NODES))[:, None]
    mapped = filtered(lattice, filter_graph(lattice, ("scale", _MAPPING), ("format", "yuv444p")))
    return np.stack(plane_views(mapped)).reshape(_SHAPE)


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


@cached_jit(nogil=True)
def _look_up(
    luma: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    table: np.ndarray,
    places: np.ndarray,
    corner_weights: np.ndarray,
    new_luma: np.ndarray,
    new_u: np.ndarray,
    new_v: np.ndarray,
) -> None:
    height, width = luma.shape
    for row in range(u.shape[0]):
        rows = u64(2 * row), u64(min(2 * row + 1, height - 1))
        for column in range(u.shape[1]):
            place_u, place_v = places[u[row, column] & 1023], places[v[row, column] & 1023]
            cell = ((place_u >> 6) * _CELLS + (place_v >> 6)) * _LUMAS
            weights = corner_weights[(place_u & 63) * 64 + (place_v & 63)]
            total = 0
            for y in rows:
                for x in (u64(2 * column), u64(min(2 * column + 1, width - 1))):
                    value = luma[y, x] & 1023
                    new_luma[y, x] = _mixed(table[0, u64(cell + value)], weights)
                    total += value
            new_u[row, column] = _mixed(table[1, u64(cell + (total >> 2))], weights)
            new_v[row, column] = _mixed(table[2, u64(cell + (total >> 2))], weights)
