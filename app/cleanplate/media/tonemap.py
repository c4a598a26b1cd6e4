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

from cleanplate.media.filters import filter_graph, filtered, plane_views

_MAPPING = (
    "out_transfer=bt709:out_primaries=bt709:out_color_matrix=bt709:out_range=tv:intent=perceptual"
)
_LUMAS = 1024
# Ten-bit U and V at the lattice's nodes, closest near grey, where most real colours are.
_SIDE = np.linspace(-1, 1, 65)
_NODES = np.round(512 + 128 * _SIDE + 384 * _SIDE**3).clip(0, 1023)
# For each value of U or V, its place among the nodes in 64ths.
_PLACES = np.interp(np.arange(1024), _NODES, 64 * np.arange(len(_NODES))).round()
_PLACES = _PLACES.clip(0, 64 * (len(_NODES) - 1) - 1).astype(np.int32)
_SHAPE = 3, len(_NODES), len(_NODES), _LUMAS

_tables: dict[str, np.ndarray] = {}
_lock = threading.Lock()


def table_for(frame: av.VideoFrame) -> np.ndarray:
    """BT.709 Y, U and V for each node of U, node of V and ten-bit Y of frames like this one."""
    mastering = frame.side_data.get("MASTERING_DISPLAY_METADATA")
    tags = frame.color_trc, frame.color_primaries, frame.colorspace, frame.color_range
    recipe = tags, mastering and bytes(mastering), _MAPPING, _NODES.tolist(), av.library_versions
    name = f"tone-map-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"
    with _lock:
        if name not in _tables:
            _tables[name] = _cached(platformdirs.user_cache_path("cleanplate") / name, frame)
        return _tables[name]


def tone_map(planes: Sequence[np.ndarray], table: np.ndarray) -> list[np.ndarray]:
    """Ten-bit 4:2:0 planes to eight-bit ones."""
    luma, u, v = map(np.ascontiguousarray, planes)
    mapped = [np.empty(plane.shape, np.uint8) for plane in planes]
    _look_up(luma, u, v, table.reshape(3, -1), _PLACES, mapped[0], mapped[1], mapped[2])
    return mapped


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


_NEXT_V = _LUMAS
_NEXT_U = _LUMAS * len(_NODES)


@numba.njit(inline="always")
def _between_nodes(table: np.ndarray, at: int, past_u: int, past_v: int) -> int:
    low = table[at] * (64 - past_v) + table[at + _NEXT_V] * past_v
    high = table[at + _NEXT_U] * (64 - past_v) + table[at + _NEXT_U + _NEXT_V] * past_v
    return (low * (64 - past_u) + high * past_u + 2048) >> 12


@numba.njit(nogil=True, cache=True)
def _look_up(
    luma: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    table: np.ndarray,
    places: np.ndarray,
    new_luma: np.ndarray,
    new_u: np.ndarray,
    new_v: np.ndarray,
) -> None:
    height, width = luma.shape
    luma_table, u_table, v_table = table[0], table[1], table[2]
    for row in range(u.shape[0]):
        rows = 2 * row, min(2 * row + 1, height - 1)
        for column in range(u.shape[1]):
            place_u, place_v = places[u[row, column] & 1023], places[v[row, column] & 1023]
            node = (place_u >> 6) * _NEXT_U + (place_v >> 6) * _NEXT_V
            past_u, past_v = place_u & 63, place_v & 63
            total = 0
            for y in rows:
                for x in (2 * column, min(2 * column + 1, width - 1)):
                    value = luma[y, x] & 1023
                    new_luma[y, x] = _between_nodes(luma_table, node + value, past_u, past_v)
                    total += value
            new_u[row, column] = _between_nodes(u_table, node + (total >> 2), past_u, past_v)
            new_v[row, column] = _between_nodes(v_table, node + (total >> 2), past_u, past_v)
