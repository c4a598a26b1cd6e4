"""Where and how much things move in each frame, for the timeline."""

from collections.abc import Iterable

import cv2
import numpy as np

from cleanplate.events import MOTION_LAG
from cleanplate.separation.morphology import local_range
from cleanplate.separation.scaling import region_slices
from cleanplate.settings import Region

_SIDE = 32  # cells; at one bit each, an hour of video takes 14 MB


def moving_cells(residuals: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """Per frame, packed bits: the cells of frame minus background that stand out and change."""
    count = len(residuals)
    lag = min(MOTION_LAG, max(1, count // 10))
    order = np.arange(count)
    other = np.where(order >= lag, order - lag, order + lag) % count
    sampled = order[:: max(1, count // 64)]
    usual = np.quantile(np.abs(residuals[sampled] - residuals[other[sampled]]), 0.3, axis=0)
    threshold = (3 + 10 * usual + 0.1 * local_range(scene)).astype(np.float32)
    cells = np.empty((count, _SIDE, _SIDE), bool)
    for out, residual, index in zip(cells, residuals, other, strict=True):
        change = np.minimum(np.abs(residual), np.abs(residual - residuals[index]))
        moving = cv2.compare(change, threshold, cv2.CMP_GT)
        out[:] = cv2.resize(moving, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return np.packbits(cells.reshape(count, -1), axis=1)


def activity_of(cells: np.ndarray, ignored: Iterable[Region]) -> np.ndarray:
    """The share of each frame that moves, outside the ignored regions."""
    watched = np.ones((8 * _SIDE, 8 * _SIDE), bool)
    for region in ignored:
        watched[region_slices(region, watched.shape)] = False
    watched_cells = np.packbits(watched.reshape(_SIDE, 8, _SIDE, 8).all(axis=(1, 3)))
    counts = np.bitwise_count(cells.view(np.uint64) & watched_cells.view(np.uint64))
    return counts.sum(axis=1) / _SIDE**2
