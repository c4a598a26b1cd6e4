"""Where and how much things move in each frame, for the timeline."""

from collections.abc import Iterable

import cv2
import numpy as np

from cleanplate.core.values import Region
from cleanplate.separation.measures import local_range
from cleanplate.separation.proxy import region_slices

_SIDE = 32  # cells; at one bit each, an hour of video takes 14 MB
_SHORT_CLIP_LAGS = 10  # a clip holds at least this many lags
_FRAMES_SAMPLED = 64
_CALM_SHARE = 0.3  # of the frames: a pixel's usual change is the most that it has in these
_LEAST_CHANGE = 3  # grey levels
_ABOVE_USUAL = 10  # times
_EDGE_SHARE = 0.1  # of an edge's height, which a slight shake may move
_CELL_STEPS = 8  # places across a cell at which a region's edge may fall


def moving_cells(residuals: np.ndarray, scene: np.ndarray, lag: int) -> np.ndarray:
    """Per frame, packed bits: the cells of frame minus background that stand out and change."""
    count = len(residuals)
    lag = min(lag, max(1, count // _SHORT_CLIP_LAGS))
    order = np.arange(count)
    other = np.where(order >= lag, order - lag, order + lag) % count
    sampled = order[:: max(1, count // _FRAMES_SAMPLED)]
    usual = np.quantile(np.abs(residuals[sampled] - residuals[other[sampled]]), _CALM_SHARE, axis=0)
    threshold = _LEAST_CHANGE + _ABOVE_USUAL * usual + _EDGE_SHARE * local_range(scene)
    cells = np.empty((count, _SIDE, _SIDE), bool)
    for out, residual, index in zip(cells, residuals, other, strict=True):
        change = np.minimum(np.abs(residual), np.abs(residual - residuals[index]))
        moving = cv2.compare(change, threshold, cv2.CMP_GT)
        out[:] = cv2.resize(moving, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return np.packbits(cells.reshape(count, -1), axis=1)


def covered_cells(masks: np.ndarray) -> np.ndarray:
    """The same from each frame's mask."""
    cells = [
        cv2.resize(m * np.uint8(255), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for m in masks
    ]
    return np.packbits(np.reshape(cells, (len(masks), -1)), axis=1)


def activity_of(cells: np.ndarray, ignored: Iterable[Region]) -> np.ndarray:
    """The share of each frame that moves, outside the ignored regions."""
    watched = np.ones((_CELL_STEPS * _SIDE,) * 2, bool)
    for region in ignored:
        watched[region_slices(region, watched.shape)] = False
    watched_cells = np.packbits(watched.reshape(_SIDE, _CELL_STEPS, _SIDE, -1).all(axis=(1, 3)))
    counts = np.bitwise_count(cells.view(np.uint64) & watched_cells.view(np.uint64))
    return counts.sum(axis=1) / _SIDE**2
