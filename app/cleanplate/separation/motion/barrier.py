"""How far each pixel stands out from the picture's border (Zhang and others, 2015)."""

import numpy as np

from cleanplate.core.kernels import kernel

_FAR = np.float32(1e9)
_SCANS = 2  # pairs of raster scans, one down and one up


def barrier_distance(image: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """For each channel, the least range of values that a path from any seed must cross."""
    planes = np.ascontiguousarray(np.moveaxis(image, 2, 0))
    return np.dstack([_distance(plane, seeds) for plane in planes])


@kernel
def _distance(plane: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    height, width = plane.shape
    high, low = plane.copy(), plane.copy()  # the extremes along the best path so far
    for y in range(height):
        for x in range(width):
            if not seeds[y, x]:
                high[y, x] = _FAR
    for scan in range(2 * _SCANS):
        step = -1 if scan % 2 else 1
        for row in range(height):
            y = row if step > 0 else height - 1 - row
            for column in range(width):
                x = column if step > 0 else width - 1 - column
                for v, u in (y - step if row else y, x), (y, x - step if column else x):
                    top, bottom = max(high[v, u], plane[y, x]), min(low[v, u], plane[y, x])
                    if top - bottom < high[y, x] - low[y, x]:
                        high[y, x], low[y, x] = top, bottom
    for y in range(height):
        for x in range(width):
            high[y, x] -= low[y, x]
    return high
