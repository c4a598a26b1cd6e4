"""How much moves in each frame, for the timeline."""

import numpy as np

_LAG = 3  # frames; slow movement adds up over a few


def activity_of(residuals: np.ndarray) -> np.ndarray:
    """The share of each thumbnail in which frame minus background has just changed."""
    count = len(residuals)
    lag = min(_LAG, max(1, count // 10))
    earlier = np.abs(np.arange(count) - lag) % count
    sampled = slice(None, None, max(1, count // 64))
    usual = np.quantile(np.abs(residuals[sampled] - residuals[earlier[sampled]]), 0.3, axis=0)
    threshold = 4 + 10 * usual
    return np.array(
        [np.mean(np.abs(residuals[i] - residuals[j]) > threshold) for i, j in enumerate(earlier)]
    )
